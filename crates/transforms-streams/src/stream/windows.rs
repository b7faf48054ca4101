//! Moves the watermark, and runs the windows that it ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_core::{Error, Result, Run};

use super::{Checkpoint, Pending, RUNS_PER_BATCH, Stream};
use crate::window::{Intake, Pane};

fn spelled(millis: i64) -> String {
    chrono::DateTime::from_timestamp_millis(millis)
        .map_or_else(|| millis.to_string(), |own| own.format("%FT%T%.3fZ").to_string())
}

impl Stream {
    /// Gives the number of late rows.
    pub(super) fn move_windows(
        &mut self,
        next: &mut Checkpoint,
        pending: Pending,
        run: &Arc<Run>,
    ) -> Result<u64> {
        let (before, mut late, mut windows) =
            (next.watermark, 0, Vec::<(&String, Intake, _)>::new());
        for name in &self.shape.windows {
            let intake: Intake =
                self.step.take(name).ok_or_else(|| Error::internal("a window was not planned"))?;
            if windows.first().is_some_and(|own| own.1.windowing != intake.windowing) {
                return Err(Error::unsupported("windows with different settings in one pipeline"));
            }
            let types = Vec::from_iter(
                intake.fields.iter().map(|own| format!("{} {}", own.name, own.stored_kind())),
            );
            let signature = format!(
                "{} ms every {:?} of {}",
                intake.windowing.size,
                intake.windowing.period,
                types.join(", ")
            );
            if next
                .definition
                .signatures
                .insert(name.clone(), signature.clone())
                .is_some_and(|old| old != signature)
                && next.state.get(name).is_some_and(|own| !own.is_empty())
            {
                return Err(Error::invalid(format!(
                    "the window '{name}' holds rows from before its settings or fields changed"
                ))
                .hint(format!("undo the change, or {}", self.store.way_out)));
            }
            let assigned = intake.windowing.assign(
                &std::mem::take(&mut *intake.batches.lock()),
                pending.now,
                before,
            )?;
            let latest =
                if intake.windowing.has_event_time { assigned.latest } else { Some(pending.now) };
            next.definition.latest.extend(
                latest
                    .max(next.definition.latest.get(name).copied())
                    .map(|own| (name.clone(), own)),
            );
            (late, self.goes_by_clock) = (late + assigned.late, !intake.windowing.has_event_time);
            windows.push((name, intake, assigned.rows));
        }
        // A backlog comes partition by partition, which must not make its rows late.
        if self.goes_by_clock || !pending.is_behind {
            next.watermark = before.max(
                self.shape
                    .windows
                    .iter()
                    .map(|name| next.definition.latest.get(name).copied())
                    .min()
                    .flatten(),
            );
        }
        let (closed, mut ended) =
            (if pending.is_last { Some(i64::MAX) } else { next.watermark }, Vec::new());
        for (at, (name, intake, new)) in windows.into_iter().enumerate() {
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
            ended.push((name, intake.fields, panes));
        }
        let all = BTreeSet::from_iter(
            ended.iter().flat_map(|(_, _, panes)| panes.keys().map(|(start, end)| (*end, *start))),
        );
        if all.len() as i64 >= RUNS_PER_BATCH {
            return Err(Error::limit("more than 16 million windows end at once"));
        }
        for ((end, start), index) in all.into_iter().zip(1..) {
            for (name, fields, panes) in &mut ended {
                self.step.keep(
                    name,
                    Pane {
                        fields: fields.clone(),
                        rows: panes.remove(&(start, end)).unwrap_or_default(),
                        bounds: (start, end),
                    },
                );
            }
            // A window that was cut short, or that has late rows, may come again.
            let is_whole =
                Some(end) > before && (Some(end) <= next.watermark || self.sources.is_empty());
            let pane = if is_whole { 0 } else { self.marker.batch };
            self.run_part(
                &self.after,
                index,
                format!("{}-{}-pane-{pane}", spelled(start), spelled(end)),
                run,
            )?;
        }
        Ok(late)
    }
}
