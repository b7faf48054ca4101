//! Copy rows to result.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Batch, Error, MemoryReservation, Output, Place, Result, Stateful, Task};
use penstock_hop_pipeline::{Column, Execution, PlanContext, Rows, Step, Transform};
use penstock_hop_values::Schema;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::layout::parsed;

pub const ID: &str = "RowsToResult";

/// Hands the rows to whatever runs next: a later action, or the executor that started this pipeline.
///
/// # Limits
///
/// - The rows are held in memory, within `--memory`.
/// - If several such transforms in one pipeline get rows, the types of their fields must agree.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RowsToResult {}

/// A transform's line in its file, its name and its copy: the order of its rows in the result.
type Rank = (Option<u64>, String, usize);

type Contributions = Mutex<BTreeMap<Rank, Rows>>;

impl Transform for RowsToResult {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let collector = Collector {
            columns: cx.main().columns()?,
            rows: Rows { schema: cx.input().eager(), batches: Vec::new() },
            memory: None,
            rank: (cx.caller().position.line, cx.name().to_owned(), cx.lane().copy),
            execution: cx.execution().clone(),
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(collector)).placed(Place::Submitter))
    }
}

struct Collector {
    columns: Vec<Column>,
    rows: Rows,
    memory: Option<MemoryReservation>,
    rank: Rank,
    execution: Arc<Execution>,
}

impl Stateful for Collector {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let kept = parsed(&self.columns, &batch)?.compact();
        self.memory
            .get_or_insert_with(|| out.cx().reserve_memory())
            .try_grow(kept.memory_size())?;
        self.rows.batches.push(kept);
        out.emit(batch)
    }

    fn finish(&mut self, _: &mut Output<'_>) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let contributions = self.execution.shared::<Contributions>(ID, Mutex::default);
        let mut all = contributions.lock();
        if let Some(((_, other, _), _)) =
            all.iter().find(|(_, rows)| !agree(&rows.schema, &self.rows.schema))
        {
            let message =
                format!("result rows of two layouts: those of {other:?} have other types");
            return Err(Error::unsupported(message).hint("give both the same fields"));
        }
        all.insert(self.rank.clone(), std::mem::take(&mut self.rows));
        let rows = Rows {
            schema: all.values().next().map(|first| first.schema.clone()).unwrap_or_default(),
            batches: all.values().flat_map(|rows| rows.batches.iter().cloned()).collect(),
        };
        self.execution.update_outcome(|outcome| outcome.rows = rows);
        Ok(())
    }
}

fn agree(left: &Schema, right: &Schema) -> bool {
    left.iter().map(|field| field.kind).eq(right.iter().map(|field| field.kind))
}
