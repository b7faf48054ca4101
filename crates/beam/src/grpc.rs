//! gRPC calls by method name.

use std::error::Error as _;
use std::time::Duration;

use futures::StreamExt;
use penstock_core::{Error, Result};
use prost::Message;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::client::Grpc;
use tonic::codegen::http::uri::{Authority, PathAndQuery};
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough for a JVM that has just started on a busy machine.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// A side input comes as one message, however large.
const LARGEST_MESSAGE: usize = i32::MAX as usize;

/// One thread is enough, as tasks run in processes of their own.
pub fn runtime() -> Result<Runtime> {
    Builder::new_current_thread().enable_all().build().map_err(Error::internal)
}

/// Accepts `HOST:PORT`, or a port alone for this machine.
pub fn parse_address(text: &str) -> Result<String, String> {
    if let Ok(port) = text.trim_start_matches(':').parse::<u16>() {
        return Ok(format!("127.0.0.1:{port}"));
    }
    match text.parse::<Authority>() {
        Ok(address) if address.port().is_some() => Ok(text.to_owned()),
        _ => Err("expected HOST:PORT, such as 127.0.0.1:8099".to_owned()),
    }
}

#[derive(Clone)]
pub struct Connection {
    channel: Channel,
    worker_id: Option<AsciiMetadataValue>,
}

impl Connection {
    /// A runner tells its workers apart by the id that comes with each of their calls.
    pub async fn open(address: &str, worker_id: Option<&str>) -> Result<Self> {
        let worker_id = worker_id.map(str::parse).transpose().map_err(Error::invalid)?;
        let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(failure)?;
        let channel = endpoint.connect_timeout(CONNECT_TIMEOUT).connect().await;
        Ok(Self { channel: channel.map_err(failure)?, worker_id })
    }

    pub async fn call<Q, A>(&self, method: &'static str, question: Q) -> Result<A>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let call = async {
            let (mut grpc, request, path) = self.prepare(method, question).await?;
            grpc.unary(request, path, ProstCodec::default()).await.map_err(refusal)
        };
        Ok(in_time(call).await?.into_inner())
    }

    /// Returns only once the server has something to say.
    pub async fn subscribe<Q, A>(&self, method: &'static str, question: Q) -> Result<Answers<A>>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let (mut grpc, request, path) = self.prepare(method, question).await?;
        let response = grpc.server_streaming(request, path, ProstCodec::default()).await;
        Ok(Answers { stream: response.map_err(refusal)?.into_inner(), _open: None })
    }

    /// Returns only once the server has something to say, but sends in the meantime.
    pub async fn converse<Q, A>(
        &self,
        method: &'static str,
        outgoing: UnboundedReceiver<Q>,
    ) -> Result<Answers<A>>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let (open, hung_up) = oneshot::channel();
        let outgoing = UnboundedReceiverStream::new(outgoing).take_until(hung_up);
        let (mut grpc, request, path) = self.prepare(method, outgoing).await?;
        let response = grpc.streaming(request, path, ProstCodec::default()).await;
        Ok(Answers { stream: response.map_err(refusal)?.into_inner(), _open: Some(open) })
    }

    async fn prepare<T>(
        &self,
        method: &'static str,
        body: T,
    ) -> Result<(Grpc<Channel>, Request<T>, PathAndQuery)> {
        let mut grpc = Grpc::new(self.channel.clone()).max_decoding_message_size(LARGEST_MESSAGE);
        grpc.ready().await.map_err(failure)?;
        let mut request = Request::new(body);
        if let Some(id) = &self.worker_id {
            request.metadata_mut().insert("worker_id", id.clone());
        }
        Ok((grpc, request, PathAndQuery::from_static(method)))
    }
}

pub struct Answers<A> {
    stream: Streaming<A>,
    /// Dropping it ends our half of the call. Java's servers wait a minute for that as they stop.
    _open: Option<oneshot::Sender<()>>,
}

impl<A> Answers<A> {
    pub async fn next(&mut self) -> Result<Option<A>> {
        self.stream.message().await.map_err(refusal)
    }
}

pub async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    let silence = || Error::failed(format!("no answer within {} s", ANSWER_TIMEOUT.as_secs()));
    tokio::time::timeout(ANSWER_TIMEOUT, call).await.map_err(|_| silence())?
}

fn refusal(status: Status) -> Error {
    match (status.source(), status.message()) {
        (Some(cause), _) => innermost(cause),
        _ if status.code() == Code::Unimplemented => Error::failed("it is another kind of server"),
        (None, "") => Error::failed(status.code()),
        (None, message) => Error::failed(message),
    }
}

fn failure(error: tonic::transport::Error) -> Error {
    innermost(&error)
}

/// The outer errors say only "transport error".
fn innermost(error: &dyn std::error::Error) -> Error {
    error.source().map_or_else(|| Error::failed(error), innermost)
}

#[cfg(test)]
mod tests {
    use super::parse_address;

    #[test]
    fn an_address_needs_a_port_and_defaults_to_this_machine() {
        assert_eq!(parse_address("8099").unwrap(), "127.0.0.1:8099");
        assert_eq!(parse_address(":8099").unwrap(), "127.0.0.1:8099");
        assert_eq!(parse_address("[::1]:8099").unwrap(), "[::1]:8099");
        for text in ["", "localhost", "localhost:99999", "http://localhost:8099"] {
            assert!(parse_address(text).is_err(), "{text}");
        }
    }
}
