//! The Set variables action.

use penstock_core::{Error, LogLevel, Position, Result, quoted};
use penstock_files::charset::Charset;
use penstock_files::properties;
use penstock_hop_model::{Variables, local_path};
use penstock_hop_pipeline::{Outcome, ScopeKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext, InspectContext};

/// Sets variables, from a list or from a properties file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetVariables {
    /// Resolves variables in the names and values now, and not when the values are used.
    replacevars: bool,
    /// A properties file in UTF-8, whose entries are set first.
    filename: String,
    /// Where the file's entries are set.
    file_variable_type: Reach,
    /// The variables to set, in order.
    #[serde(rename = "fields/field")]
    fields: Vec<Assignment>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Assignment {
    /// The variable.
    variable_name: String,
    /// Its value.
    variable_value: String,
    /// Where it is set.
    variable_type: Reach,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Reach {
    /// This workflow.
    #[serde(alias = "CURRENT_JOB")]
    CurrentWorkflow,
    /// This workflow and the one that called it, which must exist.
    #[serde(alias = "PARENT_JOB")]
    ParentWorkflow,
    /// This workflow and all that led to it.
    #[serde(alias = "ROOT_JOB")]
    RootWorkflow,
    /// Everything that led to this workflow, pipelines too, and all that starts later.
    #[default]
    #[serde(other)]
    Jvm,
}

impl Action for SetVariables {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename]
    }

    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        // An earlier action may be about to write the file.
        let from_file = cx.known(&self.filename).and_then(|name| self.read(&name, drop).ok());
        for assignment in from_file.iter().flatten().chain(&self.fields) {
            self.apply(assignment, &mut cx.variables)?;
        }
        Ok(())
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let mut variables = cx.variables.clone();
        let from_file =
            self.read(&cx.resolve(&self.filename)?, |warning| cx.run.report(&warning))?;
        for assignment in from_file.iter().chain(&self.fields) {
            let Some((name, value)) = self.apply(assignment, &mut variables)? else { continue };
            let set_in = |workflows: usize| {
                let scopes = cx.scope.chain().filter(|scope| scope.kind == ScopeKind::Workflow);
                let scopes: Vec<_> = scopes.take(workflows).collect();
                scopes.iter().for_each(|scope| scope.update(|all| all.set(&name, &value)));
                scopes.len()
            };
            match assignment.variable_type {
                Reach::CurrentWorkflow => _ = set_in(1),
                Reach::RootWorkflow => _ = set_in(usize::MAX),
                Reach::Jvm => cx.scope.set_everywhere(cx.run, &name, &value),
                Reach::ParentWorkflow => {
                    if set_in(2) < 2 {
                        let message =
                            format!("there is no parent workflow to set {} in", quoted(&name));
                        return Err(Error::failed(message));
                    }
                }
            }
            cx.log(LogLevel::Detailed, &format!("Set variable {name} to value [{value}]"));
        }
        Ok(true)
    }
}

impl SetVariables {
    fn read(&self, name: &str, warn: impl FnMut(Error)) -> Result<Vec<Assignment>> {
        if name.is_empty() {
            return Ok(Vec::new());
        }
        let path = local_path(name)?;
        let bytes = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
        let text = Charset::default().decode_file(&bytes);
        properties::doubt(&text, &path.to_string_lossy()).into_iter().for_each(warn);
        let pairs = properties::parse(&text)
            .map_err(|error| error.in_data(Some(Position::file(path.to_string_lossy()))))?;
        let assignments = pairs.into_iter().map(|(variable_name, variable_value)| Assignment {
            variable_name,
            variable_value,
            variable_type: self.file_variable_type,
        });
        Ok(assignments.collect())
    }

    /// Returns the name and the value as they were set.
    fn apply(
        &self,
        line: &Assignment,
        variables: &mut Variables,
    ) -> Result<Option<(String, String)>> {
        let text = |text: &str| {
            if self.replacevars { variables.try_resolve(text) } else { Ok(text.to_owned()) }
        };
        let (name, value) = (text(&line.variable_name)?, text(&line.variable_value)?);
        if name.is_empty() {
            return Ok(None);
        }
        variables.set(&name, &value);
        Ok(Some((name, value)))
    }
}
