//! Holds the lookup stream, and adds its fields to the main rows.

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use arrow::compute::concat;
use arrow::datatypes::Int64Type;
use penstock_core::{
    Batch, Batches, Error, Kernel, Lookup, MemoryReservation, NodeContext, Output, Result,
};
use penstock_transforms_flow::memory::hold;

use super::index::{ByteIndex, IntegerIndex};
use super::keys::LookupKeys;

/// What an index needs at most for a row, beside its key.
const INDEX_BYTES_PER_ROW: usize = 24;
const HELD: &str = "the lookup stream";

pub struct TablePlan {
    /// Those of the main rows.
    pub keys: LookupKeys,
    /// One row.
    pub defaults: Batch,
    /// Stops the run once a key is not found.
    pub unfit_default: Option<Error>,
}

enum Index {
    Empty,
    Integers(IntegerIndex),
    Bytes(ByteIndex),
}

impl Index {
    fn new(keys: &[ArrayRef]) -> Result<Self> {
        if keys.is_empty() {
            return Ok(Self::Empty);
        }
        let integers = keys.iter().map(|keys| keys.as_primitive_opt::<Int64Type>().cloned());
        if let Some(integers) = integers.collect::<Option<Vec<_>>>() {
            return Ok(Self::Integers(IntegerIndex::new(&integers)));
        }
        let all = concat(&Vec::from_iter(keys.iter().map(AsRef::as_ref)))?;
        Ok(Self::Bytes(ByteIndex::new(all.as_binary().clone())))
    }

    fn memory_size(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Integers(index) => index.memory_size(),
            Self::Bytes(index) => index.memory_size(),
        }
    }
}

/// The two halves of building a table, which do not wait for each other.
enum Half {
    Index(Index),
    Rows(Batch),
}

impl Lookup for TablePlan {
    /// Each batch of the side input holds the retrieved fields and then the key.
    fn build(self: Box<Self>, sides: Vec<Batches>, cx: &NodeContext) -> Result<Box<dyn Kernel>> {
        let reservation = cx.reserve_memory();
        let width = self.defaults.columns().len();
        let (mut keys, mut values, mut count, mut size) = (Vec::new(), Vec::new(), 0usize, 0);
        for batch in sides.into_iter().flatten() {
            let batch = batch?;
            count += batch.len();
            size += batch.memory_size() + batch.len() * INDEX_BYTES_PER_ROW;
            hold(&reservation, size, HELD)?;
            keys.push(batch.column(width).clone());
            values.push(batch.with_columns(batch.columns()[..width].to_vec()));
        }
        let miss = u32::try_from(count).ok().filter(|&count| count < u32::MAX);
        let miss = miss.ok_or_else(|| Error::limit(format!("{HELD} has too many rows")))?;
        values.push(self.defaults.clone());
        let halves = cx.parallel(vec![true, false], |is_index| match is_index {
            true => Index::new(&keys).map(Half::Index),
            false => Batch::concat(&values).map(Half::Rows),
        })?;
        let Ok([Half::Index(index), Half::Rows(rows)]) = <[Half; 2]>::try_from(halves) else {
            return Err(Error::internal("a lookup table was built in part"));
        };
        reservation.resize(index.memory_size() + rows.memory_size());
        Ok(Box::new(Table { plan: *self, index, rows, miss, _reservation: reservation }))
    }
}

struct Table {
    plan: TablePlan,
    index: Index,
    /// The retrieved fields. The defaults are the last row, whose number is `miss`.
    rows: Batch,
    miss: u32,
    _reservation: MemoryReservation,
}

impl Kernel for Table {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let keys = || self.plan.keys.encode(&batch);
        let found = match &self.index {
            Index::Empty => vec![self.miss; batch.len()],
            Index::Integers(index) => index.find(keys()?.as_primitive(), self.miss),
            Index::Bytes(index) => index.find(keys()?.as_binary(), self.miss),
        };
        if let Some(error) = &self.plan.unfit_default
            && let Some(row) = found.iter().position(|&row| row == self.miss)
        {
            return Err(error.clone().in_data(batch.position(row)));
        }
        let added = self.rows.take(&UInt32Array::from(found))?;
        out.emit(batch.append(added.columns().iter().cloned()))
    }
}
