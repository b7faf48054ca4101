//! What is common to starting another pipeline or workflow.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use penstock_core::{Caller, Result, Run};
use penstock_hop_model::{Parameter, Variables};
use penstock_hop_pipeline::{Launch, PlanContext};
use penstock_hop_values::non_empty;

/// How many files deep a parent looks to learn a child's fields. A file may call itself.
const MOST_LOOKS: usize = 3;

/// A launch with the transform's variables. With no run configuration named, the parent's goes on.
pub fn launch(cx: &PlanContext, run_configuration: &str) -> Launch {
    let execution = cx.execution();
    let named = non_empty(&cx.resolve(run_configuration));
    Launch {
        parent: Some(execution.scope.clone()),
        run_configuration: named.or_else(|| Some(execution.configuration.name.clone())),
        ..Launch::new(cx.variables().clone())
    }
}

/// The transform, and then those that it runs inside.
pub fn callers(cx: &PlanContext) -> Vec<Caller> {
    [&[cx.caller()], cx.execution().callers.as_slice()].concat()
}

/// `launch` as it stands now. A variable that was set since the parent started, such as by an
/// earlier child, is added; one that the parent started with keeps that value.
pub fn refreshed(launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    let current = launch.parent.as_ref().map(|parent| parent.variables()).unwrap_or_default();
    for (name, value) in current.iter() {
        if launch.variables.get(name).is_none() {
            launch.variables.set(name, value);
        }
    }
    launch
}

/// The child, or a program, may read any file that the parent has finished.
pub fn start(parent: &Arc<Run>) -> Result<Arc<Run>> {
    parent.check()?;
    parent.files().settle(Path::new("/"))?;
    parent.child(None)
}

/// Gives its default to each parameter without a value. A variable of the parent counts as a value,
/// except where the default is empty and the parameter is not `passed`.
pub fn apply_defaults(
    declared: &[Parameter],
    variables: &mut Variables,
    passed: impl Fn(&str) -> bool,
) {
    for Parameter { name, default, .. } in declared {
        if variables.get(name).is_none_or(str::is_empty) || (default.is_empty() && !passed(name)) {
            variables.set(name, default);
        }
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

/// Runs `look`, which plans another file, unless too many such looks are already under way.
pub fn look_ahead<T>(look: impl FnOnce() -> Option<T>) -> Option<T> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth >= MOST_LOOKS {
        return None;
    }
    DEPTH.set(depth + 1);
    let found = look();
    DEPTH.set(depth);
    found
}
