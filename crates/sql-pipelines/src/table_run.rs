//! Refreshes one dataset. All that its flows have made appears in one commit.

use penstock_core::{Error, Result};
use penstock_delta::{Commit, Remove, Writer, is_table};
use penstock_sql_streams::Tally;
use penstock_sql_syntax::ast::FlowBody;
use penstock_warehouse::{Stored, StoredView};

use crate::flow_run::{FlowRun, Prepared};
use crate::inputs::{Input, Inputs, unknown_input};
use crate::schedule::Spent;
use crate::target::Target;
use crate::{DatasetName, DatasetReport, Flow, Graph, Kind, Outcome, Refresh};

impl Graph {
    /// `tables` has the project's own, as they are once they have been refreshed.
    pub(crate) fn refresh_table(
        &self,
        index: usize,
        target: &Target,
        tables: &Inputs,
        refresh: &Refresh,
        report: &mut DatasetReport,
    ) -> Result<()> {
        let dataset = &self.project.datasets[index];
        let newest = |key: &str, other: usize| {
            tables.recall(key, || {
                let target = self.node(other)?.target.as_ref().ok_or_else(|| unknown_input(key))?;
                let dropped = || Error::failed(format!("{key} was dropped during the run"));
                Ok(Input::of(target.newest()?.ok_or_else(dropped)?, key))
            })
        };
        let flows = dataset.flows.iter().map(|flow| self.analyse(flow, &|_| Ok(()), &newest));
        let flows: Vec<_> = flows.collect::<Result<_>>()?;
        let definition = self.define(index, &flows, target)?;
        let has_rows = target.current().is_some_and(|own| !own.files().is_empty());
        if has_rows
            && !dataset.keeps_history()
            && target.is_new_generation
            && dataset.kind == Kind::StreamingTable
        {
            let warning = Error::warning("the table has rows from another writer, which stay");
            refresh.run.report(
                &dataset.blame(warning.hint(format!("to drop them, {}", dataset.way_out()))),
            );
        }

        let mut done: Vec<(&Flow, Prepared)> = Vec::new();
        for (number, (flow, analysed)) in dataset.flows.iter().zip(&flows).enumerate() {
            let (index, definition) = ((index, number), &definition);
            match (FlowRun { graph: self, refresh, index, analysed, target, definition }).prepare()
            {
                Ok(prepared) => done.extend(prepared.map(|prepared| (flow, prepared))),
                Err(error) => report.errors.push(flow.blame(error)),
            }
        }
        let replaces_table = target.restart.is_some() && target.snapshot.is_some();
        let is_redefined =
            target.snapshot.as_ref().is_none_or(|own| *own.definition() != definition);
        let commits = match report.errors.is_empty() {
            true => !done.is_empty() || is_redefined,
            false => !done.is_empty() && !replaces_table,
        };
        if !commits {
            return Ok(());
        }
        let replaces_rows = replaces_table || done.iter().any(|(_, own)| own.replaces_rows);
        let commit = Commit {
            operation: if dataset.kind == Kind::StreamingTable {
                "STREAMING UPDATE"
            } else {
                "WRITE"
            },
            parameters: [("mode", if replaces_rows { "Overwrite" } else { "Append" }.into())]
                .into(),
            definition: Some(definition),
            remove: if replaces_rows { Remove::All } else { Remove::Nothing },
            add: done.iter().flat_map(|(_, own)| own.writers.clone()).collect(),
            transactions: target.transactions(done.iter().map(|(flow, own)| (*flow, own.marker))),
            is_compaction: false,
            provenance: self.warehouse.bindings().map(|own| own.provenance.clone()),
        };
        commit.apply(&target.location, target.snapshot.as_ref())?;

        report.rows_written = commit.add.iter().map(Writer::rows).sum::<Result<_>>()?;
        report.reason = target.restart.map(str::to_owned);
        for (flow, Prepared { store, marker, checkpoint, reason, tallies, .. }) in done {
            report.reason = reason.or(report.reason.take());
            count(&tallies, report);
            report.watermark = report.watermark.into_iter().chain(checkpoint.watermark).min();
            report.state_bytes +=
                checkpoint.state.values().flatten().map(|own| own.bytes).sum::<u64>();
            let name = flow.name.clone();
            refresh.spent.lock().push(Spent { name, store, marker, checkpoint });
        }
        if self.warehouse.bindings().is_none() {
            refresh.drop_old_checkpoints();
        }
        if refresh.is_continuous
            && !replaces_rows
            && let Err(error) = self.compact(dataset, target, refresh)
        {
            refresh.run.report(
                &dataset.blame(Error::warning(format!("its small files stay: {}", error.message))),
            );
        }
        report.outcome =
            if report.reason.is_some() { Outcome::Recomputed } else { Outcome::Updated };
        Ok(())
    }

    /// Stores a view in the catalog, once the tables that it reads exist.
    pub(crate) fn publish_view(&self, index: usize, report: &mut DatasetReport) -> Result<()> {
        let (dataset, node) = (&self.project.datasets[index], self.node(index)?);
        let (DatasetName::Stored(name), [Flow { body: FlowBody::Query(query), .. }], [analysed]) =
            (&dataset.name, &dataset.flows[..], &node.flows[..])
        else {
            return Ok(());
        };
        for other in node.reads() {
            if let Some(target) = &self.node(other)?.target
                && !is_table(&target.location)?
            {
                report.reason =
                    Some(format!("{} has not been made", self.project.datasets[other].label));
                report.outcome = Outcome::Skipped;
                return Ok(());
            }
        }
        let view = Stored::View(StoredView {
            query_columns: analysed.fields().into_iter().map(|field| field.name).collect(),
            ..StoredView::new(&query.text, &analysed.settings, node.definition.clone())
        });
        if self.warehouse.stored(name)?.as_ref() != Some(&view) {
            self.warehouse.store(name, &view, true)?;
            report.outcome = Outcome::Published;
        }
        Ok(())
    }
}

fn count(tallies: &[(Tally, Option<i64>)], report: &mut DatasetReport) {
    for &(tally, found) in tallies {
        let total = match tally {
            Tally::Late => Some(&mut report.late_rows),
            Tally::Violations(index) => {
                report.expectations.get_mut(index).map(|own| &mut own.violations)
            }
            Tally::EventTime { .. } => None,
        };
        total.into_iter().for_each(|total| *total += found.unwrap_or(0).unsigned_abs());
    }
}
