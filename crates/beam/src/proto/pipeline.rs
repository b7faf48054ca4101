//! The pipeline's graph.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::{Enumeration, Message};
use prost_types::Duration;

#[derive(Clone, PartialEq, Message)]
pub struct Pipeline {
    #[prost(message, optional, tag = "1")]
    pub components: Option<Components>,
    #[prost(string, repeated, tag = "2")]
    pub root_transform_ids: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub requirements: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Components {
    #[prost(btree_map = "string, message", tag = "1")]
    pub transforms: BTreeMap<String, PTransform>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub pcollections: BTreeMap<String, PCollection>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub windowing_strategies: BTreeMap<String, WindowingStrategy>,
    #[prost(btree_map = "string, message", tag = "4")]
    pub coders: BTreeMap<String, Coder>,
    #[prost(btree_map = "string, message", tag = "5")]
    pub environments: BTreeMap<String, Environment>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PTransform {
    #[prost(string, tag = "5")]
    pub unique_name: String,
    #[prost(message, optional, tag = "1")]
    pub spec: Option<FunctionSpec>,
    #[prost(string, repeated, tag = "2")]
    pub subtransforms: Vec<String>,
    #[prost(btree_map = "string, string", tag = "3")]
    pub inputs: BTreeMap<String, String>,
    #[prost(btree_map = "string, string", tag = "4")]
    pub outputs: BTreeMap<String, String>,
    #[prost(string, tag = "7")]
    pub environment_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct FunctionSpec {
    #[prost(string, tag = "1")]
    pub urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub payload: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub struct ParDoPayload {
    #[prost(message, optional, tag = "1")]
    pub do_fn: Option<FunctionSpec>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub side_inputs: BTreeMap<String, SideInput>,
    #[prost(string, tag = "7")]
    pub restriction_coder_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct SideInput {
    #[prost(message, optional, tag = "1")]
    pub access_pattern: Option<FunctionSpec>,
    #[prost(message, optional, tag = "2")]
    pub view_fn: Option<FunctionSpec>,
    #[prost(message, optional, tag = "3")]
    pub window_mapping_fn: Option<FunctionSpec>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PCollection {
    #[prost(string, tag = "1")]
    pub unique_name: String,
    #[prost(string, tag = "2")]
    pub coder_id: String,
    #[prost(enumeration = "IsBounded", tag = "3")]
    pub is_bounded: i32,
    #[prost(string, tag = "4")]
    pub windowing_strategy_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Coder {
    #[prost(message, optional, tag = "1")]
    pub spec: Option<FunctionSpec>,
    #[prost(string, repeated, tag = "2")]
    pub component_coder_ids: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct WindowingStrategy {
    #[prost(message, optional, tag = "1")]
    pub window_fn: Option<FunctionSpec>,
    #[prost(enumeration = "MergeStatus", tag = "2")]
    pub merge_status: i32,
    #[prost(string, tag = "3")]
    pub window_coder_id: String,
    #[prost(message, optional, tag = "4")]
    pub trigger: Option<Trigger>,
    #[prost(enumeration = "AccumulationMode", tag = "5")]
    pub accumulation_mode: i32,
    #[prost(enumeration = "OutputTime", tag = "6")]
    pub output_time: i32,
    #[prost(enumeration = "ClosingBehavior", tag = "7")]
    pub closing_behavior: i32,
    #[prost(int64, tag = "8")]
    pub allowed_lateness: i64,
    #[prost(enumeration = "OnTimeBehavior", tag = "9")]
    pub on_time_behavior: i32,
    #[prost(string, tag = "11")]
    pub environment_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct SlidingWindowsPayload {
    #[prost(message, optional, tag = "1")]
    pub size: Option<Duration>,
    #[prost(message, optional, tag = "3")]
    pub period: Option<Duration>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SessionWindowsPayload {
    #[prost(message, optional, tag = "1")]
    pub gap_size: Option<Duration>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Trigger {
    #[prost(message, optional, tag = "7")]
    pub default: Option<()>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Environment {
    #[prost(string, tag = "2")]
    pub urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub payload: Bytes,
    #[prost(string, repeated, tag = "5")]
    pub capabilities: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct DockerPayload {
    #[prost(string, tag = "1")]
    pub container_image: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct ProcessPayload {
    #[prost(string, tag = "3")]
    pub command: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct ExternalPayload {
    #[prost(message, optional, tag = "1")]
    pub endpoint: Option<ApiServiceDescriptor>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ApiServiceDescriptor {
    #[prost(string, tag = "1")]
    pub url: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct MonitoringInfo {
    #[prost(string, tag = "1")]
    pub urn: String,
    #[prost(string, tag = "2")]
    pub r#type: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub payload: Bytes,
    #[prost(btree_map = "string, string", tag = "4")]
    pub labels: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum IsBounded {
    Unspecified = 0,
    Unbounded = 1,
    Bounded = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum MergeStatus {
    Unspecified = 0,
    NonMerging = 1,
    NeedsMerge = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum AccumulationMode {
    Unspecified = 0,
    Discarding = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum OutputTime {
    Unspecified = 0,
    EndOfWindow = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum ClosingBehavior {
    Unspecified = 0,
    EmitAlways = 1,
    EmitIfNonempty = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum OnTimeBehavior {
    Unspecified = 0,
    FireAlways = 1,
    FireIfNonempty = 2,
}
