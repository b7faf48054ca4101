//! Simple mapping, and the two transforms at which rows enter and leave a mapping.

use std::sync::Arc;

use penstock_core::{Error, MAX_RUN_DEPTH, Result, Task};
use penstock_hop_model::PipelineFile;
use penstock_hop_pipeline::{Launch, Override, Plan, PlanContext, Purpose, Step, Transform};
use penstock_hop_values::Schema;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::child;
use crate::declared::{self, DeclaredField};

pub const INPUT_ID: &str = "MappingInput";
pub const OUTPUT_ID: &str = "MappingOutput";

/// Passes the rows through another pipeline, from its Mapping input to its Mapping output.
///
/// # Limits
///
/// - A mapping cannot include itself, directly or through others.
/// - Mappings nest at most 100 deep.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {
    "INPUT_SOURCE_TRANSFORM": "mappings/input/mapping/input_transform",
    "INPUT_TARGET_TRANSFORM": "mappings/input/mapping/output_transform",
    "INPUT_DESCRIPTION": "mappings/input/mapping/description",
    "INPUT_MAIN_PATH": "mappings/input/mapping/main_path",
    "OUTPUT_SOURCE_TRANSFORM": "mappings/output/mapping/input_transform",
    "OUTPUT_TARGET_TRANSFORM": "mappings/output/mapping/output_transform",
    "OUTPUT_DESCRIPTION": "mappings/output/mapping/description",
    "OUTPUT_MAIN_PATH": "mappings/output/mapping/main_path",
    "OUTPUT_RENAME_ON_OUTPUT": "mappings/output/mapping/rename_on_output"
}))]
pub struct SimpleMapping {
    /// The pipeline.
    filename: String,
    /// The run configuration whose variables the pipeline gets.
    #[serde(rename = "runConfiguration")]
    run_configuration: String,
    /// Fields to rename on the way in.
    #[serde(rename = "mappings/input/mapping/connector")]
    input_renames: Vec<InputRename>,
    /// Whether those fields get their names back on the way out.
    #[serde(rename = "mappings/input/mapping/rename_on_output")]
    #[schemars(extend("inject" = "INPUT_RENAME_ON_OUTPUT"))]
    rename_back: bool,
    /// Fields to rename on the way out.
    #[serde(rename = "mappings/output/mapping/connector")]
    output_renames: Vec<OutputRename>,
    /// Values for the pipeline's parameters and variables.
    #[serde(rename = "mappings/parameters/variablemapping")]
    parameters: Vec<ParameterValue>,
    /// Whether a parameter with an empty default takes the variable of its name.
    #[serde(rename = "mappings/parameters/inherit_all_vars")]
    #[schemars(extend("inject" = "PARAMETERS_INHERIT_ALL_VARIABLES"))]
    inherit_all: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct InputRename {
    /// The name in this pipeline.
    #[serde(rename = "parent")]
    #[schemars(extend("inject" = "INPUT_SOURCE_FIELD"))]
    outer: String,
    /// The name in the mapping.
    #[serde(rename = "child")]
    #[schemars(extend("inject" = "INPUT_TARGET_FIELD"))]
    inner: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OutputRename {
    /// The name in the mapping.
    #[serde(rename = "parent")]
    #[schemars(extend("inject" = "OUTPUT_SOURCE_FIELD"))]
    inner: String,
    /// The name in this pipeline.
    #[serde(rename = "child")]
    #[schemars(extend("inject" = "OUTPUT_TARGET_FIELD"))]
    outer: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ParameterValue {
    /// The parameter or variable.
    #[schemars(extend("inject" = "PARAMETERS_VARIABLE"))]
    variable: String,
    /// Its value.
    #[schemars(extend("inject" = "PARAMETERS_VALUE"))]
    input: String,
}

impl Transform for SimpleMapping {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if cx.execution().callers.contains(&cx.caller()) {
            return Err(Error::limit("a mapping cannot include itself"));
        }
        if cx.execution().callers.len() >= MAX_RUN_DEPTH {
            return Err(Error::limit(format!("mappings nest more than {MAX_RUN_DEPTH} deep")));
        }
        let pipeline = cx.host().pipeline(&cx.path(&self.filename)?)?;
        let entry = only_transform(&pipeline.file, INPUT_ID)?;
        let exit = only_transform(&pipeline.file, OUTPUT_ID)?;

        let mut launch = self.launch(cx, &pipeline.file);
        let leave: Override = Arc::new(|cx: &PlanContext| {
            cx.main().read_all();
            Ok(Step::new(cx.input().clone(), Task::identity()))
        });
        if launch.purpose == Purpose::Preview {
            // A preview plans only what leads to a tap.
            launch.taps.push((exit.to_owned(), leave.clone()));
        }
        launch.replacements.push((exit.to_owned(), leave));
        let is_fed = cx.main().is_connected();
        if is_fed {
            cx.main().read_all();
            let inner = self.renamed_input(cx)?;
            let enter = move |_: &PlanContext| Ok(Step::new(inner.clone(), Task::identity()));
            launch.replacements.push((entry.to_owned(), Arc::new(enter)));
        }
        let plan = Plan::new(cx.host(), &pipeline, launch)?;
        let output = plan.schema_of(exit).cloned().ok_or_else(|| {
            Error::invalid(format!("no enabled hop leads to {exit:?} in {}", pipeline.file.file))
        })?;
        Ok(Step::embedded(self.renamed_output(output), plan, is_fed.then_some(entry), Some(exit)))
    }
}

impl SimpleMapping {
    fn launch(&self, cx: &PlanContext, file: &PipelineFile) -> Launch {
        let mut launch = child::launch(cx, &self.run_configuration);
        launch.purpose = cx.execution().purpose;
        launch.embedded_in = Some(cx.execution().clone());
        launch.callers = child::callers(cx);
        let variables = &mut launch.variables;
        for ParameterValue { variable, input } in
            self.parameters.iter().filter(|p| !p.variable.is_empty())
        {
            let value = variables.resolve(input);
            if !child::is_blank(&value) || variables.get(variable).is_none() {
                variables.set(variable, value);
            }
        }
        let is_listed = |name: &str| self.parameters.iter().any(|listed| listed.variable == name);
        child::apply_defaults(&file.parameters, variables, |name| {
            self.inherit_all || is_listed(name)
        });
        launch
    }

    fn renamed_input(&self, cx: &PlanContext) -> Result<Schema> {
        let mut schema = cx.input().clone();
        for InputRename { outer, inner } in &self.input_renames {
            if !outer.is_empty() && !inner.is_empty() {
                schema.update(cx.main().index_of(outer)?, |field| field.name.clone_from(inner));
            }
        }
        Ok(schema)
    }

    fn renamed_output(&self, mut schema: Schema) -> Schema {
        let back =
            self.input_renames.iter().filter(|_| self.rename_back).map(|r| (&r.inner, &r.outer));
        for (inner, outer) in back.chain(self.output_renames.iter().map(|r| (&r.inner, &r.outer))) {
            if let Some(index) = schema.index_of(inner).filter(|_| !outer.is_empty()) {
                schema.update(index, |field| field.name.clone_from(outer));
            }
        }
        schema
    }
}

fn only_transform<'a>(file: &'a PipelineFile, id: &str) -> Result<&'a str> {
    let is_switched_off = |name: &str| {
        let mut hops = file.hops.iter().filter(|hop| hop.from == name || hop.to == name).peekable();
        hops.peek().is_some() && hops.all(|hop| !hop.enabled)
    };
    let of_kind = file.transforms.iter().filter(|entry| entry.plugin.eq_ignore_ascii_case(id));
    let names = of_kind.map(|entry| entry.name.as_str()).filter(|name| !is_switched_off(name));
    match Vec::from_iter(names).as_slice() {
        [only] => Ok(only),
        all => Err(Error::invalid(format!(
            "a mapping needs one {id} transform that runs, and {} has {}",
            file.file,
            all.len()
        ))),
    }
}

/// Marks where the rows of the calling pipeline enter a mapping.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MappingInput {
    /// The fields to expect. Rows that come keep their own, with their order and types.
    #[serde(rename = "fields/field")]
    fields: Vec<DeclaredField>,
}

impl Transform for MappingInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        declared::entrance(cx, &self.fields)
    }
}

/// Marks where rows leave a mapping for the calling pipeline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MappingOutput {}

impl Transform for MappingOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        Ok(Step::new(cx.input().clone(), Task::identity()))
    }
}
