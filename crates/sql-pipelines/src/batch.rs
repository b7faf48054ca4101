//! Turns a recipe into a dataflow, here or on a worker.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_checkpoint::StateWriter;
use penstock_core::{
    Batch, Counters, Dataflow, Definition, Error, Node, Owner, Place, Position, Result,
};
use penstock_delta::Writer;
use penstock_spark_values::{Column, Registry, Type, Value};
use penstock_sql_operators::Builder;
use penstock_sql_plan::{Plan, on_deep_stack, optimise_all};
use penstock_sql_streams::{StateUpdate, Step, Tally};
use serde::{Deserialize, Serialize};

use crate::analysis::{Analysed, Context};
use crate::inputs::{Input, unknown_input};
use crate::recipe::{Recipe, Shape};
use crate::spec::SourceFile;
use crate::{Project, Spec};

/// Starts a frozen flow, and tells it from the definitions of other front ends.
const FROZEN_MARK: &str = "sql-flow:";

/// Each with its value, once it is known.
type Tallies = Arc<Mutex<Vec<(Tally, Option<i64>)>>>;

/// Where the results of a batch are once its dataflow has run.
pub(crate) struct Outputs {
    pub rows: Option<Writer>,
    pub state: Vec<StateOutput>,
    pub tallies: Tallies,
    pub follows_watermark: bool,
}

pub(crate) struct StateOutput {
    pub operator: String,
    pub shape: Shape,
    pub appends: bool,
    pub writer: StateWriter,
}

#[derive(Deserialize, Serialize)]
struct Frozen {
    spec: Spec,
    sources: Vec<SourceFile>,
    now: i64,
    inputs: BTreeMap<String, Input>,
    recipe: Recipe,
}

struct FlowDefinition {
    project: Arc<Project>,
    now: i64,
    inputs: BTreeMap<String, Input>,
    recipe: Recipe,
    fingerprint: String,
}

impl Definition for FlowDefinition {
    fn freeze(&self) -> Result<String> {
        let frozen = serde_json::to_string(&Frozen {
            spec: self.project.spec.clone(),
            sources: self.project.sources.clone(),
            now: self.now,
            inputs: self.inputs.clone(),
            recipe: self.recipe.clone(),
        });
        Ok(format!("{FROZEN_MARK}{}", frozen.map_err(Error::internal)?))
    }

    fn fingerprint(&self) -> String {
        self.fingerprint.clone()
    }

    /// All sinks are on the submitter.
    fn additions(&self) -> Result<String> {
        Ok(String::new())
    }

    fn absorb(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

pub fn is_frozen_flow(definition: &str) -> bool {
    definition.starts_with(FROZEN_MARK)
}

/// On a worker: the dataflow whose definition was frozen.
pub fn plan_again(definition: &str, functions: &Registry) -> Result<Dataflow> {
    let frozen = serde_json::from_str(definition.trim_start_matches(FROZEN_MARK));
    let Frozen { spec, sources, now, inputs, recipe } = frozen.map_err(Error::internal)?;
    on_deep_stack(|| {
        let project = Arc::new(Project::new(spec, sources.into_iter().map(Ok).collect())?);
        let flow = project.datasets.get(recipe.dataset).and_then(|own| own.flows.get(recipe.flow));
        let context = Context {
            project: &project,
            functions,
            now,
            admit: &|_| Ok(()),
            find: &|key, _| inputs.get(key).cloned().ok_or_else(|| unknown_input(key)),
        };
        let analysed = context.analyse(flow.ok_or_else(|| Error::internal("no such flow"))?)?;
        plan(&project, functions, &analysed, &recipe).map(|(dataflow, _)| dataflow)
    })
}

pub(crate) fn plan(
    project: &Arc<Project>,
    functions: &Registry,
    analysed: &Analysed,
    recipe: &Recipe,
) -> Result<(Dataflow, Outputs)> {
    let dataset = &project.datasets[recipe.dataset];
    let flow = &dataset.flows[recipe.flow];
    let past = recipe.past(analysed)?;
    let mut step = Step::new(&past, functions, &analysed.settings);
    let rows = recipe.rows(&mut step, dataset, analysed, functions)?;
    let writer = rows.as_ref().map(|_| Writer::new(&recipe.location, &recipe.definition));

    let states = step.state.iter().map(|update| update.rows.clone());
    let tallies = step.tallies.iter().map(|(_, plan)| plan.clone());
    let roots = optimise_all(rows.into_iter().chain(states).chain(tallies).collect())?;
    let owner = flow_owner(&flow.name, &flow.position);
    let mut builder = Builder::new();
    let ports: Vec<_> =
        roots.iter().map(|root| builder.lower(root, &owner)).collect::<Result<_>>()?;
    let mut ports = ports.into_iter();

    let mut outputs = Outputs {
        rows: writer.transpose()?,
        state: Vec::new(),
        tallies: Arc::default(),
        follows_watermark: step.follows_watermark,
    };
    for (writer, port) in outputs.rows.iter().zip(&mut ports) {
        builder.dataflow.add(writer.node(owner.clone(), vec![port]));
    }
    for (update, port) in step.state.into_iter().zip(&mut ports) {
        let StateUpdate { operator, signature, rows, appends } = update;
        let writer = recipe.store.state_writer(recipe.marker, &operator);
        let node = Node::assistant(owner.clone(), "state", writer.task(), vec![port]);
        builder.dataflow.add(Node { place: Place::Submitter, ..node });
        let shape = Shape { signature, fields: rows.columns().iter().map(Column::field).collect() };
        outputs.state.push(StateOutput { operator, shape, appends, writer });
    }
    for ((tallies, plan), port) in step.tallies.into_iter().zip(ports) {
        builder.sink(port, &owner, tally_sink(tallies, &plan, &outputs.tallies));
    }
    let mut dataflow = builder.finish();
    dataflow.definition = Some(Arc::new(FlowDefinition {
        project: project.clone(),
        now: analysed.settings.now,
        inputs: analysed.reads.inputs.clone(),
        recipe: recipe.clone(),
        fingerprint: analysed.fingerprint(),
    }));
    Ok((dataflow, outputs))
}

pub(crate) fn flow_owner(name: &str, position: &Position) -> Arc<Owner> {
    Arc::new(Owner {
        name: name.to_owned(),
        copy: 0,
        kind: "flow".into(),
        position: position.clone(),
        callers: Vec::new(),
        counters: Counters::default(),
    })
}

/// Gives each tally its place in `all` now, so that their order does not depend on timing.
fn tally_sink(
    tallies: Vec<Tally>,
    plan: &Plan,
    all: &Tallies,
) -> impl FnMut(Batch) -> Result<()> + Send + 'static {
    let types: Vec<Type> = plan.columns().into_iter().map(|column| column.data_type).collect();
    let (all, first) = (all.clone(), all.lock().len());
    all.lock().extend(tallies.into_iter().map(|tally| (tally, None)));
    move |batch| {
        let values = batch.columns().iter().zip(&types);
        for ((_, found), (column, data_type)) in all.lock().iter_mut().skip(first).zip(values) {
            *found = Value::at(column, data_type, 0).as_integer();
        }
        Ok(())
    }
}
