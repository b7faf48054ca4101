//! The flow of a materialized view: from new rows if it can be, and otherwise in full.

use std::collections::BTreeMap;

use penstock_core::{Code, Result};
use penstock_delta::Changes;
use penstock_sql_streams::{Step, why_unrepeatable};

use super::{Checkpoint, FlowRun, Prepared};
use crate::recipe::{Mode, Recipe};

impl FlowRun<'_> {
    /// Returns whether it has run.
    pub(super) fn view(&self, prepared: &mut Prepared) -> Result<bool> {
        let blank = prepared.checkpoint.clone();
        let recipe = match self.update_of_view(prepared)? {
            Ok(None) => return Ok(false),
            Ok(Some(recipe)) => recipe,
            Err(reason) => {
                (prepared.checkpoint, prepared.reason) = (blank, Some(reason));
                self.recipe(prepared, Mode::WholeView, BTreeMap::new())
            }
        };
        self.announce(if prepared.reason.is_some() { "computing" } else { "reading new rows" });
        prepared.replaces_rows = !matches!(recipe.mode, Mode::RowsGained);
        self.run(prepared, &recipe)?;
        let Checkpoint { definition, offsets, .. } = &mut prepared.checkpoint;
        definition.fingerprint = self.analysed.fingerprint();
        let home = &self.graph.project.spec.home;
        let inputs = self.analysed.reads.inputs.iter();
        *offsets = inputs.map(|(key, input)| (key.clone(), input.offset(home))).collect();
        Ok(true)
    }

    /// The inner `Err` says why the view must be computed in full.
    fn update_of_view(&self, prepared: &mut Prepared) -> Result<Result<Option<Recipe>, String>> {
        let recompute = |reason: &str| Ok(Err(reason.to_owned()));
        let Some(table) = self.target.current().filter(|_| prepared.marker.batch > 0) else {
            return recompute(
                self.target.restart.unwrap_or("the table was made by another writer"),
            );
        };
        prepared.checkpoint = match prepared.store.load(prepared.marker) {
            Err(error) if error.code != Code::Unsupported => return recompute(&error.message),
            loaded => loaded?,
        };
        let Checkpoint { definition: record, offsets, .. } = &prepared.checkpoint;
        if record.fingerprint != self.analysed.fingerprint() {
            return recompute("its query, its settings or the columns of an input changed");
        }
        if table.changes_since(record.table_version)? != Changes::Appended(Vec::new())
            || table.definition() != self.definition
        {
            return recompute("another writer changed the table");
        }
        if let Some(reason) = why_unrepeatable(&self.analysed.plan) {
            return recompute(reason);
        }
        let mut changes = BTreeMap::new();
        for (key, input) in &self.analysed.reads.inputs {
            let Some(offset) = offsets.get(key) else { return recompute("it has a new input") };
            let change = input.change_since(offset, key, &self.graph.project.spec.home)?;
            changes.extend(change.map(|change| (key.clone(), change)));
        }
        if changes.is_empty() {
            return Ok(Ok(None));
        }
        let recipe = self.recipe(prepared, Mode::RowsGained, changes);
        let (past, plan) = (recipe.past(self.analysed)?, &self.analysed.plan);
        let step = Step::new(&past, &self.graph.functions, &self.analysed.settings);
        Ok(match step.rows_gained(plan) {
            Ok(_) => Ok(Some(recipe)),
            Err(_) => step
                .can_update_aggregates(plan)
                .map(|()| Some(Recipe { mode: Mode::Aggregates, ..recipe })),
        })
    }
}
