//! The messages, fields and names of Beam's model that penstock uses.
//!
//! A member of a `oneof` is an optional field here, and a message none of whose fields matter is
//! `()`; both are the same on the wire. A test holds all of it against Beam's own descriptors.

mod control;
mod job;
mod pipeline;
mod streams;

pub use control::*;
pub use job::*;
pub use pipeline::*;
pub use streams::*;

impl FunctionSpec {
    pub fn new(urn: &str, payload: impl Into<bytes::Bytes>) -> Self {
        Self { urn: urn.to_owned(), payload: payload.into() }
    }

    pub fn named(urn: &str) -> Self {
        Self::new(urn, "")
    }
}

impl ApiServiceDescriptor {
    /// Runners leave out either the descriptor or its text.
    pub fn url_of(descriptor: Option<Self>) -> Option<String> {
        descriptor.map(|descriptor| descriptor.url).filter(|url| !url.is_empty())
    }
}

pub mod urn {
    pub const IMPULSE: &str = "beam:transform:impulse:v1";
    pub const PAR_DO: &str = "beam:transform:pardo:v1";
    pub const GROUP_BY_KEY: &str = "beam:transform:group_by_key:v1";
    pub const RESHUFFLE: &str = "beam:transform:reshuffle:v1";
    pub const ITERABLE_SIDE_INPUT: &str = "beam:side_input:iterable:v1";
    pub const GLOBAL_WINDOWS: &str = "beam:window_fn:global_windows:v1";
    pub const SLIDING_WINDOWS: &str = "beam:window_fn:sliding_windows:v1";
    pub const SESSION_WINDOWS: &str = "beam:window_fn:session_windows:v1";
    pub const SPLITTABLE: &str = "beam:requirement:pardo:splittable_dofn:v1";
    pub const PAIR_WITH_RESTRICTION: &str = "beam:transform:sdf_pair_with_restriction:v1";
    pub const SIZE_RESTRICTIONS: &str = "beam:transform:sdf_split_and_size_restrictions:v1";
    pub const PROCESS_RESTRICTIONS: &str =
        "beam:transform:sdf_process_sized_element_and_restrictions:v1";
    pub const SOURCE: &str = "beam:runner:source:v1";
    pub const SINK: &str = "beam:runner:sink:v1";

    pub const BYTES: &str = "beam:coder:bytes:v1";
    pub const VARINT: &str = "beam:coder:varint:v1";
    pub const KV: &str = "beam:coder:kv:v1";
    pub const ITERABLE: &str = "beam:coder:iterable:v1";
    pub const LENGTH_PREFIX: &str = "beam:coder:length_prefix:v1";
    pub const GLOBAL_WINDOW: &str = "beam:coder:global_window:v1";
    pub const WINDOWED_VALUE: &str = "beam:coder:windowed_value:v1";
    pub const DOUBLE: &str = "beam:coder:double:v1";
    pub const INTERVAL_WINDOW: &str = "beam:coder:interval_window:v1";
    pub const CODERS: [&str; 9] = [
        BYTES,
        VARINT,
        DOUBLE,
        KV,
        ITERABLE,
        LENGTH_PREFIX,
        GLOBAL_WINDOW,
        INTERVAL_WINDOW,
        WINDOWED_VALUE,
    ];

    pub const PROCESS: &str = "beam:env:process:v1";
    pub const EXTERNAL: &str = "beam:env:external:v1";
    pub const DOCKER: &str = "beam:env:docker:v1";
    pub const MULTI_CORE: &str = "beam:protocol:multi_core_bundle_processing:v1";
    pub const RESPONSE_EMBEDDING: &str = "beam:protocol:control_response_elements_embedding:v1";

    pub const USER_COUNTER: &str = "beam:metric:user:sum_int64:v1";
    pub const SUM: &str = "beam:metrics:sum_int64:v1";
}

pub mod method {
    pub const PREPARE: &str = "/org.apache.beam.model.job_management.v1.JobService/Prepare";
    pub const RUN: &str = "/org.apache.beam.model.job_management.v1.JobService/Run";
    pub const CANCEL: &str = "/org.apache.beam.model.job_management.v1.JobService/Cancel";
    pub const JOBS: &str = "/org.apache.beam.model.job_management.v1.JobService/GetJobs";
    pub const JOB_STATE: &str = "/org.apache.beam.model.job_management.v1.JobService/GetState";
    pub const MESSAGES: &str =
        "/org.apache.beam.model.job_management.v1.JobService/GetMessageStream";
    pub const METRICS: &str = "/org.apache.beam.model.job_management.v1.JobService/GetJobMetrics";
    pub const STAGE_ARTIFACTS: &str = "/org.apache.beam.model.job_management.v1.ArtifactStagingService/ReverseArtifactRetrievalService";

    pub const START_WORKER: &str =
        "/org.apache.beam.model.fn_execution.v1.BeamFnExternalWorkerPool/StartWorker";
    pub const STOP_WORKER: &str =
        "/org.apache.beam.model.fn_execution.v1.BeamFnExternalWorkerPool/StopWorker";
    pub const PROVISION: &str =
        "/org.apache.beam.model.fn_execution.v1.ProvisionService/GetProvisionInfo";
    pub const CONTROL: &str = "/org.apache.beam.model.fn_execution.v1.BeamFnControl/Control";
    pub const DESCRIPTOR: &str =
        "/org.apache.beam.model.fn_execution.v1.BeamFnControl/GetProcessBundleDescriptor";
    pub const DATA: &str = "/org.apache.beam.model.fn_execution.v1.BeamFnData/Data";
    pub const STATE: &str = "/org.apache.beam.model.fn_execution.v1.BeamFnState/State";
    pub const LOGGING: &str = "/org.apache.beam.model.fn_execution.v1.BeamFnLogging/Logging";
}
