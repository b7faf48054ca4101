//! Polls a feed that is behind while its last messages are being worked on.

use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;
use penstock_core::{Error, Result};

use crate::{Feed, Polled, Progress};

/// Only for a feed that can be polled from any place again.
pub struct ReadAhead<T> {
    feed: Arc<Mutex<Box<dyn Feed<T>>>>,
    next: Option<Early<T>>,
}

struct Early<T> {
    from: Progress,
    most: usize,
    thread: JoinHandle<Result<Polled<T>>>,
}

impl<T> ReadAhead<T> {
    pub fn new(feed: Box<dyn Feed<T>>) -> Self {
        Self { feed: Arc::new(Mutex::new(feed)), next: None }
    }
}

impl<T: Send + 'static> Feed<T> for ReadAhead<T> {
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<T>> {
        let early =
            self.next.take().map(|own| (own.from == *from && own.most == most, own.thread.join()));
        let polled = match early {
            Some((true, polled)) => polled.map_err(|_| Error::internal("a poll crashed"))??,
            _ => self.feed.lock().poll(from, most)?,
        };
        if polled.lag > 0 && most > 0 {
            let (feed, from, start) =
                (self.feed.clone(), polled.progress.clone(), polled.progress.clone());
            // Without another thread it is only slower.
            let thread = std::thread::Builder::new().spawn(move || feed.lock().poll(&start, most));
            self.next = thread.ok().map(|thread| Early { from, most, thread });
        }
        Ok(polled)
    }

    fn confirm(&mut self, reached: &Progress) -> Result<()> {
        self.feed.lock().confirm(reached)
    }

    fn has_news(&mut self) -> Result<bool> {
        Ok(self.next.is_some() || self.feed.lock().has_news()?)
    }
}
