//! A job that the server has started.

use std::time::Duration;

use penstock_core::{Error, LogLevel, Result, Run};
use tokio::time::{sleep, timeout};

use crate::counter;
use crate::grpc::Connection;
use crate::proto::{
    CancelJobRequest, GetJobMetricsRequest, GetJobMetricsResponse, GetJobStateRequest,
    JobMessagesRequest, JobMessagesResponse, JobState, JobStateEvent, MessageImportance, method,
};

/// Java's servers hang up on frequent HTTP/2 pings, so a call shows that the server is there.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(10);
/// Prism names the cause only after the state.
const CAUSE_TIMEOUT: Duration = Duration::from_secs(2);

pub enum Ending {
    Done,
    Stopped,
    /// With the server's last error message, which may be a stack trace.
    Failed(String),
}

pub struct Submitted<'a> {
    pub server: Connection,
    pub job_id: String,
    pub run: &'a Run,
}

impl Submitted<'_> {
    pub async fn follow(&self) -> Result<Ending> {
        let ending = tokio::select! {
            ending = self.read_messages() => ending?,
            error = self.heartbeat() => return Err(error),
        };
        if self.run.logs(LogLevel::Debug) {
            self.log_counters().await;
        }
        Ok(ending)
    }

    pub async fn cancel(&self) -> Result<()> {
        self.server.call(method::CANCEL, CancelJobRequest { job_id: self.job_id.clone() }).await
    }

    async fn read_messages(&self) -> Result<Ending> {
        let request = JobMessagesRequest { job_id: self.job_id.clone() };
        let mut messages = self.server.subscribe(method::MESSAGES, request).await?;
        let mut report = String::new();
        while let Some(message) = messages.next().await? {
            let state = self.take_in(message, &mut report);
            while state == JobState::Failed
                && let Ok(Ok(Some(late))) = timeout(CAUSE_TIMEOUT, messages.next()).await
            {
                self.take_in(late, &mut report);
            }
            if let Some(ending) = ending(state, &report) {
                return Ok(ending);
            }
        }
        ending(self.state().await?, &report)
            .ok_or_else(|| Error::failed("it stopped reporting before the job's end"))
    }

    fn take_in(&self, response: JobMessagesResponse, report: &mut String) -> JobState {
        if let Some(message) = response.message_response {
            self.run.log(LogLevel::Debug, &self.job_id, &message.message_text);
            if message.importance() == MessageImportance::JobMessageError {
                *report = message.message_text;
            }
        }
        response.state_response.unwrap_or_default().state()
    }

    async fn heartbeat(&self) -> Error {
        loop {
            sleep(HEARTBEAT_INTERVAL).await;
            if let Err(error) = self.state().await {
                return error;
            }
        }
    }

    async fn state(&self) -> Result<JobState> {
        let request = GetJobStateRequest { job_id: self.job_id.clone() };
        let event: JobStateEvent = self.server.call(method::JOB_STATE, request).await?;
        Ok(event.state())
    }

    /// For comparison only: a runner may count a task twice, so the run's counters come from receipts.
    async fn log_counters(&self) {
        let request = GetJobMetricsRequest { job_id: self.job_id.clone() };
        let response = self.server.call(method::METRICS, request).await;
        let Ok(GetJobMetricsResponse { metrics: Some(all) }) = response else { return };
        let metrics = if all.committed.is_empty() { all.attempted } else { all.committed };
        for counter in metrics.into_iter().filter_map(counter::from_metric) {
            let text = format!("the runner counted {} = {}", counter.name, counter.value);
            self.run.log(LogLevel::Debug, &counter.transform, &text);
        }
    }
}

fn ending(state: JobState, report: &str) -> Option<Ending> {
    match state {
        JobState::Done => Some(Ending::Done),
        JobState::Failed => Some(Ending::Failed(report.to_owned())),
        JobState::Cancelled | JobState::Updated | JobState::Drained => Some(Ending::Stopped),
        JobState::Unspecified | JobState::Running => None,
    }
}
