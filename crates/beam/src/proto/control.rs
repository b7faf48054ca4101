//! The parts of the Fn API that start a worker and tell it what to do.

use std::collections::BTreeMap;

use prost::Message;
use prost_types::{Duration, Timestamp};

use super::{ApiServiceDescriptor, Coder, Elements, MonitoringInfo, PCollection, PTransform};

#[derive(Clone, PartialEq, Message)]
pub struct StartWorkerRequest {
    #[prost(string, tag = "1")]
    pub worker_id: String,
    #[prost(message, optional, tag = "2")]
    pub control_endpoint: Option<ApiServiceDescriptor>,
    #[prost(message, optional, tag = "3")]
    pub logging_endpoint: Option<ApiServiceDescriptor>,
    #[prost(message, optional, tag = "5")]
    pub provision_endpoint: Option<ApiServiceDescriptor>,
}

#[derive(Clone, PartialEq, Message)]
pub struct StartWorkerResponse {
    #[prost(string, tag = "1")]
    pub error: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetProvisionInfoResponse {
    #[prost(message, optional, tag = "1")]
    pub info: Option<ProvisionInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ProvisionInfo {
    #[prost(message, optional, tag = "8")]
    pub logging_endpoint: Option<ApiServiceDescriptor>,
    #[prost(message, optional, tag = "10")]
    pub control_endpoint: Option<ApiServiceDescriptor>,
    #[prost(string, repeated, tag = "12")]
    pub runner_capabilities: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct InstructionRequest {
    #[prost(string, tag = "1")]
    pub instruction_id: String,
    #[prost(message, optional, tag = "1000")]
    pub register: Option<RegisterRequest>,
    #[prost(message, optional, tag = "1001")]
    pub process_bundle: Option<ProcessBundleRequest>,
    #[prost(message, optional, tag = "1002")]
    pub process_bundle_progress: Option<()>,
    #[prost(message, optional, tag = "1003")]
    pub process_bundle_split: Option<()>,
    #[prost(message, optional, tag = "1004")]
    pub finalize_bundle: Option<()>,
    #[prost(message, optional, tag = "1005")]
    pub monitoring_infos: Option<MonitoringInfosMetadataRequest>,
    #[prost(message, optional, tag = "1006")]
    pub harness_monitoring_infos: Option<()>,
    #[prost(message, optional, tag = "1007")]
    pub sample_data: Option<()>,
}

#[derive(Clone, PartialEq, Message)]
pub struct InstructionResponse {
    #[prost(string, tag = "1")]
    pub instruction_id: String,
    #[prost(string, tag = "2")]
    pub error: String,
    #[prost(message, optional, tag = "1000")]
    pub register: Option<()>,
    #[prost(message, optional, tag = "1001")]
    pub process_bundle: Option<ProcessBundleResponse>,
    #[prost(message, optional, tag = "1002")]
    pub process_bundle_progress: Option<()>,
    #[prost(message, optional, tag = "1003")]
    pub process_bundle_split: Option<()>,
    #[prost(message, optional, tag = "1004")]
    pub finalize_bundle: Option<()>,
    #[prost(message, optional, tag = "1005")]
    pub monitoring_infos: Option<MonitoringInfosMetadataResponse>,
    #[prost(message, optional, tag = "1006")]
    pub harness_monitoring_infos: Option<()>,
    #[prost(message, optional, tag = "1007")]
    pub sample_data: Option<()>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RegisterRequest {
    #[prost(message, repeated, tag = "1")]
    pub process_bundle_descriptor: Vec<ProcessBundleDescriptor>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ProcessBundleRequest {
    #[prost(string, tag = "1")]
    pub process_bundle_descriptor_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct BundleApplication {
    #[prost(string, tag = "1")]
    pub transform_id: String,
    #[prost(string, tag = "2")]
    pub input_id: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub element: bytes::Bytes,
    #[prost(btree_map = "string, message", tag = "4")]
    pub output_watermarks: BTreeMap<String, Timestamp>,
}

#[derive(Clone, PartialEq, Message)]
pub struct DelayedBundleApplication {
    #[prost(message, optional, tag = "1")]
    pub application: Option<BundleApplication>,
    #[prost(message, optional, tag = "2")]
    pub requested_time_delay: Option<Duration>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ProcessBundleResponse {
    #[prost(message, repeated, tag = "2")]
    pub residual_roots: Vec<DelayedBundleApplication>,
    #[prost(message, repeated, tag = "3")]
    pub monitoring_infos: Vec<MonitoringInfo>,
    #[prost(btree_map = "string, bytes", tag = "5")]
    pub monitoring_data: BTreeMap<String, Vec<u8>>,
    #[prost(message, optional, tag = "6")]
    pub elements: Option<Elements>,
}

#[derive(Clone, PartialEq, Message)]
pub struct MonitoringInfosMetadataRequest {
    #[prost(string, repeated, tag = "1")]
    pub monitoring_info_id: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct MonitoringInfosMetadataResponse {
    #[prost(btree_map = "string, message", tag = "1")]
    pub monitoring_info: BTreeMap<String, MonitoringInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetProcessBundleDescriptorRequest {
    #[prost(string, tag = "1")]
    pub process_bundle_descriptor_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct ProcessBundleDescriptor {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(btree_map = "string, message", tag = "2")]
    pub transforms: BTreeMap<String, PTransform>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub pcollections: BTreeMap<String, PCollection>,
    #[prost(btree_map = "string, message", tag = "5")]
    pub coders: BTreeMap<String, Coder>,
    #[prost(message, optional, tag = "7")]
    pub state_api_service_descriptor: Option<ApiServiceDescriptor>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RemoteGrpcPort {
    #[prost(message, optional, tag = "1")]
    pub api_service_descriptor: Option<ApiServiceDescriptor>,
    #[prost(string, tag = "2")]
    pub coder_id: String,
}
