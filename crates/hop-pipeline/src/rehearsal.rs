//! Learns from a pipeline's rows, before its run, what its plan depends on.

use std::sync::Arc;

use penstock_core::{Error, LogLevel, Reporter, Resources, Result, Run};

use crate::{Launch, Override, Pipeline, Plan, PlanContext, Purpose};

/// What is learned is small; rows that need more are not worth computing twice.
const MEMORY: usize = 128 << 20;

impl PlanContext<'_> {
    /// Silently previews the pipeline that is being planned. See [`Launch`] for the arguments.
    pub fn rehearse(
        &self,
        replacements: Vec<(String, Override)>,
        taps: Vec<(String, Override)>,
    ) -> Result<()> {
        let execution = self.execution();
        let launch = Launch {
            purpose: Purpose::Preview,
            replacements,
            taps,
            parent: Some(execution.scope.clone()),
            previous: execution.previous.clone(),
            run_configuration: Some(execution.configuration.name.clone()),
            ..Launch::new(execution.scope.variables())
        };
        let pipeline = Pipeline::new(execution.file.clone(), &self.host().registry);
        let run = Run::new(Resources::new(1, MEMORY, Arc::new(Silence)), LogLevel::Nothing);
        Plan::new(self.host(), &pipeline, launch)?.run(&run).error.map_or(Ok(()), Err)
    }
}

struct Silence;

impl Reporter for Silence {
    fn line(&self, _: LogLevel, _: &str) {}

    fn problem(&self, _: &Error) {}
}
