//! Set files in result.

use std::sync::Arc;

use penstock_core::{Batch, Output, Place, Result, Stateful, Task};
use penstock_hop_model::data_path;
use penstock_hop_pipeline::{
    Column, Execution, PlanContext, ResultFile, ResultFileKind, Step, Transform,
};
use penstock_hop_values::{ValueType, strings};
use schemars::JsonSchema;
use serde::Deserialize;

/// Adds the file that each row names to the result files, for later actions to use.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesToResult {
    /// The field with the file's name.
    filename_field: String,
    /// What the files are.
    file_type: FileType,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum FileType {
    Log,
    ErrorLine,
    Error,
    Warning,
    #[default]
    #[serde(other)]
    General,
}

impl Transform for FilesToResult {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let names =
            cx.main().column(&self.filename_field)?.as_type(cx.rules(), ValueType::String)?;
        let kind = match self.file_type {
            FileType::General => ResultFileKind::General,
            FileType::Log => ResultFileKind::Log,
            FileType::ErrorLine => ResultFileKind::ErrorLine,
            FileType::Error => ResultFileKind::Error,
            FileType::Warning => ResultFileKind::Warning,
        };
        let register = Register { names, kind, execution: cx.execution().clone() };
        Ok(Step::new(cx.input().clone(), Task::stateful(register)).placed(Place::Submitter))
    }
}

struct Register {
    names: Column,
    kind: ResultFileKind,
    execution: Arc<Execution>,
}

impl Stateful for Register {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (pipeline, transform) = (&self.execution.file.name, &out.cx().owner().name);
        let file = ResultFile {
            kind: self.kind,
            ..ResultFile::new(pipeline, transform, "Added from a row")
        };
        for (row, name) in strings(&self.names.values(&batch)?)?.iter().enumerate() {
            let path = data_path(name.unwrap_or_default()).map_err(|error| {
                error
                    .context(format!("field {:?}", self.names.field().name))
                    .in_data(batch.position(row))
            })?;
            self.execution.update_outcome(|outcome| outcome.files.insert(path, file.clone()));
        }
        out.emit(batch)
    }
}
