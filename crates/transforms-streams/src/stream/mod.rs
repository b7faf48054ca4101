//! Runs a pipeline batch by batch, without end.
//!
//! A batch's input is stored before it runs, and again is what runs after a crash. Sinks know each
//! run by its number, and skip what they have.

mod cluster;
mod intake;
mod panes;
mod parts;
mod shape;
mod windows;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use penstock_checkpoint::{Marker, StateFile, Store};
use penstock_core::{Batch, Error, LogLevel, Owner, Result, Run, StreamRunner};
use penstock_feeds::{Backoff, Progress, await_news, is_unavailable, try_again};
use penstock_hop_model::PipelineFile;
use penstock_hop_pipeline::{Call, Finished, Host, Launch, Outcome, Pipeline, Streams};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::cluster::ClusterWorker;
use self::intake::{Source, poll_all};
use self::parts::Parts;
pub use self::shape::{Shape, reach};

const FOLDER_VARIABLE: &str = "PENSTOCK_CHECKPOINTS";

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
    parts: Parts,
    cluster: Option<Arc<dyn StreamRunner>>,
    sources: BTreeMap<String, Source>,
    store: Store,
    marker: Marker,
    checkpoint: Checkpoint,
    /// What the last batch has led to, until it is settled.
    outcome: Option<Checkpoint>,
    /// With `BATCH`: how long rows may gather, and since when they have.
    gathering: Option<(Duration, Instant)>,
    has_ended: bool,
    _lock: File,
}

fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

fn log_late_rows(count: u64, shape: &Shape, run: &Run) {
    if count > 0 {
        let text = format!("{count} rows came behind the watermark: dropped");
        run.log(LogLevel::Basic, &shape.before.name, &text);
    }
}

/// Under a new name, a source would start afresh, and the rows that a window holds would never run.
fn check_names(checkpoint: &Checkpoint, shape: &Shape, store: &Store) -> Result<()> {
    let has_new_source = shape.sources.iter().any(|own| !checkpoint.offsets.contains_key(own));
    let sources = checkpoint.offsets.keys().filter(|_| has_new_source);
    let holders = checkpoint.state.iter().filter(|(_, files)| !files.is_empty());
    for name in sources.chain(holders.map(|(name, _)| name)) {
        if !shape.sources.contains(name) && !shape.windows.contains(name) {
            let message = format!("the checkpoint needs the transform '{name}', which is gone");
            let hint = format!("undo the change, or {}", store.way_out);
            return Err(Error::invalid(message).hint(hint));
        }
    }
    Ok(())
}

pub struct HopStreams;

impl Streams for HopStreams {
    fn is_one(&self, file: &PipelineFile) -> bool {
        matches!(Shape::of(file), Ok(Some(_)))
    }

    fn check_mappings(&self, file: &PipelineFile, owners: &[Arc<Owner>]) -> Result<()> {
        Shape::of(file).ok().flatten().map_or(Ok(()), |shape| shape.check_mappings(owners))
    }

    fn follow(
        &self,
        host: &Arc<Host>,
        pipeline: &Pipeline,
        launch: Launch,
        run: &Arc<Run>,
    ) -> Result<Finished> {
        let stream = Stream::open(host, pipeline, launch, None)?;
        let owners = stream.owners();
        Ok(Finished::new(Outcome::default(), stream.follow(run).err(), owners))
    }
}

impl Stream {
    /// The checkpoints are in the folder that a variable names, or in `home`, or in the project.
    pub fn open(
        host: &Arc<Host>,
        pipeline: &Pipeline,
        launch: Launch,
        home: Option<PathBuf>,
    ) -> Result<Self> {
        let shape = Shape::of_stream(&pipeline.file)?;
        let home = launch.variables.get(FOLDER_VARIABLE).map(PathBuf::from).or(home);
        let home = home.unwrap_or_else(|| host.project.home().join(".penstock/streams"));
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
        let (marker, mut checkpoint) = match store.current()?.filter(|_| !shape.sources.is_empty())
        {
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
        check_names(&checkpoint, &shape, &store)?;
        checkpoint.offsets.retain(|name, _| shape.sources.contains(name));
        let parts = Parts::new(host, pipeline, shape, launch, marker.generation.to_string())?;
        let cluster = parts.shape.runner(&parts.execution)?;
        let other = match cluster {
            Some(_) => (marker.batch > 0).then_some("embedded"),
            None => store.folder.join(cluster::FOLDER).exists().then_some("on Flink"),
        };
        if let Some(place) = other {
            let error = Error::invalid(format!(
                "the stream has run {place}, and its checkpoint opens only there"
            ));
            return Err(error.hint(format!("run it there, or {}", store.way_out)));
        }
        let name_of = |transform: &str| {
            hex::encode(&Sha256::digest(format!("{} {transform}", store.folder.display()))[..7])
        };
        Ok(Self {
            sources: parts.open_sources(name_of)?,
            gathering: parts
                .flush_interval()
                .map(|own| (Duration::from_millis(own), Instant::now())),
            parts,
            cluster,
            store,
            marker,
            checkpoint,
            outcome: None,
            has_ended: false,
            _lock: lock,
        })
    }

    pub fn owners(&self) -> Vec<Arc<Owner>> {
        self.parts.owners.clone()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.parts.calls.clone()
    }

    /// Runs until the sources end, or the run does.
    pub fn follow(mut self, run: &Arc<Run>) -> Result<()> {
        if let Some(cluster) = self.cluster.take() {
            return self.follow_on(&*cluster, run);
        }
        let (stop, mut backoff) = (&run.resources().interrupted, Backoff::default());
        while !self.has_ended {
            match self.run_batch(run).and_then(|report| self.settle().map(|()| report)) {
                Ok(report) => {
                    log_late_rows(report.late_rows, &self.parts.shape, run);
                    backoff = Backoff::default();
                    await_news(stop, true, || self.has_ended || run.is_over() || self.has_news());
                }
                Err(error) if is_unavailable(&error) => {
                    run.report(&error);
                    try_again(run, &self.parts.shape.before.name, stop, &mut backoff);
                }
                Err(error) => return Err(error),
            }
            run.check()?;
        }
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn has_news(&mut self) -> bool {
        if self.gathering.is_some_and(|(wait, since)| since.elapsed() < wait)
            && self.sources.values().all(|own| own.lag < self.parts.most_rows() as u64)
        {
            return false;
        }
        let is_due = self.parts.goes_by_clock()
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
            for name in &self.parts.shape.sources {
                let files = next.state.remove(name).unwrap_or_default();
                self.parts.step.keep(name, self.load(&files)?);
            }
            self.store.prepare(self.marker.next())?;
            let Marker { generation, batch } = self.marker;
            let taken = self.parts.run_batch(batch * RUNS_PER_BATCH, (generation, batch), run)?;
            report.late_rows = self.move_windows(taken, &mut next, pending, run)?;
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

    fn load(&self, files: &[StateFile]) -> Result<Vec<Batch>> {
        Ok(files
            .iter()
            .map(|own| self.store.load_state(self.marker.generation, own))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    /// Stores the next batch's input. `None` if there is nothing to do.
    fn poll(&mut self) -> Result<Option<Pending>> {
        let (mut next, now, most) = (self.checkpoint.clone(), now(), self.parts.most_rows());
        let arrived = poll_all(&self.parts.shape, &mut self.sources, &mut next.offsets, most, now)?;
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
                name.clone(),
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
}
