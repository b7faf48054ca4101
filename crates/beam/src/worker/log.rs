//! Writes to the runner's log.

use std::time::SystemTime;

use penstock_core::Error;

use super::link::{Link, Listener};
use crate::proto::{List, LogEntry, Severity, method};

/// The runner says nothing back, and a log that is lost fails no bundle.
#[derive(Default)]
pub struct Log;

impl Listener for Log {
    const METHOD: &'static str = method::LOGGING;
    type Outgoing = List;
    type Incoming = ();

    fn receive(&self, (): ()) {}

    fn close(&self, _: Error) {}
}

impl Link<Log> {
    pub fn write(&self, severity: Severity, instruction_id: &str, message: String) {
        let entry = LogEntry {
            severity: severity.into(),
            timestamp: Some(SystemTime::now().into()),
            message,
            instruction_id: instruction_id.to_owned(),
        };
        self.sender.send(List { log_entries: vec![entry] }).ok();
    }
}
