//! Stops jobs whose submitter has gone.

use penstock_core::Result;

use crate::grpc::{Connection, runtime};
use crate::proto::{CancelJobRequest, GetJobsResponse, JobState, method};

/// Cancels the jobs of this name, and says whether there were none left to cancel.
pub fn cancel_jobs_named(endpoint: &str, name: &str) -> Result<bool> {
    runtime()?.block_on(async {
        let server = Connection::open(endpoint, None).await?;
        let GetJobsResponse { job_info: mut jobs } = server.call(method::JOBS, ()).await?;
        jobs.retain(|job| {
            let is_live = matches!(job.state(), JobState::Unspecified | JobState::Running);
            is_live && job.job_name.contains(name)
        });
        for job in &jobs {
            server
                .call::<_, ()>(method::CANCEL, CancelJobRequest { job_id: job.job_id.clone() })
                .await?;
        }
        Ok(jobs.is_empty())
    })
}
