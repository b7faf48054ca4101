//! A join whose build side does not fit in memory.
//!
//! Both sides are numbered and dealt to partitions on disk by their keys. A partition that is still
//! too large, as one key can make it, is joined a block of build rows at a time. A sort by the
//! numbers then restores the order.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use foldhash::quality::FixedState;
use penstock_core::{Batch, BatchStore, Batches, NodeContext, Result, SpillFile, Spilled};
use penstock_sorting::{SortKeys, Sorter, try_hold};

use super::index::converter_for;
use super::probe::Probe;
use super::shape::{Shape, Side};
use super::table::Table;

const PARTITIONS: usize = 32;

pub struct SpilledJoin {
    shape: Arc<Shape>,
    cx: NodeContext,
    build: Partitions,
    probe: Partitions,
}

struct Partitions {
    file: Arc<SpillFile>,
    batches: Vec<Vec<Spilled>>,
    rows: i64,
}

impl Partitions {
    fn new() -> Result<Self> {
        Ok(Self { file: SpillFile::create()?, batches: vec![Vec::new(); PARTITIONS], rows: 0 })
    }

    fn push(&mut self, prepared: &Batch, side: &Side) -> Result<()> {
        let numbers = self.rows..self.rows + prepared.len() as i64;
        self.rows = numbers.end;
        let numbered =
            prepared.append([Arc::new(Int64Array::from_iter_values(numbers)) as ArrayRef]);
        let mut hands = vec![Vec::new(); PARTITIONS];
        match side.keys(prepared) {
            [] => hands[0].extend(0..prepared.len() as u32),
            keys => {
                for (row, key) in (0..).zip(&converter_for(keys)?.convert_columns(keys)?) {
                    let hash = FixedState::default().hash_one(key.data());
                    hands[hash as usize % PARTITIONS].push(row);
                }
            }
        }
        for (batches, rows) in self.batches.iter_mut().zip(hands) {
            if !rows.is_empty() {
                batches.push(self.file.write(&numbered.take(&rows.into())?)?);
            }
        }
        Ok(())
    }
}

impl SpilledJoin {
    pub fn new(
        shape: Arc<Shape>,
        mut side: impl Iterator<Item = Result<Batch>>,
        cx: &NodeContext,
    ) -> Result<Self> {
        let mut build = Partitions::new()?;
        side.try_for_each(|batch| build.push(&batch?, &shape.build))?;
        Ok(Self { shape, cx: cx.clone(), build, probe: Partitions::new()? })
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.probe.push(&self.shape.prepare_probe(batch)?, &self.shape.probe)
    }

    pub fn finish(&self) -> Result<Batches> {
        let width = self.shape.columns.len();
        let mut sorter = Sorter::new(&self.cx, SortKeys::integers([width])?);
        for (build, probe) in self.build.batches.iter().zip(&self.probe.batches) {
            self.join_partition(build, probe, &mut |piece| sorter.push(piece?.compact()))?;
        }
        let (mut store, mut sorted) = (BatchStore::new(&self.cx), Vec::new());
        sorter.finish(|piece| {
            sorted.push(store.keep(&piece()?.project(&Vec::from_iter(0..width)))?);
            Ok(())
        })?;
        Ok(Box::new(sorted.into_iter().map(|batch| batch.load())))
    }

    fn join_partition(
        &self,
        mut build: &[Spilled],
        probe: &[Spilled],
        take: &mut dyn FnMut(Result<Batch>) -> Result<()>,
    ) -> Result<()> {
        let mut matches = vec![Vec::new(); probe.len()];
        loop {
            let table = Arc::new(self.next_block(&mut build)?);
            for (batch, is_matched) in probe.iter().zip(&mut matches) {
                let rows = batch.load()?;
                is_matched.resize(rows.len(), false);
                let mut pieces =
                    Probe::new(&table, rows, std::mem::take(is_matched), build.is_empty())?;
                pieces.try_for_each(&mut *take)?;
                *is_matched = pieces.is_matched;
            }
            table.unmatched().try_for_each(&mut *take)?;
            if build.is_empty() {
                return Ok(());
            }
        }
    }

    /// Takes as many of `waiting` as fit, and at least one if there is any.
    fn next_block(&self, waiting: &mut &[Spilled]) -> Result<Table> {
        let (mut held, reservation) = (Vec::new(), self.cx.reserve_memory());
        while let Some(batch) = waiting.split_off_first() {
            let rows = batch.load()?;
            let size = reservation.size() + Table::bytes_for(&rows);
            held.push(rows);
            if !try_hold(&self.cx, &reservation, size) {
                reservation.resize(size);
                break;
            }
        }
        Table::new(self.shape.clone(), held, reservation, &self.cx)
    }
}
