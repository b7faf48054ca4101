//! Submits a job to a Beam job server and follows it to its end.

mod cause;
mod follow;
mod options;
pub mod orphans;

use std::sync::Arc;
use std::time::Duration;

use penstock_cluster::{Job, JobEnd, Scheduler, StreamJob};
use penstock_core::{Error, LogLevel, POLL_INTERVAL, Result, Run};
use prost_types::Struct;
use tokio::sync::mpsc::unbounded_channel;
use tokio::time::{sleep, timeout};

use self::follow::{Ending, Submitted};
use crate::WorkerEnvironment;
use crate::grpc::{Connection, in_time, runtime};
use crate::proto::{
    ApiServiceDescriptor, ArtifactRequestWrapper, ArtifactResponseWrapper, Pipeline,
    PrepareJobRequest, PrepareJobResponse, RunJobRequest, RunJobResponse, method,
};
use crate::translate::{translate, translate_stream};

/// How long an interrupted run waits to tell the job server so.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

/// A server that is unreachable fails the run within 10 seconds, and one that falls silent within
/// 70.
pub struct JobServer {
    /// `HOST:PORT`.
    pub endpoint: String,
    pub environment: WorkerEnvironment,
    /// Beam's pipeline options by their names in snake case. They override penstock's own.
    pub options: Vec<(String, serde_json::Value)>,
}

impl Scheduler for JobServer {
    fn run(&self, job: &Job, run: &Arc<Run>) -> Result<JobEnd> {
        let pipeline = translate(job, self.environment.to_proto()?);
        self.submit(&job.name, pipeline, options::for_job(job, &self.options), run)
    }

    fn stream(&self, job: &StreamJob, run: &Arc<Run>) -> Result<JobEnd> {
        let pipeline = translate_stream(job, self.environment.to_proto()?);
        self.submit(&job.name, pipeline, options::for_stream(job, &self.options), run)
    }
}

impl JobServer {
    fn submit(&self, name: &str, pipeline: Pipeline, options: Struct, run: &Run) -> Result<JobEnd> {
        let request = PrepareJobRequest {
            pipeline: Some(pipeline),
            pipeline_options: Some(options),
            job_name: options::job_name(name),
        };
        runtime()?.block_on(async {
            let (server, preparation_id) = tokio::select! {
                prepared = self.prepare(name, request, run) => prepared?,
                () = over(run) => return Err(end_of(run)),
            };
            // A job that has started must be cancelled, which takes its id.
            let submitted = tokio::select! {
                submitted = self.start(server, preparation_id, run) => submitted?,
                () = async { over(run).await; sleep(CANCEL_TIMEOUT).await } => {
                    return Err(end_of(run));
                }
            };
            tokio::select! {
                ending = submitted.follow() => self.conclude(ending),
                () = over(run) => {
                    if !matches!(timeout(CANCEL_TIMEOUT, submitted.cancel()).await, Ok(Ok(()))) {
                        run.report(&Error::warning("the job server did not cancel the job"));
                    }
                    Err(end_of(run))
                }
            }
        })
    }

    async fn prepare(
        &self,
        name: &str,
        request: PrepareJobRequest,
        run: &Run,
    ) -> Result<(Connection, String)> {
        let server = Connection::open(&self.endpoint, None).await.map_err(|error| {
            error
                .context(format!("cannot reach the job server at {}", self.endpoint))
                .hint("`penstock job-server flink` or `penstock job-server spark` starts one")
        })?;

        let prepared: PrepareJobResponse =
            server.call(method::PREPARE, request).await.map_err(|error| self.refusal(&error))?;
        if let Some(address) = ApiServiceDescriptor::url_of(prepared.artifact_staging_endpoint) {
            // Only the job port may be open to us, and most servers do without this step.
            let staging = stage_nothing(&address, prepared.staging_session_token);
            if let Err(error) = in_time(staging).await {
                let text = format!("skipped staging at {address}: {}", error.message);
                run.log(LogLevel::Detailed, name, &text);
            }
        }
        Ok((server, prepared.preparation_id))
    }

    async fn start<'a>(
        &self,
        server: Connection,
        preparation_id: String,
        run: &'a Run,
    ) -> Result<Submitted<'a>> {
        let started = server.call(method::RUN, RunJobRequest { preparation_id }).await;
        let RunJobResponse { job_id } = started.map_err(|error| self.refusal(&error))?;
        run.log(LogLevel::Detailed, &job_id, &format!("submitted to {}", self.endpoint));
        Ok(Submitted { server, job_id, run })
    }

    fn refusal(&self, error: &Error) -> Error {
        let reason = cause::in_one_line(&error.message);
        Error::failed(format!("the job server at {} did not take the job: {reason}", self.endpoint))
    }

    fn conclude(&self, ending: Result<Ending>) -> Result<JobEnd> {
        let lost =
            |error: Error| error.context(format!("lost the job server at {}", self.endpoint));
        match ending.map_err(lost)? {
            Ending::Done => Ok(JobEnd::Done),
            Ending::Stopped => Err(Error::failed("the job was stopped on the cluster")),
            Ending::Failed(report) => Ok(JobEnd::Lost(match cause::from_worker(&report) {
                Some(reason) => Error::failed(reason),
                None => Error::failed(format!("the runner says: {}", cause::in_one_line(&report)))
                    .hint(self.environment.advice()),
            })),
        }
    }
}

/// The program is the whole deployment, so a job has no artifacts.
async fn stage_nothing(address: &str, staging_token: String) -> Result<()> {
    let (answers, outgoing) = unbounded_channel();
    let answer = |resolve_artifact_response| {
        let staging_token = staging_token.clone();
        answers.send(ArtifactResponseWrapper { staging_token, resolve_artifact_response }).ok()
    };
    answer(None);
    let server = Connection::open(address, None).await?;
    let mut requests = server.converse(method::STAGE_ARTIFACTS, outgoing).await?;
    while let Some(ArtifactRequestWrapper { resolve_artifact }) = requests.next().await? {
        answer(resolve_artifact);
    }
    Ok(())
}

async fn over(run: &Run) {
    while !run.is_over() {
        sleep(POLL_INTERVAL).await;
    }
}

fn end_of(run: &Run) -> Error {
    run.check().err().unwrap_or_else(Error::cancelled)
}
