//! Why a request was not carried out.

use std::fmt;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// A stable name for the kind of refusal, such as `wrong_state`.
    pub code: String,
    pub message: String,
    /// The field, parameter or header at fault.
    pub field: Option<String>,
}

impl Refusal {
    pub fn new(status: u16, code: &str, message: impl fmt::Display) -> Self {
        Self { status, code: code.to_owned(), message: message.to_string(), field: None }
    }

    pub fn invalid(field: &str, message: impl fmt::Display) -> Self {
        Self::new(400, "invalid", message).at(field)
    }

    pub fn conflict(code: &str, message: impl fmt::Display) -> Self {
        Self::new(409, code, message)
    }

    pub fn missing(noun: &str, key: impl fmt::Display) -> Self {
        Self::new(404, "not_found", format!("there is no {noun} '{key}'"))
    }

    /// The disk is full or failing. Nothing was changed.
    pub fn storage(cause: impl fmt::Display) -> Self {
        Self::new(507, "storage", format!("the server cannot use its disk: {cause}"))
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(500, "internal", format!("this is a fault in penstock: {cause}"))
    }

    pub fn at(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    pub fn unless_within<T: PartialOrd + fmt::Display>(
        field: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<()> {
        let message = || format!("it must be from {} to {}", range.start(), range.end());
        range.contains(&value).then_some(()).ok_or_else(|| Self::invalid(field, message()))
    }

    pub fn unless_length(field: &str, text: &str, range: RangeInclusive<usize>) -> Result<()> {
        let message = || format!("it must have {} to {} characters", range.start(), range.end());
        let fits = range.contains(&text.chars().count());
        fits.then_some(()).ok_or_else(|| Self::invalid(field, message()))
    }

    /// Names stand in URLs and in paths, where a UUID may stand too.
    pub fn unless_name(field: &str, name: &str, length: RangeInclusive<usize>) -> Result<()> {
        Self::unless_length(field, name, length)?;
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|own| own.is_ascii_alphanumeric() || "-_.".contains(own));
        match is_plain && uuid::Uuid::try_parse(name).is_err() {
            true => Ok(()),
            false => Err(Self::invalid(
                field,
                "a name has ASCII letters, digits, '-', '_' and '.', starts with a letter or a \
                 digit, and is no UUID",
            )),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "[{}] {field}: {}", self.code, self.message),
            None => write!(f, "[{}] {}", self.code, self.message),
        }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(cause: std::io::Error) -> Self {
        Self::storage(cause)
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(cause: serde_json::Error) -> Self {
        Self::internal(cause)
    }
}
