//! Sorts the rows that a window holds into those of windows that have ended, and the rest.

use std::collections::BTreeMap;

use arrow::array::{Int64Array, UInt32Array};
use penstock_core::{Batch, Result};
use penstock_hop_values::{integers, strings};

use crate::window::Windowing;

/// By their start and end.
pub type Panes = BTreeMap<(i64, i64), Vec<Batch>>;

/// Held rows end in a session's key and the start of a window. A session's rows each start one.
fn starts(batch: &Batch) -> Result<&Int64Array> {
    integers(batch.column(batch.columns().len() - 1))
}

pub struct Assigned {
    pub rows: Vec<Batch>,
    pub latest: Option<i64>,
    pub late: u64,
}

impl Windowing {
    /// Repeats each row for each of its windows that is still open at `watermark`.
    pub fn assign(&self, batches: &[Batch], now: i64, watermark: Option<i64>) -> Result<Assigned> {
        let mut all = Assigned { rows: Vec::new(), latest: None, late: 0 };
        for batch in batches {
            let (mut picks, mut opened) = (Vec::new(), Vec::new());
            for (row, time) in starts(batch)?.iter().map(|own| own.unwrap_or(now)).enumerate() {
                let last = self.period.map_or(time, |period| time - time.rem_euclid(period));
                let windows =
                    std::iter::successors(Some(last), |own| own.checked_sub(self.period?))
                        .take_while(|own| own.saturating_add(self.size) > time);
                let mut windows = windows.peekable();
                let has_window = windows.peek().is_some();
                opened.extend(
                    windows.filter(|own| {
                        Some(own.saturating_add(self.size + self.lateness)) > watermark
                    }),
                );
                all.late += u64::from(has_window && opened.len() == picks.len());
                picks.resize(opened.len(), row as u32);
                all.latest = all.latest.max(Some(time));
            }
            let mut rows = batch.take(&UInt32Array::from(picks))?;
            rows.replace(rows.columns().len() - 1, std::sync::Arc::new(Int64Array::from(opened)));
            all.rows.extend((!rows.is_empty()).then_some(rows));
        }
        Ok(all)
    }

    /// The window of each row of each batch.
    fn bounds(&self, batches: &[Batch]) -> Result<Vec<Vec<(i64, i64)>>> {
        let own = |batch: &Batch| {
            Ok(starts(batch)?
                .values()
                .iter()
                .map(|own| (*own, own.saturating_add(self.size)))
                .collect())
        };
        let mut bounds = batches.iter().map(own).collect::<Result<Vec<Vec<_>>>>()?;
        if self.period.is_none() {
            let mut rows = Vec::new();
            for (at, batch) in batches.iter().enumerate() {
                rows.extend(
                    strings(batch.column(batch.columns().len() - 2))?
                        .iter()
                        .enumerate()
                        .map(|(row, key)| (key, bounds[at][row], at, row)),
                );
            }
            rows.sort_unstable();
            for session in rows.chunk_by(|one, next| one.0 == next.0 && next.1.0 < one.1.1) {
                session.iter().for_each(|&(_, _, at, row)| {
                    bounds[at][row] = (session[0].1.0, session[session.len() - 1].1.1)
                });
            }
        }
        Ok(bounds)
    }

    /// Gives the windows that end by `watermark`, the other rows, and the first end among those.
    pub fn split(
        &self,
        batches: &[Batch],
        watermark: Option<i64>,
    ) -> Result<(Panes, Vec<Batch>, Option<i64>)> {
        let (mut panes, mut rest, mut first_end) = (Panes::new(), Vec::new(), None::<i64>);
        for (batch, bounds) in batches.iter().zip(self.bounds(batches)?) {
            let mut groups = BTreeMap::<_, Vec<u32>>::new();
            for (row, own) in bounds.into_iter().enumerate() {
                let has_ended = Some(own.1) <= watermark;
                first_end = first_end.into_iter().chain((!has_ended).then_some(own.1)).min();
                groups.entry(has_ended.then_some(own)).or_default().push(row as u32);
            }
            for (window, rows) in groups {
                window
                    .map_or(&mut rest, |own| panes.entry(own).or_default())
                    .push(batch.take(&UInt32Array::from(rows))?.compact());
            }
        }
        Ok((panes, rest, first_end))
    }
}
