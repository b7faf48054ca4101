//! XML input stream

use penstock_core::Result;
use penstock_documents::xml::{Event, is_declaration, local_name};
use penstock_hop_pipeline::file_list::FileEntry;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::text::trim;
use penstock_hop_values::{Field, ValueType};
use penstock_transforms_files::input_files::Fact;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::reading::{Cell, Document, Format, Part, Reading, Rows};

/// Gives a row for each event of a document of any size: its start and end, and each start tag,
/// attribute, text and end tag.
///
/// # Differences from Hop
///
/// - An event's line and column are where the reader stands after it.
/// - External entities and DTDs are never read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XmlInputStream {
    /// The file or, if rows come in, the field that names it.
    #[schemars(extend("inject" = "filename"))]
    filename: String,
    /// Takes a document from each incoming row, and passes the row's fields on.
    #[serde(rename = "sourceFromInput")]
    #[schemars(extend("inject" = "sourceFromInput"))]
    is_in_field: bool,
    /// The incoming field.
    #[serde(rename = "sourceFieldName")]
    #[schemars(extend("inject" = "sourceFieldName"))]
    source: String,
    /// Adds the file to the result files.
    #[serde(rename = "addResultFile")]
    #[schemars(extend("inject" = "addResultFile"))]
    adds_results: bool,
    /// How many of the first rows are left out.
    #[serde(rename = "nrRowsToSkip")]
    #[schemars(extend("inject" = "nrRowsToSkip"))]
    skipped: String,
    /// The number of the last row; 0 for all.
    #[serde(rename = "rowLimit")]
    #[schemars(extend("inject" = "rowLimit"))]
    limit: String,
    /// The length of the fields with text.
    #[serde(rename = "defaultStringLen")]
    #[schemars(extend("inject" = "defaultStringLen"))]
    length: String,
    /// Names keep their prefixes, and declarations are attributes.
    #[serde(rename = "enableNamespaces")]
    #[schemars(extend("inject" = "enableNamespaces"))]
    has_namespaces: bool,
    /// Trims the values, and leaves out texts of white space.
    #[serde(rename = "enableTrim")]
    #[schemars(extend("inject" = "enableTrim"))]
    trims: bool,
    /// Adds the file's name.
    #[serde(rename = "includeFilenameField")]
    #[schemars(extend("inject" = "includeFilenameField"))]
    has_file: bool,
    /// The field with it.
    #[serde(rename = "filenameField")]
    #[schemars(extend("inject" = "filenameField"))]
    file: String,
    /// Adds the row's number.
    #[serde(rename = "includeRowNumberField")]
    #[schemars(extend("inject" = "includeRowNumberField"))]
    has_number: bool,
    /// The field with it.
    #[serde(rename = "rowNumberField")]
    #[schemars(extend("inject" = "rowNumberField"))]
    number: String,
    /// Adds the kind of event as a number.
    #[serde(rename = "includeDataTypeNumericField")]
    #[schemars(extend("inject" = "includeDataTypeNumericField"))]
    has_code: bool,
    /// The field with it.
    #[serde(rename = "dataTypeNumericField")]
    #[schemars(extend("inject" = "dataTypeNumericField"))]
    code: String,
    /// Adds the kind of event as a word.
    #[serde(rename = "includeDataTypeDescriptionField")]
    #[schemars(extend("inject" = "includeDataTypeDescriptionField"))]
    has_kind: bool,
    /// The field with it.
    #[serde(rename = "dataTypeDescriptionField")]
    #[schemars(extend("inject" = "dataTypeDescriptionField"))]
    kind: String,
    /// Adds the line.
    #[serde(rename = "includeXmlLocationLineField")]
    #[schemars(extend("inject" = "includeXmlLocationLineField"))]
    has_line: bool,
    /// The field with it.
    #[serde(rename = "xmlLocationLineField")]
    #[schemars(extend("inject" = "xmlLocationLineField"))]
    line: String,
    /// Adds the column.
    #[serde(rename = "includeXmlLocationColumnField")]
    #[schemars(extend("inject" = "includeXmlLocationColumnField"))]
    has_column: bool,
    /// The field with it.
    #[serde(rename = "xmlLocationColumnField")]
    #[schemars(extend("inject" = "xmlLocationColumnField"))]
    column: String,
    /// Adds the element's number.
    #[serde(rename = "includeXmlElementIDField")]
    #[schemars(extend("inject" = "includeXmlElementIDField"))]
    has_id: bool,
    /// The field with it.
    #[serde(rename = "xmlElementIDField")]
    #[schemars(extend("inject" = "xmlElementIDField"))]
    id: String,
    /// Adds its parent's number.
    #[serde(rename = "includeXmlParentElementIDField")]
    #[schemars(extend("inject" = "includeXmlParentElementIDField"))]
    has_parent_id: bool,
    /// The field with it.
    #[serde(rename = "xmlParentElementIDField")]
    #[schemars(extend("inject" = "xmlParentElementIDField"))]
    parent_id: String,
    /// Adds its depth.
    #[serde(rename = "includeXmlElementLevelField")]
    #[schemars(extend("inject" = "includeXmlElementLevelField"))]
    has_level: bool,
    /// The field with it.
    #[serde(rename = "xmlElementLevelField")]
    #[schemars(extend("inject" = "xmlElementLevelField"))]
    level: String,
    /// Adds its path.
    #[serde(rename = "includeXmlPathField")]
    #[schemars(extend("inject" = "includeXmlPathField"))]
    has_path: bool,
    /// The field with it.
    #[serde(rename = "xmlPathField")]
    #[schemars(extend("inject" = "xmlPathField"))]
    path: String,
    /// Adds its parent's path.
    #[serde(rename = "includeXmlParentPathField")]
    #[schemars(extend("inject" = "includeXmlParentPathField"))]
    has_parent_path: bool,
    /// The field with it.
    #[serde(rename = "xmlParentPathField")]
    #[schemars(extend("inject" = "xmlParentPathField"))]
    parent_path: String,
    /// Adds the name of the element or attribute.
    #[serde(rename = "includeXmlDataNameField")]
    #[schemars(extend("inject" = "includeXmlDataNameField"))]
    has_name: bool,
    /// The field with it.
    #[serde(rename = "xmlDataNameField")]
    #[schemars(extend("inject" = "xmlDataNameField"))]
    name: String,
    /// Adds the value.
    #[serde(rename = "includeXmlDataValueField")]
    #[schemars(extend("inject" = "includeXmlDataValueField"))]
    has_value: bool,
    /// The field with it.
    #[serde(rename = "xmlDataValueField")]
    #[schemars(extend("inject" = "xmlDataValueField"))]
    value: String,
}

