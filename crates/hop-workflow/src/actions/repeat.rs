//! The Repeat action.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use penstock_core::Result;
use penstock_hop_model::{Variables, local_path};
use penstock_hop_pipeline::{Host, Outcome, ScopeKind, is_workflow};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::child::{Child, ChildFile, Passed, activate};
use crate::log_file::{LogFile, LogName};
use crate::results::take_over;
use crate::{Action, ActionContext, InspectContext};

/// Runs a pipeline or a workflow again and again: until it fails, sets a variable or runs an End
/// repeat action.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Repeat {
    /// The pipeline or workflow.
    filename: String,
    /// The run configuration; empty for the project's default.
    run_configuration: String,
    /// The variable that ends the loop once it is set.
    variable_name: String,
    /// The value that it must have for that, in any letter case; empty for any.
    variable_value: String,
    /// The seconds to wait between rounds.
    delay: String,
    /// Starts each round with the variables that the round before ended with.
    keep_values: bool,
    /// Variables and parameters for the first round, or for each if values are not kept.
    #[serde(rename = "parameters/parameter")]
    parameters: Vec<Parameter>,
    /// Whether a parameter without a listed value takes the variable of its name, or else its default.
    /// In a file that lacks this setting, the variable beats any default but an empty one.
    pass_all_parameters: Option<bool>,
    /// Writes the log to a file too, at the end of each round.
    logfile_enabled: bool,
    /// The file, without its extension.
    logfile_base: String,
    /// The file's extension.
    logfile_extension: String,
    /// Adds to a file that exists.
    logfile_appended: bool,
    /// Adds `_yyyyMMdd` to the name.
    logfile_add_date: bool,
    /// Adds `_HHmmss` to the name.
    logfile_add_time: bool,
    /// Adds the round's number to the name, as in `_0001`.
    logfile_add_repetition: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Parameter {
    /// The variable or parameter.
    name: String,
    /// Its value.
    value: String,
}

impl Action for Repeat {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        let Some(name) = cx.known(&self.filename) else { return Ok(()) };
        let path = local_path(&name)?;
        let passed = self.fresh_values(&load(cx.host, &path)?, &cx.variables)?;
        cx.call(path, passed.variables);
        Ok(())
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let delay = Duration::from_secs(cx.number("the delay", &self.delay)?.unwrap_or(0));
        if self.is_done(cx, &cx.variables)? {
            return Ok(true);
        }
        let (path, mut kept) = (cx.path(&self.filename)?, None::<Variables>);
        for round in 1.. {
            let file = load(cx.host, &path)?;
            let passed = match &kept {
                Some(kept) => activate(file.parameters(), kept.clone(), |name| kept.get(name)),
                None => self.fresh_values(&file, &cx.scope.variables())?,
            };
            let child = Child {
                file: &file,
                run_configuration: &self.run_configuration,
                level: None,
                log_file: self.log_file(cx, round)?.map(Arc::new),
                timeout: None,
            };
            let ended = child.run(cx, passed, Outcome::default())?;
            if !ended.outcome.success || ended.ends_repeat || self.is_done(cx, &ended.variables)? {
                take_over(outcome, ended.outcome);
                break;
            }
            kept = self.keep_values.then_some(ended.variables);
            cx.run.sleep(delay)?;
        }
        Ok(outcome.errors == 0)
    }
}

fn load(host: &Host, path: &Path) -> Result<ChildFile> {
    let kind = if is_workflow(path) { ScopeKind::Workflow } else { ScopeKind::Pipeline };
    ChildFile::load(host, kind, path)
}

impl Repeat {
    fn fresh_values(&self, file: &ChildFile, parent: &Variables) -> Result<Passed> {
        let named = self.parameters.iter().filter(|parameter| !parameter.name.is_empty());
        let listed = named.map(|listed| Ok((&listed.name, parent.try_resolve(&listed.value)?)));
        let (listed, mut variables) = (listed.collect::<Result<Variables>>()?, parent.clone());
        variables.extend(listed.iter());
        if self.pass_all_parameters.is_some() {
            file.parameters().iter().for_each(|declared| variables.remove(&declared.name));
        }
        Ok(activate(file.parameters(), variables, |name| {
            let inherited = parent.get(name).filter(|_| self.pass_all_parameters == Some(true));
            listed.get(name).filter(|value| !value.is_empty()).or(inherited)
        }))
    }

    fn is_done(&self, cx: &ActionContext, variables: &Variables) -> Result<bool> {
        let value = variables.get(&variables.try_resolve(&self.variable_name)?).unwrap_or_default();
        let wanted = cx.resolve(&self.variable_value)?;
        Ok(!value.is_empty()
            && (wanted.is_empty() || wanted.to_lowercase() == value.to_lowercase()))
    }

    fn log_file(&self, cx: &ActionContext, round: u64) -> Result<Option<LogFile>> {
        let name = LogName {
            base: &self.logfile_base,
            date: self.logfile_add_date,
            time: self.logfile_add_time,
            repetition: self.logfile_add_repetition.then_some(round),
            extension: &self.logfile_extension,
        };
        let open = || LogFile::open(name.path(cx)?, self.logfile_appended, true);
        self.logfile_enabled.then(open).transpose()
    }
}
