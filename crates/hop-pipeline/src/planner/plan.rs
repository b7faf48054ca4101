//! A planned pipeline, and running it.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use penstock_core::{
    Code, Counter, Counters, Dataflow, Error, NodeId, Owner, Result, Run, RunState, closest,
};
use penstock_hop_values::{Rules, Schema};
use uuid::Uuid;

use super::Planner;
use super::frozen::Planned;
use crate::pipeline::same_name;
use crate::{
    Call, Execution, Host, Launch, Outcome, Override, Pipeline, Purpose, Scope, ScopeKind, Start,
};

pub struct Plan {
    pub dataflow: Dataflow,
    /// All that is wrong or doubtful. Only the [`refusals`](Self::refusals) keep it from running.
    pub problems: Vec<Error>,
    pub calls: Vec<Call>,
    pub execution: Arc<Execution>,
    schemas: Arc<[(String, Schema)]>,
}

pub struct Finished {
    pub outcome: Outcome,
    /// Why it failed. It has not been reported yet.
    pub error: Option<Error>,
    /// Each transform copy, with its counters.
    pub owners: Vec<Arc<Owner>>,
}

impl Finished {
    /// Adds the success and the counts of lines to `outcome`.
    pub fn new(outcome: Outcome, error: Option<Error>, owners: Vec<Arc<Owner>>) -> Self {
        let most = |of: fn(&Counters) -> &Counter| {
            owners.iter().map(|owner| of(&owner.counters).get()).max().unwrap_or(0)
        };
        let outcome = Outcome {
            success: error.is_none(),
            errors: u64::from(error.is_some()),
            lines_read: most(|counters| &counters.read),
            lines_written: most(|counters| &counters.written),
            lines_input: most(|counters| &counters.input),
            lines_output: most(|counters| &counters.output),
            lines_updated: most(|counters| &counters.updated),
            lines_rejected: most(|counters| &counters.rejected),
            ..outcome
        };
        Self { outcome, error, owners }
    }
}

impl Plan {
    /// Fails only where no transform is at fault; see [`problems`](Self::problems) for the rest.
    pub fn new(host: &Arc<Host>, pipeline: &Pipeline, mut launch: Launch) -> Result<Self> {
        let is_replanned = launch.start.is_some();
        let execution = Arc::new(start_execution(host, pipeline, &mut launch)?);
        if !is_replanned {
            execution.scope.begin_transaction_if(&execution.configuration);
            if execution.step.is_some() {
                execution.scope.transaction.get_or_init(Default::default);
            }
            start_transforms(pipeline, &execution, &launch)?;
        }
        let tap = |(name, tap): &(String, Override)| Ok((tapped(pipeline, name)?, tap.clone()));
        let taps = launch.taps.iter().map(tap).collect::<Result<Vec<_>>>()?;
        let mut planner = Planner::new(pipeline, execution, &launch)?;
        let schemas = planner.plan_all(&taps);
        // If its mappings passed the limit, that is one problem, and not one of each.
        planner.execution.count_transforms(0)?;
        let Planner { mut dataflow, mut problems, calls, execution, variables, .. } = planner;
        if execution.callers.is_empty() {
            problems.extend(host.runners.runner_for(&execution).err());
            if execution.purpose == Purpose::Check {
                problems
                    .extend(host.streams.check_mappings(&execution.file, &dataflow.owners()).err());
            }
        }
        let schemas: Arc<[_]> = schemas.into();
        dataflow.definition = Some(Arc::new(Planned {
            execution: execution.clone(),
            variables,
            schemas: schemas.clone(),
            unit_test: launch.unit_test,
            taps: launch.taps.into_iter().map(|(name, _)| name).collect(),
        }));
        Ok(Self { dataflow, problems, calls, execution, schemas })
    }

    /// The fields that a transform gives.
    pub fn schema_of(&self, transform: &str) -> Option<&Schema> {
        self.schemas.iter().find(|(name, _)| same_name(name, transform)).map(|(_, schema)| schema)
    }

    pub fn refusals(&self) -> impl Iterator<Item = &Error> {
        self.problems.iter().filter(|p| !matches!(p.code, Code::Warning | Code::FailsOnFirstRow))
    }

