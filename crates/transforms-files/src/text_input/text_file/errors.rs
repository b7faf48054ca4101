//! What a text file input does about bad values and bad files.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use penstock_core::{
    Batch, Code, Error, Failure, Failures, NodeContext, Output, Result, Split, WriteMode,
};
use penstock_hop_pipeline::file_list::{FileList, ListedFile};
use penstock_hop_pipeline::{Execution, PlanContext};
use penstock_hop_values::{Field, Formatter, Schema, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {
    "WARNING_FILES_TARGET_DIR": "bad_line_files_destination_directory",
    "WARNING_FILES_EXTENTION": "bad_line_files_extension",
}))]
pub struct ErrorSettings {
    /// Reads a value that does not convert as null, and passes over a missing file.
    #[schemars(extend("inject" = "IGNORE_ERRORS"))]
    pub error_ignored: bool,
    /// With errors ignored, drops the rows that have one.
    #[schemars(extend("inject" = "ERROR_LINES_SKIPPED"))]
    pub error_line_skipped: bool,
    /// With errors ignored, adds this field with the number of a row's errors.
    #[schemars(extend("inject" = "ERROR_COUNT_FIELD"))]
    pub error_count_field: String,
    /// With errors ignored, adds this field with the names of a row's bad fields.
    #[schemars(extend("inject" = "ERROR_FIELDS_FIELD"))]
    pub error_fields_field: String,
    /// With errors ignored, adds this field with a row's error messages.
    #[schemars(extend("inject" = "ERROR_TEXT_FIELD"))]
    pub error_text_field: String,
    /// With errors ignored, passes over a file that cannot be opened.
    #[schemars(extend("inject" = "SKIP_BAD_FILES"))]
    pub skip_bad_files: bool,
    /// The field in which the error hop gets the name of a bad file.
    #[schemars(extend("inject" = "FILE_ERROR_FIELD"))]
    pub file_error_field: String,
    /// The field in which the error hop gets the message about a bad file.
    #[schemars(extend("inject" = "FILE_ERROR_MESSAGE_FIELD"))]
    pub file_error_message_field: String,
    /// The folder that gets a note for each required file that is missing.
    #[serde(rename = "error_line_files_destination_directory")]
    #[schemars(extend("inject" = "ERROR_FILES_TARGET_DIR"))]
    pub missing_folder: String,
    /// The extension of the notes on missing files.
    #[serde(rename = "error_line_files_extension")]
    #[schemars(extend("inject" = "ERROR_FILES_EXTENTION"))]
    pub missing_extension: String,
    /// The folder that gets, for each file, the numbers of its bad lines, from 0.
    #[serde(rename = "line_number_files_destination_directory")]
    #[schemars(extend("inject" = "LINE_NR_FILES_TARGET_DIR"))]
    pub line_numbers_folder: String,
    /// The extension of the files with the numbers of bad lines.
    #[serde(rename = "line_number_files_extension")]
    #[schemars(extend("inject" = "LINE_NR_FILES_EXTENTION"))]
    pub line_numbers_extension: String,
}

/// Deals with the files that are missing or cannot be opened.
pub struct BadFiles {
    ignores_missing: bool,
    pub skips: bool,
    /// Whether the error hop gets the file's name, and the message.
    rejected_fields: [bool; 2],
    notes: Option<Notes>,
}

impl BadFiles {
    /// Also returns the fields of the rows on the error hop.
    pub fn new(cx: &PlanContext, settings: &ErrorSettings) -> Result<(Self, Schema)> {
        let names = [&settings.file_error_field, &settings.file_error_message_field];
        let is_set = |name: &String| !name.trim().is_empty();
        let bad_files = Self {
            ignores_missing: settings.error_ignored,
            skips: settings.error_ignored && settings.skip_bad_files,
            rejected_fields: names.map(|name| cx.has_error_hop() && is_set(name)),
            notes: Notes::new(cx, &settings.missing_folder, &settings.missing_extension)?,
        };
        let field = |name: &String| Field::new(cx.resolve(name), ValueType::String);
        Ok((bad_files, names.into_iter().filter(|name| is_set(name)).map(field).collect()))
    }

    pub fn check_required(&self, cx: &NodeContext, list: &FileList) -> Result<()> {
        match list.require_all() {
            Err(error) if self.ignores_missing => cx.warn(error.with_code(Code::Warning)),
            outcome => return outcome,
        }
        let Some(notes) = &self.notes else { return Ok(()) };
        let note = |files: &[ListedFile], text: &str| {
            files.iter().try_for_each(|file| notes.append(cx, &file.short_name(), text))
        };
        note(&list.missing, "This file does not exist\n")?;
        note(&list.inaccessible, "This file was not accessible\n")
    }

    /// Fails with `cause`, or returns what takes the place of the rows of file number `index`.
    pub fn skip(
        &self,
        cx: &NodeContext,
        index: usize,
        file: &ListedFile,
        cause: Error,
    ) -> Result<Split> {
        if !self.skips {
            return Err(cause);
        }
        let texts = [file.full_name(), format!("Couldn't open file #{index} : {}", file.uri())];
        let texts = texts.into_iter().zip(self.rejected_fields).filter(|(_, is_set)| *is_set);
        let columns = texts.map(|(text, _)| Value::String(text).repeat(ValueType::String, 1));
        let row = Batch::new(columns.collect::<Result<_>>()?, 1);
        let mut failures = Failures::new();
        if row.columns().is_empty() {
            cx.warn(cause.context("a file is skipped").with_code(Code::Warning));
        } else {
            failures
                .push(Failure { count: 0, ..Failure::new(0, file.full_name()).code("ERROR_CODE") });
        }
        Ok(Box::new(move |out: &mut Output<'_>| out.reject(&row, failures)))
    }
}

/// Writes notes about input files, each named after its file and the start of the run.
pub struct Notes {
    folder: PathBuf,
    suffix: String,
    execution: Arc<Execution>,
}

impl Notes {
    /// `None` if no folder is set.
    pub fn new(cx: &PlanContext, folder: &str, extension: &str) -> Result<Option<Self>> {
        if folder.is_empty() {
            return Ok(None);
        }
        let execution = cx.execution().clone();
        let started = execution.started.duration_since(UNIX_EPOCH).unwrap_or_default();
        let stamp = Field::new("start", ValueType::Date).with_mask("ddMMyyyy-HHmmss");
        let stamp = Formatter::new(cx.rules(), &stamp)?
            .format_value(&Value::Date(started.as_millis() as i64))?
            .unwrap_or_default();
        let suffix = if extension.is_empty() { stamp } else { format!("{stamp}.{extension}") };
        Ok(Some(Self { folder: cx.path(folder)?, suffix, execution }))
    }

    pub fn append(&self, cx: &NodeContext, short_name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(format!("{short_name}.{}", self.suffix));
        std::fs::create_dir_all(&self.folder)
            .map_err(|cause| Error::io("create", &self.folder, cause))?;
        let mut file = cx.run().files().open(&path, WriteMode::Append)?;
        file.write_all(text.as_bytes()).map_err(|cause| Error::io("write", &path, cause))?;
        self.execution.add_result_file(path, &cx.owner().name, "");
        Ok(())
    }
}
