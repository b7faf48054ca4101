//! Workflow executor.

use std::sync::Arc;

use penstock_core::{Batch, Caller, Error, NodeContext, Result};
use penstock_hop_model::WorkflowFile;
use penstock_hop_pipeline::{Host, Links, Outcome, PlanContext, Purpose, Step, Transform};
use penstock_hop_values::{Field, Schema, ValueType, non_empty};
use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::{Common, ParameterValue};
use super::{Call, Callee, Cell, FileName, Grouping, Outputs, step};
use crate::layout::Layout;
use crate::{child, declared};

/// Runs a workflow for each row or group of rows, which it gets as result rows. The first row of a
/// group gives the parameters. A workflow that fails does not fail this pipeline.
///
/// # Limits
///
/// - A group is held in memory, within `--memory`.
/// - Pipelines and workflows nest at most 100 deep.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WorkflowExecutor {
    #[serde(rename = ".")]
    common: Common,
    /// Values for the workflow's parameters and variables.
    #[serde(rename = "parameters/variablemapping", alias = "parameters/variable_mapping")]
    parameters: Vec<ParameterValue>,
}

impl Transform for WorkflowExecutor {
    fn links(&self) -> Links {
        Links::targets(self.common.targets())
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let common = &self.common;
        let file = FileName::new(cx, common)?;
        let fixed = match &file {
            FileName::Fixed(path) if cx.execution().purpose == Purpose::Run => {
                Some(cx.host().project.workflow(path)?)
            }
            _ => None,
        };
        let argument = |ParameterValue { variable, field, input }: &ParameterValue| {
            let cell =
                (!field.is_empty()).then(|| Cell::new(cx, &cx.resolve(field))).transpose()?;
            Ok(Argument { name: variable.clone(), cell, fixed: cx.resolve(input) })
        };
        let callee = ChildWorkflow {
            host: cx.host().clone(),
            fixed,
            arguments: self
                .parameters
                .iter()
                .filter(|listed| listed.is_named())
                .map(argument)
                .collect::<Result<_>>()?,
            callers: child::callers(cx),
            run_configuration: non_empty(&cx.resolve(&common.run_configuration)),
        };
        let file_field = |name| Field::new(name, ValueType::String).with_length(255, 0);
        let outputs = Outputs {
            report_has_input: true,
            result_rows: declared::schema(cx, &common.result_rows_fields),
            result_file: non_empty(&common.result_file_field).map(file_field),
            copies_input: false,
        };
        step(cx, common, callee, file, Grouping::new(cx, common, Some(1))?, outputs)
    }
}

struct Argument {
    name: String,
    cell: Option<Cell>,
    /// For one without a field.
    fixed: String,
}

struct ChildWorkflow {
    host: Arc<Host>,
    /// Unless a field names it.
    fixed: Option<Arc<WorkflowFile>>,
    arguments: Vec<Argument>,
    run_configuration: Option<String>,
    callers: Vec<Caller>,
}

impl Callee for ChildWorkflow {
    fn leading_row(group: &[Batch]) -> Option<Batch> {
        Some(group.first()?.slice(0, 1))
    }

    fn run(&self, Call { path, mut launch, row, run }: Call, _: &NodeContext) -> Result<Outcome> {
        let file = self.fixed.clone().map_or_else(|| self.host.project.workflow(path), Ok)?;
        let mut passed = Vec::new();
        for Argument { name, cell, fixed } in &self.arguments {
            let value = cell.as_ref().map_or_else(|| Ok(fixed.clone()), |cell| cell.text(row))?;
            if !value.is_empty() || !file.parameters.iter().any(|declared| declared.name == *name) {
                launch.variables.set(name, value);
                passed.push(name.as_str());
            }
        }
        child::apply_defaults(&file.parameters, &mut launch.variables, |name| {
            passed.contains(&name)
        });
        launch.run_configuration.clone_from(&self.run_configuration);
        launch.callers.clone_from(&self.callers);
        self.host.workflows.run(&self.host, &file, launch, run)
    }

    fn result_rows(
        layout: &Layout,
        given: &Schema,
        batch: &Batch,
        _: &NodeContext,
    ) -> Result<Batch> {
        let mut pairs = layout.schema.iter().zip(given);
        if let Some((listed, found)) = pairs.find(|(listed, found)| listed.kind != found.kind) {
            let message = format!(
                "the result field {:?} is listed as {}, but in its place comes {:?} of type {}",
                listed.name, listed.kind, found.name, found.kind
            );
            return Err(Error::failed(message).hint("result fields are taken by position"));
        }
        layout.by_position(given, batch)
    }
}
