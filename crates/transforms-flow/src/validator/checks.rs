//! What a rule can ask of a value. Codes and descriptions reach the error rows, so they are Hop's.

use std::cell::OnceCell;

use arrow::array::{Array, ArrayRef, StringViewArray};
use arrow::buffer::BooleanBuffer;
use hashbrown::HashSet;
use penstock_core::{Batch, Error, Failures, Result};
use penstock_hop_values::text::utf16_len;
use penstock_hop_values::{Comparator, Comparison, Formatter};
use penstock_masks::JavaRegex;

use crate::keys::key_bytes;

/// The column under test.
pub(super) struct Subject<'a> {
    values: ArrayRef,
    has_value: BooleanBuffer,
    formatter: &'a Formatter,
    texts: OnceCell<Result<StringViewArray>>,
}

impl<'a> Subject<'a> {
    pub fn new(values: ArrayRef, has_value: BooleanBuffer, formatter: &'a Formatter) -> Self {
        Self { values, has_value, formatter, texts: OnceCell::new() }
    }

    pub fn texts(&self) -> Result<&StringViewArray> {
        self.texts
            .get_or_init(|| self.formatter.format(&self.values))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn keys(&self, comparator: &Comparator) -> Result<ArrayRef> {
        // The values are parsed already, and are the side whose type decides.
        comparator.left_keys(&self.values, &mut Failures::new())
    }

    fn rows_whose_text(&self, mut fails: impl FnMut(&str) -> bool) -> Result<BooleanBuffer> {
        let texts = self.texts()?;
        Ok(BooleanBuffer::collect_bool(texts.len(), |row| {
            self.has_value.value(row) && fails(texts.value(row))
        }))
    }
}

pub(super) enum Check {
    NotNull,
    OnlyNull,
    WrongType { found: String, expected: String },
    MinLength(usize),
    MaxLength(usize),
    Limit { beyond: Comparison, comparator: Box<Comparator>, key: ArrayRef, shown: String },
    Allowed(Box<AllowedValues>),
    Digits { kind: String },
    Start(String),
    End(String),
    NoStart(String),
    NoEnd(String),
    Pattern { regex: Box<JavaRegex>, is_wanted: bool },
}

impl Check {
    pub fn failing_rows(&self, subject: &Subject<'_>) -> Result<BooleanBuffer> {
        let has_value = &subject.has_value;
        match self {
            Self::NotNull => Ok(!has_value),
            Self::OnlyNull => Ok(has_value.clone()),
            Self::WrongType { .. } => Ok(BooleanBuffer::new_set(has_value.len())),
            Self::MinLength(least) => subject.rows_whose_text(|text| utf16_len(text) < *least),
            Self::MaxLength(most) => subject.rows_whose_text(|text| utf16_len(text) > *most),
            Self::Limit { beyond, comparator, key, .. } => {
                Ok(comparator.test_keys(*beyond, &subject.keys(comparator)?, key)?.values()
                    & has_value)
            }
            Self::Allowed(allowed) => Ok(&allowed.lacks(subject)? & has_value),
            Self::Digits { .. } => {
                subject.rows_whose_text(|text| !text.bytes().all(|b| b.is_ascii_digit()))
            }
            Self::Start(start) => subject.rows_whose_text(|text| !text.starts_with(start)),
            Self::End(end) => subject.rows_whose_text(|text| !text.ends_with(end)),
            Self::NoStart(start) => subject.rows_whose_text(|text| text.starts_with(start)),
            Self::NoEnd(end) => subject.rows_whose_text(|text| text.ends_with(end)),
            Self::Pattern { regex, is_wanted } => {
                let texts = subject.texts()?;
                let matches = |row| regex.matches(texts.value(row)).map_err(Error::bad_value);
                let fails = |row| Ok(has_value.value(row) && matches(row)? != *is_wanted);
                (0..texts.len()).map(fails).collect()
            }
        }
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::NotNull => "KVD001",
            Self::MaxLength(_) => "KVD002",
            Self::MinLength(_) => "KVD003",
            Self::WrongType { .. } => "KVD004",
            Self::Limit { beyond: Comparison::Less, .. } => "KVD005",
            Self::Limit { .. } => "KVD006",
            Self::Allowed(_) => "KVD007",
            Self::Digits { .. } => "KVD008",
            Self::Start(_) => "KVD009",
            Self::End(_) => "KVD010",
            Self::NoStart(_) => "KVD011",
            Self::NoEnd(_) => "KVD012",
            Self::Pattern { is_wanted: true, .. } => "KVD013",
            Self::Pattern { .. } => "KVD014",
            Self::OnlyNull => "KVD015",
        }
    }

