//! Runs a pipeline batch by batch, without end.
//!
//! A batch's input is stored before it runs, and again is what runs after a crash. Sinks know each
//! run by its number, and skip what they have.

mod intake;
mod panes;
mod shape;
mod windows;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use penstock_checkpoint::{Marker, StateFile, Store};
use penstock_core::{Error, Owner, Result, Run};
use penstock_feeds::Progress;
use penstock_hop_pipeline::{Host, Launch, Pipeline, Plan, Purpose, StreamStep};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::intake::Source;
pub use self::shape::{Shape, reach};

const FOLDER_VARIABLE: &str = "PENSTOCK_CHECKPOINTS";
const MOST_ROWS: usize = 100_000;
const USUAL_BUFFER: usize = 5000;
/// Leaves room in a run's number for the windows that one batch ends.
const RUNS_PER_BATCH: i64 = 1 << 24;

/// Under `state`, it has the input of each source and the rows that each window holds.
type Checkpoint = penstock_checkpoint::Checkpoint<Record, Progress>;

#[derive(Clone, Default, Deserialize, Serialize)]
struct Record {
    /// The batch that is to run on the stored input.
    pending: Option<Pending>,
    /// The first end of a window in each file of held rows.
    first_ends: BTreeMap<String, i64>,
    /// The latest time that each window has seen.
    latest: BTreeMap<String, i64>,
    /// What the held rows of each window look like.
    signatures: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Pending {
    now: i64,
    is_behind: bool,
    is_last: bool,
}

#[derive(Default)]
pub struct Report {
    pub late_rows: u64,
    pub lag: BTreeMap<String, u64>,
    /// In milliseconds since 1970.
    pub watermark: Option<i64>,
    pub state_bytes: u64,
}

pub struct Stream {
    host: Arc<Host>,
    launch: Launch,
    shape: Shape,
    before: Pipeline,
    after: Pipeline,
    step: StreamStep,
    /// Their counters add up those of all runs.
    owners: Vec<Arc<Owner>>,
    sources: BTreeMap<String, Source>,
    store: Store,
    marker: Marker,
    checkpoint: Checkpoint,
    /// What the last batch has led to, until it is settled.
    outcome: Option<Checkpoint>,
    most_rows: usize,
    /// With `BATCH`: how long rows may gather, and since when they have.
    gathering: Option<(Duration, Instant)>,
    goes_by_clock: bool,
    has_ended: bool,
    _lock: File,
}

fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

impl Stream {
    pub fn is_one(pipeline: &Pipeline) -> bool {
        matches!(Shape::of(&pipeline.file), Ok(Some(_)))
    }

