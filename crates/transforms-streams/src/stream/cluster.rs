//! A stream on a cluster, which keeps the place in the sources and the rows in the windows.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::UInt32Array;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use penstock_core::{
    Batch, EndlessJob, Error, FiredPane, Owner, Reading, Result, Run, StreamRunner, StreamWorker,
    WindowPiece, WindowRule,
};
use penstock_feeds::{Backoff, Progress, is_unavailable, try_again};
use penstock_hop_pipeline::{Host, Launch, Pipeline, Purpose};
use penstock_hop_values::strings;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::intake::{Source, poll_all};
use super::parts::Parts;
use super::{Pending, Shape, Stream, log_late_rows, now};

pub(super) const FOLDER: &str = "flink";
const FORMAT: u32 = 1;
const USUAL_CHECKPOINT_MILLIS: u64 = 5000;

/// What the cluster's checkpoints do not say.
#[derive(Deserialize, Serialize)]
struct Start {
    format: u32,
    place: Place,
    signatures: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct Place {
    generation: i64,
    batch: i64,
    offsets: BTreeMap<String, Progress>,
    latest: BTreeMap<String, i64>,
    watermark: Option<i64>,
    /// When the sources were last polled.
    polled: i64,
}

impl Place {
    fn unmoved(&self) -> Result<Reading> {
        let (place, watermark) = (to_text(self)?, self.watermark);
        Ok(Reading { place, watermark, is_behind: false, pieces: Vec::new() })
    }
}

/// The rows of a piece: its turn, which window transform it is in, and its batch.
type Rows = ((i64, usize), usize, String);

fn to_text(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

/// Waits for a server that is away.
fn persist<T>(name: &str, run: &Run, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut backoff = Backoff::default();
    loop {
        match attempt() {
            Err(error) if is_unavailable(&error) => run.report(&error),
            outcome => return outcome,
        }
        try_again(run, name, &run.resources().interrupted, &mut backoff);
        run.check()?;
    }
}

impl Stream {
    pub(super) fn follow_on(mut self, runner: &dyn StreamRunner, run: &Arc<Run>) -> Result<()> {
        let start = self.start(run)?;
        if let Some((name, _)) = self
            .parts
            .windows
            .iter()
            .find(|(name, own)| start.signatures.get(name) != Some(&own.signature()))
        {
            return Err(self.changed(name));
        }
        let Parts { definition, windows, owners, .. } = &self.parts;
        let job = EndlessJob {
            definition: definition
                .as_ref()
                .ok_or_else(|| Error::internal("no definition"))?
                .freeze()?,
            start: to_text(&start.place)?,
            windows: windows.first().map(|(_, own)| WindowRule {
                size: own.windowing.size,
                period: own.windowing.period,
                lateness: own.windowing.lateness,
            }),
            folder: self.store.folder.join(FOLDER),
            checkpoint_millis: self
                .parts
                .option("flinkCheckpointingInterval")
                .unwrap_or(USUAL_CHECKPOINT_MILLIS),
            owners: owners.clone(),
        };
        self.sources.clear();
        runner.follow(&job, run)
    }

    /// It is fixed once, so that a job which fails before its first checkpoint skips nothing.
    fn start(&mut self, run: &Run) -> Result<Start> {
        let folder = self.store.folder.join(FOLDER);
        let path = folder.join("start.json");
        if path.exists() {
            let bytes = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
            let start =
                serde_json::from_slice::<Start>(&bytes).ok().filter(|own| own.format == FORMAT);
            let unknown = || {
                Error::invalid(format!("{} is damaged, or from a newer penstock", path.display()))
            };
            return start.ok_or_else(|| unknown().hint(&self.store.way_out));
        }
        let mut place = Place { generation: self.marker.generation, ..Place::default() };
        persist(&self.parts.shape.before.name, run, || {
            poll_all(&self.parts.shape, &mut self.sources, &mut place.offsets, 0, now())
        })?;
        let signatures =
            self.parts.windows.iter().map(|(name, own)| (name.clone(), own.signature())).collect();
        let start = Start { format: FORMAT, place, signatures };
        let (draft, text) = (path.with_extension("new"), to_text(&start)?);
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(&draft, text))
            .and_then(|()| std::fs::rename(&draft, &path))
            .map_err(|cause| Error::io("write", &path, cause))?;
        Ok(start)
    }
}

pub struct ClusterWorker {
    parts: Parts,
    sources: BTreeMap<String, Source>,
    runs: i64,
    backoff: Backoff,
}

impl ClusterWorker {
    /// `launch` is that of a frozen definition.
    pub fn new(host: &Arc<Host>, pipeline: &Pipeline, launch: Launch) -> Result<Self> {
        let launch = Launch { start: None, purpose: Purpose::Run, ..launch };
        // A repeated call may have other rows, so no sink must take it for one that it has had.
        let name = format!("{}-{}", chrono::Utc::now().timestamp_micros(), std::process::id());
        let parts = Parts::new(host, pipeline, Shape::of_stream(&pipeline.file)?, launch, name)?;
        Ok(Self {
            sources: parts.open_sources(str::to_owned)?,
            parts,
            runs: 0,
            backoff: Backoff::default(),
        })
    }

