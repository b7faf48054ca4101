use std::fmt;

use crate::Decimal;

/// Why a mask, a locale or a time zone cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MaskError {
    /// Java refuses this pattern too.
    Pattern {
        pattern: String,
        problem: String,
    },
    /// Java takes this pattern, but it needs data that is not built in.
    Unsupported {
        pattern: String,
        problem: String,
    },
    UnknownLocale(String),
    UnknownZone(String),
}

impl MaskError {
    pub(crate) fn pattern(pattern: &str, problem: impl Into<String>) -> Self {
        Self::Pattern { pattern: pattern.to_owned(), problem: problem.into() }
    }
}

impl fmt::Display for MaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern { pattern, problem } => {
                write!(f, "the mask `{pattern}` is not valid: {problem}")
            }
            Self::Unsupported { pattern, problem } => {
                write!(f, "the mask `{pattern}` is not supported: {problem}")
            }
            Self::UnknownLocale(id) => write!(f, "unknown locale `{id}`"),
            Self::UnknownZone(id) => write!(f, "unknown time zone `{id}`"),
        }
    }
}

impl std::error::Error for MaskError {}

/// Why a number cannot be read, computed or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalError {
    Malformed,
    NotFinite,
    DivisionByZero,
    /// Digits would be lost under [`Rounding::Unnecessary`](crate::Rounding::Unnecessary).
    RoundingNeeded,
    /// An exact quotient has no end, like 1 / 3.
    NonTerminating,
    /// Past [`Decimal::MAX_DIGITS`].
    TooLarge,
}

impl fmt::Display for DecimalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed => f.write_str("not a decimal number"),
            Self::NotFinite => f.write_str("NaN and infinity have no decimal value"),
            Self::DivisionByZero => f.write_str("division by zero"),
            Self::RoundingNeeded => {
                f.write_str("the value needs rounding, but the rounding type is `unnecessary`")
            }
            Self::NonTerminating => f.write_str("the quotient has no exact decimal value"),
            Self::TooLarge => write!(
                f,
                "the number's digits or exponent pass the limit of {}",
                Decimal::MAX_DIGITS
            ),
        }
    }
}

impl std::error::Error for DecimalError {}
