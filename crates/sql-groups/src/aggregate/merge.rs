//! Merges partial results, on all cores and within `--memory`.
//!
//! Keys are dealt into partitions by their hash. When memory runs out, the largest partition is
//! written to disk, and all its later rows follow it there. It is read back in that order, and
//! dealt out anew, so each group sees the same merges as it would have in memory.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::UInt64Type;
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, MemoryReservation, NodeContext, Operator, Result,
    SpillFile, Spilled, Spread, inputs,
};
use penstock_sorting::{must_hold, try_hold};
use penstock_spark_aggregates::order_by_group;

use super::table::Table;
use super::{Grouping, PARTITION_BITS, PARTITIONS, partition_of};
use crate::batches::{emit_in_pieces, pieces};

/// So many batches are dealt out before the cores merge them.
const ROUND_BATCHES: usize = 32;
/// In bytes. Tables take about so much however few groups they have, so spilling would not end.
const ALWAYS_IN_MEMORY: usize = 1 << 20;

pub struct Merge(pub Arc<Grouping>);

impl Operator for Merge {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [input] = inputs(all)?;
        let mut input = input.peekable();
        if self.0.is_total && input.peek().is_none() {
            return out.emit(Table::new(self.0).into_groups()?);
        }
        let mut waiting: Vec<(Batches, u32)> = vec![(Box::new(input), 0)];
        while let Some((partials, depth)) = waiting.pop() {
            let mut pass = Pass::new(&self.0, out.cx(), depth);
            pass.read(partials)?;
            for spilled in pass.finish(out)? {
                waiting.push((Box::new(spilled.into_iter().map(|piece| piece.load())), depth + 1));
            }
        }
        Ok(())
    }

    fn spread(&self) -> Spread {
        match self.0.keys.len() {
            0 => Spread::Single,
            count => Spread::Keyed((0..count).collect()),
        }
    }
}

enum Partition {
    Memory(Table),
    Disk(Arc<SpillFile>, Vec<Spilled>),
}

impl Partition {
    fn table(&self) -> Option<&Table> {
        if let Self::Memory(table) = self { Some(table) } else { None }
    }

    fn take_in(&mut self, dealt: &[Batch]) -> Result<()> {
        for batches in runs_of_about_a_batch(dealt) {
            let partials = Batch::concat(batches)?;
            match self {
                Self::Memory(table) => table.merge(&partials)?,
                Self::Disk(file, spilled) => spilled.push(file.write(&partials)?),
            }
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        let on_disk = Self::Disk(SpillFile::create()?, Vec::new());
        let Self::Memory(table) = std::mem::replace(self, on_disk) else { return Ok(()) };
        let partials = table.into_partials()?;
        pieces(partials.len()).try_for_each(|rows| self.take_in(&[partials.take(&rows)?]))
    }
}

/// Small slices are worth joining, and large ones are not.
fn runs_of_about_a_batch(batches: &[Batch]) -> impl Iterator<Item = &[Batch]> {
    let rows: usize = batches.iter().map(Batch::len).sum();
    batches.chunks((BATCH_ROWS * batches.len() / rows.max(1)).max(1))
}

struct Pass {
    cx: NodeContext,
    depth: u32,
    partitions: Vec<Partition>,
    reservation: MemoryReservation,
}

impl Pass {
    fn new(grouping: &Arc<Grouping>, cx: &NodeContext, depth: u32) -> Self {
        let partitions = (0..PARTITIONS).map(|_| Partition::Memory(Table::new(grouping.clone())));
        let reservation = cx.reserve_memory();
        Self { cx: cx.clone(), depth, partitions: partitions.collect(), reservation }
    }

    fn read(&mut self, partials: Batches) -> Result<()> {
        let round_bytes = self.cx.run().resources().memory_limit / 16;
        let mut partials = partials.peekable();
        while partials.peek().is_some() {
            let (mut dealt, mut bytes) = (vec![Vec::new(); PARTITIONS], 0);
            for batch in partials.by_ref().take(ROUND_BATCHES) {
                let batch = batch?;
                bytes += batch.memory_size();
                self.deal(batch, &mut dealt)?;
                if bytes > round_bytes {
                    break;
                }
            }
            let work = self.partitions.iter_mut().zip(dealt).filter(|(_, own)| !own.is_empty());
            self.cx.parallel(work.collect(), |(partition, dealt)| partition.take_in(&dealt))?;
            self.make_room()?;
        }
        Ok(())
    }

    fn deal(&self, mut batch: Batch, dealt: &mut [Vec<Batch>]) -> Result<()> {
        let hashes = batch.column(batch.columns().len() - 1).as_primitive::<UInt64Type>().values();
        let mut partitions =
            Vec::from_iter(hashes.iter().map(|&hash| partition_of(hash, self.depth)));
        if !partitions.is_sorted() {
            batch = batch.take(&order_by_group(&partitions, PARTITIONS)?.0)?;
            partitions.sort_unstable();
        }
        let mut start = 0;
        for (partition, slices) in dealt.iter_mut().enumerate() {
            let end = partitions.partition_point(|&own| own <= partition);
            slices.extend((end > start).then(|| batch.slice(start, end - start)));
            start = end;
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        let has_bits_left = PARTITION_BITS * (self.depth + 2) <= u64::BITS;
        loop {
            let tables = || self.partitions.iter().filter_map(Partition::table);
            let size: usize = tables().map(Table::size).sum();
            // Twice, because tables grow by doubling.
            if try_hold(&self.cx, &self.reservation, 2 * size) {
                return Ok(());
            }
            let is_divisible = has_bits_left && tables().map(Table::group_count).sum::<usize>() > 1;
            let size_of =
                |own: &Partition| own.table().filter(|own| own.group_count() > 0).map(Table::size);
            match self.partitions.iter_mut().max_by_key(|own| size_of(own)) {
                Some(largest) if is_divisible && size > ALWAYS_IN_MEMORY => largest.spill()?,
                _ => {
                    return must_hold(&self.cx, &self.reservation, size, "the values of one group");
                }
            }
        }
    }

    /// Emits the groups that are in memory, and returns the partitions that are not.
    fn finish(self, out: &mut Emitter) -> Result<Vec<Vec<Spilled>>> {
        let (mut tables, mut later) = (Vec::new(), Vec::new());
        for partition in self.partitions {
            match partition {
                Partition::Memory(table) => {
                    tables.extend((table.group_count() > 0).then_some(table))
                }
                Partition::Disk(_, spilled) => later.push(spilled),
            }
        }
        for groups in self.cx.parallel(tables, Table::into_groups)? {
            emit_in_pieces(groups, out)?;
        }
        Ok(later)
    }
}
