//! Runs workflows, and looks them over.

mod graph;
mod inspect;
mod joins;
mod walk;
mod workflow;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Error, Result, Run, blocking, closest};
use penstock_hop_model::{Variables, WorkflowFile};
use penstock_hop_pipeline::{Host, Inspection, Launch, Outcome, Workflows};

use self::graph::Graph;
pub(crate) use self::workflow::{Ended, Workflow, check_run_configuration, report_failure};
use crate::ActionPlugin;

/// Room for an action that plans a pipeline or runs a script.
pub(crate) const THREAD_STACK: usize = 8 << 20;

/// A failed action is reported with [`Launch::callers`] as the chain that led to it.
#[derive(Clone)]
pub struct WorkflowEngine {
    plugins: Arc<[ActionPlugin]>,
    graphs: Arc<Mutex<HashMap<PathBuf, Arc<Graph>>>>,
}

impl WorkflowEngine {
    pub fn new(plugins: Vec<ActionPlugin>) -> Self {
        Self { plugins: plugins.into(), graphs: Arc::default() }
    }

    /// Ignores letter case.
    fn plugin(&self, id: &str) -> Result<&ActionPlugin> {
        let named =
            |plugin: &&ActionPlugin| plugin.ids.iter().any(|own| own.eq_ignore_ascii_case(id));
        self.plugins.iter().find(named).ok_or_else(|| {
            let known = self.plugins.iter().flat_map(|plugin| plugin.ids).copied();
            let hint = match closest(id, known) {
                Some(similar) => format!("the nearest action that penstock has is {similar}"),
                None => "the reference lists the actions that penstock has".to_owned(),
            };
            Error::unsupported(format!("the action {id} is not implemented")).hint(hint)
        })
    }

    /// Reads a file's settings only once, for as long as it does not change.
    fn graph(&self, file: &Arc<WorkflowFile>) -> Arc<Graph> {
        let mut graphs = self.graphs.lock();
        if let Some(known) = graphs.get(&file.path).filter(|graph| Arc::ptr_eq(&graph.file, file)) {
            return known.clone();
        }
        let graph = Arc::new(Graph::new(file.clone(), self));
        graphs.insert(file.path.clone(), graph.clone());
        graph
    }
}

impl Workflows for WorkflowEngine {
    fn run(
        &self,
        host: &Arc<Host>,
        file: &Arc<WorkflowFile>,
        launch: Launch,
        run: &Arc<Run>,
    ) -> Result<Outcome> {
        let given = given_parameters(file, &launch.variables);
        let workflow = Workflow::new(self, host, file, launch, given, run)?;
        blocking(|| workflow.execute()).map(|ended| ended.outcome)
    }

    fn inspect(&self, host: &Arc<Host>, file: &Arc<WorkflowFile>, launch: Launch) -> Inspection {
        inspect::inspect(host, &self.graph(file), launch)
    }
}

/// The parameters of a file that hold something other than their defaults.
pub(crate) fn given_parameters(file: &WorkflowFile, variables: &Variables) -> Variables {
    let given = file.parameters.iter().filter_map(|parameter| {
        let value = variables.get(&parameter.name).filter(|value| *value != parameter.default)?;
        Some((&parameter.name, value))
    });
    given.collect()
}
