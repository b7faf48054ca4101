//! A workbook that is being written.

use std::io::Cursor;

use penstock_core::{Error, NodeContext, Result, quoted};
use penstock_documents::workbook::{MOST_COLUMNS, MOST_ROWS, place};
use penstock_hop_values::text::utf16_len;
use penstock_hop_values::{Value, Zone};
use penstock_transforms_files::input_files;
use umya_spreadsheet::{Comment, SheetStateValues, Style, Workbook, Worksheet};

use super::settings::ExcelWriter;

const LONGEST_TEXT: usize = 32_767;
pub const DAYS_BEFORE_1970: f64 = 25_569.0;

/// What goes into a cell.
#[derive(Default)]
pub struct Entry<'a> {
    pub value: Option<Value>,
    pub is_formula: bool,
    pub format: &'a str,
    pub style_cell: &'a str,
    /// The link, the comment and its author.
    pub extras: [Option<&'a str>; 3],
}

pub struct Book {
    book: Workbook,
    sheet: usize,
    first_column: u32,
    row: u32,
    pub is_sheet_new: bool,
}

fn load(name: &str, cx: &NodeContext) -> Result<Workbook> {
    let bytes = input_files::load(&input_files::settled(name, cx)?, &mut cx.reserve_memory())?;
    umya_spreadsheet::reader::xlsx::read_reader(Cursor::new(bytes), true)
        .map_err(|cause| Error::bad_value(format!("{name} is no .xlsx file: {cause}")))
}

pub fn format_of(cell: &umya_spreadsheet::Cell) -> &str {
    cell.style().number_format().map_or("General", |own| own.format_code())
}

fn index_of(book: &Workbook, name: &str) -> Option<usize> {
    book.sheet_collection().iter().position(|own| own.name().to_lowercase() == name.to_lowercase())
}

impl Book {
    pub fn open(settings: &ExcelWriter, name: &str, cx: &NodeContext) -> Result<Self> {
        let is_reused = settings.if_file_exists == "reuse"
            && input_files::settled(name, cx)?.metadata()?.is_some();
        let mut book = match is_reused {
            true => load(name, cx)?,
            false if settings.has_template => load(&settings.template, cx)?,
            false => umya_spreadsheet::new_file_empty_worksheet(),
        };
        let found = index_of(&book, &settings.sheet);
        let is_sheet_new = found.is_none() || is_reused && settings.if_sheet_exists != "reuse";
        let sheet = found.unwrap_or(book.sheet_count());
        if found.is_none() {
            book.new_sheet(&settings.sheet).map_err(Error::failed)?;
        }
        if is_sheet_new {
            let mut fresh = umya_spreadsheet::new_file().sheet_collection()[0].clone();
            if settings.has_template_sheet {
                let template = index_of(&book, &settings.template_sheet).ok_or_else(|| {
                    Error::failed(format!(
                        "{name} has no sheet {} to copy",
                        quoted(&settings.template_sheet)
                    ))
                })?;
                fresh = book.sheet_collection()[template].clone();
                if settings.hides_template_sheet {
                    book.sheet_collection_mut()[template].set_state(SheetStateValues::Hidden);
                }
            }
            fresh.set_name(&settings.sheet).set_state(SheetStateValues::Visible);
            book.sheet_collection_mut()[sheet] = fresh;
        }
        if settings.activates {
            book.set_active_sheet(sheet as u32);
        }
        let (first_column, mut row) = place(&settings.first_cell)?;
        if settings.appends && (!is_sheet_new || settings.has_template_sheet) {
            let below = i64::from(book.sheet_collection()[sheet].highest_row())
                .saturating_add(settings.offset)
                .clamp(0, MOST_ROWS.into());
            row = (below as u32 + 1).saturating_add(settings.gap);
        }
        Ok(Self { book, sheet, first_column, row, is_sheet_new })
    }

    fn sheet(&mut self) -> &mut Worksheet {
        &mut self.book.sheet_collection_mut()[self.sheet]
    }

