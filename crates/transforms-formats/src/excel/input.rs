//! Excel input

use std::ops::Range;

use penstock_core::{Error, Position, Result, Secret, quoted};
use penstock_documents::workbook::{self, Content, Workbook};
use penstock_files::saved::is_litter;
use penstock_files::text::Misfit;
use penstock_files::text::rows::{LINES_SEARCHED, Line, against_names, is_total};
use penstock_hop_model::{Element, password};
use penstock_hop_pipeline::file_list::{self, FileEntry};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, JavaRegex, Value, ValueType, Zone};
use penstock_masks::Civil;
use penstock_transforms_files::SchemaDefinition;
use penstock_transforms_files::input_files::{Fact, FileFacts};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::reading::settings::value_field;
use crate::reading::{BadValues, Cell, Document, Format, Part, Reading, Rows};

/// Reads the sheets of `.xlsx`, `.xlsb`, `.xls` and `.ods` files. A formula gives its stored result.
///
/// # Differences from Hop
///
/// - The kind of a file is recognised by its content.
/// - A listed sheet that a file lacks gives a warning.
/// - Excel's lock files, such as `~$book.xlsx`, are left out with a warning.
/// - No files of bad lines or of their numbers are written.
///
/// # Limits
///
/// - A file may take up to 1 GB, and a sheet must fit into memory.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct ExcelInput {
    /// The files, and the folders to look in.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a file from each incoming row.
    accept_filenames: bool,
    /// The incoming field with its name.
    accept_field: String,
    /// The password of encrypted files.
    password: String,
    /// Has no effect.
    #[schemars(extend("inject" = "SPREADSHEET_TYPE"))]
    spreadsheet_type: String,
    /// The sheets; all if none is named.
    #[serde(rename = "sheets/sheet")]
    sheets: Vec<Sheet>,
    /// Skips each sheet's first row.
    header: bool,
    /// Skips empty rows.
    noempty: bool,
    /// An empty row ends a sheet.
    stoponempty: bool,
    /// The most rows to give; 0 for all.
    limit: i64,
    /// A cell of another type than its field is an error.
    strict_types: bool,
    /// A cell that cannot be converted is null.
    error_ignored: bool,
    /// Its row is left out instead.
    error_line_skipped: bool,
    /// Adds each file to the result files.
    #[serde(rename = "add_to_result_filenames")]
    adds_results: bool,
    /// A field for each column.
    #[serde(rename = "fields/field")]
    fields: Vec<ExcelField>,
    /// A schema definition.
    schema_definition: String,
    /// Takes the fields from that definition.
    ignore_fields: bool,
    /// Adds this field with the file's full name.
    filefield: String,
    /// Adds this field with the sheet's name.
    sheetfield: String,
    /// Adds this field with the row's number in its sheet.
    sheetrownumfield: String,
    /// Adds this field with the row's number among all.
    rownumfield: String,
    #[serde(rename = ".")]
    facts: FileFacts,
}

