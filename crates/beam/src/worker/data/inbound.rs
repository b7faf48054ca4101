//! Routes what arrives to the bundle that it is for.
//!
//! The stream never waits for a bundle, which could starve the others. The queues need no bound,
//! as only task numbers and a stream's windows, which must fit into memory, pass through them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Error, Result};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::Chunk;
use crate::proto::{Elements, method};
use crate::worker::link::Listener;

pub(super) const REMEMBERED_IDS: usize = 10_000;

#[derive(Default)]
pub struct Inbound(Mutex<Routes>);

#[derive(Default)]
struct Routes {
    open: HashMap<String, Route>,
    poisoned: HashSet<String>,
    poisoned_oldest_first: VecDeque<String>,
    closed: Option<Error>,
}

struct Route {
    sender: UnboundedSender<Chunk>,
    /// Holds early data until a receiver takes it.
    unclaimed: Option<UnboundedReceiver<Chunk>>,
}

impl Routes {
    fn to(&mut self, instruction_id: &str) -> Option<&mut Route> {
        let is_live = self.closed.is_none() && !self.poisoned.contains(instruction_id);
        is_live.then(|| {
            self.open.entry(instruction_id.to_owned()).or_insert_with(|| {
                let (sender, receiver) = unbounded_channel();
                Route { sender, unclaimed: Some(receiver) }
            })
        })
    }

    fn refusal(&self, instruction_id: &str) -> Error {
        let taken =
            || Error::failed(format!("instruction {instruction_id} has failed or is taken"));
        self.closed.clone().unwrap_or_else(taken)
    }
}

impl Inbound {
    pub fn register(self: &Arc<Self>, instruction_id: &str) -> Result<Receiver> {
        let mut routes = self.0.lock();
        let chunks = routes.to(instruction_id).and_then(|route| route.unclaimed.take());
        Ok(Receiver {
            chunks: chunks.ok_or_else(|| routes.refusal(instruction_id))?,
            inbound: self.clone(),
            instruction_id: instruction_id.to_owned(),
            has_succeeded: false,
        })
    }

    /// Drops what has come for the instruction, and what is still to come.
    pub fn poison(&self, instruction_id: &str) {
        let routes = &mut *self.0.lock();
        routes.open.remove(instruction_id);
        if routes.poisoned.insert(instruction_id.to_owned()) {
            routes.poisoned_oldest_first.push_back(instruction_id.to_owned());
        }
        if routes.poisoned.len() > REMEMBERED_IDS
            && let Some(oldest) = routes.poisoned_oldest_first.pop_front()
        {
            routes.poisoned.remove(&oldest);
        }
    }
}

impl Listener for Inbound {
    const METHOD: &'static str = method::DATA;
    type Outgoing = Elements;
    type Incoming = Elements;

    fn receive(&self, message: Elements) {
        let mut routes = self.0.lock();
        for (instruction_id, chunk) in Chunk::all_in(message) {
            if let Some(route) = routes.to(&instruction_id) {
                route.sender.send(chunk).ok();
            }
        }
    }

    fn close(&self, reason: Error) {
        *self.0.lock() = Routes { closed: Some(reason), ..Routes::default() };
    }
}

/// One that is dropped without [`unregister`](Self::unregister) has failed, and poisons its id.
pub struct Receiver {
    inbound: Arc<Inbound>,
    instruction_id: String,
    chunks: UnboundedReceiver<Chunk>,
    has_succeeded: bool,
}

impl Receiver {
    pub async fn next(&mut self) -> Result<Chunk> {
        let chunk = self.chunks.recv().await;
        chunk.ok_or_else(|| self.inbound.0.lock().refusal(&self.instruction_id))
    }

    pub fn unregister(mut self) {
        self.inbound.0.lock().open.remove(&self.instruction_id);
        self.has_succeeded = true;
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        if !self.has_succeeded {
            self.inbound.poison(&self.instruction_id);
        }
    }
}
