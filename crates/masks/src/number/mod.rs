//! Java's `DecimalFormat`.

mod double;
mod format;
mod parse;
mod pattern;
mod plain;

use crate::{Decimal, MaskError, NumberSymbols, Rounding};
use pattern::Pattern;

/// A compiled `DecimalFormat` pattern, such as `#,##0.00;(#,##0.00)`.
///
/// The `format` methods fail only under [`Rounding::Unnecessary`], and then append nothing.
///
/// # Differences from Java
///
/// An exponent beyond 32 bits reads as infinity or zero; in Java it wraps around.
#[derive(Clone, Debug)]
pub struct NumberMask {
    pattern: Pattern,
    symbols: NumberSymbols,
    rounding: Rounding,
    /// The separators in use, which are the monetary ones if the pattern has a currency sign.
    decimal: char,
    grouping: char,
    shortcuts: plain::Shortcuts,
}

impl NumberMask {
    /// The pattern of `NumberFormat.getInstance()`.
    pub const DEFAULT_PATTERN: &str = "#,##0.###";

    pub fn new(
        pattern: &str,
        symbols: &NumberSymbols,
        rounding: Rounding,
    ) -> Result<Self, MaskError> {
        let pattern = Pattern::compile(pattern, symbols)
            .map_err(|problem| MaskError::pattern(pattern, problem))?;
        let (decimal, grouping) = if pattern.monetary {
            (symbols.monetary_decimal, symbols.monetary_grouping)
        } else {
            (symbols.decimal, symbols.grouping)
        };
        let shortcuts = plain::Shortcuts::choose(&pattern, decimal, grouping);
        Ok(Self { pattern, symbols: symbols.clone(), rounding, decimal, grouping, shortcuts })
    }

    /// The decimal separator that the mask reads and writes.
    pub fn decimal_separator(&self) -> char {
        self.decimal
    }

    /// The grouping separator that the mask reads and writes, if it groups digits.
    pub fn grouping_separator(&self) -> Option<char> {
        self.pattern.group_size.map(|_| self.grouping)
    }
}

/// A number that a mask has read, in the class that Java would give it.
#[derive(Clone, Debug, PartialEq)]
pub enum Parsed {
    Long(i64),
    Double(f64),
    Big(Decimal),
}

impl Parsed {
    /// `longValue`: drops the fraction. A double beyond the range saturates, and NaN is 0.
    pub fn to_i64(&self) -> i64 {
        match self {
            Self::Long(value) => *value,
            Self::Double(value) => *value as i64,
            Self::Big(value) => value.to_i64(),
        }
    }

    /// `doubleValue`.
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Long(value) => *value as f64,
            Self::Double(value) => *value,
            Self::Big(value) => value.to_f64(),
        }
    }
}
