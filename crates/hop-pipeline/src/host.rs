//! Where pipelines and workflows are loaded, planned and run from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use penstock_core::{Caller, Owner, Result, Run, Runner, StreamRunner};
use penstock_hop_model::{PipelineFile, Project, Variables, WorkflowFile};
use serde::{Deserialize, Serialize};

use crate::{
    Execution, Finished, Inspection, Outcome, Pipeline, PlanContext, Registry, Scope, Step,
};

/// Runs workflows for the transforms that call one.
pub trait Workflows: Send + Sync {
    /// A workflow that fails is an [`Outcome`]; an error is a refusal or a cancelled run.
    fn run(
        &self,
        host: &Arc<Host>,
        file: &Arc<WorkflowFile>,
        launch: Launch,
        run: &Arc<Run>,
    ) -> Result<Outcome>;

    /// What is wrong with the workflow's own actions, and which files they call.
    fn inspect(&self, host: &Arc<Host>, file: &Arc<WorkflowFile>, launch: Launch) -> Inspection;
}

/// Runs the pipelines that have a source without end, or a window.
pub trait Streams: Send + Sync {
    fn is_one(&self, file: &PipelineFile) -> bool;

    /// Refuses a transform of a mapping that cannot run batch by batch.
    fn check_mappings(&self, _file: &PipelineFile, _owners: &[Arc<Owner>]) -> Result<()> {
        Ok(())
    }

    /// Until its sources end, or the run does.
    fn follow(
        &self,
        host: &Arc<Host>,
        pipeline: &Pipeline,
        launch: Launch,
        run: &Arc<Run>,
    ) -> Result<Finished>;
}

/// Says where a pipeline runs.
pub trait Runners: Send + Sync {
    fn runner_for(&self, execution: &Execution) -> Result<Arc<dyn Runner>>;

    /// For a pipeline whose sources never end. `None` keeps it in this process.
    fn stream_runner_for(&self, _: &Execution) -> Result<Option<Arc<dyn StreamRunner>>> {
        Ok(None)
    }
}

pub struct Host {
    pub project: Project,
    pub registry: Registry,
    pub runners: Arc<dyn Runners>,
    pub workflows: Arc<dyn Workflows>,
    pub streams: Arc<dyn Streams>,
    pipelines: Mutex<HashMap<PathBuf, Arc<Pipeline>>>,
}

impl Host {
    pub fn new(
        project: Project,
        registry: Registry,
        runners: Arc<dyn Runners>,
        workflows: Arc<dyn Workflows>,
        streams: Arc<dyn Streams>,
    ) -> Arc<Self> {
        Arc::new(Self {
            project,
            registry,
            runners,
            workflows,
            streams,
            pipelines: Mutex::default(),
        })
    }

    /// Parses a file only once, for as long as it does not change.
    pub fn pipeline(&self, path: &Path) -> Result<Arc<Pipeline>> {
        let file = self.project.pipeline(path)?;
        let mut pipelines = self.pipelines.lock();
        if let Some(known) = pipelines.get(path).filter(|p| Arc::ptr_eq(&p.file, &file)) {
            return Ok(known.clone());
        }
        let pipeline = Arc::new(Pipeline::new(file, &self.registry));
        pipelines.insert(path.to_owned(), pipeline.clone());
        Ok(pipeline)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub enum Purpose {
    #[default]
    Run,
    /// The plan is only looked at.
    Check,
    /// Only what leads to the taps runs, and nothing that has effects.
    Preview,
}

/// Plans in a transform's place.
pub type Override = Arc<dyn Fn(&PlanContext) -> Result<Step> + Send + Sync>;

/// How a pipeline or a workflow is started.
#[derive(Clone, Default)]
pub struct Launch {
    /// With the parameters already applied. The file's own `Internal.*` are added to them.
    pub variables: Variables,
    pub parent: Option<Arc<Scope>>,
    pub previous: Outcome,
    /// `None` is the project's default.
    pub run_configuration: Option<String>,
    pub purpose: Purpose,
    /// For a workflow: the action to start at, in place of Start.
    pub start_action: Option<String>,
    /// Transforms to replace, by name. A replacement runs as one copy, with no side or target.
    pub replacements: Vec<(String, Override)>,
    /// Further readers of all the rows that the named transforms write, but for error rows.
    pub taps: Vec<(String, Override)>,
    /// For a [`Step::embedded`]: the transforms that it runs inside, innermost first.
    pub callers: Vec<Caller>,
    /// For a [`Step::embedded`]: the execution whose result rows and files it adds to.
    pub embedded_in: Option<Arc<Execution>>,
    /// The unit test that the replacements are from, so that a worker can make them too.
    pub unit_test: Option<String>,
    /// On a worker: how the submitter started the pipeline. It wins over `variables`.
    pub start: Option<Start>,
    pub step: Option<StreamStep>,
}

/// What is fixed when a pipeline starts.
#[derive(Clone, Deserialize, Serialize)]
pub struct Start {
    pub(crate) variables: Variables,
    pub(crate) time: SystemTime,
    pub(crate) id: u128,
}

/// One of the runs that a stream is made of. After a crash it runs again with the same rows, so a
/// sink that has stored it already must not do so twice.
#[derive(Clone)]
pub struct StreamStep {
    /// Changes when the stream is started afresh.
    pub stream: String,
    /// Rises with each run.
    pub number: i64,
    /// Tells its rows from those of all other runs, in the name of a file.
    pub label: String,
    pub kept: Arc<Mutex<HashMap<String, Box<dyn std::any::Any + Send>>>>,
}

impl StreamStep {
    /// Leaves something, such as a connection, to the next run.
    pub fn keep(&self, name: &str, value: impl std::any::Any + Send) {
        self.kept.lock().insert(name.to_owned(), Box::new(value));
    }

    pub fn take<T: std::any::Any>(&self, name: &str) -> Option<T> {
        self.kept.lock().remove(name)?.downcast().ok().map(|own| *own)
    }
}

impl Launch {
    pub fn new(variables: Variables) -> Self {
        Self { variables, ..Self::default() }
    }

    /// Adds the variables that were set everywhere. As in Hop, a value that the caller has wins.
    pub fn with_globals(mut self, run: &Run) -> Self {
        for (name, value) in run.resources().globals() {
            if self.variables.get(&name).is_none() {
                self.variables.set(&name, &value);
            }
        }
        self
    }
}