    /// `home` holds the checkpoints, unless a variable names another folder.
    pub fn open(
        host: &Arc<Host>,
        pipeline: &Pipeline,
        launch: Launch,
        home: PathBuf,
    ) -> Result<Self> {
        let shape =
            Shape::of(&pipeline.file)?.ok_or_else(|| Error::internal("this is no stream"))?;
        let home = launch.variables.get(FOLDER_VARIABLE).map_or(home, PathBuf::from);
        let [file, project] = [&*pipeline.file.path, host.project.home()]
            .map(|own| own.canonicalize().unwrap_or_else(|_| own.to_owned()));
        let name =
            file.strip_prefix(project).unwrap_or(file.file_name().unwrap_or_default().as_ref());
        let folder = std::path::absolute(home.join(name)).map_err(Error::internal)?;
        let lock = std::fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("lock")))
            .map_err(|cause| Error::io("create", &folder, cause))?;
        lock.try_lock()
            .map_err(|_| Error::failed(format!("another run is using {}", folder.display())))?;
        let store = Store {
            way_out: format!("delete {} to start afresh", folder.display()),
            sink: String::new(),
            folder,
        };
        // A pipeline whose input ends starts afresh each time.
        let (marker, checkpoint) = match store.current()?.filter(|_| !shape.sources.is_empty()) {
            Some(marker) => (marker, store.load(marker)?),
            None => (
                Marker { generation: chrono::Utc::now().timestamp_micros(), batch: 0 },
                Checkpoint {
                    definition: Record::default(),
                    offsets: BTreeMap::new(),
                    watermark: None,
                    state: BTreeMap::new(),
                },
            ),
        };
        let step = StreamStep {
            stream: marker.generation.to_string(),
            number: 0,
            label: String::new(),
            kept: Arc::default(),
        };
        let probe = Plan::new(
            host,
            pipeline,
            Launch { purpose: Purpose::Check, step: Some(step.clone()), ..launch.clone() },
        )?;
        probe.refusals().next().cloned().map_or(Ok(()), Err)?;
        let source = |entry: &penstock_hop_model::TransformEntry| {
            let name = hex::encode(
                &Sha256::digest(format!("{} {}", store.folder.display(), entry.name))[..7],
            );
            Ok((
                entry.name.clone(),
                Source::open(&step, &entry.name, entry.plugin == "RowGenerator", &name)
                    .map_err(|error| error.within(&entry.name, &entry.position))?,
            ))
        };
        let sources = pipeline
            .file
            .transforms
            .iter()
            .filter(|own| shape.sources.contains(&own.name))
            .map(source)
            .collect::<Result<_>>()?;
        let option = |name: &str| {
            launch
                .variables
                .resolve(probe.execution.configuration.options.get(name)?.as_str()?)
                .trim()
                .parse::<u64>()
                .ok()
                .filter(|own| *own > 0)
        };
        let gathers = shape.before.transforms.iter().any(is_batched);
        let [before, after] = [&shape.before, &shape.after]
            .map(|own| Pipeline::new(Arc::new(own.clone()), &host.registry));
        Ok(Self {
            most_rows: if gathers {
                option("streamingHopTransformsBufferSize").map_or(USUAL_BUFFER, |own| own as usize)
            } else {
                MOST_ROWS
            },
            gathering: option("streamingHopTransformsFlushInterval")
                .filter(|_| gathers)
                .map(|own| (Duration::from_millis(own), Instant::now())),
            owners: probe.dataflow.owners(),
            host: host.clone(),
            launch,
            shape,
            before,
            after,
            step,
            sources,
            store,
            marker,
            checkpoint,
            outcome: None,
            goes_by_clock: false,
            has_ended: false,
            _lock: lock,
        })
    }

    pub fn owners(&self) -> Vec<Arc<Owner>> {
        self.owners.clone()
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn has_news(&mut self) -> bool {
        if self.gathering.is_some_and(|(wait, since)| since.elapsed() < wait)
            && self.sources.values().all(|own| own.lag < self.most_rows as u64)
        {
            return false;
        }
        let is_due = self.goes_by_clock
            && self.checkpoint.definition.first_ends.values().any(|own| *own <= now());
        is_due
            || self.sources.values().all(Source::has_ended)
            || self
                .sources
                .iter_mut()
                .any(|(name, own)| own.has_news(self.checkpoint.offsets.get(name), now()))
    }

    /// Runs one batch. Call [`settle`](Self::settle) once its output can no longer be taken back.
    pub fn run_batch(&mut self, run: &Arc<Run>) -> Result<Report> {
        let mut report = Report::default();
        if let Some(pending) =
            self.checkpoint.definition.pending.map_or_else(|| self.poll(), |own| Ok(Some(own)))?
        {
            let mut next = self.checkpoint.clone();
            for name in &self.shape.sources {
                let files = next.state.remove(name).unwrap_or_default();
                self.step.keep(name, self.load(&files)?);
            }
            self.store.prepare(self.marker.next())?;
            self.run_part(
                &self.before,
                0,
                format!("-{}-{:08}", self.marker.generation, self.marker.batch),
                run,
            )?;
            report.late_rows = self.move_windows(&mut next, pending, run)?;
            next.definition.pending = None;
            (self.outcome, self.has_ended) = (Some(next), pending.is_last);
        }
        let newest = self.outcome.as_ref().unwrap_or(&self.checkpoint);
        let lag = self.sources.iter().map(|(name, own)| (name.clone(), own.lag)).collect();
        Ok(Report {
            lag,
            watermark: newest.watermark,
            state_bytes: newest.state.values().flatten().map(|own| own.bytes).sum(),
            ..report
        })
    }

    pub fn settle(&mut self) -> Result<()> {
        let Some(next) = self.outcome.take() else { return Ok(()) };
        self.commit(next)?;
        self.store.keep_only(self.marker, &self.checkpoint)?;
        self.sources.iter_mut().try_for_each(|(name, own)| {
            self.checkpoint.offsets.get(name).map_or(Ok(()), |reached| own.confirm(reached))
        })
    }

    fn commit(&mut self, next: Checkpoint) -> Result<()> {
        self.store.save(self.marker.next(), &next)?;
        self.store.set_current(self.marker.next())?;
        (self.marker, self.checkpoint) = (self.marker.next(), next);
        Ok(())
    }

    fn load(&self, files: &[StateFile]) -> Result<Vec<penstock_core::Batch>> {
        Ok(files
            .iter()
            .map(|own| self.store.load_state(self.marker.generation, own))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    /// Stores the next batch's input. `None` if there is nothing to do.
    fn poll(&mut self) -> Result<Option<Pending>> {
        let (mut next, now, mut arrived) = (self.checkpoint.clone(), now(), Vec::new());
        for entry in &self.shape.before.transforms {
            if let Some(source) = self.sources.get_mut(&entry.name) {
                let batches = source.poll(
                    next.offsets.entry(entry.name.clone()).or_default(),
                    self.most_rows,
                    now,
                );
                arrived.push((
                    &entry.name,
                    batches.map_err(|error| error.within(&entry.name, &entry.position))?,
                ));
            }
        }
        self.gathering.iter_mut().for_each(|(_, since)| *since = Instant::now());
        let pending = Pending {
            now,
            is_behind: self.sources.values().any(|own| own.lag > 0),
            is_last: self.sources.values().all(Source::has_ended),
        };
        let has_windows = !next.definition.first_ends.is_empty();
        if arrived.iter().all(|(_, own)| own.is_empty())
            && self.marker.batch > 0
            && !pending.is_last
            && !pending.is_behind
            && !has_windows
        {
            return Ok(None);
        }
        self.store.prepare(self.marker.next())?;
        for (at, (name, batches)) in arrived.iter().enumerate().filter(|(_, own)| !own.1.is_empty())
        {
            next.state.insert(
                (*name).clone(),
                vec![self.store.write_state(
                    self.marker.next(),
                    &format!("input-{at}"),
                    batches,
                )?],
            );
        }
        next.definition.pending = Some(pending);
        self.commit(next).map(|()| Some(pending))
    }

    fn run_part(&self, part: &Pipeline, index: i64, label: String, run: &Arc<Run>) -> Result<()> {
        let step = StreamStep {
            number: self.marker.batch * RUNS_PER_BATCH + index,
            label,
            ..self.step.clone()
        };
        let finished =
            Plan::new(&self.host, part, Launch { step: Some(step), ..self.launch.clone() })?
                .run(&run.child(None)?);
        for (own, total) in finished.owners.iter().filter_map(|own| {
            Some((
                own,
                self.owners
                    .iter()
                    .find(|total| (&total.name, total.copy) == (&own.name, own.copy))?,
            ))
        }) {
            own.counters
                .all()
                .into_iter()
                .zip(total.counters.all())
                .for_each(|((_, own), (_, total))| total.add(own.get() as usize));
            total.counters.flushes.add(usize::from(
                own.counters.read.get() > 0
                    && part
                        .file
                        .transforms
                        .iter()
                        .any(|entry| entry.name == own.name && is_batched(entry)),
            ));
        }
        finished.error.map_or(Ok(()), Err)
    }
}

fn is_batched(entry: &penstock_hop_model::TransformEntry) -> bool {
    entry.copies.to_uppercase().contains("BATCH")
}
