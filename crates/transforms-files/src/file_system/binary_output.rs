//! Binary file output.

use penstock_core::{
    Batch, Code, Error, Failure, Failures, NodeContext, Output, Result, Stateful, Task, WriteMode,
};
use penstock_files::compression::Compression;
use penstock_files::file_set::{FileSet, prepare_folder};
use penstock_hop_model::local_path;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{ValueType, binaries, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::result_files::ResultFiles;

/// Writes a field of each row, byte for byte, to the file that the row names, and passes the row on.
///
/// # Differences from Hop
///
/// - The files appear when the run succeeds.
///
/// # Limits
///
/// - The files must be local.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BinaryFileOutput {
    /// The incoming field with the content. A null fails the row.
    binaryfield: String,
    /// The incoming field with the file's name.
    filenamefield: String,
    /// Creates the file's folder if it is missing.
    createparentfolder: bool,
    /// Replaces a file that exists. Otherwise such a row fails.
    overwritefile: bool,
    /// Adds each file to the result files.
    addresultfilenames: bool,
}

impl Transform for BinaryFileOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let column = |name: &str, kind| cx.main().column(name)?.as_type(cx.rules(), kind);
        let results = ResultFiles::written(cx, self.addresultfilenames);
        let writer = Writer {
            contents: column(&self.binaryfield, ValueType::Binary)?,
            names: column(&self.filenamefield, ValueType::String)?,
            settings: self.clone(),
            results: results.clone(),
            has_error_hop: cx.has_error_hop(),
        };
        Ok(results.place(Step::new(cx.input().clone(), Task::stateful(writer)).with_effects()))
    }
}

struct Writer {
    contents: Column,
    names: Column,
    settings: BinaryFileOutput,
    results: ResultFiles,
    has_error_hop: bool,
}

impl Stateful for Writer {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (names, contents) = (self.names.values(&batch)?, self.contents.values(&batch)?);
        let mut failures = Failures::new();
        for (row, (name, content)) in strings(&names)?.iter().zip(binaries(&contents)?).enumerate()
        {
            out.cx().run().check()?;
            match self.write(name.unwrap_or_default(), content, out.cx()) {
                Ok(()) => out.cx().counters().output.add(1),
                Err(error) if self.has_error_hop && error.code != Code::Unsupported => {
                    failures.push(Failure::new(row, &error.message).code("BINARYFILEOUTPUT001"));
                }
                Err(error) => return Err(error.in_data(batch.position(row))),
            }
        }
        out.emit_checked(&batch, batch.clone(), failures)
    }
}

impl Writer {
    fn write(&self, name: &str, content: Option<&[u8]>, cx: &NodeContext) -> Result<()> {
        let lacks = |column: &Column, what| {
            Error::bad_value(format!("the field {:?} holds no {what}", column.field().name))
        };
        if name.is_empty() {
            return Err(lacks(&self.names, "file name"));
        }
        let content = content.ok_or_else(|| lacks(&self.contents, "content"))?;
        let path = local_path(name)?;
        let stored = path.metadata().ok().map(|file| file.len());
        if !self.settings.overwritefile && cx.run().files().size(&path, stored).is_some() {
            return Err(Error::failed(format!("{} exists already", path.display())));
        }
        prepare_folder(&path, self.settings.createparentfolder, cx.run())?;
        let mut files = FileSet::new(cx, Compression::None, WriteMode::Replace);
        let file = files.open(&path, String::new())?;
        files.write(file, content)?;
        files.close(file)?;
        self.results.add(&path);
        Ok(())
    }
}
