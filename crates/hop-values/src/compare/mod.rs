//! Hop's order and equality of values.

mod collator;
mod keys;

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, BooleanArray, Datum, Scalar};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp;
use penstock_core::{Failures, Result};

use crate::{Converter, Field, Rules, ValueType};
pub use keys::KeyEncoder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Hop's `left.compare(a, right, b)`. Null is the least value and equals null.
///
/// The left field's type and flags decide, and the right value is converted to that type. Only an
/// Integer that meets a Number is itself converted. Either field may be lazy.
#[derive(Clone, Debug)]
pub struct Comparator {
    left: Converter,
    right: Converter,
    keys: KeyEncoder,
}

impl Comparator {
    pub fn new(rules: &Rules, left: &Field, right: &Field) -> Result<Self> {
        let widens = (left.kind, right.kind) == (ValueType::Integer, ValueType::Number);
        let deciding = if widens { right } else { left };
        let converter = |field: &Field| match field.kind == deciding.kind {
            true => Converter::parsing(rules, field),
            false => Converter::new(rules, field, deciding),
        };
        let keys = KeyEncoder::new(rules, &deciding.eager())?;
        Ok(Self { left: converter(left)?, right: converter(right)?, keys })
    }

    /// Describes the keys of both sides, and says whether the order is reversed.
    pub fn encoder(&self) -> &KeyEncoder {
        &self.keys
    }

    pub fn left_keys(&self, values: &ArrayRef, failures: &mut Failures) -> Result<ArrayRef> {
        self.keys.encode(&self.left.convert(values, failures)?)
    }

    pub fn right_keys(&self, values: &ArrayRef, failures: &mut Failures) -> Result<ArrayRef> {
        self.keys.encode(&self.right.convert(values, failures)?)
    }

    /// Compares row by row. A `right` of one row is a constant.
    pub fn compare(
        &self,
        left: &ArrayRef,
        right: &ArrayRef,
        failures: &mut Failures,
    ) -> Result<Vec<Ordering>> {
        let (left, right) = (self.left_keys(left, failures)?, self.right_keys(right, failures)?);
        let less = self.test_keys(Comparison::Less, &left, &right)?;
        let greater = self.test_keys(Comparison::Greater, &left, &right)?;
        Ok(greater.values().iter().zip(less.values()).map(|(more, less)| more.cmp(&less)).collect())
    }

    /// Like [`Comparator::compare`], for one outcome. The result has no nulls.
    pub fn test(
        &self,
        comparison: Comparison,
        left: &ArrayRef,
        right: &ArrayRef,
        failures: &mut Failures,
    ) -> Result<BooleanArray> {
        let (left, right) = (self.left_keys(left, failures)?, self.right_keys(right, failures)?);
        self.test_keys(comparison, &left, &right)
    }

    /// Like [`Comparator::test`], on keys, so that those of a constant are made once.
    pub fn test_keys(
        &self,
        comparison: Comparison,
        left: &ArrayRef,
        right: &ArrayRef,
    ) -> Result<BooleanArray> {
        let len = left.len();
        let constant = (right.len() == 1).then(|| Scalar::new(right));
        let left_side = Side { keys: left, valid: validity(left, len) };
        let keys = constant.as_ref().map_or(right as &dyn Datum, |constant| constant);
        let right_side = Side { keys, valid: validity(right, len) };
        let (a, b) = if self.keys.is_descending() {
            (right_side, left_side)
        } else {
            (left_side, right_side)
        };
        let result = match comparison {
            Comparison::Equal => cmp::not_distinct(a.keys, b.keys)?.into_parts().0,
            Comparison::NotEqual => cmp::distinct(a.keys, b.keys)?.into_parts().0,
            Comparison::Less => a.is_less_than(&b)?,
            Comparison::Greater => b.is_less_than(&a)?,
            Comparison::LessOrEqual => !&b.is_less_than(&a)?,
            Comparison::GreaterOrEqual => !&a.is_less_than(&b)?,
        };
        Ok(BooleanArray::new(result, None))
    }
}

struct Side<'a> {
    keys: &'a dyn Datum,
    valid: BooleanBuffer,
}

impl Side<'_> {
    fn is_less_than(&self, other: &Self) -> Result<BooleanBuffer> {
        let less = cmp::lt(self.keys, other.keys)?;
        Ok(&(less.values() | &!&self.valid) & &other.valid)
    }
}

/// A constant's validity is repeated to `len`.
fn validity(keys: &dyn Array, len: usize) -> BooleanBuffer {
    match keys.nulls().filter(|nulls| nulls.null_count() > 0) {
        None => BooleanBuffer::new_set(len),
        Some(nulls) if nulls.len() == len => nulls.inner().clone(),
        Some(_) => BooleanBuffer::new_unset(len),
    }
}
