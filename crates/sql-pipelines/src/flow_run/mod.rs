//! Decides what one flow must do, runs it and writes its checkpoint. The commit is the table's.

mod stream;
mod view;

use std::collections::BTreeMap;

use penstock_checkpoint::{Marker, Store};
use penstock_core::{LogLevel, Result};
use penstock_delta::{Definition, Writer};
use penstock_sql_streams::Tally;
use serde::{Deserialize, Serialize};

use crate::analysis::Analysed;
use crate::offsets::{Change, Offset};
use crate::recipe::{Mode, Recipe, Shape};
use crate::seen::SeenColumns;
use crate::target::Target;
use crate::{Dataset, Flow, Graph, Kind, Refresh, batch};

pub(crate) type Checkpoint = penstock_checkpoint::Checkpoint<Record, Offset>;

/// What a checkpoint knows of its flow.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Record {
    applies_changes: bool,
    /// For a view: its definition, settings and the columns of its inputs.
    fingerprint: String,
    /// The version of its table that the batch made.
    table_version: u64,
    /// By operator.
    shapes: BTreeMap<String, Shape>,
    /// How far each `WATERMARK` clause has come.
    watermarks: Vec<Option<i64>>,
    /// For AUTO CDC: `SEQUENCE BY`.
    sequence: String,
    pub seen: SeenColumns,
}

/// What a flow has made ready for the commit.
pub(crate) struct Prepared {
    pub store: Store,
    pub marker: Marker,
    pub checkpoint: Checkpoint,
    pub writers: Vec<Writer>,
    pub replaces_rows: bool,
    /// Why a view was computed in full.
    pub reason: Option<String>,
    pub tallies: Vec<(Tally, Option<i64>)>,
}

pub(crate) struct FlowRun<'a> {
    pub graph: &'a Graph,
    pub refresh: &'a Refresh,
    pub index: (usize, usize),
    pub analysed: &'a Analysed,
    pub target: &'a Target,
    pub definition: &'a Definition,
}

impl FlowRun<'_> {
    fn dataset(&self) -> &Dataset {
        &self.graph.project.datasets[self.index.0]
    }

    fn flow(&self) -> &Flow {
        &self.dataset().flows[self.index.1]
    }

    /// `None` if there is nothing to do.
    pub fn prepare(&self) -> Result<Option<Prepared>> {
        let mut prepared = self.blank()?;
        let has_run = match self.dataset().kind {
            Kind::MaterializedView => self.view(&mut prepared)?,
            _ if self.flow().is_once && prepared.marker.batch > 0 => false,
            _ => self.stream(&mut prepared)?,
        };
        if has_run {
            let version = self.target.snapshot.as_ref().map_or(0, |own| own.version() + 1);
            prepared.checkpoint.definition.table_version = version;
            prepared.store.save(prepared.marker, &prepared.checkpoint)?;
        }
        Ok(has_run.then_some(prepared))
    }

    fn blank(&self) -> Result<Prepared> {
        let applies_changes = self.analysed.changes.is_some();
        Ok(Prepared {
            store: self.target.store(self.dataset(), self.flow()),
            marker: self.target.marker(self.flow())?,
            checkpoint: Checkpoint {
                definition: Record { applies_changes, ..Record::default() },
                offsets: BTreeMap::new(),
                watermark: None,
                state: BTreeMap::new(),
            },
            writers: Vec::new(),
            replaces_rows: applies_changes,
            reason: None,
            tallies: Vec::new(),
        })
    }

    fn recipe(&self, prepared: &Prepared, mode: Mode, changes: BTreeMap<String, Change>) -> Recipe {
        let Checkpoint { definition, state, .. } = &prepared.checkpoint;
        let stored = |(operator, shape): (&String, &Shape)| {
            (operator.clone(), (shape.clone(), state.get(operator).cloned().unwrap_or_default()))
        };
        let old = self.target.current().filter(|_| definition.applies_changes);
        Recipe {
            dataset: self.index.0,
            flow: self.index.1,
            mode,
            changes,
            state: (prepared.marker.batch > 0)
                .then(|| definition.shapes.iter().map(stored).collect()),
            store: prepared.store.clone(),
            marker: prepared.marker.next(),
            location: self.target.location.clone(),
            definition: self.definition.clone(),
            old_files: old.map_or_else(Vec::new, |snapshot| snapshot.files().to_vec()),
        }
    }

    /// Returns whether the batch follows a watermark.
    fn run(&self, prepared: &mut Prepared, recipe: &Recipe) -> Result<bool> {
        let Graph { project, functions, .. } = self.graph;
        let (dataflow, outputs) = batch::plan(project, functions, self.analysed, recipe)?;
        prepared.marker = recipe.marker;
        prepared.store.prepare(recipe.marker)?;
        self.refresh.runner.run(dataflow, &self.refresh.run.child(None)?)?;
        prepared.writers.extend(outputs.rows);
        prepared.tallies.extend(outputs.tallies.lock().iter());
        for output in outputs.state {
            let files = prepared.checkpoint.state.entry(output.operator.clone()).or_default();
            files.retain(|_| output.appends);
            files.extend(output.writer.written()?);
            prepared.checkpoint.definition.shapes.insert(output.operator, output.shape);
        }
        Ok(outputs.follows_watermark)
    }

    fn announce(&self, text: &str) {
        self.refresh.run.log(LogLevel::Basic, &self.flow().name, text);
    }
}
