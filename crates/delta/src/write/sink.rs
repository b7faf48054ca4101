//! Deals rows into row groups in row order, and encodes the groups side by side.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::row::{RowConverter, SortField};
use indexmap::IndexMap;
use penstock_core::{
    Batch, Kernel, MemoryReservation, NodeContext, Ordered, Output, Result, Spread,
};

use super::file::{Group, OpenFile};
use super::{Target, rules};
use crate::partition;

const GROUP_ROWS: usize = 1 << 17;
/// Sizes are of rows in memory, which take about four times the room that they do in a file.
const GROUP_BYTES: usize = 32 << 20;
const FILE_BYTES: usize = 512 << 20;
/// Held even where memory is short, as smaller row groups would make the table slow to read.
const LEAST_HELD_BYTES: usize = 4 << 20;
/// What an array takes apart from its values.
const ARRAY_BYTES: usize = 256;

/// The values of the partition columns.
pub type Key = Vec<Option<String>>;

pub struct Sink {
    target: Arc<Target>,
    waiting: Ordered<Waiting>,
}

#[derive(Default)]
struct Waiting {
    partitions: IndexMap<Key, Partition>,
    bytes: usize,
    memory: Option<MemoryReservation>,
}

#[derive(Default)]
struct Partition {
    batches: Vec<Batch>,
    rows: usize,
    bytes: usize,
    file: Option<Arc<OpenFile>>,
    /// What has been dealt to that file.
    file_groups: usize,
    file_bytes: usize,
}

impl Sink {
    pub(super) fn new(target: Arc<Target>) -> Self {
        Self { target, waiting: Ordered::default() }
    }

    /// The rows of each partition, without the partition columns.
    fn split(&self, batch: &Batch) -> Result<Vec<(Key, Batch)>> {
        let Target { partition_indices, stored_indices, definition, .. } = &*self.target;
        let (keys, stored) = (batch.project(partition_indices), batch.project(stored_indices));
        if partition_indices.is_empty() {
            return Ok(vec![(Key::new(), stored.compact())]);
        }
        let types = keys.columns().iter().map(|key| SortField::new(key.data_type().clone()));
        let encoded = RowConverter::new(types.collect())?.convert_columns(keys.columns())?;
        let mut members: IndexMap<_, Vec<u32>> = IndexMap::new();
        encoded.iter().zip(0..).for_each(|(key, row)| members.entry(key).or_default().push(row));
        let part = |rows: Vec<u32>| {
            let text = |&index: &usize| {
                let data_type = &definition.columns[index].data_type;
                partition::format(batch.column(index), data_type, rows[0] as usize)
            };
            let key = partition_indices.iter().map(text).collect::<Result<_>>()?;
            Ok((key, stored.take(&UInt32Array::from(rows))?.compact()))
        };
        members.into_values().map(part).collect()
    }
}

impl Kernel for Sink {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let parts = self.split(&rules::enforce(&self.target.definition, &batch)?)?;
        let full = out.turn(&self.waiting)?.push(parts, &self.target, out.cx())?;
        out.cx().counters().output.add(batch.len());
        full.into_iter().try_for_each(|group| group.write(None))
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        let waiting = std::mem::take(&mut *out.turn(&self.waiting)?);
        let open = waiting.partitions.into_iter().filter(|(_, own)| own.rows + own.file_groups > 0);
        let groups = open.map(|(key, mut own)| own.take_group(&key, &self.target, true));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let spare_cores = Some(out.cx()).filter(|cx| groups.len() < cx.threads());
        out.cx().parallel(groups, |group| group.write(spare_cores))?;
        self.target.is_finished.store(true, Ordering::Release);
        Ok(())
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

impl Waiting {
    /// Returns the groups that are due.
    fn push(
        &mut self,
        parts: Vec<(Key, Batch)>,
        target: &Arc<Target>,
        cx: &NodeContext,
    ) -> Result<Vec<Group>> {
        let mut due = Vec::new();
        for (key, batch) in parts {
            let bytes: usize = batch.columns().iter().map(size).sum();
            let entry = self.partitions.entry(key);
            let (index, own) = (entry.index(), entry.or_default());
            (own.rows, own.bytes) = (own.rows + batch.len(), own.bytes + bytes);
            own.batches.push(batch);
            self.bytes += bytes;
            if own.rows >= GROUP_ROWS || own.bytes >= GROUP_BYTES {
                due.extend(self.take_group(index, target)?);
            }
        }
        let memory = self.memory.take().unwrap_or_else(|| cx.reserve_memory());
        let share = cx.run().resources().memory_limit / 4;
        let fits = self.bytes <= share && memory.try_resize(self.bytes).is_ok();
        if !fits && self.bytes > LEAST_HELD_BYTES {
            let (mut largest, half) = (Vec::from_iter(0..self.partitions.len()), self.bytes / 2);
            largest.sort_by_key(|&index| self.partitions[index].bytes);
            while let Some(index) = largest.pop().filter(|_| self.bytes > half) {
                due.extend(self.take_group(index, target)?);
            }
            memory.resize(self.bytes);
        }
        self.memory = Some(memory);
        Ok(due)
    }

    fn take_group(&mut self, index: usize, target: &Arc<Target>) -> Result<Option<Group>> {
        let Some((key, own)) = self.partitions.get_index_mut(index) else { return Ok(None) };
        self.bytes -= own.bytes;
        own.take_group(key, target, false).map(Some)
    }
}

impl Partition {
    fn take_group(&mut self, key: &Key, target: &Arc<Target>, is_last: bool) -> Result<Group> {
        let Self { batches, bytes, file, file_groups, file_bytes, .. } = std::mem::take(self);
        let file = match file {
            Some(file) => file,
            None => Arc::new(OpenFile::new(target, key, &batches)?),
        };
        let ends_file = is_last || file_bytes + bytes >= FILE_BYTES;
        if !ends_file {
            self.file = Some(file.clone());
            (self.file_groups, self.file_bytes) = (file_groups + 1, file_bytes + bytes);
        }
        Ok(Group { file, index: file_groups, batches, ends_file })
    }
}

/// Counts only its own part of the buffers that it shares with other arrays.
fn size(array: &ArrayRef) -> usize {
    let texts = array.as_string_view_opt().map(|views| views.total_buffer_bytes_used());
    let blobs = array.as_binary_view_opt().map(|views| views.total_buffer_bytes_used());
    let values = match (texts.or(blobs), array.data_type().primitive_width()) {
        (Some(long_values), _) => long_values + array.len() * size_of::<u128>(),
        (None, Some(width)) => array.len() * width,
        (None, None) => array.get_buffer_memory_size(),
    };
    ARRAY_BYTES + values
}
