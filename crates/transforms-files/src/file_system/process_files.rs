//! Process files.

use std::path::PathBuf;

use penstock_core::{Batch, Code, Error, Failure, Failures, Output, Result, Run, Stateful, Task};
use penstock_files::disk::{copy, delete, move_file};
use penstock_files::file_set::prepare_folder;
use penstock_hop_model::local_path;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{ValueType, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::result_files::ResultFiles;

/// Copies, moves or deletes the file that each row names, and passes the row on.
///
/// # Differences from Hop
///
/// - A copy appears whole or not at all.
/// - A file that is copied or moved onto itself stays as it is.
/// - A simulation creates no folder.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProcessFiles {
    /// `copy`, `move` or `delete`.
    operation_type: Operation,
    /// The incoming field with the file.
    sourcefilenamefield: String,
    /// The incoming field with the file's new name.
    targetfilenamefield: String,
    /// Replaces a target that exists. Otherwise such a row changes nothing.
    overwritetargetfile: bool,
    /// Creates the target's folder if it is missing.
    createparentfolder: bool,
    /// Adds each target to the result files, unless its source was moved away.
    addresultfilenames: bool,
    /// Makes the checks, and changes nothing.
    simulate: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    #[default]
    Copy,
    Move,
    Delete,
}

impl Transform for ProcessFiles {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.addresultfilenames && self.operation_type == Operation::Move {
            let warning = Error::warning("a file that is moved is not added to the result files");
            cx.warn(warning.hint("add it with Set files in result"));
        }
        let text = |name: &str| cx.main().column(name)?.as_type(cx.rules(), ValueType::String);
        let source = text(&self.sourcefilenamefield)?;
        let target = match self.operation_type {
            Operation::Delete => source.clone(),
            Operation::Copy | Operation::Move => text(&self.targetfilenamefield)?,
        };
        let results = ResultFiles::written(cx, self.addresultfilenames);
        let (settings, has_error_hop) = (self.clone(), cx.has_error_hop());
        let processor = Processor { settings, source, target, results, has_error_hop };
        Ok(Step::new(cx.input().clone(), Task::stateful(processor)).with_effects())
    }
}

struct Processor {
    settings: ProcessFiles,
    source: Column,
    target: Column,
    results: ResultFiles,
    has_error_hop: bool,
}

impl Stateful for Processor {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (sources, targets) = (self.source.values(&batch)?, self.target.values(&batch)?);
        let (run, mut failures) = (out.cx().run(), Failures::new());
        for (row, (source, target)) in strings(&sources)?.iter().zip(strings(&targets)?).enumerate()
        {
            run.check()?;
            match self.process(source, target, run) {
                Ok(()) => {}
                Err(error) if self.has_error_hop && error.code != Code::Unsupported => {
                    failures.push(Failure::new(row, &error.message).code("ProcessFiles001"));
                }
                Err(error) => return Err(error.in_data(batch.position(row))),
            }
        }
        out.emit_checked(&batch, batch.clone(), failures)
    }
}

impl Processor {
    fn process(&self, source: Option<&str>, target: Option<&str>, run: &Run) -> Result<()> {
        let settings = &self.settings;
        let source = file_named(source, &self.source, run)?;
        if !source.exists() {
            return Err(Error::new(
                Code::MissingFile,
                format!("{} does not exist", source.display()),
            ));
        }
        if settings.operation_type == Operation::Delete {
            return if settings.simulate { Ok(()) } else { delete(&source) };
        }
        let target = file_named(target, &self.target, run)?;
        if !(settings.simulate && settings.createparentfolder) {
            prepare_folder(&target, settings.createparentfolder, run)?;
        }
        let is_same = source.canonicalize().ok() == target.canonicalize().ok();
        let is_kept = is_same || (target.exists() && !settings.overwritetargetfile);
        match settings.operation_type {
            _ if is_kept || settings.simulate => {}
            Operation::Move => return move_file(run, &source, &target),
            _ => copy(run, &source, &target)?,
        }
        self.results.add(&target);
        Ok(())
    }
}

fn file_named(name: Option<&str>, column: &Column, run: &Run) -> Result<PathBuf> {
    let name = name.filter(|name| !name.is_empty()).ok_or_else(|| {
        Error::bad_value(format!("the field {:?} holds no file name", column.field().name))
    })?;
    let path = local_path(name)?;
    if path.exists() && !path.is_file() {
        return Err(Error::failed(format!("{} is not a file", path.display())));
    }
    run.files().settle(&path)?;
    Ok(path)
}