    /// The style of a cell such as `B3` or `Styles!B3`.
    fn style(&self, name: &str) -> Result<Style> {
        let (sheet, cell) =
            name.rsplit_once('!').map_or((Some(self.sheet), name), |(sheet, cell)| {
                (index_of(&self.book, sheet.trim_matches('\'')), cell)
            });
        let sheet = sheet
            .ok_or_else(|| Error::failed(format!("the sheet of {} is not there", quoted(name))))?;
        Ok(self.book.sheet_collection()[sheet].style(place(cell)?).clone())
    }

    pub fn write_row(
        &mut self,
        settings: &ExcelWriter,
        entries: Vec<Entry>,
        zone: Zone,
    ) -> Result<()> {
        let row = self.row;
        if row > MOST_ROWS || self.first_column as usize + entries.len() > MOST_COLUMNS as usize + 1
        {
            return Err(Error::limit("a sheet holds 1,048,576 rows of 16,384 columns")
                .hint("split the file"));
        }
        if settings.method == "push" {
            self.sheet().insert_new_row(row, 1);
        }
        for (column, entry) in (self.first_column..).zip(entries) {
            let is_styled = !settings.keeps_styles || self.sheet().cell((column, row)).is_none();
            let style = (is_styled && !entry.style_cell.is_empty())
                .then(|| self.style(entry.style_cell))
                .transpose()?;
            if let [_, Some(text), author] = entry.extras {
                let mut comment = Comment::default();
                comment
                    .new_comment((column, row))
                    .set_text_string(text)
                    .set_author(author.unwrap_or("Apache Hop"));
                self.sheet().add_comments(comment);
            }
            let cell = self.sheet().cell_mut((column, row));
            style.into_iter().for_each(|style| _ = cell.set_style(style));
            if is_styled && !entry.format.is_empty() {
                cell.style_mut().number_format_mut().set_format_code(entry.format);
            }
            entry.extras[0].into_iter().for_each(|link| _ = cell.hyperlink_mut().set_url(link));
            let days = |millis: i64| {
                (millis + i64::from(zone.offset_at(millis))) as f64 / 86_400_000.0
                    + DAYS_BEFORE_1970
            };
            match entry.value.unwrap_or(Value::Null) {
                // As in Hop, a null leaves what the cell holds.
                Value::Null => cell,
                Value::String(text) if entry.is_formula => {
                    cell.set_formula(text.strip_prefix('=').unwrap_or(&text))
                }
                Value::String(text) if utf16_len(&text) > LONGEST_TEXT => {
                    return Err(Error::limit(format!(
                        "a cell holds 32,767 characters, and {} has more",
                        quoted(&text)
                    )));
                }
                Value::Boolean(own) => cell.set_value_bool(own),
                Value::Integer(own) => cell.set_value_number(own as f64),
                Value::Number(own) if own.is_finite() => cell.set_value_number(own),
                Value::BigNumber(own) => cell.set_value_number(own.to_f64()),
                Value::Date(millis) => cell.set_value_number(days(millis)),
                Value::Timestamp(nanos) => {
                    cell.set_value_number(days(nanos.div_euclid(1_000_000) as i64))
                }
                other => cell.set_value_string(other.to_java_string(zone)),
            };
        }
        self.row += 1;
        Ok(())
    }

    pub fn finish(mut self, settings: &ExcelWriter) -> Result<Vec<u8>> {
        for column in
            (self.first_column..).take(settings.fields.len()).filter(|_| settings.fits_columns)
        {
            self.sheet().column_dimension_by_number_mut(column).set_auto_width(true);
        }
        if settings.protects {
            self.sheet().sheet_protection_mut().set_sheet(true).set_password(&settings.password);
        }
        match &*settings.extension.to_lowercase() {
            "ods" => return super::ods::bytes_of(self.sheet()),
            "xls" => return super::xls::bytes_of(self.sheet()),
            _ => {}
        }
        let mut bytes = Vec::new();
        umya_spreadsheet::writer::xlsx::write_writer(&self.book, &mut bytes)
            .map_err(Error::failed)
            .map(|()| bytes)
    }
}
