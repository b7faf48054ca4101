//! What listing and inference find odd, kept until the files are read.

use std::collections::BTreeMap;

use penstock_core::{Error, Position, quoted};
use penstock_spark_values::Field;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub struct Doubts {
    pub(crate) of_files: Vec<Error>,
    /// By column, for one that is inferred as a number though it has a code.
    pub(crate) of_codes: BTreeMap<String, Error>,
}

impl Doubts {
    /// Notes a postal code, a phone number or the like. `01` may as well be a month.
    #[inline]
    pub(crate) fn observe(&mut self, column: &str, text: &str, file: &str) {
        let digits = match text.as_bytes() {
            [b'0', digits @ ..] if digits.len() > 1 => digits,
            [b'+', digits @ ..] if digits.len() > 4 => digits,
            _ => return,
        };
        if !self.of_codes.contains_key(column) && digits.iter().all(u8::is_ascii_digit) {
            let (value, sign) = (quoted(text), &text[..1]);
            let message =
                format!("column {column}: {value} is read as a number, without its {sign}");
            let warning = Error::warning(message)
                .hint(format!("give its type, as with schemaHints => '{column} STRING'"));
            self.of_codes.insert(column.to_owned(), warning.in_data(Some(Position::file(file))));
        }
    }

    /// For a scan of these `fields`.
    pub(crate) fn warnings<'a>(&self, fields: impl Iterator<Item = &'a Field>) -> Vec<Error> {
        let numbers = fields.filter(|field| field.data_type.is_numeric());
        let codes = numbers.filter_map(|field| self.of_codes.get(&field.name));
        self.of_files.iter().chain(codes).cloned().collect()
    }
}

/// Has `error` name the likely cause, if a `doubt` has found one.
pub fn explained(error: Error, doubt: Option<&Error>) -> Error {
    match doubt.map(|own| (&own.message, &own.hint)) {
        Some((cause, Some(way_out))) => error.hint(format!("{cause}; {way_out}")),
        Some((cause, None)) => error.hint(cause),
        None => error,
    }
}
