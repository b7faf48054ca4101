//! What the transforms of one run of a pipeline share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use penstock_core::{Caller, Error, Position, Result};
use penstock_hop_model::{PipelineFile, RunConfiguration};
use penstock_hop_values::Rules;
use uuid::Uuid;

use crate::{Host, Outcome, Purpose, ResultFile, Scope};

const MOST_TRANSFORMS: usize = 50_000;

pub struct Execution {
    pub host: Arc<Host>,
    pub file: Arc<PipelineFile>,
    pub purpose: Purpose,
    pub configuration: RunConfiguration,
    pub scope: Arc<Scope>,
    pub rules: Rules,
    /// Holds the rows and files that the caller handed over.
    pub previous: Outcome,
    pub started: SystemTime,
    pub step: Option<crate::StreamStep>,
    pub(crate) id: Uuid,
    /// See [`Launch::callers`](crate::Launch).
    pub callers: Vec<Caller>,
    pub(crate) outcome: Arc<Mutex<Outcome>>,
    /// How many are planned, here and in the pipelines that are part of the same dataflow.
    pub(crate) transforms: Arc<AtomicUsize>,
    pub(crate) shared: Mutex<HashMap<(TypeId, String), Arc<dyn Any + Send + Sync>>>,
}

impl Execution {
    /// Fails once there are too many.
    pub(crate) fn count_transforms(&self, more: usize) -> Result<()> {
        if self.transforms.fetch_add(more, Ordering::Relaxed) + more <= MOST_TRANSFORMS {
            return Ok(());
        }
        let message = format!(
            "with its copies and mappings, the pipeline has over {MOST_TRANSFORMS} transforms"
        );
        Err(Error::limit(message)
            .at(Position::file(self.file.file.clone()))
            .hint("split it into pipelines that a workflow runs"))
    }

    /// Changes what the run will hand back, such as its result rows.
    pub fn update_outcome<T>(&self, change: impl FnOnce(&mut Outcome) -> T) -> T {
        change(&mut self.outcome.lock())
    }

    pub fn add_result_file(&self, path: PathBuf, transform: &str, comment: &str) {
        let file = ResultFile::new(&self.file.name, transform, comment);
        self.outcome.lock().files.insert(path, file);
    }

    /// The run's one value of this type and name, such as a named counter.
    pub fn shared<T: Any + Send + Sync>(&self, name: &str, create: impl FnOnce() -> T) -> Arc<T> {
        let mut shared = self.shared.lock();
        let key = (TypeId::of::<T>(), name.to_owned());
        let existing = shared.get(&key).and_then(|value| value.clone().downcast().ok());
        existing.unwrap_or_else(|| {
            let value = Arc::new(create());
            shared.insert(key, value.clone());
            value
        })
    }
}
