//! XML output (advanced)

use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_documents::xml::Style;
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, ValueType, non_empty};
use penstock_transforms_files::NameSuffix;
use schemars::JsonSchema;
use serde::Deserialize;

use super::shape::{Manners, Node, Row};
use super::{encoded, encoding_or_default, restyled, schema};
use crate::writing::{Files, NO_SUFFIX, Operation, Written, with_text};

/// Writes rows as a tree of elements, nested by runs of equal keys, to files or into a field.
///
/// # Differences from Hop
///
/// - Each node writes its field with its own mask, also where several nodes share the field.
/// - A fragment that is not well-formed stops the run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AdvancedXmlOutput {
    /// The root element.
    tree: Node,
    /// `writetofile`, `outputvalue` or `both`.
    #[schemars(extend("inject" = "operation_type"))]
    operation_type: Operation,
    /// The field with a document; `outputXml` by default.
    #[schemars(extend("inject" = "output_xml_field"))]
    output_xml_field: String,
    /// That field follows those of the document's last row. On by default.
    #[serde(rename = "include_input_fields_in_output")]
    #[schemars(extend("inject" = "include_input_fields_in_output"))]
    keeps_input: Option<bool>,
    /// The character set.
    #[schemars(extend("inject" = "encoding"))]
    encoding: String,
    /// Writes no line breaks.
    #[schemars(extend("inject" = "compact_file"))]
    compact_file: bool,
    /// Breaks the line after the declaration.
    #[serde(rename = "blank_line_after_xml_decl")]
    #[schemars(extend("inject" = "blank_line_after_xml_decl"))]
    breaks_after_declaration: bool,
    /// Writes elements without a value.
    #[schemars(extend("inject" = "create_empty_element"))]
    create_empty_element: bool,
    /// Writes attributes whose field is null.
    #[schemars(extend("inject" = "create_attr_if_null"))]
    create_attr_if_null: bool,
    /// Writes attributes that have no field.
    #[schemars(extend("inject" = "create_attr_if_unmapped"))]
    create_attr_if_unmapped: bool,
    /// Trims the values.
    #[schemars(extend("inject" = "trim_values"))]
    trim_values: bool,
    /// The decimal symbol of nodes that have none.
    #[serde(rename = "default_decimal_separator")]
    #[schemars(extend("inject" = "default_decimal_separator"))]
    decimal: String,
    /// Their grouping symbol.
    #[serde(rename = "default_grouping_separator")]
    #[schemars(extend("inject" = "default_grouping_separator"))]
    group: String,
    /// Writes an XSD beside each file.
    #[schemars(extend("inject" = "generate_xsd"))]
    generate_xsd: bool,
    /// The name in a document type declaration.
    #[schemars(extend("inject" = "doctype_root"))]
    doctype_root: String,
    /// Its system identifier.
    #[schemars(extend("inject" = "doctype_system"))]
    doctype_system: String,
    /// Its public identifier.
    #[schemars(extend("inject" = "doctype_public"))]
    doctype_public: String,
    /// A stylesheet to refer to.
    #[serde(rename = "xsl_stylesheet_href")]
    #[schemars(extend("inject" = "xsl_stylesheet_href"))]
    stylesheet: String,
    /// Its type; `text/xsl` by default.
    #[serde(rename = "xsl_stylesheet_type")]
    #[schemars(extend("inject" = "xsl_stylesheet_type"))]
    stylesheet_type: String,
    /// The file, without its extension.
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// Its extension.
    #[serde(rename = "file/extension")]
    #[schemars(extend("inject" = "extension"))]
    extension: String,
    /// Starts a new document after this many rows; 0 for never.
    #[serde(rename = "file/splitevery")]
    #[schemars(extend("inject" = "splitevery"))]
    split_every: usize,
    /// Adds the copy's number to its name.
    #[serde(rename = "file/split")]
    #[schemars(extend("inject" = "split"))]
    add_copy: bool,
    /// Adds the date.
    #[serde(rename = "file/add_date")]
    #[schemars(extend("inject" = "add_date"))]
    add_date: bool,
    /// Adds the time.
    #[serde(rename = "file/add_time")]
    #[schemars(extend("inject" = "add_time"))]
    add_time: bool,
    /// Adds the start of the run in the mask below instead.
    #[serde(rename = "file/SpecifyFormat")]
    #[schemars(extend("inject" = "SpecifyFormat"))]
    has_date_mask: bool,
    /// That mask.
    #[serde(rename = "file/date_time_format")]
    #[schemars(extend("inject" = "date_time_format"))]
    date_mask: String,
    /// Writes a zip file.
    #[serde(rename = "file/zipped")]
    #[schemars(extend("inject" = "zipped"))]
    is_zipped: bool,
    /// Adds it to the result files.
    #[serde(rename = "file/add_to_result_filenames")]
    #[schemars(extend("inject" = "add_to_result_filenames"))]
    adds_results: bool,
    /// Writes no file if no row comes.
    #[serde(rename = "file/do_not_open_newfile_init")]
    #[schemars(extend("inject" = "do_not_open_newfile_init"))]
    opens_late: bool,
    /// The same.
    #[serde(rename = "file/do_not_create_empty_file")]
    #[schemars(extend("inject" = "do_not_create_empty_file"))]
    skips_empty: bool,
}

