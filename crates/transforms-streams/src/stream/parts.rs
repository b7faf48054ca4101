//! The two parts of a stream's pipeline, which are planned and run again and again.

use std::collections::BTreeMap;
use std::sync::Arc;

use penstock_core::{Batch, Definition, Error, Owner, Result, Run, RunState};
use penstock_hop_model::TransformEntry;
use penstock_hop_pipeline::{Call, Execution, Host, Launch, Pipeline, Plan, Purpose, StreamStep};

use super::Shape;
use super::intake::Source;
use crate::window::{Intake, Pane};

const MOST_ROWS: usize = 100_000;
const USUAL_BUFFER: usize = 5000;

pub struct Parts {
    pub shape: Shape,
    pub step: StreamStep,
    /// Their counters add up those of all runs.
    pub owners: Vec<Arc<Owner>>,
    pub calls: Vec<Call>,
    /// That of a plan which never runs.
    pub execution: Arc<Execution>,
    pub definition: Option<Arc<dyn Definition>>,
    /// Each window, before it has taken in any rows.
    pub windows: Vec<(String, Intake)>,
    launch: Launch,
    before: Pipeline,
    after: Pipeline,
}

fn is_batched(entry: &TransformEntry) -> bool {
    entry.copies.to_uppercase().contains("BATCH")
}

fn spelled(millis: i64) -> String {
    chrono::DateTime::from_timestamp_millis(millis)
        .map_or_else(|| millis.to_string(), |own| own.format("%FT%T%.3fZ").to_string())
}

impl Parts {
    /// Sinks know the stream as `name`.
    pub fn new(
        host: &Arc<Host>,
        pipeline: &Pipeline,
        shape: Shape,
        launch: Launch,
        name: String,
    ) -> Result<Self> {
        let step =
            StreamStep { stream: name, number: 0, label: String::new(), kept: Arc::default() };
        let for_check =
            Launch { purpose: Purpose::Check, step: Some(step.clone()), ..launch.clone() };
        let probe = Plan::new(host, pipeline, for_check)?;
        probe.refusals().next().cloned().map_or(Ok(()), Err)?;
        let windows = Vec::from_iter(
            shape
                .windows
                .iter()
                .filter_map(|name| Some((name.clone(), step.take::<Intake>(name)?))),
        );
        if windows.iter().any(|(_, own)| own.windowing != windows[0].1.windowing) {
            return Err(Error::unsupported("windows with different settings in one pipeline"));
        }
        let [before, after] = [&shape.before, &shape.after]
            .map(|own| Pipeline::new(Arc::new(own.clone()), &host.registry));
        let (owners, Plan { calls, execution, dataflow, .. }) = (probe.dataflow.owners(), probe);
        Ok(Self {
            shape,
            step,
            owners,
            calls,
            execution,
            definition: dataflow.definition,
            windows,
            launch,
            before,
            after,
        })
    }

    /// `name_of` gives the name by which a server knows each.
    pub fn open_sources(
        &self,
        name_of: impl Fn(&str) -> String,
    ) -> Result<BTreeMap<String, Source>> {
        let open = |entry: &TransformEntry| {
            let source = Source::open(&self.step, entry, &name_of(&entry.name));
            Ok((
                entry.name.clone(),
                source.map_err(|error| error.within(&entry.name, &entry.position))?,
            ))
        };
        self.shape
            .before
            .transforms
            .iter()
            .filter(|own| self.shape.sources.contains(&own.name))
            .map(open)
            .collect()
    }

    /// A positive number in the run configuration.
    pub fn option(&self, name: &str) -> Option<u64> {
        let text = self.execution.configuration.options.get(name)?.as_str()?;
        self.launch.variables.resolve(text).trim().parse().ok().filter(|own| *own > 0)
    }

    /// For how many milliseconds rows gather before a batch runs.
    pub fn flush_interval(&self) -> Option<u64> {
        self.option("streamingHopTransformsFlushInterval").filter(|_| self.gathers())
    }

    pub fn most_rows(&self) -> usize {
        match self.gathers() {
            true => self
                .option("streamingHopTransformsBufferSize")
                .map_or(USUAL_BUFFER, |own| own as usize),
            false => MOST_ROWS,
        }
    }

    fn gathers(&self) -> bool {
        self.shape.before.transforms.iter().any(is_batched)
    }

    pub fn goes_by_clock(&self) -> bool {
        self.windows.iter().any(|(_, own)| !own.windowing.has_event_time)
    }

    /// Runs what the sources have been [left](StreamStep::keep), and gives what each window
    /// took in.
    pub fn run_batch(
        &self,
        number: i64,
        (generation, batch): (i64, i64),
        run: &Arc<Run>,
    ) -> Result<Vec<Vec<Batch>>> {
        self.run_part(&self.before, number, format!("-{generation}-{batch:08}"), run)?;
        let taken = |(name, _): &(String, Intake)| {
            let intake: Intake =
                self.step.take(name).ok_or_else(|| Error::internal("a window was not planned"))?;
            Ok(std::mem::take(&mut *intake.batches.lock()))
        };
        self.windows.iter().map(taken).collect()
    }

    /// `rows` are those of each window transform. `pane` tells its files from the window's others.
    pub fn run_window(
        &self,
        number: i64,
        bounds: (i64, i64),
        pane: &str,
        rows: Vec<Vec<Batch>>,
        run: &Arc<Run>,
    ) -> Result<()> {
        for ((name, intake), rows) in self.windows.iter().zip(rows) {
            self.step.keep(name, Pane { fields: intake.fields.clone(), rows, bounds });
        }
        self.run_part(
            &self.after,
            number,
            format!("{}-{}-pane-{pane}", spelled(bounds.0), spelled(bounds.1)),
            run,
        )
    }

    fn run_part(&self, part: &Pipeline, number: i64, label: String, run: &Arc<Run>) -> Result<()> {
        let launch = Launch {
            step: Some(StreamStep { number, label, ..self.step.clone() }),
            ..self.launch.clone()
        };
        let child = run.child(None)?;
        let finished = Plan::new(&self.execution.host, part, launch)?.run(&child);
        for own in &finished.owners {
            let Some(total) = self.owners.iter().find(|total| {
                (&total.name, total.copy, &total.callers) == (&own.name, own.copy, &own.callers)
            }) else {
                continue;
            };
            let counters = own.counters.all().into_iter().zip(total.counters.all());
            counters.for_each(|((_, own), (_, total))| total.add(own.get() as usize));
            let flushes = part
                .file
                .transforms
                .iter()
                .any(|entry| entry.name == own.name && is_batched(entry));
            total.counters.flushes.add(usize::from(flushes && own.counters.read.get() > 0));
        }
        match (finished.error, child.state()) {
            (Some(error), _) => Err(error),
            (None, RunState::Draining | RunState::Stopped) => {
                Err(Error::failed("a transform stopped the stream in the middle of a batch"))
            }
            (None, RunState::Running | RunState::Failed) => Ok(()),
        }
    }
}
