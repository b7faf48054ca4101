//! Pipeline executor.

use std::sync::Arc;

use penstock_core::{Batch, Code, Error, NodeContext, Result};
use penstock_hop_model::Variables;
use penstock_hop_pipeline::{
    Host, Links, Outcome, Pipeline, Plan, PlanContext, Purpose, Step, Transform,
};
use penstock_hop_values::{Field, Schema, ValueType, non_empty};
use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::{Common, ParameterValue};
use super::{Call, Callee, Cell, FileName, Grouping, Outputs, step};
use crate::layout::{Layout, detached};
use crate::{child, declared, rows_to_result};

/// Runs a pipeline for each row or group of rows, which it can read with Get rows from result.
/// The last row of a group gives the parameters. A pipeline that fails does not fail this one.
///
/// # Differences from Hop
///
/// - Where a field names the pipeline, its result rows are passed on with the listed fields only,
///   found by name.
/// - A child sees a new variable that an earlier child has set, whatever its scope; in Hop only one
///   that is set for the whole process.
/// - A child that passes a limit, or holds what is not implemented, does fail this pipeline.
///
/// # Limits
///
/// - A group is held in memory, within `--memory`.
/// - Pipelines and workflows nest at most 100 deep.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PipelineExecutor {
    #[serde(rename = ".")]
    common: Common,
    /// Values for the pipeline's parameters and variables.
    #[serde(rename = "parameters/variable_mapping", alias = "parameters/variablemapping")]
    parameters: Vec<ParameterValue>,
    /// Whether a parameter with an empty default takes the variable of its name.
    #[serde(rename = "inherit_all_vars", alias = "parameters/inherit_all_vars")]
    inherit_all: bool,
    /// The transform that gets a copy of the input rows.
    #[serde(rename = "executors_output_transform")]
    input_target: String,
}

impl Transform for PipelineExecutor {
    fn links(&self) -> Links {
        Links::targets(self.common.targets().into_iter().chain([self.input_target.as_str()]))
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let common = &self.common;
        let file = FileName::new(cx, common)?;
        let fixed = match &file {
            FileName::Fixed(path) if cx.execution().purpose == Purpose::Run => {
                Some(cx.host().pipeline(path)?)
            }
            FileName::Fixed(path) => cx.host().pipeline(path).ok(),
            FileName::InField(_) => None,
        };
        let arguments = self
            .parameters
            .iter()
            .filter(|listed| listed.is_named())
            .map(|listed| Argument::new(cx, listed));
        let callee = ChildPipeline {
            host: cx.host().clone(),
            fixed,
            arguments: arguments.collect::<Result<_>>()?,
            inherit_all: self.inherit_all,
        };
        let foreseen =
            (!common.result_rows_target.is_empty()).then(|| callee.result_fields(cx, common));
        let outputs = Outputs {
            report_has_input: false,
            result_rows: foreseen
                .flatten()
                .unwrap_or_else(|| declared::schema(cx, &common.result_rows_fields)),
            result_file: non_empty(&common.result_file_field)
                .map(|name| Field::new(name, ValueType::String)),
            copies_input: !self.input_target.is_empty(),
        };
        step(cx, common, callee, file, Grouping::new(cx, common, None)?, outputs)
    }
}

struct Argument {
    name: String,
    cell: Option<Cell>,
    fallback: String,
    /// With neither a field nor a value, the parent's variable may stand.
    is_open: bool,
}

impl Argument {
    fn new(
        cx: &PlanContext,
        ParameterValue { variable, field, input }: &ParameterValue,
    ) -> Result<Self> {
        let exists = cx.input().iter().any(|given| given.name == *field);
        if !exists && !child::is_blank(field) {
            let message =
                format!("there is no field {field:?}, so it does not set the parameter {variable}");
            cx.warn(Error::warning(message).hint("letter case counts in this name"));
        }
        Ok(Self {
            name: variable.clone(),
            cell: exists.then(|| Cell::new(cx, field)).transpose()?,
            fallback: input.clone(),
            is_open: child::is_blank(field) && child::is_blank(input),
        })
    }
}

struct ChildPipeline {
    host: Arc<Host>,
    /// Unless a field names it.
    fixed: Option<Arc<Pipeline>>,
    arguments: Vec<Argument>,
    inherit_all: bool,
}

impl ChildPipeline {
    fn pass_parameters(
        &self,
        pipeline: &Pipeline,
        row: Option<&Batch>,
        variables: &mut Variables,
    ) -> Result<()> {
        for Argument { name, cell, fallback, is_open } in &self.arguments {
            let given = cell.as_ref().zip(row).map(|(cell, row)| cell.text(row)).transpose()?;
            let value = given.as_deref().filter(|text| !child::is_blank(text)).unwrap_or(fallback);
            let value = variables.resolve(if child::is_blank(value) { "" } else { value });
            if !(*is_open && self.inherit_all && variables.get(name).is_some()) {
                variables.set(name, value);
            }
        }
        let is_listed = |name: &str| self.arguments.iter().any(|argument| argument.name == name);
        child::apply_defaults(&pipeline.file.parameters, variables, |name| {
            self.inherit_all || is_listed(name)
        });
        Ok(())
    }

    /// Result rows keep the child's own fields, whatever the list says, so plan it to see them.
    fn result_fields(&self, cx: &PlanContext, common: &Common) -> Option<Schema> {
        let pipeline = self.fixed.as_ref()?;
        let mut launch = child::launch(cx, &common.run_configuration);
        launch.purpose = Purpose::Check;
        launch.previous.rows.schema = cx.input().eager();
        self.pass_parameters(pipeline, None, &mut launch.variables).ok()?;
        let plan = child::look_ahead(|| Plan::new(&self.host, pipeline, launch).ok())?;
        if !declared::is_reliable(&plan) {
            return None;
        }
        let transforms = pipeline.file.transforms.iter();
        let exits =
            transforms.filter(|entry| entry.plugin.eq_ignore_ascii_case(rows_to_result::ID));
        exits.filter_map(|entry| plan.schema_of(&entry.name)).next().map(detached)
    }
}

impl Callee for ChildPipeline {
    fn leading_row(group: &[Batch]) -> Option<Batch> {
        let last = group.last()?;
        Some(last.slice(last.len().checked_sub(1)?, 1))
    }

    fn run(
        &self,
        Call { path, mut launch, row, run }: Call,
        parent: &NodeContext,
    ) -> Result<Outcome> {
        let pipeline = self.fixed.clone().map_or_else(|| self.host.pipeline(path), Ok)?;
        self.pass_parameters(&pipeline, Some(row), &mut launch.variables)?;
        let plan = Plan::new(&self.host, &pipeline, launch)?;
        let starts = plan.refusals().next().is_none();
        let finished = plan.run(run);
        match finished.error {
            Some(error)
                if matches!(
                    error.code,
                    Code::Unsupported | Code::Limit | Code::Cancelled | Code::Internal
                ) =>
            {
                return Err(error);
            }
            Some(error) => run.report(&parent.owner().blame(error)),
            None => {}
        }
        Ok(Outcome { success: starts, ..finished.outcome })
    }

    fn result_rows(
        layout: &Layout,
        given: &Schema,
        batch: &Batch,
        cx: &NodeContext,
    ) -> Result<Batch> {
        layout.by_name(given, batch, cx)
    }
}
