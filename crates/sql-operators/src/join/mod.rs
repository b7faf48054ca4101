//! Hash joins. Without keys, every build row is a candidate, which makes them nested loops.
//!
//! Rows come in the order of the probe side, and the matches of one row in the order of the build
//! side. Build rows that are kept without a match come last. Spilling changes none of this.

mod index;
mod probe;
mod shape;
mod spilled;
mod table;

use std::sync::Arc;

use penstock_core::{
    Batch, Batches, Emitter, Kernel, Lookup, NodeContext, Operator, Ordered, Output, Result,
    Spread, Task, inputs,
};
use penstock_sorting::try_hold;

use crate::demand::Demand;
use probe::Probe;
pub use shape::Shape;
use spilled::SpilledJoin;
use table::Table;

/// Its main input is the probe side, and its side input what [`Shape::prepare_build`] gives.
pub fn join(shape: Shape, demand: Demand) -> Task {
    let join = Join { shape: Arc::new(shape), demand };
    // Each task of a cluster builds a lookup by itself, and so cannot know what the others match.
    if join.shape.keeps_build { Task::operator(join) } else { Task::lookup(join) }
}

struct Join {
    shape: Arc<Shape>,
    demand: Demand,
}

enum Built {
    Memory(Arc<Table>),
    Disk(SpilledJoin),
}

impl Join {
    fn read_build_side(&self, mut side: Batches, cx: &NodeContext) -> Result<Built> {
        let (mut held, reservation) = (Vec::new(), cx.reserve_memory());
        while let Some(batch) = side.next().transpose()? {
            let size = reservation.size() + Table::bytes_for(&batch);
            held.push(batch);
            if !try_hold(cx, &reservation, size) {
                let all = held.into_iter().map(Ok).chain(side);
                return SpilledJoin::new(self.shape.clone(), all, cx).map(Built::Disk);
            }
        }
        Ok(Built::Memory(Arc::new(Table::new(self.shape.clone(), held, reservation, cx)?)))
    }
}

impl Lookup for Join {
    fn build(self: Box<Self>, sides: Vec<Batches>, cx: &NodeContext) -> Result<Box<dyn Kernel>> {
        let [side] = inputs(sides)?;
        Ok(match self.read_build_side(side, cx)? {
            Built::Memory(table) => Box::new(InMemory { table, demand: self.demand }),
            Built::Disk(join) => Box::new(OnDisk { join: Ordered::new(join), demand: self.demand }),
        })
    }
}

impl Operator for Join {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut main, side] = inputs(all)?;
        match self.read_build_side(side, out.cx())? {
            Built::Memory(table) => {
                for batch in main {
                    Probe::whole(&table, &batch?)?.try_for_each(|piece| out.emit(piece?))?;
                }
                table.unmatched().try_for_each(|piece| out.emit(piece?))
            }
            Built::Disk(mut join) => {
                main.try_for_each(|batch| join.push(&batch?))?;
                join.finish()?.try_for_each(|piece| out.emit(piece?))
            }
        }
    }
}

struct InMemory {
    table: Arc<Table>,
    demand: Demand,
}

impl Kernel for InMemory {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        self.demand.emit(Probe::whole(&self.table, &batch)?, out)
    }
}

struct OnDisk {
    join: Ordered<SpilledJoin>,
    demand: Demand,
}

impl Kernel for OnDisk {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        out.turn(&self.join)?.push(&batch)
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        if out.cx().run().is_over() || self.demand.is_met() {
            return Ok(());
        }
        let rows = out.turn(&self.join)?.finish()?;
        self.demand.emit(rows, out)
    }

    /// Only so that it gets turns. On a cluster, each task has one for its own probe rows.
    fn spread(&self) -> Spread {
        Spread::Single
    }
}