impl Transform for AdvancedXmlOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (mut tree, mut columns) = (self.tree.clone(), Vec::new());
        tree.prepare(&mut |node| {
            if !node.mapped_field.is_empty() {
                let style = |field| {
                    restyled(
                        restyled(field, "", [&self.decimal, &self.group, ""]),
                        &node.format,
                        [&node.decimal, &node.group, &node.currency],
                    )
                };
                columns.push(Written::restyled(cx, cx.main().column(&node.mapped_field)?, style)?);
                node.column = Some(columns.len() - 1);
            }
            Ok(())
        })?;
        if tree.loops() != 1 {
            return Err(Error::invalid(format!(
                "one element must be the loop, not {}",
                tree.loops()
            )));
        }
        let (has_field, keeps_input) =
            (self.operation_type != Operation::File, self.keeps_input.unwrap_or(true));
        let mut output = if has_field && !keeps_input { Schema::new() } else { cx.input().clone() };
        if has_field {
            output.push(
                Field::new(
                    non_empty(&cx.resolve(&self.output_xml_field)).unwrap_or("outputXml".into()),
                    ValueType::String,
                )
                .with_origin(cx.name()),
            );
        }
        let suffix = NameSuffix {
            date_mask: if self.has_date_mask { &self.date_mask } else { "" },
            date: self.add_date,
            time: self.add_time,
            copy: self.add_copy,
            ..NO_SUFFIX
        };
        let files = || Files::new(cx, &self.name, &suffix, &self.extension, self.adds_results);
        let has_files = self.operation_type != Operation::Field;
        let (encoding, line) = (
            encoding_or_default(cx.resolve(&self.encoding)),
            if self.compact_file { "" } else { "\n" },
        );
        let declaration = format!("<?xml version='1.0' encoding='{encoding}'?>");
        let mut writer = Writer {
            prolog: declaration.clone()
                + if self.breaks_after_declaration { line } else { "" }
                + &self.references(cx, line)?,
            xsd: (has_files && self.generate_xsd)
                .then(|| {
                    Ok::<_, Error>((files()?, declaration + "\n" + &schema::of(&tree, cx.input())?))
                })
                .transpose()?,
            tree,
            columns,
            manners: Manners {
                trims: self.trim_values,
                empty_elements: self.create_empty_element,
                null_attributes: self.create_attr_if_null,
                unmapped_attributes: self.create_attr_if_unmapped,
            },
            line,
            split_every: self.split_every,
            only_with_rows: self.opens_late || self.skips_empty,
            charset: Charset::named(&encoding)?,
            files: has_files.then(files).transpose()?,
            text: has_field.then(String::new),
            keeps_input,
            open: Vec::new(),
            last_row: None,
            rows: 0,
        };
        writer.files.iter_mut().for_each(|own| own.is_zipped = self.is_zipped);
        let step = Step::new(output, Task::stateful(writer));
        Ok(if has_files { step.with_effects() } else { step })
    }
}

