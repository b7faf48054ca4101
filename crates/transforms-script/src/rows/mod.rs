//! Plans a transform that runs a script for each row.

mod collector;
mod session;

use std::sync::{Arc, mpsc};

use penstock_core::{
    Batch, Batches, Code, Emitter, Error, Kernel, Operator, Output, Place, Result, Task, inputs,
};
use penstock_hop_model::Variables;
use penstock_hop_pipeline::{Column, PlanContext, Purpose, Scope, Step};
use penstock_hop_values::{Field, Rules, Schema, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::collector::Collector;
use crate::js::{Dialect, check_syntax};
use crate::source::{Script, field_pitfalls, refuse_jvm_code, rows_are_independent};

/// With these a script can reach a field without naming it.
const INDIRECT: [&str; 4] = ["eval", "this", "globalThis", "LoadScriptFile"];
const WHOLE_ROWS: [&str; 5] = ["row", "previousRow", "createRowCopy", "putRow", "LoadScriptFile"];
const EFFECTS: [&str; 8] = [
    "appendToFile",
    "touch",
    "createFolder",
    "deleteFile",
    "copyFile",
    "moveFile",
    "execProcess",
    "File",
];

/// When a script runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Role {
    /// For each row.
    #[default]
    #[serde(rename = "0", alias = "TRANSFORM_SCRIPT")]
    EachRow,
    /// Before the first row.
    #[serde(rename = "1", alias = "START_SCRIPT")]
    Start,
    /// After the last row.
    #[serde(rename = "2", alias = "END_SCRIPT")]
    End,
    /// Only when another script loads it.
    #[serde(rename = "-1", other)]
    Library,
}

pub struct Tab {
    pub name: String,
    pub role: Role,
    pub script: Script,
}

/// A field that the script fills.
pub struct Wanted {
    /// `None` for the value of the script's last statement.
    pub variable: Option<String>,
    pub field: Field,
    /// The index of the input field that it takes the place of.
    pub replaces: Option<usize>,
}

pub struct Layout {
    pub output: Schema,
    results: Vec<ResultColumn>,
}

struct ResultColumn {
    variable: Option<String>,
    /// In the output.
    index: usize,
}

struct Program {
    dialect: Dialect,
    tabs: Arc<[Tab]>,
    input: Schema,
    layout: Arc<Layout>,
    /// The fields that become variables.
    bound: Vec<Column>,
    /// All fields, if the script works on whole rows.
    whole_row: Option<Vec<Column>>,
    /// Whether it runs once although no row comes.
    is_source: bool,
    has_error_hop: bool,
    rules: Rules,
    scope: Arc<Scope>,
    variables: Variables,
}

/// The input field that a result replaces: the one named like its variable, or else `rename`.
pub fn replaced_index(cx: &PlanContext, name: &str, rename: &str) -> Result<usize> {
    let found = cx.input().index_of(name);
    found.map_or_else(|| cx.main().index_of(if rename.is_empty() { name } else { rename }), Ok)
}

/// Of several tabs with one role, the last counts.
fn script_for(tabs: &[Tab], role: Role) -> Option<&Script> {
    tabs.iter().rfind(|tab| tab.role == role).map(|tab| &tab.script)
}

