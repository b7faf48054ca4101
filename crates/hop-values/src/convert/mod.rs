//! From one type to another.

mod cast;
mod encoding;
mod hints;
mod inet;
mod null_texts;
mod parser;
mod reader;
mod wording;

use std::sync::Arc;

use arrow::array::ArrayRef;
use penstock_core::{Batch, Failures, Result};

use crate::{Field, Formatter, Rules, Value, ValueType, empty_to_null, strings};
use cast::Cast;
pub use cast::round_half_up;
pub(crate) use encoding::Encoding;
pub(crate) use inet::address_bits;
pub use null_texts::NullTexts;
pub use parser::TextParser;

/// Converts columns of one field to the type of another.
///
/// It is the source's mask, symbols and trim that count, in both directions. Only text that becomes
/// a Timestamp is read with the target's.
#[derive(Clone, Debug)]
pub struct Converter {
    stored: ValueType,
    to: ValueType,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    EmptyToNull,
    NullTexts { texts: NullTexts, keeps_empty: bool, null_is_empty: bool },
    Parse(Box<TextParser>),
    Format(Box<Formatter>),
    Encode(Encoding),
    Cast(Cast),
}

impl Converter {
    /// Hop's `to.convertData(from, value)`. `from` may be lazy; the result never is. A conversion
    /// that Hop does not allow, or a mask that is not valid, fails on each row that is not null.
    pub fn new(rules: &Rules, from: &Field, to: &Field) -> Result<Self> {
        let mut steps = Self::parsing(rules, from)?.steps;
        steps.extend(Step::between(rules, &from.eager(), to)?);
        Ok(Self { stored: from.stored_kind(), to: to.kind, steps })
    }

    /// Hop's `getInteger`, `getString` and the like.
    pub fn to_type(rules: &Rules, from: &Field, kind: ValueType) -> Result<Self> {
        Self::new(rules, from, &from.retyped(kind))
    }

    /// Hop's `convertToNormalStorageType`: parses a lazy column, and leaves any other as it is.
    pub fn parsing(rules: &Rules, field: &Field) -> Result<Self> {
        let mut steps = Vec::new();
        if let Some(source) = &field.lazy {
            let is_kept = field.kind.is_string() || field.kind == ValueType::Binary;
            steps.extend((is_kept && !rules.empty_differs_from_null).then_some(Step::EmptyToNull));
            steps.extend(Step::between(rules, &source.eager().with_name(&field.name), field)?);
        }
        Ok(Self { stored: field.stored_kind(), to: field.kind, steps })
    }

    /// Hop's `to.convertDataFromString(text, from, ...)`, where `from` is a String field.
    pub fn from_text(rules: &Rules, from: &Field, to: &Field, texts: NullTexts) -> Result<Self> {
        let keeps_empty = to.kind == ValueType::String;
        let null_is_empty = keeps_empty && rules.empty_differs_from_null;
        let mut steps = vec![Step::NullTexts { texts, keeps_empty, null_is_empty }];
        steps.extend(Step::between(rules, &from.retyped(ValueType::String), to)?);
        Ok(Self { stored: ValueType::String, to: to.kind, steps })
    }

    /// Describes texts that are no Integer, Number or Timestamp to an error hop as Hop does.
    /// `from` and `to` are the fields that it was made for.
    pub fn worded_as_hop(mut self, from: &Field, to: &Field) -> Self {
        let field = if to.kind == ValueType::Timestamp { to } else { from };
        if let (None, Some(Step::Parse(parser))) = (&from.lazy, self.steps.last_mut()) {
            parser.hop_subject = Some(format!("{} {}", field.name, field.type_description()));
        }
        self
    }

    /// Whether converting changes nothing.
    pub fn is_identity(&self) -> bool {
        self.steps.is_empty()
    }

    /// A value that does not convert is null, and is added to `failures`.
    pub fn convert(&self, array: &ArrayRef, failures: &mut Failures) -> Result<ArrayRef> {
        self.steps.iter().try_fold(array.clone(), |array, step| step.apply(&array, failures))
    }

    /// A value that does not convert is an error, which does not say where its row came from.
    pub fn convert_all(&self, array: &ArrayRef) -> Result<ArrayRef> {
        first_error(|failures| self.convert(array, failures))
    }

    pub fn convert_value(&self, value: &Value) -> Result<Value> {
        if self.is_identity() {
            return Ok(value.clone());
        }
        Value::at(&self.convert_all(&value.repeat(self.stored, 1)?)?, self.to, 0)
    }
}

impl Step {
    /// `from` is not lazy.
    fn between(rules: &Rules, from: &Field, to: &Field) -> Result<Option<Self>> {
        Ok(Some(if to.kind.is_string() {
            let formatter = Formatter::new(rules, from)?;
            if formatter.is_identity() {
                return Ok(None);
            }
            Self::Format(Box::new(formatter))
        } else if from.kind == to.kind {
            return Ok(None);
        } else if !from.kind.is_string() {
            Self::Cast(Cast::new(rules, from, to.kind))
        } else if to.kind == ValueType::Binary {
            Self::Encode(Encoding::of(from)?)
        } else {
            Self::Parse(Box::new(TextParser::new(rules, from, to)?))
        }))
    }

    fn apply(&self, array: &ArrayRef, failures: &mut Failures) -> Result<ArrayRef> {
        match self {
            Self::EmptyToNull => empty_to_null(array),
            Self::NullTexts { texts, keeps_empty, null_is_empty } => {
                Ok(texts.apply_all(strings(array)?, *keeps_empty, *null_is_empty))
            }
            Self::Parse(parser) => {
                let texts = strings(array)?.iter();
                parser.parse(texts.map(|text| text.unwrap_or_default().as_bytes()), failures)
            }
            Self::Format(formatter) => Ok(Arc::new(formatter.try_format(array, failures)?)),
            Self::Encode(encoding) => Ok(encoding.encode_all(strings(array)?)),
            Self::Cast(cast) => cast.apply(array, failures),
        }
    }
}

/// Runs a kernel, and makes its first failed row an error.
pub(crate) fn first_error<T>(kernel: impl FnOnce(&mut Failures) -> Result<T>) -> Result<T> {
    let mut failures = Failures::new();
    let result = kernel(&mut failures)?;
    failures.check(&Batch::new(Vec::new(), 0)).map(|()| result)
}
