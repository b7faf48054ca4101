//! Notes which rows go out, and leaves copying them to the cores that process them.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{UInt32Array, new_null_array};
use arrow::buffer::BooleanBuffer;
use penstock_core::{BATCH_ROWS, Batch, Emitter, Output, Result};
use penstock_hop_values::Schema;

/// How many input batches the pending rows of one side may keep alive, besides one per stream.
const MOST_PINNED: usize = 16;

/// A row of an input batch.
pub type RowRef<'a> = (&'a Arc<Batch>, usize);

/// Makes output from equally long picks, one for each side.
type Assemble = Arc<dyn Fn(&[Picks], &mut Output<'_>) -> Result<()> + Send + Sync>;

/// Rows chosen from one side.
pub struct Picks {
    /// The first holds one row of nulls, for where the side has no row.
    batches: Vec<Arc<Batch>>,
    rows: Vec<(usize, usize)>,
}

impl Picks {
    fn new(nulls: Arc<Batch>) -> Self {
        Self { batches: vec![nulls], rows: Vec::new() }
    }

    pub fn gather(&self) -> Result<Batch> {
        match self.batches.as_slice() {
            [_, only] if self.rows.iter().all(|&(batch, _)| batch == 1) => {
                only.take(&UInt32Array::from_iter_values(self.rows.iter().map(|r| r.1 as u32)))
            }
            // Without the row of nulls, columns that have no nulls need no validity bits.
            [_, real @ ..] if self.rows.iter().all(|&(batch, _)| batch != 0) => {
                let rows = Vec::from_iter(self.rows.iter().map(|&(batch, row)| (batch - 1, row)));
                interleave(real, &rows)
            }
            all => interleave(all, &self.rows),
        }
    }

    /// Where the side has a row.
    pub fn presence(&self) -> BooleanBuffer {
        BooleanBuffer::collect_bool(self.rows.len(), |row| self.rows[row].0 != 0)
    }

    fn pin(&mut self, batch: &Arc<Batch>) -> usize {
        self.batches.iter().rposition(|known| Arc::ptr_eq(known, batch)).unwrap_or_else(|| {
            self.batches.push(batch.clone());
            self.batches.len() - 1
        })
    }
}

fn interleave(batches: &[Arc<Batch>], rows: &[(usize, usize)]) -> Result<Batch> {
    Batch::interleave(&Vec::from_iter(batches.iter().map(|batch| (**batch).clone())), rows)
}

/// Puts the fields of all sides next to each other.
pub fn side_by_side(sides: &[Picks]) -> Result<Batch> {
    let mut gathered = sides.iter().map(Picks::gather);
    let first = gathered.next().unwrap_or_else(|| Ok(Batch::new(Vec::new(), 0)))?;
    gathered.try_fold(first, |rows, side| Ok(rows.append(side?.columns().iter().cloned())))
}

/// What an output row is made of.
pub struct Layout {
    nulls: Vec<Arc<Batch>>,
    assemble: Assemble,
}

impl Layout {
    pub fn new<'a>(
        sides: impl IntoIterator<Item = &'a Schema>,
        assemble: impl Fn(&[Picks], &mut Output<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let nulls = |side: &Schema| {
            let columns = side.iter().map(|field| new_null_array(&field.data_type(), 1));
            Arc::new(Batch::new(columns.collect(), 1))
        };
        Self { nulls: sides.into_iter().map(nulls).collect(), assemble: Arc::new(assemble) }
    }

    /// The fields of all sides next to each other.
    pub fn joined<'a>(sides: impl IntoIterator<Item = &'a Schema>) -> Self {
        Self::new(sides, |sides, out| out.emit(side_by_side(sides)?))
    }
}

/// Collects output rows. Add equally many to each side, and then call [`settle`](Self::settle).
pub struct Gatherer<'a> {
    out: &'a mut Emitter,
    layout: Layout,
    sides: Vec<Picks>,
    most_pinned: usize,
}

impl<'a> Gatherer<'a> {
    pub fn new(layout: Layout, streams: usize, out: &'a mut Emitter) -> Self {
        let sides = layout.nulls.iter().cloned().map(Picks::new).collect();
        Self { out, layout, sides, most_pinned: MOST_PINNED + streams }
    }

    /// How many more rows fit into the pending batch; at least one.
    pub fn room(&self) -> usize {
        BATCH_ROWS - self.pending()
    }

    pub fn add_range(&mut self, side: usize, batch: &Arc<Batch>, rows: Range<usize>) {
        let picks = &mut self.sides[side];
        let batch = picks.pin(batch);
        picks.rows.extend(rows.map(|row| (batch, row)));
    }

    /// Adds one row, or nulls, `count` times.
    pub fn add_repeated(&mut self, side: usize, row: Option<RowRef<'_>>, count: usize) {
        let picks = &mut self.sides[side];
        let pick = row.map_or((0, 0), |(batch, row)| (picks.pin(batch), row));
        picks.rows.extend(std::iter::repeat_n(pick, count));
    }

    /// Adds rows of one side, with nulls for the others, and settles.
    pub fn add_alone(&mut self, side: usize, batch: &Arc<Batch>, rows: Range<usize>) -> Result<()> {
        for other in (0..self.sides.len()).filter(|&other| other != side) {
            self.add_repeated(other, None, rows.len());
        }
        self.add_range(side, batch, rows);
        self.settle()
    }

    /// Adds a whole output row, and settles.
    pub fn add_row(&mut self, sides: &[Option<RowRef<'_>>]) -> Result<()> {
        sides.iter().enumerate().for_each(|(side, row)| self.add_repeated(side, *row, 1));
        self.settle()
    }

    /// Sends the pending rows on if they fill a batch or hold on to too much input.
    pub fn settle(&mut self) -> Result<()> {
        let is_heavy = self.sides.iter().any(|picks| picks.batches.len() > self.most_pinned);
        if is_heavy || self.pending() >= BATCH_ROWS { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.pending() == 0 {
            return Ok(());
        }
        let fresh = self.layout.nulls.iter().cloned().map(Picks::new).collect();
        let (sides, assemble) =
            (std::mem::replace(&mut self.sides, fresh), self.layout.assemble.clone());
        self.out.defer(move |out| assemble(&sides, out))
    }

    fn pending(&self) -> usize {
        self.sides.first().map_or(0, |picks| picks.rows.len())
    }
}
