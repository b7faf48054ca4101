//! What the transforms of one run of a pipeline share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use penstock_core::Caller;
use penstock_hop_model::{PipelineFile, RunConfiguration};
use penstock_hop_values::Rules;
use uuid::Uuid;

use crate::{Host, Outcome, Purpose, ResultFile, Scope};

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
    pub(crate) shared: Mutex<HashMap<(TypeId, String), Arc<dyn Any + Send + Sync>>>,
}

impl Execution {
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
