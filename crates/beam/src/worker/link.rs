//! A worker's streams to the runner's data, state and logging services.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Error, Result};
use prost::Message;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::grpc::Connection;

/// What takes in the messages of a stream.
pub trait Listener: Default + Send + Sync + 'static {
    const METHOD: &'static str;
    type Outgoing: Message + 'static;
    type Incoming: Message + Default + 'static;

    fn receive(&self, message: Self::Incoming);
    fn close(&self, reason: Error);
}

/// Dropping it, and every clone of its sender, ends the stream.
pub struct Link<L: Listener> {
    pub listener: Arc<L>,
    pub sender: UnboundedSender<L::Outgoing>,
}

impl<L: Listener> Link<L> {
    /// Returns at once. Messages queue until the stream is open.
    pub fn open(address: &str, worker_id: &str) -> Self {
        let (sender, outgoing) = unbounded_channel();
        let link = Self { listener: Arc::<L>::default(), sender };
        let (listener, address, id) =
            (link.listener.clone(), address.to_owned(), worker_id.to_owned());
        tokio::spawn(async move {
            let listen = async {
                let connection = Connection::open(&address, Some(&id)).await?;
                let mut incoming = connection.converse(L::METHOD, outgoing).await?;
                while let Some(message) = incoming.next().await? {
                    listener.receive(message);
                }
                Result::Ok(())
            };
            let reason = listen.await.err().unwrap_or_else(|| Error::failed("it hung up"));
            listener.close(reason.context(format!("lost the runner at {address}")));
        });
        link
    }
}

/// All bundles share one stream to each address.
#[derive(Default)]
pub struct Links<L: Listener>(Mutex<HashMap<String, Arc<Link<L>>>>);

impl<L: Listener> Links<L> {
    pub async fn closed(&self) {
        for link in self.all() {
            link.sender.closed().await;
        }
    }

    pub fn all(&self) -> Vec<Arc<Link<L>>> {
        self.0.lock().values().cloned().collect()
    }

    pub fn to(&self, address: &str, worker_id: &str) -> Arc<Link<L>> {
        let open = || Arc::new(Link::open(address, worker_id));
        self.0.lock().entry(address.to_owned()).or_insert_with(open).clone()
    }
}
