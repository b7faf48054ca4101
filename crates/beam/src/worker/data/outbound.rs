//! Gathers a bundle's output into few messages.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use penstock_core::{Error, Result};
use tokio::sync::mpsc::UnboundedSender;

use super::{Chunk, StreamId};
use crate::proto::Elements;

#[derive(Clone, Copy)]
pub struct FlushLimits {
    pub bytes: usize,
    pub interval: Duration,
}

impl Default for FlushLimits {
    fn default() -> Self {
        Self { bytes: 1_000_000, interval: Duration::from_secs(1) }
    }
}

/// One that is dropped unfinished ends no stream, so that a failed bundle never looks complete.
pub struct Aggregator {
    buffers: Arc<Mutex<Buffers>>,
    most_bytes: usize,
}

struct Buffers {
    instruction_id: String,
    sender: UnboundedSender<Elements>,
    streams: BTreeMap<StreamId, Vec<u8>>,
    has_flushed: bool,
}

impl Aggregator {
    pub fn new(
        instruction_id: &str,
        streams: impl IntoIterator<Item = StreamId>,
        sender: UnboundedSender<Elements>,
        limits: FlushLimits,
    ) -> Self {
        let buffers = Arc::new(Mutex::new(Buffers {
            instruction_id: instruction_id.to_owned(),
            sender,
            streams: streams.into_iter().map(|stream| (stream, Vec::new())).collect(),
            has_flushed: false,
        }));
        tokio::spawn(flush_regularly(Arc::downgrade(&buffers), limits.interval));
        Self { buffers, most_bytes: limits.bytes }
    }

    /// An element is never cut, as Java's runners could not read it.
    pub fn write(&self, stream: &StreamId, element: &[u8]) -> Result<()> {
        let mut buffers = self.buffers.lock();
        let unknown = || Error::internal(format!("the bundle has no output {stream:?}"));
        buffers.streams.get_mut(stream).ok_or_else(unknown)?.extend_from_slice(element);
        match buffers.streams.values().map(Vec::len).sum::<usize>() > self.most_bytes {
            true => buffers.flush(),
            false => Ok(()),
        }
    }

    /// Ends every stream. If the runner allows it and nothing has been sent, this sends nothing
    /// either, and returns the elements for the bundle's response.
    pub fn finish(self, may_embed: bool) -> Result<Option<Elements>> {
        let mut buffers = self.buffers.lock();
        let mut message = buffers.take();
        for stream in std::mem::take(&mut buffers.streams).into_keys() {
            let end = Chunk { stream, bytes: Bytes::new(), is_last: true };
            end.add_to(&mut message, &buffers.instruction_id);
        }
        // Java's runners fail if a bundle without outputs embeds even an empty message.
        match may_embed && !buffers.has_flushed && message != Elements::default() {
            true => Ok(Some(message)),
            false => buffers.send(message).map(|()| None),
        }
    }
}

impl Buffers {
    fn take(&mut self) -> Elements {
        let mut message = Elements::default();
        for (stream, buffer) in self.streams.iter_mut().filter(|(_, buffer)| !buffer.is_empty()) {
            let bytes = std::mem::take(buffer).into();
            let chunk = Chunk { stream: stream.clone(), bytes, is_last: false };
            chunk.add_to(&mut message, &self.instruction_id);
        }
        message
    }

    fn flush(&mut self) -> Result<()> {
        let message = self.take();
        self.send(message)
    }

    fn send(&mut self, message: Elements) -> Result<()> {
        if message == Elements::default() {
            return Ok(());
        }
        self.has_flushed = true;
        self.sender.send(message).map_err(|_| Error::failed("the runner closed the data stream"))
    }
}

/// If the stream is lost, `finish` finds that out for itself.
async fn flush_regularly(buffers: Weak<Mutex<Buffers>>, interval: Duration) -> Option<()> {
    loop {
        tokio::time::sleep(interval).await;
        buffers.upgrade()?.lock().flush().ok()?;
    }
}
