//! A flow into a streaming table, which goes on from its offsets and its state.

use std::collections::BTreeMap;

use penstock_core::{Error, Result};
use penstock_delta::Changes;
use penstock_sql_analysis::is_streaming;
use penstock_sql_connectors::Rows;
use penstock_sql_streams::{Step, Tally};
use penstock_warehouse::Contents;

use super::{Checkpoint, FlowRun, Prepared, Record};
use crate::inputs::unknown_input;
use crate::offsets::{Advance, Change, Offset, StreamOffsets};
use crate::recipe::{Mode, Recipe};

const IGNORE_CHANGED_FILES: &str = "penstock.stream.ignoreChangedFiles";
const OVERWRITE_EDITS: &str = "penstock.cdc.overwriteEdits";

impl FlowRun<'_> {
    /// Fails if the stream could not go on from its checkpoint.
    pub fn check_state(&self) -> Result<()> {
        let mut prepared = self.blank()?;
        if prepared.marker.batch == 0 || !is_streaming(&self.analysed.plan) {
            return Ok(());
        }
        self.resume(&mut prepared)?;
        let late = prepared.checkpoint.watermark;
        let mode = Mode::Stream { late, closed: late, is_closing: false };
        self.try_plan(&self.recipe(&prepared, mode, BTreeMap::new()))
    }

    fn resume(&self, prepared: &mut Prepared) -> Result<()> {
        if prepared.marker.batch > 0 {
            prepared.checkpoint = prepared.store.load(prepared.marker)?;
        }
        if prepared.checkpoint.definition.applies_changes != self.analysed.changes.is_some() {
            let error = Error::invalid("a flow cannot change between appending and AUTO CDC");
            return Err(error.hint(self.way_out()));
        }
        Ok(())
    }

    /// Planning finds out whether the query still fits its state.
    fn try_plan(&self, recipe: &Recipe) -> Result<()> {
        let (past, functions) = (recipe.past(self.analysed)?, &*self.graph.functions);
        let mut step = Step::new(&past, functions, &self.analysed.settings);
        recipe.rows(&mut step, self.dataset(), self.analysed, functions).map(drop)
    }

    fn way_out(&self) -> String {
        match self.graph.warehouse.bindings() {
            Some(_) => {
                "run a job with the processing type reprocess, as --full-refresh does".into()
            }
            None => self.dataset().way_out(),
        }
    }

    /// Returns whether it has run.
    pub(super) fn stream(&self, prepared: &mut Prepared) -> Result<bool> {
        let has_begun = prepared.marker.batch > 0;
        self.resume(prepared)?;
        let before = prepared.checkpoint.offsets.clone();
        let mut changes = self.advance(&mut prepared.checkpoint.offsets)?;
        let is_behind = self.poll_feeds(prepared, &mut changes)?;
        let late = prepared.checkpoint.watermark;
        let mode = match is_streaming(&self.analysed.plan) {
            true => Mode::Stream { late, closed: late, is_closing: false },
            false => Mode::Plain,
        };
        let recipe = self.recipe(prepared, mode, changes);
        let Checkpoint { definition, offsets, .. } = &prepared.checkpoint;
        let is_due = match is_behind {
            // Its progress must be kept, even if that brought no rows.
            true => before != *offsets,
            // The watermark that stood still may now move.
            false => definition.watermarks.iter().copied().min().flatten() > late,
        };
        if has_begun && recipe.changes.is_empty() && !is_due {
            return self.try_plan(&recipe).map(|()| false);
        }
        self.check_history(prepared)?;
        prepared.checkpoint.definition.seen = self.analysed.reads.streamed_columns();
        self.note_sequence(&mut prepared.checkpoint.definition);
        self.announce("reading new rows");
        let follows_watermark = self.run(prepared, &recipe)?;
        let closed = self.move_watermark(prepared, is_behind);
        if follows_watermark && (closed != late || self.analysed.changes.is_some()) {
            let mode = Mode::Stream { late, closed, is_closing: true };
            self.run(prepared, &self.recipe(prepared, mode, BTreeMap::new()))?;
        }
        Ok(true)
    }

    /// Says whether any of them has more.
    fn poll_feeds(
        &self,
        prepared: &mut Prepared,
        changes: &mut BTreeMap<String, Change>,
    ) -> Result<bool> {
        let mut is_behind = false;
        for (key, input) in &self.analysed.reads.inputs {
            let Some(stream) = input.stream().filter(|_| {
                self.analysed.reads.all.iter().any(|own| own.key == *key && own.is_streaming)
            }) else {
                continue;
            };
            // When the list of topics changes, those that stay keep their offsets.
            let function = key.split('(').next().unwrap_or_default();
            let is_gone = |old: &String| {
                function == "read_kafka"
                    && old.starts_with(function)
                    && !self.analysed.reads.inputs.contains_key(old)
            };
            let offsets = &mut prepared.checkpoint.offsets;
            let known = offsets.remove(key).or_else(|| {
                offsets.extract_if(.., |old, _| is_gone(old)).next().map(|(_, own)| own)
            });
            let from = if let Some(Offset::Feed(own)) = known { own } else { Default::default() };
            let polled = self.refresh.feeds.poll(
                &prepared.store,
                key,
                stream,
                &from,
                self.analysed.settings.zone,
            )?;
            if !polled.items.is_empty() {
                let mut grown = stream.clone();
                grown.rows = Some(Rows(polled.items.into()));
                changes.insert(key.clone(), Change::Grew(Contents::Stream(grown)));
            }
            is_behind |= polled.lag > 0;
            prepared.checkpoint.offsets.insert(key.clone(), Offset::Feed(polled.progress));
        }
        Ok(is_behind)
    }

    fn is_set(&self, setting: &str) -> bool {
        self.analysed.settings.get(setting).is_some_and(|own| own.eq_ignore_ascii_case("true"))
    }

    /// Type 2 makes a key's versions from the checkpoint alone, which would undo what others wrote.
    fn check_history(&self, prepared: &Prepared) -> Result<()> {
        let is_checked = self.dataset().keeps_history() && !self.is_set(OVERWRITE_EDITS);
        let Some(table) = self.target.current().filter(|_| is_checked) else { return Ok(()) };
        let is_edited = match prepared.marker.batch {
            0 => !table.files().is_empty(),
            _ => match table.changes_since(prepared.checkpoint.definition.table_version)? {
                Changes::Appended(files) => !files.is_empty(),
                Changes::Rewritten(_) => true,
                Changes::Unknown(_) => false,
            },
        };
        if !is_edited {
            return Ok(());
        }
        let message = "another writer has changed the table, and type 2 would undo that for \
                       each key that changes again";
        Err(Error::failed(message)
            .hint(format!("{}, or SET {OVERWRITE_EDITS} = true", self.dataset().way_out())))
    }

    fn note_sequence(&self, record: &mut Record) {
        let Some(changes) = &self.analysed.changes else { return };
        let old = std::mem::replace(&mut record.sequence, changes.sequence.to_string());
        if !old.is_empty() && !old.eq_ignore_ascii_case(&record.sequence) {
            let message =
                format!("values of {} are now compared with those of {old}", record.sequence);
            let hint = format!("if they count differently, {}", self.dataset().way_out());
            self.refresh.run.report(&self.flow().blame(Error::warning(message).hint(hint)));
        }
    }

    /// Moves `offsets` to the end of each stream, and returns the rows between.
    fn advance(&self, offsets: &mut BTreeMap<String, Offset>) -> Result<BTreeMap<String, Change>> {
        let (mut before, reads) = (offsets.clone(), &self.analysed.reads);
        let bindings = self.graph.warehouse.bindings();
        for (key, input) in &reads.inputs {
            let pin = input.snapshot.as_ref().and_then(|own| bindings?.pin_at(own.location()));
            // In a job, its processing type says where a stream goes on.
            if let (Some(Offset::Delta { version, .. }), Some(since)) =
                (before.get_mut(key), pin.and_then(|pin| pin.since))
            {
                *version = since;
            }
        }
        let stream = StreamOffsets {
            before: &before,
            home: &self.graph.project.spec.home,
            ignores_changed_files: self.is_set(IGNORE_CHANGED_FILES),
        };
        let mut changes = BTreeMap::new();
        for key in reads.all.iter().filter(|read| read.is_streaming).map(|read| &read.key) {
            let input = reads.inputs.get(key).ok_or_else(|| unknown_input(key))?;
            if input.stream().is_some() {
                continue;
            }
            let Advance { change, offset, touched } = stream.advance(key, input)?;
            if let Some(path) = touched.first() {
                let message = format!("{path} has been saved again, and is not read again");
                let hint = "if it holds new rows, give it a new name";
                self.refresh.run.report(&self.flow().blame(Error::warning(message).hint(hint)));
            }
            if let Some(Change::Other(how)) = &change {
                let other_way = match offset {
                    Offset::Files(_) => format!("SET {IGNORE_CHANGED_FILES} = true"),
                    Offset::Delta { .. } | Offset::Feed(_) => {
                        "read that source in a materialized view, or with readChangeFeed".into()
                    }
                };
                return Err(Error::failed(format!("a stream can only follow new rows, but {how}"))
                    .condition("STREAM_SOURCE_CHANGED")
                    .hint(format!("{}, or {other_way}", self.way_out())));
            }
            changes.extend(change.map(|change| (key.clone(), change)));
            offsets.insert(key.clone(), offset);
        }
        Ok(changes)
    }

    /// To the least of the flow's watermarks, and never back. As in Spark, a run that is not
    /// continuous knows only of the rows that it has seen itself.
    fn move_watermark(&self, prepared: &mut Prepared, is_behind: bool) -> Option<i64> {
        let has_feed = self.analysed.reads.inputs.values().any(|own| own.stream().is_some());
        let Checkpoint { definition, watermark, .. } = &mut prepared.checkpoint;
        let found = prepared.tallies.iter().filter_map(|(tally, latest)| match tally {
            Tally::EventTime { delay_micros } => Some(
                latest
                    .map(|micros| (micros - micros.rem_euclid(1000)).saturating_sub(*delay_micros)),
            ),
            _ => None,
        });
        let known = |index: usize| {
            definition
                .watermarks
                .get(index)
                .copied()
                .flatten()
                .filter(|_| self.refresh.is_continuous || has_feed)
        };
        definition.watermarks =
            found.enumerate().map(|(index, own)| own.max(known(index))).collect();
        // A backlog comes partition by partition, which must not make its rows late.
        if !is_behind {
            *watermark = definition.watermarks.iter().copied().min().flatten().max(*watermark);
        }
        *watermark
    }
}
