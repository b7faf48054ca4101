//! Joins one batch with a table, a bounded piece at a time.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::UInt32Type;
use penstock_core::{Batch, Error, Result};

use super::index::NO_ROW;
use super::shape::Gives;
use super::table::Table;
use crate::demand::PIECE_ROWS;

pub struct Probe {
    table: Arc<Table>,
    rows: Batch,
    /// For each row, the next build row to try.
    candidates: Vec<u32>,
    /// The rows before it are done.
    next_row: usize,
    /// For each row, whether this table or an earlier one had a match.
    pub is_matched: Vec<bool>,
    /// No other table follows, so a row without a match will stay so.
    is_last_table: bool,
}

/// Rows of the probe side, and of the build side.
#[derive(Default)]
struct Pairs(Vec<u32>, Vec<u32>);

impl Pairs {
    fn push(&mut self, row: u32, other: u32) {
        self.0.push(row);
        self.1.push(other);
    }
}

impl Probe {
    /// For a table that holds the whole build side.
    pub fn whole(table: &Arc<Table>, batch: &Batch) -> Result<Self> {
        let rows = table.shape.prepare_probe(batch)?;
        Self::new(table, rows, vec![false; batch.len()], true)
    }

    pub fn new(
        table: &Arc<Table>,
        rows: Batch,
        is_matched: Vec<bool>,
        is_last_table: bool,
    ) -> Result<Self> {
        let candidates = table.index.heads(table.shape.probe.keys(&rows), rows.len())?;
        Ok(Self { table: table.clone(), rows, candidates, next_row: 0, is_matched, is_last_table })
    }

    fn matches(&mut self) -> Result<Batch> {
        let capacity = self.rows.len();
        let mut pairs = Pairs(Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        let first = self.next_row;
        while let Some(candidate) = self.candidates.get_mut(self.next_row) {
            while *candidate != NO_ROW && pairs.0.len() < PIECE_ROWS {
                pairs.push(self.next_row as u32, *candidate);
                *candidate = self.table.index.after(*candidate);
            }
            if *candidate != NO_ROW {
                break;
            }
            self.next_row += 1;
        }
        let mut pairs = self.passing(pairs)?;
        self.table.note_matches(&pairs.1);
        let mut nulls = None;
        if self.table.shape.gives != Gives::Matches {
            pairs = self.with_unmatched(pairs, first as u32)?;
            nulls = Some(NullBuffer::from_iter(pairs.1.iter().map(|&row| row != NO_ROW)));
            pairs.1.iter_mut().filter(|row| **row == NO_ROW).for_each(|row| *row = 0);
        }
        let others = UInt32Array::new(pairs.1.into(), nulls.filter(|own| own.null_count() > 0));
        self.give(pairs.0, self.table.take(&self.table.shape.build.given, &others)?)
    }

    /// Adds, in their places, the rows from `first` on that are done and have no match.
    fn with_unmatched(&mut self, pairs: Pairs, first: u32) -> Result<Pairs> {
        let is_scalar = self.table.shape.gives == Gives::OneMatchOrItself;
        for &row in &pairs.0 {
            if std::mem::replace(&mut self.is_matched[row as usize], true) && is_scalar {
                return Err(Error::bad_value(
                    "a subquery that stands for a value gave several rows",
                )
                .condition("SCALAR_SUBQUERY_TOO_MANY_ROWS")
                .hint("aggregate its rows, or narrow them down to one"));
            }
        }
        let is_alone = |row: &u32| self.is_last_table && !self.is_matched[*row as usize];
        let mut alone = (first..self.next_row as u32).filter(is_alone).peekable();
        let mut all = Pairs::default();
        for (row, other) in pairs.0.into_iter().zip(pairs.1) {
            while let Some(earlier) = alone.next_if(|alone| *alone < row) {
                all.push(earlier, NO_ROW);
            }
            all.push(row, other);
        }
        alone.for_each(|row| all.push(row, NO_ROW));
        Ok(all)
    }

    /// For the joins that only ask whether a row has a match.
    fn existence(&mut self) -> Result<Batch> {
        self.next_row = self.rows.len();
        self.find_any_match()?;
        let all = (0..self.rows.len() as u32).filter(|_| self.is_last_table);
        let is_matched = |row: &u32| self.is_matched[*row as usize];
        match self.table.shape.gives {
            Gives::ItselfIfMatched => self.give(all.filter(is_matched).collect(), Vec::new()),
            Gives::ItselfIfUnmatched => {
                self.give(all.filter(|row| !is_matched(row)).collect(), Vec::new())
            }
            _ => {
                let rows = Vec::from_iter(all);
                let marks = BooleanArray::from(Vec::from_iter(rows.iter().map(is_matched)));
                self.give(rows, vec![Arc::new(marks)])
            }
        }
    }

    /// Tries a few candidates of each row, and ever more of the rows that are left.
    fn find_any_match(&mut self) -> Result<()> {
        let (mut open, mut tries) = (Vec::from_iter(0..self.rows.len()), 1);
        loop {
            open.retain(|&row| !self.is_matched[row] && self.candidates[row] != NO_ROW);
            if open.is_empty() {
                return Ok(());
            }
            self.table.run.check()?;
            let mut pairs = Pairs::default();
            for &row in &open {
                let candidate = &mut self.candidates[row];
                for _ in 0..tries {
                    pairs.push(row as u32, *candidate);
                    *candidate = self.table.index.after(*candidate);
                    if *candidate == NO_ROW {
                        break;
                    }
                }
            }
            self.passing(pairs)?.0.iter().for_each(|&row| self.is_matched[row as usize] = true);
            tries = (2 * tries).min(PIECE_ROWS.div_ceil(open.len()));
        }
    }

    /// The pairs for which the residual condition holds.
    fn passing(&self, pairs: Pairs) -> Result<Pairs> {
        let shape = &self.table.shape;
        let Some((layout, residual)) = &shape.residual else { return Ok(pairs) };
        let (rows, others) = (UInt32Array::from(pairs.0), UInt32Array::from(pairs.1));
        let tested = self.rows.project(&shape.probe.tested).take(&rows)?;
        let tested = tested.append(self.table.take(&shape.build.tested, &others)?);
        let width = tested.columns().len();
        let passed = layout
            .filter(residual, &tested.append([Arc::new(rows) as ArrayRef, Arc::new(others)]))?;
        let indices = |column| passed.column(column).as_primitive::<UInt32Type>().values().to_vec();
        Ok(Pairs(indices(width), indices(width + 1)))
    }

    /// The given columns of `rows`, then `others`, and then any number that the rows have.
    fn give(&self, rows: Vec<u32>, others: Vec<ArrayRef>) -> Result<Batch> {
        let side = &self.table.shape.probe;
        let own = self.rows.project(&side.given).append(side.number(&self.rows).cloned());
        let is_each_once = rows.iter().copied().eq(0..own.len() as u32);
        let own = if is_each_once { own } else { own.take(&rows.into())? };
        let (given, number) = own.columns().split_at(side.given.len());
        Ok(own.with_columns([given, &others, number].concat()))
    }
}

/// A piece may be empty.
impl Iterator for Probe {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        (self.next_row < self.rows.len()).then(|| {
            self.table.run.check()?;
            match self.table.shape.gives {
                Gives::Matches | Gives::MatchesOrItself | Gives::OneMatchOrItself => self.matches(),
                _ => self.existence(),
            }
        })
    }
}
