//! A run's counters, for people and for programs.

use std::sync::Arc;
use std::time::Duration;

use indicatif::HumanCount;
use penstock_core::{Counters, Error, Owner};
use serde::Serialize;

pub fn counter_table(owners: &[Arc<Owner>]) -> String {
    let header = ["transform", "read", "written", "input", "output", "rejected", "errors", "busy"];
    let row = |owner: &Arc<Owner>| {
        let Counters { read, written, input, output, rejected, errors, busy_micros, .. } =
            &owner.counters;
        let counts = [read, written, input, output, rejected, errors];
        let mut cells = vec![format!("{}.{}", owner.name, owner.copy)];
        cells.extend(counts.map(|count| HumanCount(count.get()).to_string()));
        cells.push(format!("{:.2} s", busy_micros.get() as f64 / 1e6));
        cells
    };
    let rows = std::iter::once(header.map(str::to_owned).to_vec()).chain(owners.iter().map(row));
    super::table(rows.collect(), |column| column > 0)
}

#[derive(Serialize)]
struct Metrics<'a> {
    version: u32,
    name: &'a str,
    success: bool,
    seconds: f64,
    error: Option<&'a Error>,
    transforms: Vec<TransformMetrics<'a>>,
}

#[derive(Serialize)]
struct TransformMetrics<'a> {
    name: &'a str,
    copy: usize,
    #[serde(flatten)]
    counters: &'a Counters,
}

pub fn metrics_json(
    name: &str,
    elapsed: Duration,
    error: Option<&Error>,
    owners: &[Arc<Owner>],
) -> serde_json::Result<String> {
    let transforms = owners
        .iter()
        .map(|o| TransformMetrics { name: &o.name, copy: o.copy, counters: &o.counters })
        .collect();
    let (success, seconds) = (error.is_none(), elapsed.as_secs_f64());
    serde_json::to_string_pretty(&Metrics { version: 1, name, success, seconds, error, transforms })
}
