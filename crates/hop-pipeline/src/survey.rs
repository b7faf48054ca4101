//! Looks over a pipeline or a workflow and all that it calls, without running any of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Caller, Error, Position, Result};
use penstock_hop_model::{Parameter, Variables, activate_parameters};

use crate::{Host, Launch, Plan, Purpose};

/// A pipeline or a workflow that a transform or an action runs.
#[derive(Clone)]
pub struct Call {
    pub path: PathBuf,
    pub caller: Caller,
    /// Those that it would start with, as far as they are known beforehand.
    pub variables: Variables,
}

/// What one file shows by itself.
#[derive(Default)]
pub struct Inspection {
    pub problems: Vec<Error>,
    pub calls: Vec<Call>,
}

pub fn is_workflow(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hwf"))
}

/// Whether a file name holds a variable that only a run can give.
pub fn is_unresolved(path: &Path) -> bool {
    let path = path.to_string_lossy();
    path.contains("${") || path.matches("%%").count() > 1
}

/// Every problem in the file at `path` and in those that it calls.
/// `parameters` are as given on the command line.
pub fn survey(
    host: &Arc<Host>,
    path: &Path,
    launch: Launch,
    parameters: &[(String, String)],
) -> Vec<Error> {
    match inspect(host, path, launch, parameters) {
        Ok(Inspection { mut problems, calls }) => {
            problems.extend(survey_calls(host, path, calls));
            problems
        }
        Err(error) => vec![error.at(Position::file(path.to_string_lossy()))],
    }
}

/// Every problem in the files that `calls` lead to from `root`. Each file is looked at once.
pub fn survey_calls(host: &Arc<Host>, root: &Path, calls: Vec<Call>) -> Vec<Error> {
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut seen = HashSet::new();
    let mut problems = Vec::new();
    let mut pending: Vec<_> = calls.into_iter().rev().map(|call| (call, Vec::new())).collect();
    while let Some((Call { path, caller, variables }, mut chain)) = pending.pop() {
        if seen.is_empty() {
            seen.insert(identity(root));
        }
        if is_unresolved(&path) || !seen.insert(identity(&path)) {
            continue;
        }
        chain.insert(0, caller);
        let inspection = inspect(host, &path, Launch::new(variables), &[])
            .unwrap_or_else(|error| Inspection { problems: vec![error], calls: Vec::new() });
        problems.extend(inspection.problems.into_iter().map(|error| error.called_by(&chain)));
        pending.extend(inspection.calls.into_iter().rev().map(|call| (call, chain.clone())));
    }
    problems
}

fn inspect(
    host: &Arc<Host>,
    path: &Path,
    launch: Launch,
    parameters: &[(String, String)],
) -> Result<Inspection> {
    let launch = |declared: &[Parameter]| {
        let mut launch = Launch { purpose: Purpose::Check, ..launch };
        activate_parameters(declared, parameters, &mut launch.variables);
        launch
    };
    if is_workflow(path) {
        let file = host.project.workflow(path)?;
        return Ok(host.workflows.inspect(host, &file, launch(&file.parameters)));
    }
    let pipeline = host.pipeline(path)?;
    let Plan { problems, calls, .. } =
        Plan::new(host, &pipeline, launch(&pipeline.file.parameters))?;
    Ok(Inspection { problems, calls })
}
