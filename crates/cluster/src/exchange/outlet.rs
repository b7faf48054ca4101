//! Writes rows to the exchange. Few rows stay in the receipt, and so travel through the runner.

use std::io::Write;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use penstock_core::{Batch, Error, Kernel, Ordered, Output, Result, Spread};
use serde::{Deserialize, Serialize};

use super::frame::{Frame, without_repeats};
use super::partition::Sample;
use super::{Exchange, Partitioner};

/// For all the tasks and partitions of a channel together, as every reader gets every receipt.
const INLINE_BYTES: usize = 1 << 20;

/// What one task wrote to one channel.
#[derive(Default, Deserialize, Serialize)]
pub struct Written {
    /// One for each partition.
    pub streams: Vec<Stream>,
    pub sample: Sample,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Stream {
    pub rows: usize,
    pub bytes: usize,
    pub(super) frames: usize,
    pub(super) content: Content,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) enum Content {
    Inline(String),
    File(String),
}

pub struct Outlet {
    exchange: Exchange,
    partitioner: Partitioner,
    inline_bytes: usize,
    state: Ordered<(Vec<Draft>, Sample)>,
    written: Arc<Mutex<Written>>,
}

#[derive(Default)]
struct Draft {
    rows: usize,
    bytes: usize,
    frames: usize,
    held: Vec<u8>,
    /// Its name is this attempt's alone.
    file: Option<(String, Box<dyn Write + Send>)>,
}

impl Outlet {
    /// `tasks` is how many write to the channel. `written` is filled in at the end.
    pub fn new(
        exchange: Exchange,
        partitioner: Partitioner,
        tasks: usize,
        written: Arc<Mutex<Written>>,
    ) -> Self {
        let drafts = (0..partitioner.count()).map(|_| Draft::default()).collect();
        let inline_bytes = INLINE_BYTES / (tasks * partitioner.count());
        let state = Ordered::new((drafts, Sample::default()));
        Self { exchange, partitioner, inline_bytes, state, written }
    }

    fn append(&self, draft: &mut Draft, frame: &Frame, rows: usize) -> Result<()> {
        let (head, body) = frame.parts();
        draft.rows += rows;
        draft.frames += 1;
        draft.bytes += head.len() + body.len();
        if draft.file.is_none() && draft.bytes > self.inline_bytes {
            let name = format!("{}.rows", uuid::Uuid::new_v4());
            draft.file = Some((name.clone(), self.exchange.writer(&name)?));
        }
        draft.held.extend(head);
        match &mut draft.file {
            None => draft.held.extend(body),
            Some((_, file)) => {
                let held = std::mem::take(&mut draft.held);
                file.write_all(&held).and_then(|()| file.write_all(body)).map_err(failure)?;
            }
        }
        Ok(())
    }
}

impl Kernel for Outlet {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let keeps_lines = matches!(self.partitioner, Partitioner::Whole);
        let (sent, layout) = without_repeats(&batch);
        let encode = |(partition, rows): (usize, Batch)| {
            Ok((partition, Frame::new(&rows, layout.clone(), keeps_lines)?, rows.len()))
        };
        let frames = self.partitioner.deal(&batch, &sent)?.into_iter().map(encode);
        let frames = frames.collect::<Result<Vec<_>>>()?;
        let (drafts, sample) = &mut *out.turn(&self.state)?;
        self.partitioner.sample(&batch, sample)?;
        frames.iter().try_for_each(|(to, frame, rows)| self.append(&mut drafts[*to], frame, *rows))
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        let (drafts, sample) = std::mem::take(&mut *out.turn(&self.state)?);
        let close = |Draft { rows, bytes, frames, held, file }| {
            let content = match file {
                None => Content::Inline(BASE64_STANDARD.encode(held)),
                Some((name, mut file)) => {
                    file.flush().map(|()| Content::File(name)).map_err(failure)?
                }
            };
            Ok(Stream { rows, bytes, frames, content })
        };
        let streams = drafts.into_iter().map(close).collect::<Result<_>>()?;
        *self.written.lock() = Written { streams, sample };
        Ok(())
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

fn failure(cause: std::io::Error) -> Error {
    Error::io("write to", "the exchange", cause)
}