    fn try_to_read(&mut self, mut place: Place, run: &Arc<Run>) -> Result<Reading> {
        let (parts, now) = (&self.parts, now());
        if parts.flush_interval().is_some_and(|wait| now < place.polled + wait as i64) {
            return place.unmoved();
        }
        let arrived =
            poll_all(&parts.shape, &mut self.sources, &mut place.offsets, parts.most_rows(), now)?;
        let is_behind = self.sources.values().any(|own| own.lag > 0);
        place.polled = if is_behind { 0 } else { now };
        let mut taken = vec![Vec::new(); parts.windows.len()];
        if arrived.iter().any(|(_, own)| !own.is_empty()) {
            arrived.into_iter().for_each(|(name, own)| parts.step.keep(&name, own));
            (place.batch, self.runs) = (place.batch + 1, self.runs + 1);
            taken = parts.run_batch(self.runs, (place.generation, place.batch), run)?;
        }
        let pending = Pending { now, is_behind, is_last: false };
        let (rows, late) = parts.assign(taken, pending, &mut place.latest, &mut place.watermark)?;
        log_late_rows(late, &parts.shape, run);
        Ok(Reading {
            pieces: self.cut(rows, place.batch)?,
            place: to_text(&place)?,
            watermark: place.watermark,
            is_behind,
        })
    }

    /// An element has one window, so each batch is cut by window and by a session's key.
    fn cut(&self, rows: Vec<Vec<Batch>>, batch_number: i64) -> Result<Vec<WindowPiece>> {
        let mut pieces = Vec::new();
        for (at, ((_, intake), rows)) in self.parts.windows.iter().zip(rows).enumerate() {
            let (panes, ..) = intake.windowing.split(&rows, Some(i64::MAX))?;
            for (bounds, batch) in
                panes.iter().flat_map(|(bounds, own)| own.iter().map(move |own| (*bounds, own)))
            {
                let mut keys = BTreeMap::<_, Vec<u32>>::new();
                for (key, row) in strings(batch.column(batch.columns().len() - 2))?.iter().zip(0..)
                {
                    keys.entry(key.unwrap_or_default()).or_default().push(row);
                }
                for (key, picks) in keys {
                    let encoded = BASE64_STANDARD
                        .encode(batch.take(&UInt32Array::from(picks))?.compact().encode()?);
                    let rows: Rows = ((batch_number, pieces.len()), at, encoded);
                    // Other windows are keyed by their start, which spreads them over the slots.
                    let key = if intake.windowing.period.is_none() {
                        key.to_owned()
                    } else {
                        bounds.0.to_string()
                    };
                    pieces.push(WindowPiece { key, bounds, rows: to_text(&rows)? });
                }
            }
        }
        Ok(pieces)
    }
}

impl StreamWorker for ClusterWorker {
    fn read(&mut self, place: &str, run: &Arc<Run>) -> Result<Reading> {
        let place: Place = serde_json::from_str(place).map_err(Error::internal)?;
        match self.try_to_read(place.clone(), run) {
            // The log reaches the user, and checkpoints go on, only between calls.
            Err(error) if is_unavailable(&error) => {
                run.report(&error);
                let stop = &run.resources().interrupted;
                try_again(run, &self.parts.shape.before.name, stop, &mut self.backoff);
                place.unmoved()
            }
            outcome => outcome.inspect(|_| self.backoff = Backoff::default()),
        }
    }

    fn fire(&mut self, pane: &FiredPane, run: &Arc<Run>) -> Result<()> {
        let pieces =
            pane.rows.iter().map(|own| serde_json::from_str(own)).collect::<Result<Vec<Rows>, _>>();
        let mut pieces = pieces.map_err(Error::internal)?;
        pieces.sort();
        let mut rows = vec![Vec::new(); self.parts.windows.len()];
        for (_, at, encoded) in pieces {
            let window = rows
                .get_mut(at)
                .ok_or_else(|| Error::invalid("rows are held for a window that is gone"))?;
            window.push(Batch::decode(BASE64_STANDARD.decode(encoded).map_err(Error::internal)?)?);
        }
        let label = match self.parts.windows.iter().any(|(_, own)| own.windowing.period.is_none()) {
            true => format!("{}-{}", pane.index, hex::encode(&Sha256::digest(&pane.key)[..8])),
            false => pane.index.to_string(),
        };
        self.runs += 1;
        persist(&self.parts.shape.before.name, run, || {
            self.parts.run_window(self.runs, pane.bounds, &label, rows.clone(), run)
        })
    }

    fn owners(&self) -> Vec<Arc<Owner>> {
        self.parts.owners.clone()
    }
}
