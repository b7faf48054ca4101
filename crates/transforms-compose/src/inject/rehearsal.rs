//! Learns the injected values before the run, from a preview of the transforms that give them.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{
    Batch, Error, LogLevel, MemoryReservation, Output, Reporter, Resources, Result, Run, Stateful,
    Task,
};
use penstock_hop_pipeline::{Launch, Override, Pipeline, Plan, PlanContext, Purpose, Step};
use penstock_hop_values::Schema;

use super::execute::Supply;
use super::template::Values;

/// Settings are small; sources that need more are not worth running twice.
const MEMORY: usize = 128 << 20;

/// `None` if the preview fails or a source that must give rows gives none. The real run then says why.
pub fn values(
    cx: &PlanContext,
    sources: &[&str],
    supplies: &[Option<Supply>],
    allows_empty: bool,
) -> Option<Vec<Values>> {
    let execution = cx.execution();
    let found: Vec<Arc<Mutex<Values>>> = sources.iter().map(|_| Arc::default()).collect();
    let taps = sources.iter().zip(supplies).zip(&found).filter_map(|((name, supply), values)| {
        Some((name.to_string(), tap(supply.as_ref()?.names(), values.clone())))
    });
    let launch = Launch {
        purpose: Purpose::Preview,
        taps: taps.collect(),
        parent: Some(execution.scope.clone()),
        previous: execution.previous.clone(),
        run_configuration: Some(execution.configuration.name.clone()),
        ..Launch::new(execution.scope.variables())
    };
    let pipeline = Pipeline::new(execution.file.clone(), &cx.host().registry);
    let run = Run::new(Resources::new(1, MEMORY, Arc::new(Silence)), LogLevel::Nothing);
    if Plan::new(cx.host(), &pipeline, launch).ok()?.run(&run).error.is_some() {
        return None;
    }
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

struct Silence;

impl Reporter for Silence {
    fn line(&self, _: LogLevel, _: &str) {}

    fn problem(&self, _: &Error) {}
}
