//! XML output

use penstock_core::{Batch, NodeContext, Output, Result, Stateful, Task};
use penstock_documents::xml::{Style, check_name};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_transforms_files::NameSuffix;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{encoded, encoding_or_default, restyled};
use crate::writing::{Files, NO_SUFFIX, Values, Written};

/// Writes an element for each row, and passes the rows on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XmlOutput {
    /// The root element.
    #[schemars(extend("inject" = "MAIN_ELEMENT"))]
    xml_main_element: String,
    /// A row's element.
    #[schemars(extend("inject" = "REPEAT_ELEMENT"))]
    xml_repeat_element: String,
    /// The default namespace.
    #[schemars(extend("inject" = "NAMESPACE"))]
    name_space: String,
    /// The character set.
    #[schemars(extend("inject" = "ENCODING"))]
    encoding: String,
    /// The fields to write; all if there are none.
    #[serde(rename = "fields/field")]
    fields: Vec<Member>,
    /// A null has no element.
    #[serde(rename = "file/omit_null_values")]
    #[schemars(extend("inject" = "OMIT_NULL_VALUES"))]
    omits_nulls: bool,
    /// The file, without its extension.
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = "FILENAME"))]
    name: String,
    /// Its extension.
    #[serde(alias = "file/extention")]
    #[serde(rename = "file/extension")]
    #[schemars(extend("inject" = "EXTENSION"))]
    extension: String,
    /// Starts a new file after this many rows; 0 for never.
    #[serde(rename = "file/splitevery")]
    #[schemars(extend("inject" = "SPLIT_EVERY"))]
    split_every: usize,
    /// Adds the copy's number to its name.
    #[serde(rename = "file/split")]
    #[schemars(extend("inject" = "INC_TRANSFORMNR_IN_FILENAME"))]
    add_copy: bool,
    /// Adds the date.
    #[serde(rename = "file/add_date")]
    #[schemars(extend("inject" = "INC_DATE_IN_FILENAME"))]
    add_date: bool,
    /// Adds the time.
    #[serde(rename = "file/add_time")]
    #[schemars(extend("inject" = "INC_TIME_IN_FILENAME"))]
    add_time: bool,
    /// Adds the start of the run in the mask below instead.
    #[serde(rename = "file/SpecifyFormat")]
    #[schemars(extend("inject" = "SPEFICY_FORMAT"))]
    has_date_mask: bool,
    /// That mask.
    #[serde(rename = "file/date_time_format")]
    #[schemars(extend("inject" = "DATE_FORMAT"))]
    date_mask: String,
    /// Writes a zip file.
    #[serde(rename = "file/zipped")]
    #[schemars(extend("inject" = "ZIPPED"))]
    is_zipped: bool,
    /// Adds it to the result files.
    #[serde(rename = "file/add_to_result_filenames")]
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    adds_results: bool,
    /// Writes no file if no row comes.
    #[serde(rename = "file/do_not_open_newfile_init")]
    #[schemars(extend("inject" = "DO_NOT_CREATE_FILE_AT_STARTUP"))]
    only_with_rows: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "XmlMember")]
struct Member {
    /// The incoming field.
    #[schemars(extend("inject" = "OUTPUT_FIELDNAME"))]
    name: String,
    /// Its name in the file.
    #[schemars(extend("inject" = "OUTPUT_ELEMENTNAME"))]
    element: String,
    /// `Element` or `Attribute`.
    #[schemars(extend("inject" = "OUTPUT_CONTENT_TYPE"))]
    content_type: String,
    /// Its mask.
    #[schemars(extend("inject" = "OUTPUT_FORMAT"))]
    format: String,
    /// The decimal symbol.
    #[schemars(extend("inject" = "OUTPUT_DECIMAL"))]
    decimal: String,
    /// The grouping symbol.
    #[schemars(extend("inject" = "OUTPUT_GROUP"))]
    group: String,
    /// The currency symbol.
    #[schemars(extend("inject" = "OUTPUT_CURRENCY"))]
    currency: String,
    /// Has no effect.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "OUTPUT_TYPE"))]
    kind: String,
    /// Has no effect.
    #[schemars(extend("inject" = "OUTPUT_LENGTH"))]
    length: String,
    /// Has no effect.
    #[schemars(extend("inject" = "OUTPUT_PRECISION"))]
    precision: String,
    /// Has no effect.
    #[schemars(extend("inject" = "OUTPUT_NULL"))]
    nullif: String,
}

