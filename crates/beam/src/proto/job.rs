//! The Job API, which a submitter calls.

use prost::{Enumeration, Message};
use prost_types::Struct;

use super::{ApiServiceDescriptor, MonitoringInfo, Pipeline};

#[derive(Clone, PartialEq, Message)]
pub struct PrepareJobRequest {
    #[prost(message, optional, tag = "1")]
    pub pipeline: Option<Pipeline>,
    #[prost(message, optional, tag = "2")]
    pub pipeline_options: Option<Struct>,
    #[prost(string, tag = "3")]
    pub job_name: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct PrepareJobResponse {
    #[prost(string, tag = "1")]
    pub preparation_id: String,
    #[prost(message, optional, tag = "2")]
    pub artifact_staging_endpoint: Option<ApiServiceDescriptor>,
    #[prost(string, tag = "3")]
    pub staging_session_token: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct ArtifactRequestWrapper {
    #[prost(message, optional, tag = "1000")]
    pub resolve_artifact: Option<()>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ArtifactResponseWrapper {
    #[prost(string, tag = "1")]
    pub staging_token: String,
    #[prost(message, optional, tag = "1000")]
    pub resolve_artifact_response: Option<()>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RunJobRequest {
    #[prost(string, tag = "1")]
    pub preparation_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct RunJobResponse {
    #[prost(string, tag = "1")]
    pub job_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct CancelJobRequest {
    #[prost(string, tag = "1")]
    pub job_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetJobStateRequest {
    #[prost(string, tag = "1")]
    pub job_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct JobMessagesRequest {
    #[prost(string, tag = "1")]
    pub job_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct JobMessagesResponse {
    #[prost(message, optional, tag = "1")]
    pub message_response: Option<JobMessage>,
    #[prost(message, optional, tag = "2")]
    pub state_response: Option<JobStateEvent>,
}

#[derive(Clone, PartialEq, Message)]
pub struct JobMessage {
    #[prost(enumeration = "MessageImportance", tag = "3")]
    pub importance: i32,
    #[prost(string, tag = "4")]
    pub message_text: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct JobStateEvent {
    #[prost(enumeration = "JobState", tag = "1")]
    pub state: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetJobMetricsRequest {
    #[prost(string, tag = "1")]
    pub job_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetJobMetricsResponse {
    #[prost(message, optional, tag = "1")]
    pub metrics: Option<MetricResults>,
}

#[derive(Clone, PartialEq, Message)]
pub struct MetricResults {
    #[prost(message, repeated, tag = "1")]
    pub attempted: Vec<MonitoringInfo>,
    #[prost(message, repeated, tag = "2")]
    pub committed: Vec<MonitoringInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum MessageImportance {
    Unspecified = 0,
    JobMessageError = 5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum JobState {
    Unspecified = 0,
    Running = 2,
    Done = 3,
    Failed = 4,
    Cancelled = 5,
    Updated = 6,
    Drained = 8,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetJobsResponse {
    #[prost(message, repeated, tag = "1")]
    pub job_info: Vec<JobInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct JobInfo {
    #[prost(string, tag = "1")]
    pub job_id: String,
    #[prost(string, tag = "2")]
    pub job_name: String,
    #[prost(enumeration = "JobState", tag = "4")]
    pub state: i32,
}