impl Transform for XmlInputStream {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let number = |text: &str| cx.resolve(text).trim().parse::<i64>().unwrap_or(0);
        let text = |name: &str| {
            Field::new(cx.resolve(name), ValueType::String)
                .with_length(number(&self.length) as i32, -1)
        };
        let integer =
            |name: &str| Field::new(cx.resolve(name), ValueType::Integer).with_length(10, 0);
        let offered = [
            (self.has_kind, text(&self.kind).with_length(25, -1)),
            (self.has_code, integer(&self.code)),
            (self.has_line, integer(&self.line)),
            (self.has_column, integer(&self.column)),
            (self.has_id, integer(&self.id)),
            (self.has_parent_id, integer(&self.parent_id)),
            (self.has_level, integer(&self.level)),
            (self.has_path, text(&self.path)),
            (self.has_parent_path, text(&self.parent_path)),
            (self.has_name, text(&self.name)),
            (self.has_value, text(&self.value)),
        ];
        let streaming = Streaming {
            chosen: offered.each_ref().map(|own| own.0),
            skipped: number(&self.skipped).max(0) as usize,
            trims: self.trims,
            has_namespaces: self.has_namespaces,
        };
        let mut parts =
            Vec::from_iter(self.has_file.then(|| Part::fact(Fact::Name, cx.resolve(&self.file))));
        parts.extend(self.has_number.then(|| Part::row_number(cx.resolve(&self.number))));
        parts.extend(offered.into_iter().filter(|own| own.0).map(|(_, field)| Part::cell(field)));
        let names_files = !self.is_in_field && cx.input().index_of(&self.filename).is_some();
        let reading = Reading {
            entries: &[FileEntry {
                name: self.filename.clone(),
                required: true,
                ..FileEntry::default()
            }],
            field: if names_files {
                Some(&self.filename)
            } else {
                self.is_in_field.then_some(&self.source)
            },
            field_names_file: names_files,
            drops_input: names_files,
            adds_results: self.adds_results,
            limit: number(&self.limit),
            parts,
            code: "XMLInputStream001",
            ..Reading::default()
        };
        reading.step(cx, streaming)
    }
}

