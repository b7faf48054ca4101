//! Aggregates of booleans, of integers' bits and of bitmaps.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use penstock_core::{Error, Result};
use penstock_spark_values::{AggregateCall, Arguments, Function, Type};

use crate::binding::{aggregate, call};
use crate::fold::{Fold, Targets, folded};
use crate::tally::{Tallies, Tally};

const BITMAP_BYTES: usize = 4096;

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["bool_and", "every"], |all| bitwise(&all, Type::Boolean, |a, b| a & b)),
        aggregate(&["bool_or", "any", "some"], |all| bitwise(&all, Type::Boolean, |a, b| a | b)),
        aggregate(&["bit_and"], |all| bitwise(&all, integer_type(&all)?, |a, b| a & b)),
        aggregate(&["bit_or"], |all| bitwise(&all, integer_type(&all)?, |a, b| a | b)),
        aggregate(&["bit_xor"], |all| bitwise(&all, integer_type(&all)?, |a, b| a ^ b)),
        aggregate(&["bitmap_or_agg"], |arguments| bitmaps(&arguments, Bitmaps::Or)),
        aggregate(&["bitmap_and_agg"], |arguments| bitmaps(&arguments, Bitmaps::And)),
        aggregate(&["bitmap_construct_agg"], |arguments| {
            let tally = Tally::new(vec![Type::Long], construct);
            call(arguments.name, arguments.typed(1, &[Type::Long])?, Type::Binary, tally)
        }),
    ]
}

fn integer_type(arguments: &Arguments<'_>) -> Result<Type> {
    match &arguments.get(0)?.data_type {
        Type::Null => Ok(Type::Int),
        own if own.is_integral() => Ok(own.clone()),
        _ => Err(arguments.mismatch(0, "an integer")),
    }
}

fn bitwise(
    arguments: &Arguments<'_>,
    data_type: Type,
    combine: fn(i64, i64) -> i64,
) -> Result<AggregateCall> {
    let values = arguments.typed(1, std::slice::from_ref(&data_type))?;
    call(arguments.name, values, data_type.clone(), folded(Bitwise { data_type, combine }))
}

struct Bitwise {
    data_type: Type,
    combine: fn(i64, i64) -> i64,
}

impl Fold for Bitwise {
    type State = Option<i64>;

    fn state_types(&self) -> Vec<Type> {
        vec![self.data_type.clone()]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let wide = cast(&arguments[0], &DataType::Int64)?;
        let values = wide.as_primitive::<Int64Type>().values();
        targets.each(wide.nulls(), |bits, row| {
            *bits = Some(bits.map_or(values[row], |bits| (self.combine)(bits, values[row])));
        });
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        self.update(states, targets)
    }

    fn save(&self, states: Vec<Self::State>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(states)?])
    }

    fn finish(&self, states: Vec<Self::State>) -> Result<ArrayRef> {
        Ok(cast(&Int64Array::from(states), &self.data_type.arrow())?)
    }
}

fn construct(all: Tallies) -> Result<ArrayRef> {
    let positions = all.rows.column(0).as_primitive::<Int64Type>().values();
    let bits = 8 * BITMAP_BYTES as i64;
    if let Some(stray) = positions.iter().find(|own| !(0..bits).contains(own)) {
        return Err(Error::bad_value(format!("a bitmap of {bits} bits has no position {stray}"))
            .condition("INVALID_BITMAP_POSITION")
            .hint("pass the value through bitmap_bit_position"));
    }
    let bitmaps = all.groups().map(|rows| {
        let mut bitmap = [0u8; BITMAP_BYTES];
        positions[rows].iter().for_each(|&own| bitmap[own as usize / 8] |= 1 << (own % 8));
        bitmap
    });
    Ok(Arc::new(BinaryViewArray::from_iter_values(bitmaps)))
}

fn bitmaps(arguments: &Arguments<'_>, fold: Bitmaps) -> Result<AggregateCall> {
    arguments.expect(1..=1)?;
    match arguments.get(0)?.data_type {
        Type::Binary => call(arguments.name, arguments.exprs()?, Type::Binary, folded(fold)),
        _ => Err(arguments.mismatch(0, "binary")),
    }
}

enum Bitmaps {
    And,
    Or,
}

impl Fold for Bitmaps {
    /// The bytes after its end are zero.
    type State = Option<Vec<u8>>;

    const HEAP_SIZE: Option<fn(&Self::State) -> usize> =
        Some(|own| own.as_ref().map_or(0, Vec::len));

    fn state_types(&self) -> Vec<Type> {
        vec![Type::Binary]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let values = arguments[0].as_binary_view();
        targets.each(values.nulls(), |bitmap, row| {
            let other = values.value(row);
            let other = other.get(..BITMAP_BYTES).unwrap_or(other);
            let bitmap = bitmap.get_or_insert_with(|| other.to_vec());
            match self {
                Self::And => {
                    bitmap.truncate(other.len());
                    bitmap.iter_mut().zip(other).for_each(|(own, other)| *own &= other);
                }
                Self::Or => {
                    bitmap.resize(bitmap.len().max(other.len()), 0);
                    bitmap.iter_mut().zip(other).for_each(|(own, other)| *own |= other);
                }
            }
        });
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        self.update(states, targets)
    }

    fn save(&self, states: Vec<Self::State>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(BinaryViewArray::from_iter(states))])
    }

    fn finish(&self, states: Vec<Self::State>) -> Result<ArrayRef> {
        let of_no_rows = if matches!(self, Self::And) { u8::MAX } else { 0 };
        let whole = states.into_iter().map(|bitmap| {
            let filler = if bitmap.is_some() { 0 } else { of_no_rows };
            let mut bitmap = bitmap.unwrap_or_default();
            bitmap.resize(BITMAP_BYTES, filler);
            bitmap
        });
        Ok(Arc::new(BinaryViewArray::from_iter_values(whole)))
    }
}
