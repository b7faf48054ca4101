//! Adds up the counters of all dataflows of a job, and reports them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_control::protocol::{NodeCounters, Sample, StreamMetrics};
use penstock_control::{JobMetrics, Mode};
use penstock_core::{Dataflow, Error, Owner, Result, Run, Runner};
use penstock_hop_pipeline::{Execution, Runners, ScopeKind};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::placement::Placement;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Meter {
    placement: Arc<Placement>,
    tally: Arc<Mutex<Tally>>,
    stream: Option<Mutex<(StreamMetrics, Instant)>>,
}

#[derive(Default)]
struct Tally {
    ended: BTreeMap<String, NodeCounters>,
    /// Each with the name under which it counts.
    running: Vec<(String, Arc<Owner>)>,
}

fn add(totals: &mut BTreeMap<String, NodeCounters>, (name, owner): &(String, Arc<Owner>)) {
    let (total, own) = (totals.entry(name.clone()).or_default(), &owner.counters);
    total.read += own.read.get();
    total.written += own.written.get();
    total.input += own.input.get();
    total.output += own.output.get() + own.updated.get();
    total.rejected += own.rejected.get();
    total.errors += own.errors.get();
    total.busy_seconds += own.busy_micros.get() as f64 / 1e6;
}

impl Meter {
    pub fn start(
        placement: Arc<Placement>,
        mode: Mode,
        send: impl Fn(Sample) + Send + 'static,
    ) -> Result<Arc<Self>> {
        let stream =
            (mode == Mode::Stream).then(|| Mutex::new((StreamMetrics::default(), Instant::now())));
        let meter = Arc::new(Self { placement, tally: Arc::default(), stream });
        let (own, started) = (Arc::downgrade(&meter), Instant::now());
        let report = move || loop {
            std::thread::sleep((started.elapsed() / 20).clamp(FIRST_PAUSE, LONGEST_PAUSE));
            let Some(sample) = own.upgrade().map(|meter| meter.sample()) else { return };
            send(sample);
        };
        std::thread::Builder::new().spawn(report).map_err(Error::internal).map(|_| meter)
    }

    pub fn runner_of_flags(&self, name: &str) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(Metered {
            runner: self.placement.runner_of_flags(name)?,
            tally: self.tally.clone(),
            callee: None,
        }))
    }

    pub fn sample(&self) -> Sample {
        let tally = self.tally.lock();
        let mut nodes = tally.ended.clone();
        tally.running.iter().for_each(|owner| add(&mut nodes, owner));
        drop(tally);
        let totals = JobMetrics {
            cpu_seconds: cpu_seconds().unwrap_or_default(),
            rows_read: nodes.values().map(|own| own.input).sum(),
            rows_written: nodes.values().map(|own| own.output).sum(),
        };
        let stream = self.stream.as_ref().map(|own| own.lock().clone());
        let stream = stream.map(|(own, since)| StreamMetrics {
            quiet_seconds: since.elapsed().as_secs_f64(),
            ..own
        });
        Sample { at: chrono::Utc::now(), totals, nodes, stream }
    }

    pub fn note_idleness(&self) {
        self.stream.iter().for_each(|own| own.lock().1 = Instant::now());
    }

    pub fn note_batch(&self, took: Duration) {
        if let Some((metrics, since)) = self.stream.as_ref().map(Mutex::lock).as_deref_mut() {
            (metrics.last_batch_seconds, *since) = (took.as_secs_f64(), Instant::now());
            metrics.batches += 1;
        }
    }

    pub fn note_stream(&self, report: penstock_transforms_streams::Report) {
        if let Some((metrics, _)) = self.stream.as_ref().map(Mutex::lock).as_deref_mut() {
            metrics.late_rows += report.late_rows;
            metrics.watermark = report
                .watermark
                .and_then(chrono::DateTime::from_timestamp_millis)
                .or(metrics.watermark);
            (metrics.lag, metrics.state_bytes) = (report.lag, report.state_bytes);
        }
    }
}

fn cpu_seconds() -> Option<f64> {
    let (id, mut system) = (sysinfo::get_current_pid().ok()?, System::new().ok()?);
    let wanted = ProcessRefreshKind::nothing().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    Some(system.process(id)?.accumulated_cpu_time() as f64 / 1000.0)
}

impl Runners for Meter {
    fn runner_for(&self, execution: &Execution) -> Result<Arc<dyn Runner>> {
        let is_called =
            execution.scope.parent.as_ref().is_some_and(|own| own.kind == ScopeKind::Pipeline);
        Ok(Arc::new(Metered {
            runner: self.placement.runner_for(execution)?,
            tally: self.tally.clone(),
            callee: is_called.then(|| execution.file.name.clone()),
        }))
    }

    fn stream_runner_for(
        &self,
        execution: &Execution,
    ) -> Result<Option<Arc<dyn penstock_core::StreamRunner>>> {
        match self.placement.stream_runner_for(execution)? {
            Some(_) => Err(penstock_core::Error::unsupported("a deployed Hop stream on a cluster")
                .hint("only the job's own process may commit to its catalog; choose an embedded runner")),
            None => Ok(None),
        }
    }
}

struct Metered {
    runner: Arc<dyn Runner>,
    /// A pipeline that another calls, whose transforms may have the same names.
    callee: Option<String>,
    tally: Arc<Mutex<Tally>>,
}

impl Runner for Metered {
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()> {
        // The nodes of a SQL flow share one owner.
        let owners =
            BTreeMap::from_iter(dataflow.owners().into_iter().map(|own| (Arc::as_ptr(&own), own)));
        let named = |owner: &Arc<Owner>| {
            let callers = owner.callers.iter().rev().map(|caller| &caller.name);
            let path =
                Vec::from_iter(self.callee.iter().chain(callers).chain([&owner.name]).cloned());
            (path.join(" > "), owner.clone())
        };
        self.tally.lock().running.extend(owners.values().map(named));
        let outcome = self.runner.run(dataflow, run);
        let Tally { ended, running } = &mut *self.tally.lock();
        running
            .extract_if(.., |(_, own)| owners.contains_key(&Arc::as_ptr(own)))
            .for_each(|own| add(ended, &own));
        outcome
    }
}
