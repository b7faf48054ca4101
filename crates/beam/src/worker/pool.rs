//! The pool that starts a worker, within this process, whenever a runner asks for one.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::net::SocketAddr;
use std::task::{Context, Poll};

use penstock_core::{Error, Result};
use tokio::net::TcpListener;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::{Grpc, UnaryService};
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};
use tonic_prost::ProstCodec;

use super::control::Worker;
use super::{Boot, ERROR_MARK, until_signal};
use crate::proto::{ApiServiceDescriptor, StartWorkerRequest, StartWorkerResponse, method};

/// Serves until a signal comes. Whoever reaches `address` can run programs as this user.
pub fn serve_pool(address: &str, on_listening: impl FnOnce(SocketAddr)) -> Result<()> {
    until_signal(async {
        let failure = |cause| Error::io("listen on", address, cause);
        let listener = TcpListener::bind(address).await.map_err(failure)?;
        on_listening(listener.local_addr().map_err(failure)?);
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        Server::builder().serve_with_incoming(Pool, incoming).await.map_err(Error::failed)
    })
}

#[derive(Clone)]
struct Pool;

impl Service<http::Request<Body>> for Pool {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        Box::pin(async move {
            Ok(match request.uri().path() {
                method::START_WORKER => {
                    Grpc::new(ProstCodec::default()).unary(Start, request).await
                }
                method::STOP_WORKER => Grpc::new(ProstCodec::default()).unary(Stop, request).await,
                other => Status::unimplemented(other).into_http(),
            })
        })
    }
}

/// Connects before it answers, as a runner would wait for ever for a worker that cannot.
struct Start;

impl UnaryService<StartWorkerRequest> for Start {
    type Response = StartWorkerResponse;
    type Future = BoxFuture<Response<StartWorkerResponse>, Status>;

    fn call(&mut self, request: Request<StartWorkerRequest>) -> Self::Future {
        let request = request.into_inner();
        let boot = Boot {
            id: request.worker_id,
            provision_endpoint: ApiServiceDescriptor::url_of(request.provision_endpoint),
            control_endpoint: ApiServiceDescriptor::url_of(request.control_endpoint),
            logging_endpoint: ApiServiceDescriptor::url_of(request.logging_endpoint),
        };
        Box::pin(async {
            let started = Worker::connect(boot).await.map(|worker| tokio::spawn(worker.serve()));
            let error = started.err().map(|error| format!("{ERROR_MARK}{}", error.message));
            Ok(Response::new(StartWorkerResponse { error: error.unwrap_or_default() }))
        })
    }
}

/// Does nothing: a worker ends with its control stream, and two runners on one machine may well
/// give their workers the same id.
struct Stop;

impl UnaryService<()> for Stop {
    type Response = ();
    type Future = Ready<Result<Response<()>, Status>>;

    fn call(&mut self, _: Request<()>) -> Self::Future {
        ready(Ok(Response::new(())))
    }
}