struct Streaming {
    chosen: [bool; 11],
    skipped: usize,
    trims: bool,
    has_namespaces: bool,
}

#[derive(Default)]
struct Open {
    id: usize,
    name: String,
    path: String,
}

impl Format for Streaming {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let (mut events, mut open, mut elements) =
            (super::events(document)?, vec![Open::default()], 0);
        let shown =
            |name: &str| if self.has_namespaces { name } else { local_name(name) }.to_owned();
        self.push(("START_DOCUMENT", 7), (1, 1), &open, None, "", rows)?;
        while !rows.is_full()
            && let Some(event) = events.read()?
        {
            let place = events.place();
            match event {
                Event::Start(name, attributes) => {
                    elements += 1;
                    let path =
                        format!("{}/{}", open.last().map_or("", |own| &own.path), shown(&name));
                    open.push(Open { id: elements, name: shown(&name), path });
                    self.push(("START_ELEMENT", 1), place, &open, None, "", rows)?;
                    for (name, value) in attributes
                        .iter()
                        .filter(|(name, _)| self.has_namespaces || !is_declaration(name))
                    {
                        self.push(
                            ("ATTRIBUTE", 10),
                            place,
                            &open,
                            Some(&shown(name)),
                            value,
                            rows,
                        )?;
                    }
                }
                Event::End => self
                    .push(("END_ELEMENT", 2), place, &open, None, "", rows)
                    .map(|()| _ = open.pop())?,
                Event::Text(text) | Event::CData(text) if self.trims && trim(&text).is_empty() => {}
                Event::Text(text) => {
                    self.push(("CHARACTERS", 4), place, &open, None, &text, rows)?
                }
                Event::CData(text) => self.push(("CDATA", 12), place, &open, None, &text, rows)?,
                Event::Comment(_) | Event::Instruction(_) => {}
            }
        }
        self.push(("END_DOCUMENT", 8), events.place(), &open, None, "", rows)
    }
}

impl Streaming {
    fn push(
        &self,
        (kind, code): (&str, usize),
        (line, column): (usize, usize),
        open: &[Open],
        name: Option<&str>,
        value: &str,
        rows: &mut Rows,
    ) -> Result<()> {
        let Some((own, above)) = open.split_last().filter(|_| rows.skipped() >= self.skipped)
        else {
            rows.skip();
            return Ok(());
        };
        fn text(text: &str) -> Cell<'_> {
            if text.is_empty() { Cell::Null } else { Cell::text(text) }
        }
        let cells = [
            text(kind),
            Cell::integer(code),
            Cell::integer(line),
            Cell::integer(column),
            Cell::integer(own.id),
            above.last().map_or(Cell::Null, |parent| Cell::integer(parent.id)),
            Cell::integer(above.len()),
            text(&own.path),
            text(above.last().map_or("", |parent| &parent.path)),
            text(name.unwrap_or(&own.name)),
            text(if self.trims { trim(value) } else { value }),
        ];
        rows.push(cells.into_iter().zip(self.chosen).filter(|own| own.1).map(|own| own.0))
    }
}