    /// Runs the pipeline as `run`, which must be its alone. A refusal is a failure here too; one
    /// that is `Unsupported` comes first, and the caller must not let a failure hop swallow it.
    pub fn run(self, run: &Arc<Run>) -> Finished {
        let owners = self.dataflow.owners();
        let refusal = self.refusals().min_by_key(|p| p.code != Code::Unsupported).cloned();
        let error = refusal.or_else(|| {
            self.problems.iter().filter(|p| p.is_warning()).for_each(|p| run.report(p));
            let runner = self.execution.host.runners.runner_for(&self.execution);
            runner.and_then(|runner| runner.run(self.dataflow, run)).err()
        });
        let ended = self.execution.scope.end_transaction(error.is_none());
        let error = error.or(ended.err());
        let outcome = Outcome {
            stopped: run.state() >= RunState::Stopped,
            ..self.execution.update_outcome(std::mem::take)
        };
        Finished::new(outcome, error, owners)
    }

    /// The first copy of one of this pipeline's own transforms.
    pub(super) fn node_of(&self, transform: &str) -> Option<NodeId> {
        self.dataflow.nodes.iter().position(|node| {
            node.role.is_none()
                && node.owner.callers.len() == self.execution.callers.len()
                && same_name(&node.owner.name, transform)
        })
    }
}

/// Nothing starts unless the settings of all can be read.
fn start_transforms(
    pipeline: &Pipeline,
    execution: &Arc<Execution>,
    launch: &Launch,
) -> Result<()> {
    let all =
        pipeline.members.iter().enumerate().map(|(at, own)| (pipeline.entry(at), &own.settings));
    let all = all.filter(|(entry, _)| {
        !launch.replacements.iter().any(|(name, _)| same_name(name, &entry.name))
    });
    let all = all
        .map(|(entry, settings)| Some((entry, settings.as_ref().ok()?)))
        .collect::<Option<Vec<_>>>();
    for (entry, settings) in
        all.filter(|_| launch.purpose == crate::Purpose::Run).unwrap_or_default()
    {
        settings
            .start(execution, &entry.name)
            .map_err(|error| error.within(&entry.name, &entry.position))?;
    }
    Ok(())
}

fn start_execution(
    host: &Arc<Host>,
    pipeline: &Pipeline,
    launch: &mut Launch,
) -> Result<Execution> {
    let file = pipeline.file.clone();
    let mut variables = std::mem::take(&mut launch.variables);
    file.set_internal_variables(&mut variables);
    let name = launch.run_configuration.as_ref().map(|name| variables.resolve(name));
    let configuration = host.project.pipeline_run_configuration(name.as_deref())?;
    for (name, value) in &configuration.variables {
        let value = variables.resolve(value);
        variables.set(name, value);
    }
    let start = || Start { variables, time: SystemTime::now(), id: Uuid::new_v4().as_u128() };
    let Start { variables, time, id } = launch.start.take().unwrap_or_else(start);
    Ok(Execution {
        host: host.clone(),
        purpose: launch.purpose,
        configuration,
        rules: Rules::new(&|name| variables.get(name).map(str::to_owned))?,
        scope: Scope::new(ScopeKind::Pipeline, &file.name, launch.parent.take(), variables),
        file,
        previous: std::mem::take(&mut launch.previous),
        started: time,
        step: launch.step.clone(),
        id: Uuid::from_u128(id),
        callers: std::mem::take(&mut launch.callers),
        outcome: launch.embedded_in.as_ref().map_or_else(Arc::default, |e| e.outcome.clone()),
        transforms: launch.embedded_in.as_ref().map_or_else(Arc::default, |e| e.transforms.clone()),
        shared: Mutex::default(),
    })
}

fn tapped(pipeline: &Pipeline, name: &str) -> Result<usize> {
    pipeline.member_named(name).ok_or_else(|| {
        let error = Error::invalid(format!("{} runs no transform {name:?}", pipeline.file.file));
        match closest(name, pipeline.file.transforms.iter().map(|entry| entry.name.as_str())) {
            Some(similar) if !same_name(similar, name) => {
                error.hint(format!("did you mean {similar:?}?"))
            }
            Some(_) => error.hint("all of its hops are disabled"),
            None => error,
        }
    })
}
