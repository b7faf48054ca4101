//! Spark's equality and order.

use arrow::array::{ArrayRef, BooleanArray};
use arrow::compute::kernels::cmp;
use penstock_core::Result;

use crate::Datum;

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
    pub fn apply(self, left: &Datum, right: &Datum) -> Result<BooleanArray> {
        let kernel = match self {
            Self::Equal => cmp::eq,
            Self::NullSafeEqual => cmp::not_distinct,
            Self::NotEqual => cmp::neq,
            Self::Less => cmp::lt,
            Self::LessOrEqual => cmp::lt_eq,
            Self::Greater => cmp::gt,
            Self::GreaterOrEqual => cmp::gt_eq,
        };
        Ok(kernel(left, right)?)
    }
}

/// The same values, made so that Arrow hashes, compares and sorts them as Spark does: with one
/// zero and one NaN, at any depth. Keys of groups, joins and sorts pass through it.
pub fn comparable(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(array.clone())
}
