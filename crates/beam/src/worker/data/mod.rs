//! The data service. One stream each way carries the elements and timers of all bundles.

mod inbound;
mod outbound;
#[cfg(test)]
mod tests;

use bytes::Bytes;

pub use self::inbound::Inbound;
pub use self::outbound::{Aggregator, FlushLimits};
use crate::proto::{Data, Elements, Timers};

/// One of a bundle's logical streams: the elements of a transform, or one family of its timers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamId {
    pub transform: String,
    pub timer_family: Option<String>,
}

impl StreamId {
    pub fn elements(transform: &str) -> Self {
        Self { transform: transform.to_owned(), timer_family: None }
    }
}

/// A piece of a logical stream. It may end within an element.
#[derive(Debug, PartialEq, Eq)]
pub struct Chunk {
    pub stream: StreamId,
    pub bytes: Bytes,
    pub is_last: bool,
}

impl Chunk {
    /// Each comes with its instruction id.
    fn all_in(message: Elements) -> impl Iterator<Item = (String, Self)> {
        let data = message.data.into_iter().map(|it| {
            let stream = StreamId { transform: it.transform_id, timer_family: None };
            (it.instruction_id, Self { stream, bytes: it.data, is_last: it.is_last })
        });
        data.chain(message.timers.into_iter().map(|it| {
            let stream =
                StreamId { transform: it.transform_id, timer_family: Some(it.timer_family_id) };
            (it.instruction_id, Self { stream, bytes: it.timers, is_last: it.is_last })
        }))
    }

    fn add_to(self, message: &mut Elements, instruction_id: &str) {
        let Self { stream: StreamId { transform: transform_id, timer_family }, bytes, is_last } =
            self;
        let instruction_id = instruction_id.to_owned();
        match timer_family {
            None => message.data.push(Data { instruction_id, transform_id, data: bytes, is_last }),
            Some(timer_family_id) => message.timers.push(Timers {
                instruction_id,
                transform_id,
                timer_family_id,
                timers: bytes,
                is_last,
            }),
        }
    }
}
