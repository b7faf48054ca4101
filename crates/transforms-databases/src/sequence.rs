//! Numbers rows from a database's sequence.

use std::sync::Arc;

use arrow::array::Int64Array;
use penstock_core::{Batch, Output, Result, Stateful, Task};
use penstock_hop_pipeline::PlanContext;

use crate::session::Session;

/// Appends one Integer.
pub fn database_sequence(
    cx: &PlanContext,
    connection: &str,
    schema: &str,
    name: &str,
) -> Result<Task> {
    let session = Session::of(cx, connection)?;
    let sequence = session.profile.quote_table(&cx.resolve(schema), &cx.resolve(name));
    Ok(Task::stateful(Numbering { session, sequence }))
}

struct Numbering {
    session: Session,
    sequence: String,
}

impl Stateful for Numbering {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let values = self
            .session
            .with(out.cx().run(), |own| own.next_values(&self.sequence, batch.len()))?;
        out.emit(batch.append([Arc::new(Int64Array::from(values)) as _]))
    }
}
