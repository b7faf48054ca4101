//! Learns the injected values before the run, from a preview of the transforms that give them.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Batch, MemoryReservation, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{Override, PlanContext, Step};
use penstock_hop_values::Schema;

use super::execute::Supply;
use super::template::Values;

/// `None` if the preview fails or a source that must give rows gives none. The real run then says why.
pub fn values(
    cx: &PlanContext,
    sources: &[&str],
    supplies: &[Option<Supply>],
    allows_empty: bool,
) -> Option<Vec<Values>> {
    let found: Vec<Arc<Mutex<Values>>> = sources.iter().map(|_| Arc::default()).collect();
    let taps = sources.iter().zip(supplies).zip(&found).filter_map(|((name, supply), values)| {
        Some((name.to_string(), tap(supply.as_ref()?.names(), values.clone())))
    });
    cx.rehearse(Vec::new(), taps.collect()).ok()?;
    let found: Vec<Values> =
        found.iter().map(|values| std::mem::take(&mut *values.lock())).collect();
    let is_complete = |(supply, values): (&Option<Supply>, &Values)| {
        supply.as_ref().is_none_or(|supply| supply.names().len() == values.len())
    };
    (allows_empty || supplies.iter().zip(&found).all(is_complete)).then_some(found)
}

fn tap(names: Vec<String>, values: Arc<Mutex<Values>>) -> Override {
    Arc::new(move |cx: &PlanContext| {
        let mut supply = Supply::default();
        for name in &names {
            supply.add(cx, cx.main(), name)?;
        }
        let listener = Listener { supply, values: values.clone(), memory: None };
        Ok(Step::new(Schema::new(), Task::stateful(listener)))
    })
}

struct Listener {
    supply: Supply,
    values: Arc<Mutex<Values>>,
    memory: Option<MemoryReservation>,
}

impl Stateful for Listener {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let memory = self.memory.get_or_insert_with(|| out.cx().reserve_memory());
        self.supply.read(&batch, &mut self.values.lock(), memory)
    }
}
