//! Set variables.

use std::sync::Arc;

use penstock_core::{Batch, Error, LogLevel, NodeContext, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{Column, PlanContext, Scope, ScopeKind, Step, Transform};
use penstock_hop_values::{Formatter, non_empty};
use schemars::JsonSchema;
use serde::Deserialize;

/// Sets variables from the fields of a single row, for what runs after this pipeline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetVariable {
    /// The variables to set.
    #[serde(rename = "fields/field")]
    fields: Vec<Assignment>,
    /// Whether numbers are written with their masks.
    use_formatting: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Assignment {
    /// The field that holds the value.
    field_name: String,
    /// The variable.
    variable_name: String,
    /// Where the variable is valid, besides this pipeline and the pipelines that run it.
    variable_type: Reach,
    /// The value if no row comes. Without one, the variable stays as it is.
    default_value: String,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum Reach {
    /// In the workflow that runs the pipeline.
    #[serde(rename = "PARENT_WORKFLOW", alias = "PARENT_JOB")]
    Parent,
    /// In that workflow and the one above it.
    #[serde(rename = "GP_WORKFLOW", alias = "GP_JOB")]
    Grandparent,
    /// In all the workflows above the pipeline.
    #[serde(rename = "ROOT_WORKFLOW", alias = "ROOT_JOB")]
    Root,
    /// In all that led to this pipeline, and in all that starts later.
    #[default]
    #[serde(rename = "JVM", other)]
    Everywhere,
}

impl Transform for SetVariable {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let compile = |(index, line): (usize, &Assignment)| {
            if line.variable_name.is_empty() {
                return Err(Error::on_first_row(format!("line {} names no variable", index + 1)));
            }
            let source = || -> Result<_> {
                let column = cx.main().column(&line.field_name)?;
                let formatter =
                    if self.use_formatting { Formatter::new } else { Formatter::compatible };
                Ok((formatter(cx.rules(), column.stored_field())?, column))
            };
            Ok(Setting {
                name: line.variable_name.clone(),
                reach: line.variable_type,
                source: cx.main().is_connected().then(source).transpose()?,
                default: non_empty(&line.default_value).map(|text| cx.resolve(&text)),
            })
        };
        let settings = self.fields.iter().enumerate().map(compile).collect::<Result<_>>()?;
        let setter = Setter { settings, scope: cx.execution().scope.clone(), has_row: false };
        Ok(Step::new(cx.input().clone(), Task::stateful(setter)).with_effects())
    }
}

struct Setting {
    name: String,
    reach: Reach,
    source: Option<(Formatter, Column)>,
    default: Option<String>,
}

struct Setter {
    settings: Vec<Setting>,
    scope: Arc<Scope>,
    has_row: bool,
}

impl Stateful for Setter {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        if !std::mem::replace(&mut self.has_row, true) {
            let first = batch.slice(0, 1);
            for setting in &self.settings {
                let Some((formatter, column)) = &setting.source else { continue };
                let texts = formatter.format(column.stored(&first))?;
                self.set(setting, texts.iter().flatten().next().unwrap_or_default(), out.cx());
            }
            if batch.len() == 1 {
                return out.emit(batch);
            }
        }
        Err(Error::failed("more than one row came, and variables can be set from only one")
            .hint("filter or group the rows first"))
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        for setting in self.settings.iter().filter(|_| !self.has_row) {
            if let Some(default) = &setting.default {
                self.set(setting, default, out.cx());
            }
        }
        Ok(())
    }
}

impl Setter {
    fn set(&self, Setting { name, reach, .. }: &Setting, value: &str, cx: &NodeContext) {
        let is_pipeline = |scope: &&Scope| scope.kind == ScopeKind::Pipeline;
        let set_up_to = |workflows: usize| {
            let above = self.scope.chain().filter(|scope| !is_pipeline(scope));
            for scope in self.scope.chain().take_while(is_pipeline).chain(above.take(workflows)) {
                scope.update(|variables| variables.set(name, value));
            }
        };
        match reach {
            Reach::Parent => set_up_to(1),
            Reach::Grandparent => set_up_to(2),
            Reach::Root => set_up_to(usize::MAX),
            Reach::Everywhere => self.scope.set_everywhere(cx.run(), name, value),
        }
        cx.log(LogLevel::Basic, &format!("Set variable {name} to value [{value}]"));
    }
}
