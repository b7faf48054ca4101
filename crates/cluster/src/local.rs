//! Schedules tasks on this machine, with no cluster.

use std::sync::Arc;

use penstock_core::{Result, Run};

use crate::{Job, JobEnd, Scheduler, execute_task};

/// Runs one task after another, each as a process of its own.
pub struct LocalProcesses;

impl Scheduler for LocalProcesses {
    fn run(&self, job: &Job, run: &Arc<Run>) -> Result<JobEnd> {
        let mut outputs: Vec<Vec<Vec<u8>>> = Vec::new();
        for stage in &job.stages {
            let inputs = stage.after.iter().flat_map(|&earlier| &outputs[earlier]);
            let inputs: Vec<&[u8]> = inputs.map(Vec::as_slice).collect();
            let execute = |task| execute_task(&stage.payload, task, &inputs, &|| run.is_over());
            match (0..stage.tasks).map(|task| Ok(execute(task)?.output)).collect() {
                Ok(results) => outputs.push(results),
                Err(error) => return run.check().map(|()| JobEnd::Lost(error)),
            }
        }
        Ok(JobEnd::Done)
    }
}
