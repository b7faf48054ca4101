//! Sums and averages, added in row order and in the subject's own type.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array};
use penstock_core::{Error, Result};
use penstock_hop_values::{Decimal, Rounding, Short, decimal_array, decimals, integers, numbers};

use super::accumulator::{Accumulator, States, Subject, present};

/// How many digits the average of BigNumbers keeps.
#[derive(Clone, Copy)]
pub enum Digits {
    /// As many as the sum or the count has.
    OfOperands,
    /// All of them, or 34 if they never end.
    All,
}

pub trait Addend: Clone + Send + 'static {
    fn read(values: &ArrayRef) -> Result<impl Iterator<Item = Option<Self>>>;
    fn array(values: Vec<Option<Self>>) -> ArrayRef;
    fn plus(&self, other: &Self) -> Result<Self>;
    /// `count` is positive.
    fn over(&self, count: i64, digits: Digits) -> Result<Self>;
}

impl Addend for i64 {
    fn read(values: &ArrayRef) -> Result<impl Iterator<Item = Option<Self>>> {
        Ok(integers(values)?.iter())
    }

    fn array(values: Vec<Option<Self>>) -> ArrayRef {
        Arc::new(Int64Array::from(values))
    }

    fn plus(&self, other: &Self) -> Result<Self> {
        Ok(self.wrapping_add(*other))
    }

    fn over(&self, count: i64, _: Digits) -> Result<Self> {
        Ok(self / count)
    }
}

impl Addend for f64 {
    fn read(values: &ArrayRef) -> Result<impl Iterator<Item = Option<Self>>> {
        Ok(numbers(values)?.iter())
    }

    fn array(values: Vec<Option<Self>>) -> ArrayRef {
        Arc::new(Float64Array::from(values))
    }

    fn plus(&self, other: &Self) -> Result<Self> {
        Ok(self + other)
    }

    fn over(&self, count: i64, _: Digits) -> Result<Self> {
        Ok(self / count as f64)
    }
}

impl Addend for Decimal {
    fn read(values: &ArrayRef) -> Result<impl Iterator<Item = Option<Self>>> {
        decimals(values)
    }

    fn array(values: Vec<Option<Self>>) -> ArrayRef {
        decimal_array(values)
    }

    #[inline]
    fn plus(&self, other: &Self) -> Result<Self> {
        let short = Short::of(self).zip(Short::of(other)).and_then(|(a, b)| a.plus(b));
        short.map_or_else(|| self.add(other).map_err(Error::bad_value), |sum| Ok(sum.into()))
    }

    fn over(&self, count: i64, digits: Digits) -> Result<Self> {
        let count = Self::from(count);
        let divide = |precision| self.div(&count, precision, Rounding::HalfEven);
        let quotient = match digits {
            Digits::All => divide(0).or_else(|_| divide(34)),
            Digits::OfOperands => {
                divide(self.precision().max(count.precision())).and_then(|exact| {
                    let whole = exact.set_scale(0, Rounding::HalfEven)?;
                    Ok(if whole == exact { whole } else { exact })
                })
            }
        };
        quotient.map_err(Error::bad_value)
    }
}

pub struct Total<T> {
    sum: Option<T>,
    count: i64,
}

impl<T> Default for Total<T> {
    fn default() -> Self {
        Self { sum: None, count: 0 }
    }
}

impl<T: Addend> Total<T> {
    #[inline]
    pub fn add(&mut self, value: T) -> Result<()> {
        self.sum = Some(match &self.sum {
            Some(sum) => sum.plus(&value)?,
            None => value,
        });
        self.count += 1;
        Ok(())
    }

    pub fn sum(&self) -> Option<T> {
        self.sum.clone()
    }

    pub fn count(&self) -> i64 {
        self.count
    }

    pub fn average(&self, digits: Digits) -> Result<Option<T>> {
        self.sum.as_ref().map(|sum| sum.over(self.count, digits)).transpose()
    }
}

pub struct Sum<T> {
    /// Makes it an average.
    divided: Option<Digits>,
    totals: States<Total<T>>,
}

impl<T> Sum<T> {
    pub fn new(divided: Option<Digits>) -> Self {
        Self { divided, totals: States::default() }
    }
}

impl<T: Addend> Accumulator for Sum<T> {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let totals = self.totals.at_least(group_count);
        present(T::read(&subject.values)?, groups).try_for_each(|(at, value)| totals[at].add(value))
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let result = |total: Total<T>| match self.divided {
            Some(digits) => total.average(digits),
            None => Ok(total.sum),
        };
        Ok(T::array(self.totals.take(count).map(result).collect::<Result<_>>()?))
    }

    fn memory_size(&self) -> usize {
        self.totals.memory_size()
    }
}
