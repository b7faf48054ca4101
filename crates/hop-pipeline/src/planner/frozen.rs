//! What a worker needs to plan a pipeline as its submitter did.

use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::{Definition, Error, Result, Task};
use penstock_hop_model::{FrozenProject, Variables};
use penstock_hop_values::Schema;
use serde::{Deserialize, Serialize};

use crate::{Execution, Launch, Override, PlanContext, Purpose, ResultFile, Start, Step};

#[derive(Deserialize, Serialize)]
pub struct Frozen {
    project: FrozenProject,
    pipeline: PathBuf,
    start: Start,
    run_configuration: String,
    purpose: Purpose,
    unit_test: Option<String>,
    taps: Vec<String>,
}

impl Frozen {
    /// The project, the pipeline's file and how it was started.
    pub fn thaw(text: &str) -> Result<(FrozenProject, PathBuf, Launch)> {
        let frozen: Self = serde_json::from_str(text).map_err(Error::internal)?;
        // A tap runs on the submitter, so all that matters here is that it reads every field.
        let tap: Override = Arc::new(|cx: &PlanContext| {
            cx.main().read_all();
            Ok(Step::new(Schema::default(), Task::identity()))
        });
        let launch = Launch {
            variables: frozen.start.variables.clone(),
            start: Some(frozen.start),
            run_configuration: Some(frozen.run_configuration),
            purpose: frozen.purpose,
            unit_test: frozen.unit_test,
            taps: frozen.taps.into_iter().map(|name| (name, tap.clone())).collect(),
            ..Launch::default()
        };
        Ok((frozen.project, frozen.pipeline, launch))
    }
}

pub(super) struct Planned {
    pub execution: Arc<Execution>,
    /// As they were at the start.
    pub variables: Variables,
    pub schemas: Arc<[(String, Schema)]>,
    pub unit_test: Option<String>,
    pub taps: Vec<String>,
}

impl Definition for Planned {
    fn freeze(&self) -> Result<String> {
        let Execution { host, file, started, id, configuration, purpose, .. } = &*self.execution;
        let frozen = Frozen {
            project: host.project.freeze(),
            pipeline: file.path.clone(),
            start: Start { variables: self.variables.clone(), time: *started, id: id.as_u128() },
            run_configuration: configuration.name.clone(),
            purpose: *purpose,
            unit_test: self.unit_test.clone(),
            taps: self.taps.clone(),
        };
        serde_json::to_string(&frozen).map_err(Error::internal)
    }

    fn fingerprint(&self) -> String {
        let fields = self.schemas.iter().flat_map(|(_, schema)| schema.iter());
        fields.map(|field| format!("{}:{} ", field.name, field.stored_kind())).collect()
    }

    fn additions(&self) -> Result<String> {
        let outcome = self.execution.update_outcome(std::mem::take);
        if !outcome.rows.is_empty() || self.execution.scope.variables() != self.variables {
            return Err(Error::internal("a worker changed the variables or the result rows"));
        }
        serde_json::to_string(&Vec::from_iter(outcome.files)).map_err(Error::internal)
    }

    fn absorb(&self, additions: &str) -> Result<()> {
        let files: Vec<(PathBuf, ResultFile)> =
            serde_json::from_str(additions).map_err(Error::internal)?;
        self.execution.update_outcome(|outcome| outcome.files.extend(files));
        Ok(())
    }
}
