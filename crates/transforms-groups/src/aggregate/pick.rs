//! Aggregates whose result is one of the group's values, of whatever type.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::compute::{interleave, take};
use arrow::datatypes::{DataType, Int64Type};
use penstock_core::{Batch, Result};

use super::accumulator::{Accumulator, States, Subject};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    First,
    Last,
    /// Of equal values the first, as for `Highest`.
    Lowest,
    Highest,
}

/// A part and a row in it. The default is the null that stands for no value.
type Place = (u32, u32);

pub struct Pick {
    choice: Choice,
    skips_nulls: bool,
    /// The first holds one null. The others hold the values that each update chose.
    parts: Vec<ArrayRef>,
    held_rows: usize,
    held_bytes: usize,
    places: States<Place>,
    best_numbers: States<Option<i64>>,
    best_bytes: States<Vec<u8>>,
}

impl Pick {
    pub fn new(choice: Choice, skips_nulls: bool, data_type: &DataType) -> Self {
        Self {
            choice,
            skips_nulls,
            parts: vec![new_null_array(data_type, 1)],
            held_rows: 0,
            held_bytes: 0,
            places: States::default(),
            best_numbers: States::default(),
            best_bytes: States::default(),
        }
    }

    /// Keeps a copy of the rows of `values` that the `changed` groups chose.
    fn keep(&mut self, values: &ArrayRef, changed: &[usize]) -> Result<()> {
        let places = self.places.all();
        let mut rows = Vec::with_capacity(changed.len());
        for (kept, &group) in (0..).zip(changed) {
            rows.push(std::mem::replace(&mut places[group].1, kept));
        }
        self.push_part(take(values, &UInt32Array::from(rows), None)?);
        Ok(())
    }

    fn push_part(&mut self, values: ArrayRef) {
        let len = values.len();
        let part = Batch::new(vec![values], len).compact();
        // A part is dear even when it is short.
        self.held_rows += len + 16;
        self.held_bytes += part.memory_size();
        self.parts.push(part.column(0).clone());
    }

    fn gather(&self, places: &[Place]) -> Result<ArrayRef> {
        let parts: Vec<&dyn Array> = self.parts.iter().map(AsRef::as_ref).collect();
        let places = places.iter().map(|&(part, row)| (part as usize, row as usize));
        Ok(interleave(&parts, &places.collect::<Vec<_>>())?)
    }

    /// Drops the values that no group refers to, once they are most of what is held.
    fn collect_garbage(&mut self) -> Result<()> {
        if self.held_rows <= 2 * self.places.all().len() + 256 {
            return Ok(());
        }
        let places = self.places.all().to_vec();
        let values = self.gather(&places)?;
        self.parts.truncate(1);
        (self.held_rows, self.held_bytes) = (0, 0);
        self.push_part(values);
        for (row, place) in (0..).zip(self.places.all()) {
            if *place != Place::default() {
                *place = (1, row);
            }
        }
        Ok(())
    }
}

impl Accumulator for Pick {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let nulls = subject.values.nulls().filter(|_| self.skips_nulls);
        let rows = groups.iter().copied().enumerate();
        let rows = rows.filter(|(row, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row)));
        let (part, mut changed) = (self.parts.len() as u32, Vec::new());
        let places = self.places.at_least(group_count);
        let mut choose = |place: &mut Place, row: usize, group: usize| {
            if std::mem::replace(place, (part, row as u32)).0 != part {
                changed.push(group);
            }
        };
        let wanted = if self.choice == Choice::Lowest { Ordering::Less } else { Ordering::Greater };
        match (self.choice, subject.ranks.as_primitive_opt::<Int64Type>()) {
            (Choice::Last, _) => {
                rows.for_each(|(row, group)| choose(&mut places[group], row, group))
            }
            (Choice::First, _) => {
                for (row, group) in rows {
                    if places[group] == Place::default() {
                        choose(&mut places[group], row, group);
                    }
                }
            }
            (_, Some(ranks)) => {
                let best = self.best_numbers.at_least(group_count);
                for (row, group) in rows {
                    let rank = ranks.is_valid(row).then(|| ranks.value(row));
                    if places[group] == Place::default() || rank.cmp(&best[group]) == wanted {
                        best[group] = rank;
                        choose(&mut places[group], row, group);
                    }
                }
            }
            (_, None) => {
                let ranks = subject.ranks.as_binary::<i32>();
                let best = self.best_bytes.at_least(group_count);
                for (row, group) in rows {
                    let rank = ranks.value(row);
                    if places[group] == Place::default() || rank.cmp(&best[group]) == wanted {
                        rank.clone_into(&mut best[group]);
                        choose(&mut places[group], row, group);
                    }
                }
            }
        }
        if !changed.is_empty() {
            self.keep(&subject.values, &changed)?;
        }
        self.collect_garbage()
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let places: Vec<Place> = self.places.take(count).collect();
        self.best_numbers.discard(count);
        self.best_bytes.discard(count);
        self.gather(&places)
    }

    fn memory_size(&self) -> usize {
        let ranks = match self.best_bytes.memory_size() {
            0 => self.best_numbers.memory_size(),
            // Ranks are about as long as their values.
            slots => 2 * slots + self.held_bytes,
        };
        self.places.memory_size() + self.held_bytes + ranks
    }
}
