//! Spark's equality and order.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, DynComparator, UInt32Array, make_comparator,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::cmp;
use arrow::compute::{SortOptions, take};
use arrow::datatypes::{DataType, Float32Type, Float64Type};
use penstock_core::{Error, Result};

use crate::{Datum, Type, nested, normal_double};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    /// `<=>`
    NullSafeEqual,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// If both are constant, it gives one element.
    pub fn apply(self, left: &Datum, right: &Datum) -> Result<BooleanArray> {
        if left.values().data_type().is_nested() {
            return self.apply_nested(left, right);
        }
        let kernel = match self {
            Self::Equal => cmp::eq,
            Self::NullSafeEqual => cmp::not_distinct,
            Self::NotEqual => cmp::neq,
            Self::Less => cmp::lt,
            Self::LessOrEqual => cmp::lt_eq,
            Self::Greater => cmp::gt,
            Self::GreaterOrEqual => cmp::gt_eq,
        };
        Ok(kernel(&left.map(comparable)?, &right.map(comparable)?)?)
    }

    fn apply_nested(self, left: &Datum, right: &Datum) -> Result<BooleanArray> {
        let len = if left.is_constant() { right } else { left }.values().len();
        let compare = comparator(left.values(), right.values())?;
        let holds = |row| self.accepts(compare(left.index(row), right.index(row)));
        let nulls = match self {
            Self::NullSafeEqual => None,
            _ => NullBuffer::union(left.nulls(len).as_ref(), right.nulls(len).as_ref()),
        };
        Ok(BooleanArray::new(BooleanBuffer::collect_bool(len, holds), nulls))
    }

    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal | Self::NullSafeEqual => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// Compares an element of `left` with one of `right`, as Spark does. Null is the least.
pub fn comparator(left: &ArrayRef, right: &ArrayRef) -> Result<DynComparator> {
    Ok(make_comparator(&comparable(left)?, &comparable(right)?, SortOptions::default())?)
}

impl Type {
    /// Fails unless values of this type can be compared. `what` names who wants to.
    pub fn check_orderable(&self, what: &str) -> Result<()> {
        if self
            .contains(&|own| matches!(own, Self::Map(..) | Self::CalendarInterval | Self::Variant))
        {
            return Err(Error::invalid(format!("{what} cannot compare values of type {self}"))
                .condition("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE"));
        }
        Ok(())
    }
}

/// The same values, made so that Arrow hashes, compares and sorts them as Spark does: with one
/// zero and one NaN, and with maps in the order of their keys, at any depth. Keys of groups, joins
/// and sorts pass through it.
pub fn comparable(array: &ArrayRef) -> Result<ArrayRef> {
    match array.data_type() {
        DataType::Float32 => {
            let normal = |value: f32| if value.is_nan() { f32::NAN } else { value + 0.0 };
            Ok(Arc::new(array.as_primitive::<Float32Type>().unary::<_, Float32Type>(normal)))
        }
        DataType::Float64 => {
            Ok(Arc::new(array.as_primitive::<Float64Type>().unary::<_, Float64Type>(normal_double)))
        }
        layout @ (DataType::List(_) | DataType::Struct(_) | DataType::Map(..)) => {
            comparable_nested(array, &Type::from_arrow(layout)?)
        }
        _ => Ok(array.clone()),
    }
}

fn comparable_nested(array: &ArrayRef, data_type: &Type) -> Result<ArrayRef> {
    let may_change = data_type.contains(&|own| own.is_floating() || matches!(own, Type::Map(..)));
    match data_type {
        Type::Array(element) if may_change => {
            nested::with_elements(array.as_list(), element, comparable)
        }
        Type::Struct(fields) if may_change => {
            let parts = array.as_struct().columns().iter().map(comparable);
            let parts = parts.collect::<Result<_>>()?;
            nested::structs(fields, parts, array.nulls().cloned(), array.len())
        }
        Type::Map(key, value) => {
            let (offsets, keys, values) = nested::entries(array.as_map())?;
            let (keys, values) = (comparable(&keys)?, comparable(&values)?);
            let compare = make_comparator(&keys, &keys, SortOptions::default())?;
            let mut order = Vec::from_iter(0..keys.len() as u32);
            for ends in offsets.windows(2) {
                let entries = &mut order[ends[0] as usize..ends[1] as usize];
                entries.sort_by(|left, right| compare(*left as usize, *right as usize));
            }
            let order = UInt32Array::from(order);
            let parts = [take(&keys, &order, None)?, take(&values, &order, None)?];
            nested::maps((key, value), offsets, parts, array.nulls().cloned())
        }
        _ => Ok(array.clone()),
    }
}
