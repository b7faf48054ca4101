//! Sources of messages that never end, and sinks for them.

mod ahead;
pub mod kafka;
pub mod mqtt;
pub mod postgres;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use penstock_core::{Code, Error, Position, Result};

pub use ahead::ReadAhead;
pub use waiting::{Backoff, await_news, try_again};

const UNAVAILABLE: &str = "SERVER_UNAVAILABLE";
/// How long a server may be silent before it counts as away.
const PATIENCE: Duration = Duration::from_secs(10);
/// A poll ends when it holds this much.
const MOST_BYTES: usize = 64 << 20;

/// How far a feed has been read, in its own terms. It is empty before the first poll.
pub type Progress = BTreeMap<String, i64>;

pub struct Polled<T> {
    pub items: Vec<T>,
    pub progress: Progress,
    /// What the poll had no room for: messages, or bytes of a database's log.
    pub lag: u64,
}

pub trait Feed<T>: Send {
    /// What has arrived since `from`, up to about `most` items. It does not wait for more.
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<T>>;

    /// Lets the server forget what has been stored for good.
    fn confirm(&mut self, reached: &Progress) -> Result<()>;

    /// Whether a poll from where the last one ended may find something.
    fn has_news(&mut self) -> Result<bool>;
}

#[derive(Clone, Default)]
pub struct Message {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
    pub topic: Arc<str>,
    pub partition: i32,
    pub offset: i64,
    /// Since 1970.
    pub millis: i64,
}

impl Message {
    pub fn place(topic: &str, partition: i64, offset: i64) -> Position {
        Position::file(format!("topic {topic}, partition {partition}, offset {offset}"))
    }
}

/// Takes messages. Of these, it reads the key, the value, the headers and the topic.
pub trait Outlet: Send {
    fn send(&mut self, message: &Message) -> Result<()>;

    /// Waits until the server has all that was sent.
    fn flush(&mut self) -> Result<()>;
}

/// An error after which a stream tries again.
pub fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Io, cause).condition(UNAVAILABLE)
}

/// For a database's errors, where `Io` is a connection that is lost.
pub fn unavailable_if_lost(error: Error) -> Error {
    if error.code == Code::Io && !is_unavailable(&error) {
        error.condition(UNAVAILABLE)
    } else {
        error
    }
}

pub fn is_unavailable(error: &Error) -> bool {
    error.code == Code::Io && error.message.contains(UNAVAILABLE)
}
