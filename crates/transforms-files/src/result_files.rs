//! The files that a transform hands on to the workflow.

use std::path::Path;
use std::sync::Arc;

use penstock_core::Place;
use penstock_hop_pipeline::{Execution, PlanContext, Step};

#[derive(Clone)]
pub struct ResultFiles {
    /// `None` if the transform's option is off.
    execution: Option<Arc<Execution>>,
    transform: String,
    comment: &'static str,
}

impl ResultFiles {
    pub fn read(cx: &PlanContext, is_enabled: bool) -> Self {
        Self::new(cx, is_enabled, "Read by the transform")
    }

    pub fn written(cx: &PlanContext, is_enabled: bool) -> Self {
        Self::new(cx, is_enabled, "Written by the transform")
    }

    fn new(cx: &PlanContext, is_enabled: bool, comment: &'static str) -> Self {
        let execution = is_enabled.then(|| cx.execution().clone());
        Self { execution, transform: cx.name().to_owned(), comment }
    }

    /// Only the submitter can add to the run's result.
    pub fn place(&self, step: Step) -> Step {
        if self.execution.is_some() { step.placed(Place::Submitter) } else { step }
    }

    pub fn add(&self, path: &Path) {
        if let Some(execution) = &self.execution {
            execution.add_result_file(path.to_owned(), &self.transform, self.comment);
        }
    }
}