pub fn plan(
    cx: &PlanContext,
    dialect: Dialect,
    tabs: Vec<Tab>,
    wanted: Vec<Wanted>,
) -> Result<Step> {
    let scripts = scripts_in_use(&tabs);
    inspect(cx, dialect, &tabs, &scripts)?;
    let mentions = |word: &str| scripts.iter().any(|script| script.mentions(word));
    let whole_row =
        WHOLE_ROWS.into_iter().any(mentions).then(|| cx.main().columns()).transpose()?;
    let layout =
        lay_out(if whole_row.is_some() { cx.input().eager() } else { cx.input().clone() }, wanted)?;

    let each_row = script_for(&tabs, Role::EachRow);
    let is_indirect = INDIRECT.into_iter().any(mentions);
    let mut results: Vec<_> =
        layout.results.iter().filter_map(|result| result.variable.as_deref()).collect();
    let is_bound = |name: &str| {
        each_row.is_some_and(|script| script.text.contains(name))
            && (is_indirect || mentions(name) || results.contains(&name))
    };
    let indices = (0..cx.input().len()).filter(|index| is_bound(&cx.input()[*index].name));
    let bound = indices.map(|index| cx.main().column_at(index)).collect::<Result<Vec<_>>>()?;

    results.push(session::status_variable(dialect));
    let fields: Vec<_> = bound.iter().map(|column| column.field().name.as_str()).collect();
    let is_parallel = cx.main().is_connected()
        && scripts.len() == 1
        && each_row.is_some_and(|script| rows_are_independent(script, &fields, &results));
    let has_effects = EFFECTS.into_iter().any(mentions);

    let output = layout.output.clone();
    let program = Program {
        dialect,
        tabs: tabs.into(),
        input: cx.input().clone(),
        layout: Arc::new(layout),
        bound,
        whole_row,
        is_source: dialect == Dialect::SuperScript && !cx.main().is_connected(),
        has_error_hop: cx.has_error_hop(),
        rules: cx.rules().clone(),
        scope: cx.execution().scope.clone(),
        variables: cx.variables().clone(),
    };
    let step = Step::new(
        output,
        if is_parallel { Task::kernel(program) } else { Task::operator(program) },
    );
    // A script with state may set variables or stop the run, and cannot be shared out anyway.
    let step = step.placed(if is_parallel { Place::Anywhere } else { Place::Submitter });
    Ok(if has_effects { step.with_effects() } else { step })
}

fn scripts_in_use(tabs: &[Tab]) -> Vec<&Script> {
    let roles = [Role::Start, Role::EachRow, Role::End];
    let active: Vec<_> = roles.into_iter().filter_map(|role| script_for(tabs, role)).collect();
    let is_loaded = |tab: &&Tab| {
        let loads = |other: &Tab| {
            other.script.mentions("LoadScriptFromTab") && other.script.text.contains(&tab.name)
        };
        tab.role == Role::Library && tabs.iter().any(loads)
    };
    active.into_iter().chain(tabs.iter().filter(is_loaded).map(|tab| &tab.script)).collect()
}

fn inspect(cx: &PlanContext, dialect: Dialect, tabs: &[Tab], scripts: &[&Script]) -> Result<()> {
    refuse_jvm_code(scripts, |name| cx.input().iter().any(|field| field.name == name))?;
    if let Some(script) =
        script_for(tabs, Role::EachRow).filter(|_| dialect == Dialect::ScriptValues)
    {
        field_pitfalls(script, cx.input()).into_iter().for_each(|warning| cx.warn(warning));
    }
    match cx.execution().purpose {
        Purpose::Check => {
            scripts.iter().try_for_each(|script| check_syntax(script, Code::FailsOnFirstRow))
        }
        Purpose::Run | Purpose::Preview => Ok(()),
    }
}

fn lay_out(mut output: Schema, wanted: Vec<Wanted>) -> Result<Layout> {
    let mut results = Vec::new();
    for Wanted { variable, field, replaces } in wanted {
        if variable.as_deref() == Some("") || field.kind == ValueType::None {
            return Err(Error::on_first_row(format!(
                "the result {} needs a name and a type",
                results.len() + 1
            )));
        }
        let index = match replaces {
            Some(index) => {
                output.set(index, field);
                index
            }
            None => output.push(field),
        };
        results.push(ResultColumn { variable, index });
    }
    Ok(Layout { output, results })
}

/// For a script whose rows are independent. Each batch gets an engine of its own.
impl Kernel for Program {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (sender, splits) = mpsc::channel();
        let emitter = Emitter::new(out.cx().clone(), move |split| {
            sender.send(split).map_err(Error::internal)
        });
        session::run(self, Box::new(std::iter::once(Ok(batch))), emitter)?;
        splits.try_iter().try_for_each(|split| split(out))
    }
}

impl Operator for Program {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut main] = inputs(all)?;
        if self.is_source {
            main = Box::new(std::iter::once(Ok(Batch::new(Vec::new(), 1))));
        }
        // The engine's functions cannot borrow, so `putRow` has to own the emitter.
        let spent = Emitter::new(out.cx().clone(), |_| Err(Error::cancelled()));
        session::run(&self, main, std::mem::replace(out, spent))
    }
}
