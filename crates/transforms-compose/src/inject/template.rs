//! A template pipeline, and filling it in.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Batches, Error, NodeContext, Result, Run, Source, Splits, Task, splits_of};
use penstock_hop_model::{
    Element, Injected, Partitioning, PipelineFile, PipelineHop, TransformEntry, inject,
};
use penstock_hop_pipeline::{Host, Launch, Override, Pipeline, Plan, PlanContext, Purpose, Step};
use penstock_hop_values::Schema;

use crate::child;

/// The name of the transform that is added to a template to give it the parent's stream.
const FEEDER: &str = "(stream from the parent)";

/// What one source gave: for each injected field, its text in every row.
pub type Values = Vec<Vec<Option<String>>>;

pub struct Binding {
    pub transform: String,
    pub key: String,
    pub origin: Origin,
}

pub enum Origin {
    Constant(String),
    /// Indices of a source, and into its [`Values`].
    Field {
        source: usize,
        column: usize,
    },
}

/// Rows that stream into a transform of the template.
pub struct Inflow {
    pub target: String,
    pub schema: Schema,
}

pub struct Template {
    host: Arc<Host>,
    file: Arc<PipelineFile>,
    /// By the name of their transform.
    bindings: HashMap<String, Vec<Binding>>,
    inflow: Option<Inflow>,
    launch: Launch,
}

impl Template {
    /// Refuses a key that its transform does not have.
    pub fn new(
        host: Arc<Host>,
        file: Arc<PipelineFile>,
        all: Vec<Binding>,
        inflow: Option<Inflow>,
        launch: Launch,
    ) -> Result<Self> {
        let mut bindings: HashMap<_, Vec<_>> = HashMap::new();
        all.into_iter().for_each(|binding| {
            bindings.entry(binding.transform.clone()).or_default().push(binding)
        });
        let template = Self { host, file, bindings, inflow, launch };
        template.filled(&[])?;
        template.feeder()?;
        Ok(template)
    }

    /// A source that is not among `sources`, or has no rows, leaves its settings as they are.
    pub fn filled(&self, sources: &[Values]) -> Result<PipelineFile> {
        let mut file = PipelineFile::clone(&self.file);
        for entry in &mut file.transforms {
            if let Some(bindings) = self.bindings.get(&entry.name) {
                self.fill(entry, bindings, sources)
                    .map_err(|error| error.within(&entry.name, &entry.position))?;
            }
        }
        Ok(file)
    }

    fn fill(
        &self,
        entry: &mut TransformEntry,
        bindings: &[Binding],
        sources: &[Values],
    ) -> Result<()> {
        let plugin = self.host.registry.find(&entry.plugin)?;
        let injected = bindings.iter().map(|Binding { key, origin, .. }| {
            let values = match origin {
                Origin::Constant(text) => Injected::Constant(text),
                Origin::Field { source, column } => {
                    let rows = sources.get(*source).and_then(|values| values.get(*column));
                    Injected::Rows(rows.map_or(&[], Vec::as_slice))
                }
            };
            (key.as_str(), values)
        });
        (plugin.upgrade)(&mut entry.element);
        inject(&mut entry.element, &(plugin.schema)(), &Vec::from_iter(injected))
    }

    /// A plan that is not run.
    pub fn look_at(&self, file: PipelineFile) -> Result<Plan> {
        self.plan(file, Box::new(std::iter::empty()), None, Vec::new())
    }

    /// Without a `run`, the plan is only looked at.
    pub fn plan(
        &self,
        mut file: PipelineFile,
        stream: Batches,
        run: Option<&Run>,
        taps: Vec<(String, Override)>,
    ) -> Result<Plan> {
        let launch = Launch { taps, ..child::refreshed(&self.launch) };
        let mut launch = match run {
            Some(run) => launch.with_globals(run),
            None => Launch { purpose: Purpose::Check, ..launch },
        };
        if let Some((inflow, (entry, hop))) = self.inflow.as_ref().zip(self.feeder()?) {
            file.transforms.push(entry);
            file.hops.push(hop);
            let (schema, stream) = (inflow.schema.clone(), Mutex::new(Some(stream)));
            let feed = move |_: &PlanContext| {
                let stream = stream
                    .lock()
                    .take()
                    .ok_or_else(|| Error::internal("a stream is read twice"))?;
                Ok(Step::new(schema.clone(), Task::source(Feed(stream))))
            };
            launch.replacements.push((FEEDER.to_owned(), Arc::new(feed)));
        }
        Plan::new(&self.host, &Pipeline::new(Arc::new(file), &self.host.registry), launch)
    }

    /// A transform for the stream, and its hop to the transform that gets the rows.
    fn feeder(&self) -> Result<Option<(TransformEntry, PipelineHop)>> {
        let Some(Inflow { target, .. }) = &self.inflow else { return Ok(None) };
        let target = self.file.transform(target).ok_or_else(|| {
            let message = format!("{} has no transform {target:?} to stream into", self.file.file);
            Error::invalid(message)
        })?;
        let position = target.position.clone();
        let entry = TransformEntry {
            name: FEEDER.to_owned(),
            plugin: "Injector".to_owned(),
            position: position.clone(),
            distribute: true,
            copies: String::new(),
            partitioning: Partitioning::default(),
            element: Element::new("transform"),
        };
        Ok(Some((
            entry,
            PipelineHop {
                from: FEEDER.to_owned(),
                to: target.name.clone(),
                enabled: true,
                position,
            },
        )))
    }
}

struct Feed(Batches);

impl Source for Feed {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        Ok(splits_of(self.0))
    }
}
