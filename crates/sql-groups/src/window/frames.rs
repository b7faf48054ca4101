//! Finds each row's partition, peers and frame.

use std::ops::Range;

use arrow::array::{ArrayRef, make_comparator};
use arrow::compute::SortOptions;
use penstock_core::{Error, Result};
use penstock_spark_values::{Expr, Rows, comparable};
use penstock_sql_plan::{Frame, FrameBound, SortKey};

use crate::batches::evaluate_keys;
use crate::partitions::{first_not, runs};

/// Whole partitions, sorted.
pub struct Chunk<'a> {
    rows: &'a Rows,
    /// The first key of the window's order, which offsets in a `RANGE` refer to.
    leading: Option<(ArrayRef, SortOptions)>,
    pub partitions: Vec<Range<usize>>,
    pub peers: Vec<Range<usize>>,
}

impl<'a> Chunk<'a> {
    pub fn new(rows: &'a Rows, partition: &[Expr], order: &[SortKey]) -> Result<Self> {
        let keys = evaluate_keys(partition.iter().chain(order.iter().map(|key| &key.expr)), rows)?;
        let partitions = runs(&keys[..partition.len()], rows.len())?;
        let repeat = |run: Range<usize>| std::iter::repeat_n(run.clone(), run.len());
        let peers = runs(&keys, rows.len())?.into_iter().flat_map(repeat).collect();
        let leading = order.first().map(|&SortKey { descending, nulls_first, .. }| {
            (keys[partition.len()].clone(), SortOptions { descending, nulls_first })
        });
        Ok(Self { rows, leading, partitions, peers })
    }

    /// An empty frame has no negative length.
    pub fn frames(&self, frame: &Frame) -> Result<Vec<Range<usize>>> {
        let (starts, ends) = (self.edges(&frame.start, false)?, self.edges(&frame.end, true)?);
        Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect())
    }

    /// For each row, the first row of its frame or else the first after it.
    fn edges(&self, bound: &FrameBound, is_end: bool) -> Result<Vec<usize>> {
        let side = |range: &Range<usize>| if is_end { range.end } else { range.start };
        Ok(match bound {
            FrameBound::Unbounded => self.each_row(|_, partition| side(partition)),
            FrameBound::Peers => self.peers.iter().map(side).collect(),
            &FrameBound::Rows(offset) => self.each_row(|row, partition| {
                let edge = (row + usize::from(is_end)).saturating_add_signed(offset as isize);
                edge.clamp(partition.start, partition.end)
            }),
            FrameBound::Value(value) => {
                let leading = self.leading.as_ref();
                let (keys, options) =
                    leading.ok_or_else(|| Error::internal("a RANGE has no order"))?;
                let compare =
                    make_comparator(keys, &comparable(&value.array(self.rows)?)?, *options)?;
                self.each_row(|row, partition| match is_end {
                    true => first_not(partition, |other| compare(other, row).is_le()),
                    false => first_not(partition, |other| compare(other, row).is_lt()),
                })
            }
        })
    }

    fn each_row(&self, edge: impl Fn(usize, &Range<usize>) -> usize) -> Vec<usize> {
        let mut edges = Vec::with_capacity(self.rows.len());
        for partition in &self.partitions {
            edges.extend(partition.clone().map(|row| edge(row, partition)));
        }
        edges
    }
}