impl Transform for XmlOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let all = Vec::from_iter(
            cx.input().iter().map(|own| Member { name: own.name.clone(), ..Member::default() }),
        );
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for own in if self.fields.is_empty() { &all } else { &self.fields } {
            names.push((
                check_name(if own.element.is_empty() { &own.name } else { &own.element })?
                    .to_owned(),
                own.content_type.eq_ignore_ascii_case("attribute"),
            ));
            columns.push(Written::restyled(cx, cx.main().column(&own.name)?, |field| {
                restyled(field, &own.format, [&own.decimal, &own.group, &own.currency])
            })?);
        }
        let suffix = NameSuffix {
            date_mask: if self.has_date_mask { &self.date_mask } else { "" },
            date: self.add_date,
            time: self.add_time,
            copy: self.add_copy,
            ..NO_SUFFIX
        };
        let mut files = Files::new(cx, &self.name, &suffix, &self.extension, self.adds_results)?;
        files.is_zipped = self.is_zipped;
        let (encoding, root) =
            (encoding_or_default(cx.resolve(&self.encoding)), cx.resolve(&self.xml_main_element));
        let mut opening =
            format!("<?xml version='1.0' encoding='{encoding}'?>\n<{}", check_name(&root)?);
        if !self.name_space.is_empty() {
            Style::Woodstox.attribute("xmlns", &cx.resolve(&self.name_space), &mut opening)?;
        }
        let writer = Writer {
            opening: opening + ">\n",
            closing: format!("</{root}>\n"),
            element: check_name(&cx.resolve(&self.xml_repeat_element))?.to_owned(),
            names,
            columns,
            omits_nulls: self.omits_nulls,
            split_every: self.split_every,
            only_with_rows: self.only_with_rows,
            charset: Charset::named(&encoding)?,
            files,
            rows: 0,
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(writer)).with_effects())
    }
}

struct Writer {
    opening: String,
    closing: String,
    element: String,
    /// With whether it is an attribute.
    names: Vec<(String, bool)>,
    columns: Vec<Written>,
    omits_nulls: bool,
    split_every: usize,
    only_with_rows: bool,
    charset: Charset,
    files: Files,
    rows: usize,
}

impl Writer {
    fn next_file(&mut self, cx: &NodeContext) -> Result<()> {
        self.files.write(&encoded(&self.closing, &self.charset))?;
        let part = self.rows.checked_div(self.split_every).map(|own| format!("_{:05}", own + 1));
        self.files.open(&self.files.path(&part.unwrap_or_default())?, cx)?;
        self.files.write(&[self.charset.bom(), &encoded(&self.opening, &self.charset)].concat())
    }

    fn line(&self, columns: &[Values], row: usize) -> Result<String> {
        let (mut line, mut content) = (format!("<{}", self.element), String::new());
        for (at, ((name, is_attribute), values)) in self.names.iter().zip(columns).enumerate() {
            content += if at > 0 && !is_attribute { " " } else { "" };
            match (values.text(row), is_attribute) {
                (Some(text), true) => Style::Woodstox.attribute(name, text, &mut line)?,
                (Some(text), false) => {
                    content.extend(["<", name, ">"]);
                    Style::Woodstox.escape(text, false, &mut content)?;
                    content.extend(["</", name, ">"]);
                }
                (None, false) if !self.omits_nulls => content.extend(["<", name, "/>"]),
                (None, _) => {}
            }
        }
        Ok(if content.is_empty() {
            line + "/>\n"
        } else {
            format!("{line}>{content}</{}>\n", self.element)
        })
    }
}

impl Stateful for Writer {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let columns = Written::read_all(&self.columns, &batch)?;
        for row in 0..batch.len() {
            if self.rows.is_multiple_of(self.split_every) {
                self.next_file(out.cx())?;
            }
            let line =
                self.line(&columns, row).map_err(|error| error.in_data(batch.position(row)))?;
            self.files.write(&encoded(&line, &self.charset))?;
            self.rows += 1;
        }
        out.cx().counters().output.add(batch.len());
        out.emit(batch)
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if !self.files.is_open() && !self.only_with_rows {
            self.next_file(out.cx())?;
        }
        self.files.write(&encoded(&self.closing, &self.charset))?;
        self.files.close()
    }
}
