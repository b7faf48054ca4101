//! The functions of our ParDos, as the submitter writes them and the worker reads them.

use bytes::Bytes;
use penstock_core::{Error, Result};
use prost::Message;

use crate::proto::FunctionSpec;

const NUMBER_TASKS: &str = "penstock:dofn:number_tasks:v1";
const UNGROUP: &str = "penstock:dofn:ungroup:v1";
const RUN_TASK: &str = "penstock:dofn:run_task:v1";
const READ_STREAM: &str = "penstock:dofn:read_stream:v1";
const FIRE_WINDOW: &str = "penstock:dofn:fire_window:v1";

#[derive(Debug, PartialEq, Eq)]
pub enum DoFn {
    /// Turns the impulse into this many pairs, whose keys are the task numbers.
    NumberTasks(u64),
    Ungroup,
    /// Runs a task of the stage with this payload: the one that the key names, or for an impulse
    /// the only one.
    RunTask(Bytes),
    /// Splittable: its restriction is the place in the sources, and it never finishes.
    ReadStream(Bytes),
    FireWindow(Bytes),
}

impl DoFn {
    pub fn to_proto(&self) -> FunctionSpec {
        match self {
            Self::NumberTasks(count) => FunctionSpec::new(NUMBER_TASKS, count.encode_to_vec()),
            Self::Ungroup => FunctionSpec::named(UNGROUP),
            Self::RunTask(payload) => FunctionSpec::new(RUN_TASK, payload.clone()),
            Self::ReadStream(payload) => FunctionSpec::new(READ_STREAM, payload.clone()),
            Self::FireWindow(payload) => FunctionSpec::new(FIRE_WINDOW, payload.clone()),
        }
    }

    pub fn from_proto(FunctionSpec { urn, payload }: FunctionSpec) -> Result<Self> {
        match urn.as_str() {
            NUMBER_TASKS => u64::decode(payload).map(Self::NumberTasks).map_err(Error::invalid),
            UNGROUP => Ok(Self::Ungroup),
            RUN_TASK => Ok(Self::RunTask(payload)),
            READ_STREAM => Ok(Self::ReadStream(payload)),
            FIRE_WINDOW => Ok(Self::FireWindow(payload)),
            _ => Err(Error::unsupported(format!("this version cannot run the function {urn}"))),
        }
    }
}
