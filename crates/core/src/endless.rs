//! A pipeline without end, as a cluster that keeps its windows and checkpoints sees it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Owner, Result, Run};

pub trait StreamRunner: Send + Sync {
    /// Returns only once `run` is over, or with an error.
    fn follow(&self, stream: &EndlessJob, run: &Arc<Run>) -> Result<()>;
}

pub struct EndlessJob {
    /// What a worker makes its [`StreamWorker`] from. It may hold secrets.
    pub definition: String,
    /// Where the sources start if the cluster has no checkpoint yet.
    pub start: String,
    pub windows: Option<WindowRule>,
    /// The workers share it. The cluster's checkpoints stay there from run to run.
    pub folder: PathBuf,
    pub checkpoint_millis: u64,
    /// They get the counts of the workers' [`owners`](StreamWorker::owners).
    pub owners: Vec<Arc<Owner>>,
}

/// In milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub struct WindowRule {
    pub size: i64,
    /// `None` for sessions.
    pub period: Option<i64>,
    pub lateness: i64,
}

/// Either call may be repeated, on any worker.
pub trait StreamWorker {
    /// Polls the sources from `place`, and takes their rows as far as the windows.
    fn read(&mut self, place: &str, run: &Arc<Run>) -> Result<Reading>;

    /// Runs what follows the windows.
    fn fire(&mut self, pane: &FiredPane, run: &Arc<Run>) -> Result<()>;

    fn owners(&self) -> Vec<Arc<Owner>>;
}

#[derive(Deserialize, Serialize)]
pub struct Reading {
    pub place: String,
    pub watermark: Option<i64>,
    pub is_behind: bool,
    pub pieces: Vec<WindowPiece>,
}

/// Some rows of one window. Sessions with the same key merge where they overlap.
#[derive(Deserialize, Serialize)]
pub struct WindowPiece {
    pub key: String,
    pub bounds: (i64, i64),
    pub rows: String,
}

#[derive(Deserialize, Serialize)]
pub struct FiredPane {
    pub key: String,
    pub bounds: (i64, i64),
    /// How often the window has fired before.
    pub index: u64,
    /// Those of its pieces, in any order.
    pub rows: Vec<String>,
}