    /// Whether its finding shows the whole row rather than the value.
    pub fn quotes_row(&self) -> bool {
        matches!(self, Self::NotNull | Self::OnlyNull)
    }

    /// `value` is what may be shown of `text`.
    pub fn finding(&self, value: &str, text: &str) -> String {
        let length = utf16_len(text);
        match self {
            Self::NotNull => {
                format!("its value is null in row <{value}> when this is not allowed.")
            }
            Self::OnlyNull => {
                format!("value [{value}] is not null while only null values are allowed")
            }
            Self::WrongType { found, expected } => {
                format!("its data type [{found}] is different from the expected [{expected}].")
            }
            Self::MinLength(least) => {
                format!(
                    "value [{value}] has a shorter ({length}) string length than allowed ({least})."
                )
            }
            Self::MaxLength(most) => {
                format!(
                    "value [{value}] has a longer ({length}) string length than allowed ({most})."
                )
            }
            Self::Limit { beyond: Comparison::Less, shown, .. } => {
                format!("value [{value}] is lower than the specified minimum [{shown}]")
            }
            Self::Limit { shown, .. } => {
                format!("value [{value}] is higher than the specified maximum [{shown}]")
            }
            Self::Allowed(_) => format!("value [{value}] is not in the list of allowed values."),
            Self::Digits { kind } => {
                format!("value [{kind}] contains non-numeric information : [{value}]")
            }
            Self::Start(start) => {
                format!("string value [{value}] is not starting with string [{start}]")
            }
            Self::End(end) => format!("string value [{value}] is not ending with string [{end}]"),
            Self::NoStart(start) => {
                format!("string value [{value}] is starts with string [{start}]")
            }
            Self::NoEnd(end) => format!("string value [{value}] is ending with string [{end}]"),
            Self::Pattern { regex, .. } => {
                format!("value [{value}] is not matching regular expression [{}]", regex.pattern())
            }
        }
    }
}

pub(super) struct AllowedValues {
    comparator: Comparator,
    keys: HashSet<Box<[u8]>>,
    key_bytes: usize,
}

impl AllowedValues {
    pub fn new(comparator: Comparator) -> Self {
        Self { comparator, keys: HashSet::new(), key_bytes: 0 }
    }

    /// `values` are those of `batch`.
    pub fn add(&mut self, values: &ArrayRef, batch: &Batch) -> Result<()> {
        let mut failures = Failures::new();
        let keys = self.comparator.right_keys(values, &mut failures)?;
        failures.check(batch)?;
        for key in key_bytes(&[keys], values.len())?.iter().flatten() {
            if !self.keys.contains(key) {
                self.keys.insert(key.into());
                self.key_bytes += key.len();
            }
        }
        Ok(())
    }

    pub fn memory_size(&self) -> usize {
        self.keys.allocation_size() + self.key_bytes
    }

    fn lacks(&self, subject: &Subject<'_>) -> Result<BooleanBuffer> {
        let keys = key_bytes(&[subject.keys(&self.comparator)?], subject.values.len())?;
        Ok(BooleanBuffer::collect_bool(keys.len(), |row| !self.keys.contains(keys.value(row))))
    }
}
