//! Moves the watermark, and runs the windows that it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use penstock_core::{Batch, Error, Result, Run};

use super::parts::Parts;
use super::{Checkpoint, Pending, RUNS_PER_BATCH, Stream};

impl Parts {
    /// Puts what each window took in into its open windows, and moves the `latest` time that it has
    /// seen and the `watermark`. Gives those rows, and the number of late ones.
    pub(super) fn assign(
        &self,
        taken: Vec<Vec<Batch>>,
        pending: Pending,
        latest: &mut BTreeMap<String, i64>,
        watermark: &mut Option<i64>,
    ) -> Result<(Vec<Vec<Batch>>, u64)> {
        let (mut rows, mut late) = (Vec::new(), 0);
        for ((name, intake), taken) in self.windows.iter().zip(taken) {
            let assigned = intake.windowing.assign(&taken, pending.now, *watermark)?;
            let seen =
                if intake.windowing.has_event_time { assigned.latest } else { Some(pending.now) };
            latest.extend(seen.max(latest.get(name).copied()).map(|own| (name.clone(), own)));
            late += assigned.late;
            rows.push(assigned.rows);
        }
        // A backlog comes partition by partition, which must not make its rows late.
        if self.goes_by_clock() || !pending.is_behind {
            let slowest = self.windows.iter().map(|(name, _)| latest.get(name).copied()).min();
            *watermark = slowest.flatten().max(*watermark);
        }
        Ok((rows, late))
    }
}

impl Stream {
    /// Gives the number of late rows.
    pub(super) fn move_windows(
        &self,
        taken: Vec<Vec<Batch>>,
        next: &mut Checkpoint,
        pending: Pending,
        run: &Arc<Run>,
    ) -> Result<u64> {
        self.check_held_rows(next)?;
        let before = next.watermark;
        let (rows, late) =
            self.parts.assign(taken, pending, &mut next.definition.latest, &mut next.watermark)?;
        let (closed, mut ended) =
            (if pending.is_last { Some(i64::MAX) } else { next.watermark }, Vec::new());
        for (at, ((name, intake), new)) in self.parts.windows.iter().zip(rows).enumerate() {
            let (files, first_ends) =
                (next.state.entry(name.clone()).or_default(), &mut next.definition.first_ends);
            let due = Vec::from_iter(files.extract_if(.., |own| {
                intake.windowing.period.is_none() || first_ends.get(&own.name).copied() <= closed
            }));
            due.iter().for_each(|own| _ = first_ends.remove(&own.name));
            let (panes, rest, first_end) =
                intake.windowing.split(&[self.load(&due)?, new].concat(), closed)?;
            if let Some(end) = first_end {
                let file =
                    self.store.write_state(self.marker.next(), &format!("window-{at}"), &rest)?;
                first_ends.insert(file.name.clone(), end);
                files.push(file);
            }
            ended.push(panes);
        }
        let all = BTreeSet::from_iter(
            ended.iter().flat_map(|panes| panes.keys().map(|(start, end)| (*end, *start))),
        );
        if all.len() as i64 >= RUNS_PER_BATCH {
            return Err(Error::limit("more than 16 million windows end at once"));
        }
        for ((end, start), index) in all.into_iter().zip(1..) {
            let rows = ended
                .iter_mut()
                .map(|panes| panes.remove(&(start, end)).unwrap_or_default())
                .collect();
            // A window that was cut short, or that has late rows, may come again.
            let is_whole =
                Some(end) > before && (Some(end) <= next.watermark || self.sources.is_empty());
            let pane = if is_whole { 0 } else { self.marker.batch };
            let number = self.marker.batch * RUNS_PER_BATCH + index;
            self.parts.run_window(number, (start, end), &pane.to_string(), rows, run)?;
        }
        Ok(late)
    }

    fn check_held_rows(&self, next: &mut Checkpoint) -> Result<()> {
        for (name, intake) in &self.parts.windows {
            let old = next.definition.signatures.insert(name.clone(), intake.signature());
            if old.is_some_and(|old| old != intake.signature())
                && next.state.get(name).is_some_and(|own| !own.is_empty())
            {
                return Err(self.changed(name));
            }
        }
        Ok(())
    }

    pub(super) fn changed(&self, window: &str) -> Error {
        Error::invalid(format!(
            "the window '{window}' holds rows from before its settings or fields changed"
        ))
        .hint(format!("undo the change, or {}", self.store.way_out))
    }
}
