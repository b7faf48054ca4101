//! File exists.

use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_hop_pipeline::file_list::ListedFile;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{ColumnBuilder, Value, ValueType, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input_files::{self, Fact};
use crate::result_files::ResultFiles;

/// Adds to each row whether the file or folder that it names exists.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileExists {
    /// The incoming field with the name. An empty name does not exist.
    filenamefield: String,
    /// The new Boolean field.
    resultfieldname: String,
    /// Also adds `file` or `folder`, or null for what does not exist.
    includefiletype: bool,
    /// The new field for that.
    filetypefieldname: String,
    /// Adds each file that exists to the result files.
    addresultfilenames: bool,
}

impl Transform for FileExists {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.resultfieldname.is_empty() {
            return Err(Error::invalid("the field for the result has no name"));
        }
        let names =
            cx.main().column(&self.filenamefield)?.as_type(cx.rules(), ValueType::String)?;
        let adds_kind = self.includefiletype && !self.filetypefieldname.is_empty();
        let mut output = cx.input().clone();
        let field = |fact: Fact, name| fact.field(cx.resolve(name), -1).with_origin(cx.name());
        output.push(field(Fact::Exists, &self.resultfieldname));
        output.extend(adds_kind.then(|| field(Fact::Kind, &self.filetypefieldname)));
        let results = ResultFiles::read(cx, self.addresultfilenames);
        let prober = Prober { names, adds_kind, results: results.clone() };
        Ok(results.place(Step::new(output, Task::stateful(prober))))
    }
}

struct Prober {
    names: Column,
    adds_kind: bool,
    results: ResultFiles,
}

impl Stateful for Prober {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let names = self.names.values(&batch)?;
        let [mut answers, mut kinds] =
            [ValueType::Boolean, ValueType::String].map(ColumnBuilder::new);
        for name in strings(&names)? {
            out.cx().run().check()?;
            let name = name.filter(|name| !name.is_empty());
            let mut found = name.map(|name| input_files::settled(name, out.cx())).transpose()?;
            if let Some(file) = &found
                && !exists(file)?
            {
                found = None;
            }
            answers.push(&Value::Boolean(found.is_some()))?;
            kinds.push(&found.as_ref().map_or(Ok(Value::Null), |file| Fact::Kind.of(file))?)?;
            if let Some(file) = found.filter(|file| !file.is_folder()) {
                self.results.add(&file.path);
            }
        }
        let kinds = self.adds_kind.then(|| kinds.finish());
        out.emit(batch.append(std::iter::once(answers.finish()).chain(kinds)))
    }
}

fn exists(file: &ListedFile) -> Result<bool> {
    let is_there = matches!(Fact::Exists.of(file)?, Value::Boolean(true));
    Ok(is_there && (file.member.is_none() || input_files::size(file).is_ok()))
}
