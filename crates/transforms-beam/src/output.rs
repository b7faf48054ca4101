//! Beam Output. Batches become lines in parallel, and only the write waits for its turn.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use memchr::memmem::Finder;
use penstock_core::{
    Batch, Error, Failures, Kernel, NodeContext, Output, Result, Stateful, Task, WriteMode, quoted,
};
use penstock_files::compression::Compression;
use penstock_files::file_set::{FileId, FileSet, prepare_folder};
use penstock_hop_pipeline::{Column, Lane, PlanContext, Step, Transform};
use penstock_hop_values::{Formatter, Texts};
use penstock_transforms_files::text::{bytes_of, join};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::definition::FileDefinition;

/// Writes all fields as lines of UTF-8, to `PREFIX-00000-of-00001SUFFIX` in a folder.
///
/// There is no header, and null is empty. A value is enclosed only if it holds the separator, and
/// nothing is escaped. Exactly one transform must lead to it.
///
/// # Differences from Hop
///
/// - It writes one file, in row order, where Beam picks a number of files.
/// - It also runs under a local run configuration, where each copy writes a file of its own.
/// - It passes its rows on.
///
/// # Limits
///
/// - Windowed writes are not implemented.
/// - An object waits in the temporary folder until the run has succeeded. Of the object stores,
///   only S3 has been tested against a real server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamOutput {
    /// The folder, on disk or in an object store. It is created if it is missing.
    #[schemars(extend("inject" = "output_location"))]
    output_location: String,
    /// How the file's name starts.
    #[schemars(extend("inject" = "file_prefix"))]
    file_prefix: String,
    /// How the file's name ends, such as `.csv`.
    #[schemars(extend("inject" = "file_suffix"))]
    file_suffix: String,
    /// Writes files for each window of a stream.
    #[schemars(extend("inject" = "windowed"))]
    windowed: bool,
    /// The file definition that gives the separator and the enclosure. Without one they are `,`
    /// and `"`.
    #[schemars(extend("inject" = "file_description_name"))]
    file_description_name: String,
}

impl Transform for BeamOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        require_one_input(cx)?;

        let (separator, enclosure) = match self.file_description_name.as_str() {
            "" => (",".to_owned(), "\"".to_owned()),
            name => FileDefinition::load(cx, name).map(|file| (file.separator, file.enclosure))?,
        };
        let format = |column: Column| Ok((Formatter::new(cx.rules(), column.field())?, column));
        let columns = cx.main().columns()?.into_iter().map(format).collect::<Result<_>>()?;
        let formatter = LineFormatter { columns, separator, enclosure };
        let writer = LineWriter {
            path: self.path(cx)?,
            width: cx.input().len(),
            file: None,
            needs_rows: cx.execution().step.is_some(),
        };
        let step = Step::new(cx.input().clone(), Task::stateful(writer));
        Ok(step.digested_by(Task::kernel(formatter)).with_effects())
    }
}

impl BeamOutput {
    fn path(&self, cx: &PlanContext) -> Result<PathBuf> {
        let Self { output_location: folder, file_prefix: prefix, file_suffix: suffix, .. } = self;
        if cx.resolve(folder).is_empty() {
            return Err(Error::invalid("no output location is given"));
        }
        let Lane { copy, copies, .. } = cx.lane();
        let label = cx.execution().step.as_ref().map_or("", |own| &own.label);
        cx.data_path(&format!("{folder}/{prefix}{label}-{copy:05}-of-{copies:05}{suffix}"))
    }
}

fn require_one_input(cx: &PlanContext) -> Result<()> {
    match cx.senders().as_slice() {
        [_] => Ok(()),
        [] => Err(Error::invalid("it takes one input, and no enabled hop leads to it")),
        several => {
            let names = Vec::from_iter(several.iter().map(|name| quoted(name))).join(", ");
            Err(Error::invalid(format!("it takes one input, and hops come from {names}"))
                .hint("let the streams meet in a Dummy first"))
        }
    }
}

/// Adds a column with each row's line.
struct LineFormatter {
    columns: Vec<(Formatter, Column)>,
    separator: String,
    enclosure: String,
}

impl Kernel for LineFormatter {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (mut failures, mut columns) = (Failures::new(), Vec::new());
        for (formatter, column) in &self.columns {
            let (values, mut cells) = (column.try_values(&batch, &mut failures)?, Texts::new());
            formatter.write(&values, &mut cells, &mut failures)?;
            columns.push(self.enclosed(cells));
        }
        failures.check(&batch)?;
        out.reject(&batch, failures)?;
        let lines = join(&columns, batch.len(), self.separator.as_bytes(), b"\n");
        out.emit(batch.append([Arc::new(lines) as ArrayRef]))
    }
}

impl LineFormatter {
    fn enclosed(&self, cells: Texts) -> Texts {
        let separator = Finder::new(&self.separator);
        if self.separator.is_empty() || separator.find(cells.bytes()).is_none() {
            return cells;
        }
        let mut enclosed = Texts::new();
        for cell in (0..cells.len()).map(|row| cells.get(row)) {
            let mark = separator.find(cell).map_or("", |_| &self.enclosure).as_bytes();
            enclosed.push_with(|out| [mark, cell, mark].map(|part| out.extend_from_slice(part)));
        }
        enclosed
    }
}

/// Writes the column that the [`LineFormatter`] added, and drops it.
struct LineWriter {
    path: PathBuf,
    width: usize,
    needs_rows: bool,
    file: Option<(FileSet, FileId)>,
}

impl LineWriter {
    fn file(&mut self, cx: &NodeContext) -> Result<&mut (FileSet, FileId)> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                prepare_folder(&self.path, true, cx.run())?;
                let mut files = FileSet::new(cx, Compression::None, WriteMode::Replace);
                let id = files.open(&self.path, String::new())?;
                (files, id)
            }
        };
        Ok(self.file.insert(file))
    }
}

impl Stateful for LineWriter {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let lines = bytes_of(batch.column(self.width).as_binary(), 0..batch.len());
        let (files, id) = self.file(out.cx())?;
        files.write(*id, lines)?;
        out.cx().counters().output.add(batch.len());
        out.emit(batch.with_columns(batch.columns()[..self.width].to_vec()))
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.needs_rows && self.file.is_none() {
            Ok(())
        } else {
            self.file(out.cx())?.0.close_all()
        }
    }
}