value_field! {
    ExcelField ["NAME" "TYPE" "FORMAT" "LENGTH" "PRECISION" "CURRENCY" "DECIMAL" "GROUP" "TRIM_TYPE" "REPEAT"] {}
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Sheet {
    /// Its name.
    #[schemars(extend("inject" = "SHEET_NAME"))]
    name: String,
    /// The name is a regular expression.
    is_regex: bool,
    /// The first row, counted from 0.
    #[schemars(extend("inject" = "SHEET_START_ROW"))]
    startrow: u32,
    /// The first column.
    #[schemars(extend("inject" = "SHEET_START_COL"))]
    startcol: u32,
}

impl Transform for ExcelInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut parts = match self.ignore_fields && !self.schema_definition.is_empty() {
            true => SchemaDefinition::load(cx, &self.schema_definition)?
                .field_definitions
                .iter()
                .map(|own| {
                    let field = Field::new(&own.name, own.hop_type.or(ValueType::String))
                        .with_length(own.length, own.precision)
                        .with_mask(&own.format_mask);
                    Part::cell(
                        field
                            .with_symbols(
                                &own.decimal_symbol,
                                &own.grouping_symbol,
                                &own.currency_symbol,
                            )
                            .with_trim(own.trim()),
                    )
                })
                .collect(),
            false => Vec::from_iter(self.fields.iter().map(|own| own.part(cx))),
        };
        let mut sheets = Vec::from_iter(
            self.sheets.iter().map(|own| Sheet { name: cx.resolve(&own.name), ..own.clone() }),
        );
        sheets.extend(sheets.is_empty().then(Sheet::default));
        let format = Sheets {
            names: parts.iter().map(|own| own.field.name.to_string()).collect(),
            columns: parts.iter().map(|own| Conversions::new(cx, &own.field)).collect(),
            sheets,
            password: password(cx.variables(), &self.password)?,
            has_header: self.header,
            skips_empty: self.noempty,
            stops_at_empty: self.stoponempty,
            is_strict: self.strict_types,
            adds: [!self.sheetfield.is_empty(), !self.sheetrownumfield.is_empty()],
            zone: cx.rules().zone,
        };
        let added = [
            Part::fact(Fact::Name, cx.resolve(&self.filefield)),
            Part::cell(
                Field::new(cx.resolve(&self.sheetfield), ValueType::String).with_length(250, -1),
            ),
            Part::cell(Part::row_number(cx.resolve(&self.sheetrownumfield)).field),
            Part::row_number(cx.resolve(&self.rownumfield)),
        ];
        parts.extend(
            added
                .into_iter()
                .filter(|own| !own.field.name.is_empty())
                .chain(Part::facts(&self.facts, cx)),
        );
        let reading = Reading {
            entries: &self.entries,
            field: self.accept_filenames.then_some(&self.accept_field),
            field_names_file: true,
            drops_input: true,
            allows_no_files: self.error_ignored,
            adds_results: self.adds_results,
            limit: self.limit,
            parts,
            bad_values: match (self.error_ignored, self.error_line_skipped) {
                (false, _) => BadValues::Fail,
                (true, false) => BadValues::Null,
                (true, true) => BadValues::Skip,
            },
            code: "ExcelInput001",
            ..Reading::default()
        };
        reading.step(cx, format)
    }
}

struct Conversions {
    kind: ValueType,
    /// From a Number, a Date and a Boolean.
    from: [Result<Converter>; 3],
}

impl Conversions {
    fn new(cx: &PlanContext, field: &Field) -> Self {
        let source = |kind| {
            if field.kind == ValueType::String && field.mask.is_some() {
                field.retyped(kind)
            } else {
                Field::new(&field.name, kind)
            }
        };
        let from = [ValueType::Number, ValueType::Date, ValueType::Boolean]
            .map(|kind| Converter::new(cx.rules(), &source(kind), field));
        Self { kind: field.kind, from }
    }
}

struct Sheets {
    names: Vec<String>,
    columns: Vec<Conversions>,
    sheets: Vec<Sheet>,
    password: Secret,
    has_header: bool,
    skips_empty: bool,
    stops_at_empty: bool,
    is_strict: bool,
    /// The sheet's name, and the row's number in it.
    adds: [bool; 2],
    zone: Zone,
}

impl Format for Sheets {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let Document::File(file, cx) = document else {
            return Err(Error::internal("a workbook is no file"));
        };
        let book =
            document.with_bytes(|bytes, _| Workbook::open(bytes.to_vec(), self.password.expose()));
        if book.is_err() && is_litter(&file.short_name()) {
            let warning = Error::warning("this is a lock file or the like, and is left out");
            rows.warn("litter", || {
                Some(warning.hint("close the workbook, or exclude it by a mask"))
            });
            return Ok(());
        }
        let mut book = book?;
        for sheet in &self.sheets {
            let pattern = sheet
                .is_regex
                .then(|| JavaRegex::new(&sheet.name))
                .transpose()
                .map_err(Error::invalid)?;
            let mut names = book.sheet_names();
            names.retain(|name| {
                sheet.name.is_empty()
                    || pattern
                        .as_ref()
                        .map_or(name.to_lowercase() == sheet.name.to_lowercase(), |own| {
                            own.matches(name).unwrap_or(false)
                        })
            });
            if names.is_empty() {
                cx.warn(Error::warning(format!("{file} has no sheet {}", quoted(&sheet.name))));
            }
            for name in &names {
                let (cells, top) = (
                    book.sheet(name)?,
                    workbook::position(&file.to_string(), name, sheet.startrow),
                );
                rows.locate(top.clone());
                rows.warn("header", || self.doubt_header(&cells, sheet));
                self.push(name, &top, &cells, sheet, rows)?;
                rows.warn("total", || self.doubt_total(&cells, sheet));
            }
        }
        Ok(())
    }
}

impl Sheets {
    fn data_rows(&self, cells: &workbook::Sheet, start: &Sheet) -> Range<u32> {
        start.startrow.saturating_add(self.has_header.into())..cells.height()
    }

