//! The parts of the Fn API that carry data, state and logs.

use bytes::Bytes;
use prost::{Enumeration, Message};
use prost_types::Timestamp;

#[derive(Clone, PartialEq, Message)]
pub struct Elements {
    #[prost(message, repeated, tag = "1")]
    pub data: Vec<Data>,
    #[prost(message, repeated, tag = "2")]
    pub timers: Vec<Timers>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Data {
    #[prost(string, tag = "1")]
    pub instruction_id: String,
    #[prost(string, tag = "2")]
    pub transform_id: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub data: Bytes,
    #[prost(bool, tag = "4")]
    pub is_last: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Timers {
    #[prost(string, tag = "1")]
    pub instruction_id: String,
    #[prost(string, tag = "2")]
    pub transform_id: String,
    #[prost(string, tag = "3")]
    pub timer_family_id: String,
    #[prost(bytes = "bytes", tag = "4")]
    pub timers: Bytes,
    #[prost(bool, tag = "5")]
    pub is_last: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct StateRequest {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub instruction_id: String,
    #[prost(message, optional, tag = "3")]
    pub state_key: Option<StateKey>,
    #[prost(message, optional, tag = "1000")]
    pub get: Option<StateGetRequest>,
}

#[derive(Clone, PartialEq, Message)]
pub struct StateKey {
    #[prost(message, optional, tag = "4")]
    pub iterable_side_input: Option<IterableSideInput>,
}

#[derive(Clone, PartialEq, Message)]
pub struct IterableSideInput {
    #[prost(string, tag = "1")]
    pub transform_id: String,
    #[prost(string, tag = "2")]
    pub side_input_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct StateGetRequest {
    #[prost(bytes = "bytes", tag = "1")]
    pub continuation_token: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub struct StateResponse {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub error: String,
    #[prost(message, optional, tag = "1000")]
    pub get: Option<StateGetResponse>,
}

#[derive(Clone, PartialEq, Message)]
pub struct StateGetResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub continuation_token: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub data: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub struct List {
    #[prost(message, repeated, tag = "1")]
    pub log_entries: Vec<LogEntry>,
}

#[derive(Clone, PartialEq, Message)]
pub struct LogEntry {
    #[prost(enumeration = "Severity", tag = "1")]
    pub severity: i32,
    #[prost(message, optional, tag = "2")]
    pub timestamp: Option<Timestamp>,
    #[prost(string, tag = "3")]
    pub message: String,
    #[prost(string, tag = "5")]
    pub instruction_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum Severity {
    Unspecified = 0,
    Info = 3,
    Error = 6,
}
