//! Hop's workflows and their actions.

use std::sync::Arc;

use penstock_core::{Error, Result, Run};
use penstock_hop_model::WorkflowFile;
use penstock_hop_pipeline::{Host, Inspection, Launch, Outcome, Workflows};

#[derive(Default)]
pub struct WorkflowEngine;

impl Workflows for WorkflowEngine {
    fn run(
        &self,
        _: &Arc<Host>,
        _: &Arc<WorkflowFile>,
        _: Launch,
        _: &Arc<Run>,
    ) -> Result<Outcome> {
        Err(Error::unsupported("workflows are not implemented"))
    }

    fn inspect(&self, _: &Arc<Host>, _: &Arc<WorkflowFile>, _: Launch) -> Inspection {
        let problems = vec![Error::unsupported("workflows are not implemented")];
        Inspection { problems, calls: Vec::new() }
    }
}
