//! The Evaluate files metrics action.

use std::path::PathBuf;

use penstock_core::{Error, LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::condition::{Condition, number};
use crate::files::{Tally, files_at, matching_result_files, require_local};
use crate::results::each_row;
use crate::{Action, ActionContext};

/// Succeeds if the number of some files, or their total size, meets a condition. A name that is
/// missing counts as an error, but does not change the answer.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EvalFilesMetrics {
    /// Where the files are named.
    source_files: Source,
    /// The listed files and folders.
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
    /// A regular expression that the whole name of a result file must match; empty for all.
    result_filenames_wildcard: String,
    /// The field of the result rows with the file or folder.
    result_field_file: String,
    /// The field with the wildcard, if any.
    result_field_wildcard: String,
    /// The field that is `Y` to look in subfolders, if any.
    result_field_includesubfolders: String,
    /// What is measured.
    evaluation_type: Measure,
    /// The unit of the sizes in the condition.
    scale: Scale,
    #[serde(rename = ".")]
    condition: Condition,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file, or a folder to look in.
    source_filefolder: String,
    /// A regular expression that the whole name of a file in the folder must match; empty for all.
    wildcard: String,
    /// Also looks in the folders below.
    include_subfolders: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    /// In the list.
    #[default]
    Files,
    /// In the result files.
    FilenamesResult,
    /// In the result rows.
    PreviousResult,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Measure {
    #[default]
    Size,
    Count,
}

/// Each is 1024 times the one before.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum Scale {
    #[default]
    #[serde(rename = "bytes")]
    One,
    #[serde(rename = "kbytes")]
    Kilo,
    #[serde(rename = "mbytes")]
    Mega,
    #[serde(rename = "gbytes")]
    Giga,
}

impl Action for EvalFilesMetrics {
    fn file_names(&self) -> Vec<&str> {
        self.lines.iter().map(|line| line.source_filefolder.as_str()).collect()
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let files = self.files(cx, outcome)?;
        let sizes = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len());
        let (value, unit) = match self.evaluation_type {
            Measure::Count => (sizes.count() as u64, 1.0),
            Measure::Size => (sizes.sum(), 1024_f64.powi(self.scale as i32)),
        };
        cx.log(LogLevel::Detailed, &format!("The files measure {value}"));
        self.condition.holds(cx, value as f64, |text| Ok(number(text)? * unit))
    }
}

impl EvalFilesMetrics {
    fn files(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<Vec<PathBuf>> {
        let lines = match self.source_files {
            Source::Files if self.lines.is_empty() => {
                return Err(Error::invalid("no file is listed"));
            }
            Source::Files => self.lines.clone(),
            Source::PreviousResult => self.lines_in_rows(cx, outcome)?,
            Source::FilenamesResult => {
                let masks = Masks::new(&cx.resolve(&self.result_filenames_wildcard)?, "")?;
                let files = matching_result_files(outcome, &masks)?;
                return files.iter().try_for_each(|file| require_local(file)).map(|()| files);
            }
        };
        let (mut tally, mut files) = (Tally::of_errors(cx), Vec::new());
        tally.each(lines, |_, line| {
            let (path, wildcard) = (cx.path(&line.source_filefolder)?, cx.resolve(&line.wildcard)?);
            files.extend(files_at(cx.run, &path, &wildcard, line.include_subfolders)?);
            Ok(())
        })?;
        outcome.errors = tally.errors();
        Ok(files)
    }

    fn lines_in_rows(&self, cx: &ActionContext, outcome: &Outcome) -> Result<Vec<Line>> {
        let rules = cx.rules()?;
        let lines = each_row(&rules, &outcome.rows).map(|row| {
            let optional = |name: &str| match name {
                "" => Ok(String::new()),
                name => row.field(&cx.resolve(name)?),
            };
            Ok(Line {
                source_filefolder: row.field(&cx.resolve(&self.result_field_file)?)?,
                wildcard: optional(&self.result_field_wildcard)?,
                include_subfolders: optional(&self.result_field_includesubfolders)?
                    .eq_ignore_ascii_case("Y"),
            })
        });
        lines.collect()
    }
}