    fn doubt_header(&self, cells: &workbook::Sheet, start: &Sheet) -> Option<Error> {
        let texts = |row| cells.texts(row, start.startcol..cells.columns().end);
        let filled = self.data_rows(cells, start).filter(|&row| !cells.is_empty(row));
        let line = |row| Line { number: u64::from(row) + 1, cells: texts(row) };
        let below = Vec::from_iter(filled.take(LINES_SEARCHED).map(line));
        let header = (self.has_header && !below.is_empty()).then(|| texts(start.startrow));
        let misfit = against_names(header.as_deref(), &below, &self.names)?;
        Some(match misfit {
            Misfit::HeaderAsData { .. } | Misfit::FewColumns { .. } => misfit
                .to_warning()
                .hint("check the sheet, its start row and column, and the setting for a header"),
            _ => misfit.to_warning(),
        })
    }

    fn doubt_total(&self, cells: &workbook::Sheet, start: &Sheet) -> Option<Error> {
        let texts = |row| cells.texts(row, start.startcol..cells.columns().end);
        let mut above = self.data_rows(cells, start);
        let last = above.next_back()?;
        let is_read = || !self.stops_at_empty || !above.clone().any(|row| cells.is_empty(row));
        let filled = above.clone().filter(|&row| !cells.is_empty(row));
        (is_total(&texts(last), filled.map(texts)) && is_read()).then(|| Misfit::Total.to_warning())
    }

    fn doubt_cells(&self, cells: &workbook::Sheet, row: u32, start: &Sheet, rows: &mut Rows) {
        // More milliseconds than these may be meant as such.
        const MOST_MISTAKEN: f64 = 1e9;
        for (to, column) in self.columns.iter().zip(start.startcol..=u32::MAX) {
            match cells.content(row, column) {
                Content::Number(number) if to.kind.is_date() && number.abs() < MOST_MISTAKEN => {
                    rows.warn("date", || {
                        let cell = format!("the number {number} in column {}", column + 1);
                        let warning =
                            Error::warning(format!("as in Hop, {cell} is a date in 1970"));
                        Some(
                            warning
                                .hint("format the cells as dates, or add it to 1899-12-30 as days"),
                        )
                    });
                }
                Content::Empty => rows.warn("error", || cells.doubt(row, column)),
                _ => {}
            }
        }
    }

    fn push(
        &self,
        name: &str,
        top: &Position,
        cells: &workbook::Sheet,
        start: &Sheet,
        rows: &mut Rows,
    ) -> Result<()> {
        for row in self.data_rows(cells, start) {
            match cells.is_empty(row) {
                true if self.stops_at_empty => break,
                true if self.skips_empty => continue,
                _ => {}
            }
            rows.locate(Position::new(top.file.clone(), u64::from(row) + 1));
            self.doubt_cells(cells, row, start, rows);
            let own =
                self.columns.iter().zip(start.startcol..=u32::MAX).map(|(conversions, column)| {
                    match self.cell(cells.content(row, column), conversions) {
                        Cell::Bad(error) => Cell::Bad(error.context(format!(
                            "row {} of the sheet {}",
                            row + 1,
                            quoted(name)
                        ))),
                        cell => cell,
                    }
                });
            let added = [Cell::text(name), Cell::integer(row as usize + 1)]
                .into_iter()
                .zip(self.adds)
                .filter(|own| own.1);
            rows.push(own.chain(added.map(|own| own.0)))?;
        }
        Ok(())
    }

    fn cell<'a>(&self, content: Content<'a>, to: &Conversions) -> Cell<'a> {
        let (from, value, fits) = match content {
            Content::Empty => return Cell::Null,
            Content::Text(text) if self.is_strict && to.kind != ValueType::String => {
                return Cell::Bad(Error::bad_value(format!(
                    "the text {} is no {}",
                    quoted(text),
                    to.kind
                )));
            }
            Content::Text(text) => return Cell::text(text),
            Content::Number(number) => (0, Value::Number(number), to.kind.is_numeric()),
            Content::Time(local) | Content::Clock { millis: local, .. } => (
                1,
                Value::Date(Civil::at(local, Zone::UTC).to_millis(self.zone)),
                to.kind.is_date(),
            ),
            Content::Boolean(own) => (2, Value::Boolean(own), to.kind == ValueType::Boolean),
        };
        if self.is_strict && !fits && to.kind != ValueType::String {
            return Cell::Bad(Error::bad_value(format!("a {} is no {}", value.kind(), to.kind)));
        }
        to.from[from]
            .as_ref()
            .map_err(Error::clone)
            .and_then(|own| own.convert_value(&value))
            .into()
    }
}
