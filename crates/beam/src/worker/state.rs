//! Reads side inputs from the runner's state service.

use std::collections::HashMap;

use bytes::Bytes;
use parking_lot::Mutex;
use penstock_core::{Error, Result};
use tokio::sync::oneshot;

use super::link::{Link, Listener};
use crate::proto::{
    IterableSideInput, StateGetRequest, StateKey, StateRequest, StateResponse, method,
};

#[derive(Default)]
pub struct State(Mutex<Requests>);

#[derive(Default)]
struct Requests {
    count: u64,
    waiting: HashMap<String, oneshot::Sender<StateResponse>>,
    closed: Option<Error>,
}

impl Listener for State {
    const METHOD: &'static str = method::STATE;
    type Outgoing = StateRequest;
    type Incoming = StateResponse;

    fn receive(&self, response: StateResponse) {
        if let Some(waiting) = self.0.lock().waiting.remove(&response.id) {
            waiting.send(response).ok();
        }
    }

    fn close(&self, reason: Error) {
        *self.0.lock() = Requests { closed: Some(reason), ..Requests::default() };
    }
}

impl Link<State> {
    /// Returns the encoded elements of all pages.
    pub async fn side_input(&self, instruction_id: &str, key: IterableSideInput) -> Result<Bytes> {
        let mut elements = Vec::new();
        let mut continuation_token = Bytes::new();
        loop {
            let request = StateRequest {
                id: String::new(),
                instruction_id: instruction_id.to_owned(),
                state_key: Some(StateKey { iterable_side_input: Some(key.clone()) }),
                get: Some(StateGetRequest { continuation_token }),
            };
            let response = self.ask(request).await.map_err(|_| {
                self.listener.0.lock().closed.clone().unwrap_or_else(Error::cancelled)
            })?;
            if !response.error.is_empty() {
                return Err(Error::failed(response.error).context("cannot read a side input"));
            }
            let page = response.get.unwrap_or_default();
            elements.extend_from_slice(&page.data);
            continuation_token = page.continuation_token;
            if continuation_token.is_empty() {
                return Ok(elements.into());
            }
        }
    }

    fn ask(&self, request: StateRequest) -> oneshot::Receiver<StateResponse> {
        let (sender, receiver) = oneshot::channel();
        let mut requests = self.listener.0.lock();
        if requests.closed.is_none() {
            requests.count += 1;
            let id = requests.count.to_string();
            requests.waiting.insert(id.clone(), sender);
            self.sender.send(StateRequest { id, ..request }).ok();
        }
        receiver
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::sync::mpsc::unbounded_channel;

    use super::*;
    use crate::proto::StateGetResponse;

    #[tokio::test]
    async fn a_side_input_is_read_page_by_page_until_the_stream_is_lost() {
        let (sender, mut requests) = unbounded_channel();
        let link = Link { listener: Arc::<State>::default(), sender };
        let read = || link.side_input("1", IterableSideInput::default());
        let runner = async {
            for (asked, data, next) in [("", "ab", "more"), ("more", "c", "")] {
                let StateRequest { id, get, .. } = requests.recv().await.unwrap();
                assert_eq!(get.unwrap().continuation_token, asked);
                let page = StateGetResponse { continuation_token: next.into(), data: data.into() };
                link.listener.receive(StateResponse { id, error: String::new(), get: Some(page) });
            }
            requests.recv().await;
            link.listener.close(Error::failed("gone"));
        };
        let reads = async { (read().await, read().await, read().await) };
        let ((), (whole, during, after)) = tokio::join!(runner, reads);
        assert_eq!(whole.unwrap(), "abc");
        assert_eq!(during.unwrap_err().message, "gone");
        assert_eq!(after.unwrap_err().message, "gone");
    }
}
