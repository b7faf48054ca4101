//! The loop of arithmetic on fixed-width values.
//!
//! It computes every slot, null or not, without a branch, and only notes whether any was faulty.
//! A second pass finds which, so that the usual case costs nothing.

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::ArrowNativeType;
use penstock_core::{Error, Result};

use crate::{Input, OnError, Rowwise, Value};

/// A call's two operands, and what to do about a row that has no result.
pub(super) struct Operands<'a> {
    pub rows: Rowwise<'a>,
    pub on_error: OnError,
    pub error: &'a dyn Fn(&Value, &Value) -> Error,
}

impl<'a> Operands<'a> {
    /// `compute` gives a result and whether it is faulty. It must not panic on any values.
    pub fn zip<T, O>(&self, compute: impl Fn(T, T) -> (O, bool)) -> Result<ArrayRef>
    where
        T: Input<'a, Source = &'a [T]> + ArrowNativeType,
        O: ArrowNativeType,
    {
        let side = |index: usize| {
            let values = self.rows.arguments.get(index).and_then(|own| T::source(own.values()));
            values.ok_or_else(|| Error::internal("an operand has another type"))
        };
        let (left, right) = (side(0)?, side(1)?);
        let mut has_faults = false;
        let mut noted = |left: T, right: T| {
            let (result, is_faulty) = compute(left, right);
            has_faults |= is_faulty;
            result
        };
        let results: Vec<O> = match (left, right) {
            (&[left], _) => right.iter().map(|right| noted(left, *right)).collect(),
            (_, &[right]) => left.iter().map(|left| noted(*left, right)).collect(),
            _ => left.iter().zip(right).map(|(left, right)| noted(*left, *right)).collect(),
        };
        let at = |side: &[T], row: usize| side[row.min(side.len() - 1)];
        let is_faulty = |row| compute(at(left, row), at(right, row)).1;
        self.finish(Buffer::from_vec(results), has_faults.then_some(&is_faulty))
    }

    /// As [`zip`](Self::zip), where `None` is faulty.
    pub fn zip_checked<T, O>(&self, compute: impl Fn(T, T) -> Option<O>) -> Result<ArrayRef>
    where
        T: Input<'a, Source = &'a [T]> + ArrowNativeType,
        O: ArrowNativeType,
    {
        self.zip(|left, right| match compute(left, right) {
            Some(result) => (result, false),
            None => (O::default(), true),
        })
    }

    fn finish(&self, results: Buffer, faulty: Option<&dyn Fn(usize) -> bool>) -> Result<ArrayRef> {
        let Rowwise { arguments, types, len, output, .. } = self.rows;
        let sides = [arguments[0].nulls(len), arguments[1].nulls(len)];
        let mut nulls = NullBuffer::union(sides[0].as_ref(), sides[1].as_ref());
        if let Some(is_faulty) = faulty {
            let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            if self.on_error == OnError::Null {
                let kept = BooleanBuffer::collect_bool(len, |row| is_valid(row) && !is_faulty(row));
                nulls = Some(NullBuffer::new(kept));
            } else if let Some(row) = (0..len).find(|row| is_valid(*row) && is_faulty(*row)) {
                let value = |side: usize| arguments[side].value(&types[side], row);
                return Err((self.error)(&value(0), &value(1)));
            }
        }
        output.native_array(results, nulls)
    }
}
