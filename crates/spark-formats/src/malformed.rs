//! What becomes of records that do not fit their columns.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, StringViewArray};
use penstock_core::{Batch, Error, Failures, Output, Result, quoted};
use penstock_spark_values::{Field, Settings, Type};

use crate::Options;

pub const CORRUPT_COLUMN: &str = "_corrupt_record";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Permissive,
    DropMalformed,
    FailFast,
}

pub struct Policy {
    pub mode: Mode,
    /// A column of this name gets the text of each malformed record.
    pub corrupt_column: String,
}

impl Policy {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let mode = match options.text("mode", "permissive").to_lowercase().as_str() {
            "permissive" => Mode::Permissive,
            "dropmalformed" => Mode::DropMalformed,
            "failfast" => Mode::FailFast,
            _ => return Err(options.invalid("mode", "PERMISSIVE, DROPMALFORMED or FAILFAST")),
        };
        let default = settings.get("spark.sql.columnNameOfCorruptRecord");
        let corrupt_column =
            options.text("columnNameOfCorruptRecord", default.unwrap_or(CORRUPT_COLUMN));
        Ok(Self { mode, corrupt_column })
    }

    pub fn corrupt_index(&self, fields: &[Field]) -> Result<Option<usize>> {
        let index = fields.iter().position(|field| field.name == self.corrupt_column);
        match index.map(|index| &fields[index]) {
            Some(Field { name, data_type }) if *data_type != Type::String => {
                let message =
                    format!("{name} takes malformed records, so it cannot be {data_type}");
                Err(Error::invalid(message).condition("INVALID_CORRUPT_RECORD_TYPE"))
            }
            _ => Ok(index),
        }
    }

    /// A function gives a value for each row, so it cannot drop any.
    pub fn refuse_dropping(&self, function: &str) -> Result<()> {
        if self.mode == Mode::DropMalformed {
            let message = format!("{function} takes the modes PERMISSIVE and FAILFAST only");
            return Err(Error::invalid(message).condition("PARSE_MODE_UNSUPPORTED"));
        }
        Ok(())
    }
}

/// The malformed records of a batch.
pub struct Malformed {
    mode: Mode,
    flags: Vec<bool>,
    first: Option<(usize, String)>,
    pub doubts: Failures,
}

impl Malformed {
    pub fn new(mode: Mode, records: usize) -> Self {
        Self { mode, flags: vec![false; records], first: None, doubts: Failures::new() }
    }

    /// A run warns once for each `key`. `kept` says what the mode PERMISSIVE makes of the record.
    pub fn note(&mut self, record: usize, key: &str, kept: &str, problem: &dyn Fn() -> String) {
        self.flags[record] = true;
        if self.first.as_ref().is_none_or(|(first, _)| record < *first) {
            self.first = Some((record, problem()));
        }
        let outcome = if self.mode == Mode::DropMalformed { "the row is dropped" } else { kept };
        self.doubts.doubt(key, record, || {
            Error::warning(format!("{}, so {outcome}", problem()))
                .hint("check the file and the options, or set mode to FAILFAST to stop at this")
        });
    }

    pub fn note_value(&mut self, record: usize, name: &str, text: &str, wanted: &Type) {
        let problem = || format!("column {name}: {} is no {wanted}", quoted(text));
        self.note(record, name, "it is read as null", &problem);
    }

    /// Spark reads the decimal `1,5` as 15, which is worth a warning.
    pub fn doubt_comma(&mut self, record: usize, name: &str, text: &str) {
        let Some((first, rest)) = text.split_once(',') else { return };
        let is_thousands = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
        let first = first.trim_start_matches(['+', '-']);
        if first.len() > 3 || first == "0" || !rest.split(',').all(is_thousands) {
            self.doubts.doubt(&format!("{name} comma"), record, || {
                Error::warning(format!("column {name}: {} is read without its comma", quoted(text)))
                    .hint("if that is a decimal comma, read the column as a string and replace it")
            });
        }
    }

    /// The text of each of `records` that is malformed.
    pub fn texts<'a>(
        &self,
        records: impl Iterator<Item = usize>,
        text: impl Fn(usize) -> &'a [u8],
    ) -> ArrayRef {
        let text =
            |record: usize| self.flags[record].then(|| String::from_utf8_lossy(text(record)));
        Arc::new(StringViewArray::from_iter(records.map(text)))
    }

    /// In the mode FAILFAST, the first malformed record and its error.
    pub fn failure(&self) -> Option<(usize, Error)> {
        let (record, problem) = self.first.as_ref().filter(|_| self.mode == Mode::FailFast)?;
        let error = Error::bad_value(problem)
            .condition("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
            .hint("correct the record, or set mode to PERMISSIVE to read it with nulls");
        Some((*record, error))
    }

    /// Fails or warns, and keeps those of `rows` that the mode does. `records` tells where each
    /// record was read, and `origins` which record each row is from.
    pub fn settle(
        self,
        records: &Batch,
        rows: Batch,
        origins: impl Iterator<Item = usize>,
        out: &mut Output<'_>,
    ) -> Result<Batch> {
        if let Some((record, error)) = self.failure() {
            return Err(error.condition("FAILED_READ_FILE").in_data(records.position(record)));
        }
        out.reject(records, self.doubts)?;
        if self.mode == Mode::Permissive || self.first.is_none() {
            return Ok(rows);
        }
        rows.filter(&BooleanArray::from(Vec::from_iter(origins.map(|record| !self.flags[record]))))
    }
}
