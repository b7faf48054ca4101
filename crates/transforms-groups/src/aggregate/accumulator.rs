//! What every aggregate function provides, and the state that most of them keep.

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::DataType;
use penstock_core::Result;

/// What an aggregate reads from some rows.
pub struct Subject {
    pub values: ArrayRef,
    /// Compare as the values do: `Int64` or `Binary`. Only for functions that ask for them.
    pub ranks: ArrayRef,
}

/// Aggregates rows, in order, into groups that are numbered from 0.
pub trait Accumulator: Send {
    /// `groups` has the group of each row. Groups that it does not know yet begin empty.
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()>;

    /// Finishes the first `count` groups. The others move down to take their numbers.
    fn take(&mut self, count: usize) -> Result<ArrayRef>;

    fn memory_size(&self) -> usize;
}

/// Gives null for every group.
pub struct Nulls(pub DataType);

impl Accumulator for Nulls {
    fn update(&mut self, _: &Subject, _: &[usize], _: usize) -> Result<()> {
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        Ok(new_null_array(&self.0, count))
    }

    fn memory_size(&self) -> usize {
        0
    }
}

/// One state for each group.
#[derive(Default)]
pub struct States<S>(Vec<S>);

impl<S: Default> States<S> {
    pub fn at_least(&mut self, count: usize) -> &mut [S] {
        self.0.resize_with(count.max(self.0.len()), S::default);
        &mut self.0
    }

    pub fn take(&mut self, count: usize) -> impl Iterator<Item = S> {
        self.at_least(count);
        self.0.drain(..count)
    }

    pub fn discard(&mut self, count: usize) {
        self.0.drain(..count.min(self.0.len()));
    }

    pub fn all(&mut self) -> &mut [S] {
        &mut self.0
    }

    pub fn memory_size(&self) -> usize {
        self.0.capacity() * size_of::<S>()
    }
}

/// The values that are not null, each with its group.
pub fn present<T>(
    values: impl IntoIterator<Item = Option<T>>,
    groups: &[usize],
) -> impl Iterator<Item = (usize, T)> {
    values.into_iter().zip(groups).filter_map(|(value, &group)| Some((group, value?)))
}
