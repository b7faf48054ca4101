//! The SDK side of Apache Beam's portability framework, for jobs of [`penstock_cluster`].
//!
//! A [`JobServer`] translates a job into a Beam pipeline and submits it. The runner then starts
//! workers, or asks a [pool](serve_pool) for them, and each [worker](serve_worker) runs the tasks
//! that it is handed.

mod client;
mod coder;
mod counter;
mod do_fn;
mod environment;
mod grpc;
mod proto;
#[cfg(test)]
mod reference;
mod translate;
mod worker;

pub use client::JobServer;
pub use client::orphans::cancel_jobs_named;
pub use environment::WorkerEnvironment;
pub use grpc::parse_address;
pub use worker::{Boot, serve_pool, serve_worker};