impl AdvancedXmlOutput {
    fn references(&self, cx: &PlanContext, line: &str) -> Result<String> {
        let [root, public, system, sheet] =
            [&self.doctype_root, &self.doctype_public, &self.doctype_system, &self.stylesheet]
                .map(|own| non_empty(&cx.resolve(own)));
        let identifiers = match (public, system) {
            (Some(public), Some(system)) => format!(" PUBLIC \"{public}\" \"{system}\""),
            (Some(public), None) => format!(" PUBLIC \"{public}\""),
            (None, system) => system.map(|own| format!(" SYSTEM \"{own}\"")).unwrap_or_default(),
        };
        let mut text =
            root.map(|root| format!("<!DOCTYPE {root}{identifiers}>{line}")).unwrap_or_default();
        if let Some(sheet) = sheet {
            text += "<?xml-stylesheet";
            Style::Woodstox.attribute(
                "type",
                non_empty(&self.stylesheet_type).as_deref().unwrap_or("text/xsl"),
                &mut text,
            )?;
            Style::Woodstox.attribute("href", &sheet, &mut text)?;
            text.extend(["?>", line]);
        }
        Ok(text)
    }
}

struct Writer {
    tree: Node,
    columns: Vec<Written>,
    manners: Manners,
    prolog: String,
    line: &'static str,
    split_every: usize,
    only_with_rows: bool,
    charset: Charset,
    files: Option<Files>,
    xsd: Option<(Files, String)>,
    /// The open document, if it goes into a field.
    text: Option<String>,
    keeps_input: bool,
    /// The name and the key of each open ancestor of the loop.
    open: Vec<(String, Option<String>)>,
    last_row: Option<Batch>,
    rows: usize,
}

impl Writer {
    fn write(&mut self, text: &str) -> Result<()> {
        self.text.iter_mut().for_each(|own| *own += text);
        self.files.as_mut().map_or(Ok(()), |files| files.write(&encoded(text, &self.charset)))
    }

    fn start_document(&mut self, out: &Output) -> Result<()> {
        if let Some(files) = &mut self.files {
            let part = self
                .rows
                .checked_div(self.split_every)
                .map(|own| format!("_{:05}", own + 1))
                .unwrap_or_default();
            files.open(&files.path(&part)?, out.cx())?;
            files.write(self.charset.bom())?;
            if let Some((beside, xsd)) = &mut self.xsd {
                beside.extension = ".xsd".to_owned();
                beside.write_whole(&beside.path(&part)?, &encoded(xsd, &self.charset), out.cx())?;
            }
        }
        self.write(&self.prolog.clone())
    }

    fn end_tags(&mut self, depth: usize) -> String {
        self.open.drain(depth..).rev().map(|(name, _)| format!("</{name}>{}", self.line)).collect()
    }

    fn end_document(&mut self, out: &mut Output) -> Result<()> {
        let tags = self.end_tags(0);
        self.write(&tags)?;
        match (self.last_row.take(), &mut self.text) {
            (Some(row), Some(text)) => out.emit(with_text(
                &if self.keeps_input { row } else { Batch::new(Vec::new(), 1) },
                std::mem::take(text),
            )?),
            _ => Ok(()),
        }
    }

    fn write_row(&mut self, row: &Row) -> Result<()> {
        let key = |node: &Node| row.value(node).filter(|_| node.group_by).map(str::to_owned);
        let kept = self
            .tree
            .spine()
            .zip(&self.open)
            .take_while(|(node, (_, own))| key(node) == *own)
            .count();
        let mut text = self.end_tags(kept);
        for node in self.tree.spine().skip(kept) {
            if node.is_loop {
                row.write(node, &mut text)?;
            } else {
                row.open(node, &mut text)?;
                self.open.push((node.name.clone(), key(node)));
            }
            text += self.line;
        }
        self.write(&text)
    }
}

impl Stateful for Writer {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let columns = Written::read_all(&self.columns, &batch)?;
        for row in 0..batch.len() {
            if self.rows.is_multiple_of(self.split_every) {
                self.end_document(out)?;
                self.start_document(out)?;
            }
            self.write_row(&Row { manners: self.manners, columns: &columns, row })
                .map_err(|error| error.in_data(batch.position(row)))?;
            self.rows += 1;
            if row + 1 == batch.len() || self.rows.is_multiple_of(self.split_every) {
                self.last_row = Some(batch.slice(row, 1));
            }
        }
        out.cx().counters().output.add(batch.len());
        if self.text.is_none() { out.emit(batch) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.rows == 0 && !self.only_with_rows {
            self.xsd = None;
            self.start_document(out)?;
        }
        self.end_document(out)?;
        self.files.as_mut().map_or(Ok(()), Files::close)
    }
}
