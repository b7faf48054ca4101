//! A Hop pipeline or workflow, made ready to run.

use std::path::Path;
use std::sync::Arc;

use penstock_core::{Code, Error, Owner, Result, Run};
use penstock_hop_model::{Parameter, activate_parameters};
use penstock_hop_pipeline::{
    Call, Host, Launch, Plan, Purpose, ScopeKind, is_workflow, survey_calls,
};
use penstock_hop_workflow::LogPipelines;
use penstock_transforms_streams::Stream;

#[derive(Default)]
pub struct HopOptions {
    pub parameters: Vec<(String, String)>,
    pub run_configuration: Option<String>,
    pub start_action: Option<String>,
    pub allows_unsupported: bool,
}

pub struct HopRun {
    pub name: String,
    /// It must not start if there are any.
    pub refusals: Vec<Error>,
    /// A workflow has none.
    pub owners: Vec<Arc<Owner>>,
    pub start: Start,
}

type Start = Box<dyn FnOnce(&Arc<Run>) -> Result<()>>;

impl HopOptions {
    pub fn launch(&self, host: &Host, declared: &[Parameter]) -> Launch {
        let mut variables = host.project.variables().clone();
        activate_parameters(declared, &self.parameters, &mut variables);
        Launch { run_configuration: self.run_configuration.clone(), ..Launch::new(variables) }
    }

    pub fn prepare(&self, host: &Arc<Host>, path: &Path) -> Result<HopRun> {
        let (mut prepared, calls) = match is_workflow(path) {
            true => self.workflow(host, path)?,
            false => self.pipeline(host, path)?,
        };
        if !self.allows_unsupported {
            let called = survey_calls(host, path, calls).into_iter();
            prepared.refusals.extend(called.filter(|problem| problem.code == Code::Unsupported));
        }
        Ok(prepared)
    }

    fn pipeline(&self, host: &Arc<Host>, path: &Path) -> Result<(HopRun, Vec<Call>)> {
        let pipeline = host.pipeline(path)?;
        let launch = self.launch(host, &pipeline.file.parameters);
        let logs =
            LogPipelines::new(host, ScopeKind::Pipeline, path, launch.variables.clone(), true)?;
        if host.streams.is_one(&pipeline.file) {
            let stream = Stream::open(host, &pipeline, launch, None)?;
            let (name, owners, calls) =
                (pipeline.file.name.clone(), stream.owners(), stream.calls());
            let start =
                Box::new(move |run: &Arc<Run>| logs.around(run, |run| stream.follow(run))?);
            return Ok((HopRun { name, refusals: Vec::new(), owners, start }, calls));
        }
        let plan = Plan::new(host, &pipeline, launch)?;
        let (refusals, calls) = (plan.refusals().cloned().collect(), plan.calls.clone());
        let (name, owners) = (pipeline.file.name.clone(), plan.dataflow.owners());
        let start =
            move |run: &Arc<Run>| logs.around(run, |run| plan.run(run))?.error.map_or(Ok(()), Err);
        Ok((HopRun { name, refusals, owners, start: Box::new(start) }, calls))
    }

    fn workflow(&self, host: &Arc<Host>, path: &Path) -> Result<(HopRun, Vec<Call>)> {
        let file = host.project.workflow(path)?;
        let launch = Launch {
            start_action: self.start_action.clone(),
            ..self.launch(host, &file.parameters)
        };
        let for_check = Launch { purpose: Purpose::Check, ..launch.clone() };
        let mut inspection = host.workflows.inspect(host, &file, for_check);
        // Any other problem fails its action, and a failure hop may be waiting for that.
        inspection.problems.retain(|p| p.code == Code::Unsupported && !self.allows_unsupported);
        let (host, name) = (host.clone(), file.name.clone());
        let start = move |run: &Arc<Run>| match host.workflows.run(&host, &file, launch, run)? {
            outcome if outcome.success => Ok(()),
            _ => Err(Error::failed(format!("the workflow {} failed", file.name))),
        };
        let (refusals, owners) = (inspection.problems, Vec::new());
        Ok((HopRun { name, refusals, owners, start: Box::new(start) }, inspection.calls))
    }
}
