//! JSON output

use penstock_core::{Batch, Output, Result, Stateful, Task};
use penstock_documents::json::{Json, Style};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::text::sort_as_hash_map;
use penstock_hop_values::{Field, Schema, ValueType, nulls};
use penstock_transforms_files::NameSuffix;
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::json_of;
use crate::writing::{Files, NO_SUFFIX, Operation, Written, with_text};

/// Writes blocks of rows as JSON, to a file each or into a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JsonOutput {
    /// `writetofile`, `outputvalue` or `both`.
    #[schemars(extend("inject" = "operation_type"))]
    operation_type: Operation,
    /// The name of the array of rows.
    #[serde(rename = "jsonBloc")]
    #[schemars(extend("inject" = "jsonBloc"))]
    block_name: String,
    /// The rows of one block; 0 for all.
    #[serde(rename = "nrRowsInBloc")]
    #[schemars(extend("inject" = "nrRowsInBloc"))]
    block_rows: String,
    /// The field with a block. It is added to the block's last row.
    #[serde(rename = "outputValue")]
    #[schemars(extend("inject" = "outputValue"))]
    output_field: String,
    /// The fields to write.
    #[serde(rename = "fields/field")]
    fields: Vec<Member>,
    /// The file, without its extension. With several blocks, their numbers are added.
    #[serde(rename = "fileName")]
    #[schemars(extend("inject" = "fileName"))]
    name: String,
    /// Its extension.
    #[schemars(extend("inject" = "extension"))]
    extension: String,
    /// Its character set.
    #[schemars(extend("inject" = "encoding"))]
    encoding: String,
    /// Appends to the file.
    #[serde(rename = "fileAppended")]
    #[schemars(extend("inject" = "fileAppended"))]
    appends: bool,
    /// Creates its folder.
    #[serde(rename = "createParentFolder")]
    #[schemars(extend("inject" = "createParentFolder"))]
    creates_folders: bool,
    /// Writes no file if no row comes.
    #[serde(rename = "doNotOpenNewFileInit")]
    #[schemars(extend("inject" = "doNotOpenNewFileInit"))]
    only_with_rows: bool,
    /// Adds the copy's number to its name.
    #[serde(rename = "transformNrInFilename")]
    #[schemars(extend("inject" = "transformNrInFilename"))]
    add_copy: bool,
    /// Adds the partition.
    #[serde(rename = "partNrInFilename")]
    #[schemars(extend("inject" = "partNrInFilename"))]
    add_partition: bool,
    /// Adds the date.
    #[serde(rename = "dateInFilename")]
    #[schemars(extend("inject" = "dateInFilename"))]
    add_date: bool,
    /// Adds the time.
    #[serde(rename = "timeInFilename")]
    #[schemars(extend("inject" = "timeInFilename"))]
    add_time: bool,
    /// Adds it to the result files.
    #[serde(rename = "addToResult")]
    #[schemars(extend("inject" = "addToResult"))]
    adds_results: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "JsonMember")]
struct Member {
    /// The incoming field.
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// Its name in the object.
    #[schemars(extend("inject" = "element"))]
    element: String,
}

impl Transform for JsonOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let member = |own: &Member| {
            Ok((
                cx.resolve(if own.element.is_empty() { &own.name } else { &own.element }),
                Written::named(cx, &own.name)?,
            ))
        };
        let mut members = self.fields.iter().map(member).collect::<Result<Vec<_>>>()?;
        sort_as_hash_map(&mut members, |own| &own.0);
        let mut output = cx.input().clone();
        if self.operation_type != Operation::File {
            output.push(
                Field::new(cx.resolve(&self.output_field), ValueType::String)
                    .with_origin(cx.name()),
            );
        }
        let suffix = NameSuffix {
            date: self.add_date,
            time: self.add_time,
            copy: self.add_copy,
            partition: self.add_partition,
            ..NO_SUFFIX
        };
        let mut files = (self.operation_type != Operation::Field)
            .then(|| Files::new(cx, &self.name, &suffix, &self.extension, self.adds_results))
            .transpose()?;
        files.iter_mut().for_each(|own| {
            (own.appends, own.creates_folders) = (self.appends, self.creates_folders)
        });
        let blocks = Blocks {
            opening: format!(
                "{{{}:[",
                Json::Text(cx.resolve(&self.block_name).into()).spelled(Style::Escaping)
            ),
            members,
            size: cx.resolve(&self.block_rows).trim().parse().unwrap_or(0),
            input: cx.input().clone(),
            text: (self.operation_type != Operation::File).then(String::new),
            files,
            charset: Charset::named(&cx.resolve(&self.encoding))?,
            only_with_rows: self.only_with_rows,
            rows: 0,
        };
        let step = Step::new(output, Task::stateful(blocks));
        Ok(if self.operation_type == Operation::Field { step } else { step.with_effects() })
    }
}

struct Blocks {
    opening: String,
    members: Vec<(String, Written)>,
    size: usize,
    input: Schema,
    /// The open block, if it goes into a field.
    text: Option<String>,
    files: Option<Files>,
    charset: Charset,
    only_with_rows: bool,
    rows: usize,
}

impl Blocks {
    fn write(&mut self, text: &str) -> Result<()> {
        self.text.iter_mut().for_each(|own| *own += text);
        self.files.as_mut().map_or(Ok(()), |files| files.write(&self.charset.encoded(text)))
    }

    fn open_file(&mut self, out: &Output) -> Result<()> {
        let part =
            self.rows.checked_div(self.size).map(|own| format!("_{own}")).unwrap_or_default();
        self.files.as_mut().map_or(Ok(()), |files| files.open(&files.path(&part)?, out.cx()))
    }

    fn close(&mut self, row: &Batch, out: &mut Output) -> Result<()> {
        self.write("]}")?;
        self.text.as_mut().map_or(Ok(()), |text| out.emit(with_text(row, std::mem::take(text))?))
    }
}

impl Stateful for Blocks {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let columns = Written::read_all(self.members.iter().map(|(_, own)| own), &batch)?;
        for row in 0..batch.len() {
            let members = self
                .members
                .iter()
                .zip(&columns)
                .map(|((name, _), values)| Ok((name.into(), json_of(values, row)?)));
            let object = Json::object(members.collect::<Result<_>>()?).spelled(Style::Escaping);
            let before = if self.rows.is_multiple_of(self.size) {
                self.open_file(out).map(|()| &*self.opening)?
            } else {
                ","
            };
            self.write(&format!("{before}{object}"))?;
            self.rows += 1;
            if self.rows.is_multiple_of(self.size) {
                self.close(&batch.slice(row, 1), out)?;
            }
        }
        out.cx().counters().output.add(batch.len());
        if self.text.is_none() { out.emit(batch) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if !self.rows.is_multiple_of(self.size) {
            self.close(&Batch::new(self.input.iter().map(|own| nulls(own, 1)).collect(), 1), out)?;
        } else if self.rows == 0 && !self.only_with_rows {
            self.open_file(out)?;
        }
        self.files.as_mut().map_or(Ok(()), Files::close)
    }
}
