//! Runs a pipeline without end. The cluster keeps the place in its sources and the rows in its
//! windows, and its workers call processes of ours that keep nothing but connections.

mod caller;
mod serve;
mod submit;

use penstock_core::{Counters, Error, FiredPane, LogLevel};
use serde::{Deserialize, Serialize};

pub use self::caller::StreamProcess;
pub use self::serve::{Open, serve};
use crate::receipt::Said;

const BRIEF: &str = "stream";
const REPORT: &str = "report-";

/// What the submitter leaves in the exchange.
#[derive(Deserialize, Serialize)]
struct Brief {
    version: String,
    definition: String,
    start: String,
    level: LogLevel,
    threads: Option<usize>,
    memory: Option<usize>,
}

/// Each is answered with a line: the reading, or null.
#[derive(Deserialize, Serialize)]
enum Call {
    /// From this place, or from the start if it is empty.
    Read(String),
    Fire(FiredPane),
}

/// What a call has added, which a process leaves in the exchange.
#[derive(Deserialize, Serialize)]
struct Report {
    counts: Vec<[u64; Counters::COUNT]>,
    said: Vec<Said>,
    error: Option<Error>,
}
