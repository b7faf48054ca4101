//! Get files from result.

use std::path::Path;
use std::time::UNIX_EPOCH;

use penstock_core::{Batch, Place, Result, Task};
use penstock_hop_model::file_url;
use penstock_hop_pipeline::{PlanContext, ResultFile, ResultFileKind, Step, Transform};
use penstock_hop_values::{ColumnBuilder, Field, Schema, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

const TEXT_FIELDS: [&str; 6] = ["type", "filename", "path", "parentorigin", "origin", "comment"];

/// Gives a row for each result file that an earlier action handed to this pipeline, with the fields
/// `type`, `filename`, `path`, `parentorigin`, `origin`, `comment` and `timestamp`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesFromResult {}

impl Transform for FilesFromResult {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output =
            Schema::from_iter(TEXT_FIELDS.map(|name| Field::new(name, ValueType::String)));
        output.push(Field::new("timestamp", ValueType::Date));
        let files = &cx.execution().previous.files;
        let mut columns: Vec<_> =
            output.iter().map(|field| ColumnBuilder::new(field.kind)).collect();
        for (path, file) in files {
            for (column, value) in columns.iter_mut().zip(describe(path, file)) {
                column.push(&value)?;
            }
        }
        let rows = Batch::new(columns.iter_mut().map(ColumnBuilder::finish).collect(), files.len());
        Ok(Step::new(output, Task::rows(vec![rows])).placed(Place::Submitter))
    }
}

fn describe(path: &Path, file: &ResultFile) -> [Value; 7] {
    let kind = match file.kind {
        ResultFileKind::General => "General",
        ResultFileKind::Log => "Log",
        ResultFileKind::ErrorLine => "Error line",
        ResultFileKind::Error => "Error",
        ResultFileKind::Warning => "Warning",
    };
    let added = file.added.duration_since(UNIX_EPOCH).unwrap_or_default();
    [
        kind.into(),
        path.file_name().unwrap_or_default().to_string_lossy().as_ref().into(),
        Value::String(file_url(path)),
        file.parent.as_str().into(),
        file.origin.as_str().into(),
        file.comment.as_str().into(),
        Value::Date(added.as_millis() as i64),
    ]
}
