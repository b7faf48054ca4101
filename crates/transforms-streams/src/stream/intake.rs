//! Polls a stream's sources.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use arrow::array::{ArrayRef, TimestampMillisecondArray};
use penstock_core::{BATCH_ROWS, Batch, Error, Result};
use penstock_feeds::{Feed, Message, Polled, Progress};
use penstock_hop_model::TransformEntry;
use penstock_hop_pipeline::StreamStep;
use penstock_hop_values::ValueType;

use super::Shape;
use crate::messages;
use crate::sources::Opener;

const LAST_TICK: &str = "last";

enum Kind {
    Feed(Box<dyn Feed<Message>>),
    /// Generate Rows, with its interval in milliseconds.
    Ticks(i64),
}

pub struct Source {
    kind: Kind,
    left: Option<u64>,
    deadline: Option<Instant>,
    pub lag: u64,
}

impl Source {
    /// Takes what the transform left when it was planned.
    pub fn open(step: &StreamStep, entry: &TransformEntry, name: &str) -> Result<Self> {
        let transform = &entry.name;
        let missing = || Error::internal(format!("{transform} has left no source"));
        if entry.plugin == "RowGenerator" {
            let interval: Duration = step.take(transform).ok_or_else(missing)?;
            return Ok(Self {
                kind: Kind::Ticks(interval.as_millis() as i64),
                left: None,
                deadline: None,
                lag: 0,
            });
        }
        let Opener { open, most_messages, most_time } = step.take(transform).ok_or_else(missing)?;
        Ok(Self {
            kind: Kind::Feed(open(name)?),
            left: most_messages,
            deadline: most_time.and_then(|own| Instant::now().checked_add(own)),
            lag: 0,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.left == Some(0) || self.deadline.is_some_and(|own| Instant::now() >= own)
    }

    fn poll(&mut self, progress: &mut Progress, most: usize, now: i64) -> Result<Vec<Batch>> {
        let most = self.left.map_or(most, |left| most.min(left as usize));
        self.lag = 0;
        match (self.has_ended(), &mut self.kind) {
            (true, _) => Ok(Vec::new()),
            (_, Kind::Feed(feed)) => {
                let Polled { items, progress: reached, lag } = feed.poll(progress, most)?;
                (*progress, self.lag, self.left) =
                    (reached, lag, self.left.map(|own| own.saturating_sub(items.len() as u64)));
                Ok(items.chunks(BATCH_ROWS).map(messages::batch).collect())
            }
            (_, Kind::Ticks(interval)) => ticks(progress, *interval, most.min(BATCH_ROWS), now),
        }
    }

    pub fn confirm(&mut self, reached: &Progress) -> Result<()> {
        if let Kind::Feed(feed) = &mut self.kind { feed.confirm(reached) } else { Ok(()) }
    }

    /// A failure counts, for the next poll to report.
    pub fn has_news(&mut self, reached: Option<&Progress>, now: i64) -> bool {
        match (self.has_ended(), &mut self.kind) {
            (true, _) => false,
            (_, Kind::Feed(feed)) => self.lag > 0 || feed.has_news().unwrap_or(true),
            (_, Kind::Ticks(interval)) => reached
                .and_then(|own| own.get(LAST_TICK))
                .is_none_or(|last| last + *interval <= now),
        }
    }
}

/// Moves the `offsets`, and gives each source's rows.
pub fn poll_all(
    shape: &Shape,
    sources: &mut BTreeMap<String, Source>,
    offsets: &mut BTreeMap<String, Progress>,
    most: usize,
    now: i64,
) -> Result<Vec<(String, Vec<Batch>)>> {
    let mut arrived = Vec::new();
    for entry in &shape.before.transforms {
        if let Some(source) = sources.get_mut(&entry.name) {
            let batches = source.poll(offsets.entry(entry.name.clone()).or_default(), most, now);
            arrived.push((
                entry.name.clone(),
                batches.map_err(|error| error.within(&entry.name, &entry.position))?,
            ));
        }
    }
    Ok(arrived)
}

/// Each row's time, and that of the row before. Rows that a pause has missed are not made up for.
fn ticks(progress: &mut Progress, interval: i64, most: usize, now: i64) -> Result<Vec<Batch>> {
    let last = progress.get(LAST_TICK).copied();
    let first = last
        .map(|own| own + interval)
        .filter(|own| interval > 0 && now - own < 10_000)
        .unwrap_or(now);
    let times = Vec::from_iter(
        (0..most as i64).map(|at| first + at * interval).take_while(|own| *own <= now).map(Some),
    );
    progress.extend(times.last().copied().flatten().map(|own| (LAST_TICK.to_owned(), own)));
    let before = Vec::from_iter([last].into_iter().chain(times.iter().copied()).take(times.len()));
    let column = |own: Vec<Option<i64>>| {
        Ok::<ArrayRef, Error>(arrow::compute::cast(
            &TimestampMillisecondArray::from(own),
            &ValueType::Date.data_type(),
        )?)
    };
    let count = times.len();
    Ok(Vec::from_iter(
        (count > 0).then_some(Batch::new(vec![column(times)?, column(before)?], count)),
    ))
}
