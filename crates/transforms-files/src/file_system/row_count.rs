//! Get files rows count.

use std::io::{self, Read};
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use memchr::{memchr_iter, memmem};
use penstock_core::{
    Batch, Batches, Code, Emitter, Error, Failures, NodeContext, Operator, Result, Task, quoted,
};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry, Kinds, ListedFile};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::file_names::no_file;
use super::file_rows::{FileRows, Finder, count_field};
use crate::input_files;
use crate::result_files::ResultFiles;

const BLOCK: u64 = 256 << 10;

/// Counts the row separators in files: one total for the listed files, or one count for each
/// incoming row.
///
/// # Differences from Hop
///
/// - A custom separator may be any character. Hop finds only those in ASCII.
/// - The smart count adds nothing for an empty file. Hop adds one if it did for the file before.
/// - A missing file counts as no rows, as in Hop, but gives a warning.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetFilesRowsCount {
    /// The files, and the folders to look in.
    #[serde(rename = "file", alias = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a file from each incoming row, and passes the row's fields on.
    filefield: bool,
    /// The incoming field with the file name.
    #[serde(rename = "filename_Field")]
    name_field: String,
    /// The name of the field with the count; `rowscount` if it is empty.
    rows_count_fieldname: String,
    /// Adds the number of files so far.
    files_count: bool,
    /// The name of the field with the number of files.
    files_count_fieldname: String,
    /// `LINEFEED`, `CARRIAGERETURN`, `CRLF`, `TAB` or `CUSTOM`.
    rowseparator_format: String,
    /// The custom separator, of which the first character counts.
    row_separator: String,
    /// Also counts a last row that no separator ends.
    #[serde(rename = "smartCount")]
    smart_count: bool,
    /// Adds each file to the result files, which is the default.
    isaddresult: Option<bool>,
}

impl Transform for GetFilesRowsCount {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, None);
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let counter = RowCounter { separator: self.separator(cx)?, counts_last: self.smart_count };
        let results = ResultFiles::read(cx, self.isaddresult.unwrap_or(true));
        let name = Some(self.rows_count_fieldname.as_str()).filter(|name| !name.is_empty());
        let count = count_field(name.unwrap_or("rowscount"), cx);
        if self.filefield {
            let mut rows = FileRows::from_rows(&self.name_field, ["", ""], false, cx)?;
            rows.output.push(count);
            if self.files_count {
                rows.add_row_number(&self.files_count_fieldname, cx);
            }
            return Ok(rows.into_step(counter, 0, results));
        }
        let files = self.files_count.then(|| count_field(&self.files_count_fieldname, cx));
        let entries = input_files::plan(&self.entries, cx)?;
        let total =
            Total { entries, counter, counts_files: self.files_count, results: results.clone() };
        Ok(results
            .place(Step::new([count].into_iter().chain(files).collect(), Task::operator(total))))
    }
}

impl GetFilesRowsCount {
    fn separator(&self, cx: &PlanContext) -> Result<String> {
        // The old codes CR and LF each stand for the other character.
        Ok(match self.rowseparator_format.to_ascii_uppercase().as_str() {
            "" | "LINEFEED" | "CR" => "\n".to_owned(),
            "CARRIAGERETURN" | "LF" => "\r".to_owned(),
            "CRLF" => "\r\n".to_owned(),
            "TAB" => "\t".to_owned(),
            _ => {
                let custom = cx.resolve(&self.row_separator);
                let first = custom.chars().next().map(String::from);
                let first = first.ok_or_else(|| Error::invalid("no custom separator is given"))?;
                if first != custom {
                    let message = format!("only the first character of {} counts", quoted(&custom));
                    cx.warn(Error::warning(message));
                }
                first
            }
        })
    }
}

struct RowCounter {
    separator: String,
    counts_last: bool,
}

impl RowCounter {
    fn count(&self, file: &ListedFile, cx: &NodeContext) -> Result<i64> {
        cx.counters().input.add(1);
        if file.is_folder() || file.metadata()?.is_none() {
            cx.warn(Error::warning(format!("{file} is no file, and counts as no rows")));
            return Ok(0);
        }
        let separator = self.separator.as_bytes();
        let (mut reader, mut block) = (input_files::open(file)?, Vec::new());
        let (mut count, mut is_ended) = (0, true);
        let failed = |cause: io::Error| Error::io("read", &file.path, cause);
        while reader.by_ref().take(BLOCK).read_to_end(&mut block).map_err(failed)? > 0 {
            cx.run().check()?;
            count += match separator {
                &[byte] => memchr_iter(byte, &block).count(),
                _ => memmem::find_iter(&block, separator).count(),
            };
            is_ended = block.ends_with(separator);
            // A separator may straddle two blocks.
            block.drain(..block.len().saturating_sub(separator.len() - 1));
        }
        Ok(count as i64 + i64::from(self.counts_last && !is_ended))
    }
}

impl Finder for RowCounter {
    fn find(&self, entries: &[FileEntry], cx: &NodeContext) -> Result<Vec<ListedFile>> {
        entries.iter().map(|entry| input_files::settled(&entry.name, cx)).collect()
    }

    fn weight(&self, file: &ListedFile) -> u64 {
        input_files::size(file).unwrap_or(0)
    }

    fn read(
        &self,
        files: &[ListedFile],
        _: &mut Failures,
        cx: &NodeContext,
    ) -> Result<Vec<ArrayRef>> {
        let counts: Result<Vec<i64>> = files.iter().map(|file| self.count(file, cx)).collect();
        Ok(vec![Arc::new(Int64Array::from(counts?))])
    }
}

struct Total {
    entries: Vec<FileEntry>,
    counter: RowCounter,
    counts_files: bool,
    results: ResultFiles,
}

impl Operator for Total {
    fn run(self: Box<Self>, _: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let cx = out.cx();
        let list = input_files::list(&self.entries, Kinds::Files, cx)?;
        if list.files.is_empty() {
            return Err(no_file(&self.entries));
        }
        if let Err(missing) = list.require_all() {
            cx.warn(missing.with_code(Code::Warning));
        }
        list.files.iter().for_each(|file| self.results.add(&file.path));
        let counts = cx.parallel(list.files, |file| self.counter.count(&file, cx))?;
        let files = self.counts_files.then_some(counts.len() as i64);
        let totals = [counts.iter().sum()].into_iter().chain(files);
        let columns = totals.map(|total| Arc::new(Int64Array::from(vec![total])) as ArrayRef);
        out.emit(Batch::new(columns.collect(), 1))
    }
}
