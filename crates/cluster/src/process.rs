//! Runs a task as a child process, so that it has the submitter's time zone, locale and working
//! directory, and so that a crash or a cancellation touches no other task.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use penstock_core::{Error, POLL_INTERVAL, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::ClusterOptions;
use crate::exchange::Exchange;
use crate::manifest::other_version;
use crate::receipt::Receipt;

/// The command of this program that calls [`serve_task`](crate::serve_task).
pub const TASK_COMMAND: &str = "task";

#[derive(Deserialize, Serialize)]
pub struct Payload {
    pub exchange: String,
    pub segment: usize,
    pub directory: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
}

impl Payload {
    pub fn encode(
        exchange: &Exchange,
        segment: usize,
        options: &ClusterOptions,
    ) -> Result<Vec<u8>> {
        let (directory, environment) = (std::env::current_dir().ok(), options.environment.clone());
        serde_json::to_vec(&Self { exchange: exchange.location(), segment, directory, environment })
            .map_err(Error::internal)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(|_| other_version())
    }

    /// The folder must outlive the process.
    pub fn spawn(&self) -> Result<(Child, TempDir)> {
        // Where the submitter's folder is missing, a relative name must not find some other file.
        let nowhere = tempfile::tempdir().map_err(lost)?;
        let child = Command::new(std::env::current_exe().map_err(lost)?)
            .arg(TASK_COMMAND)
            .current_dir(
                self.directory.as_deref().filter(|at| at.is_dir()).unwrap_or(nowhere.path()),
            )
            .envs(self.environment.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        Ok((child.map_err(lost)?, nowhere))
    }
}

pub fn lost(cause: std::io::Error) -> Error {
    Error::io("run", "a task's process", cause)
}

pub fn ended(status: ExitStatus, complaint: &[u8]) -> Error {
    let complaint = String::from_utf8_lossy(complaint);
    let complaint = complaint.trim().trim_start_matches("error: ");
    Error::failed(format!("a task ended with {status}. {complaint}"))
}

/// The first line of the child's input.
#[derive(Deserialize, Serialize)]
pub enum Opening {
    Task(Order),
    /// With its exchange. Calls follow, one on each line.
    Stream(String),
}

/// The end of the child's input cancels the task.
#[derive(Deserialize, Serialize)]
pub struct Order {
    pub exchange: String,
    pub segment: usize,
    pub task: usize,
    pub receipts: Vec<Receipt>,
}

pub struct TaskResult {
    pub output: Vec<u8>,
    pub counters: Vec<TaskCounter>,
}

pub struct TaskCounter {
    pub transform: String,
    pub name: String,
    pub value: u64,
}

/// A fault in the user's data is part of the output. An error means that the task was lost.
pub fn execute_task(
    payload: &[u8],
    task: usize,
    inputs: &[&[u8]],
    is_cancelled: &dyn Fn() -> bool,
) -> Result<TaskResult> {
    let payload = Payload::decode(payload)?;
    let receipts = inputs.iter().map(|input| Receipt::decode(input)).collect::<Result<_>>()?;
    let order =
        Order { exchange: payload.exchange.clone(), segment: payload.segment, task, receipts };
    let order = serde_json::to_string(&Opening::Task(order)).map_err(Error::internal)? + "\n";
    let (mut child, _folder) = payload.spawn()?;
    let exchanged = converse(&mut child, order.as_bytes(), is_cancelled);
    let (status, (output, complaint)) = (child.wait().map_err(lost)?, exchanged.map_err(lost)?);
    if !status.success() {
        return Err(ended(status, &complaint));
    }
    Ok(TaskResult { counters: Receipt::decode(&output)?.task_counters(), output })
}

/// Returns what the child wrote to its output, and to its error stream.
fn converse(
    child: &mut Child,
    order: &[u8],
    is_cancelled: &dyn Fn() -> bool,
) -> std::io::Result<(Vec<u8>, Vec<u8>)> {
    fn read_all(stream: Option<impl Read>) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        stream.map(|mut stream| stream.read_to_end(&mut bytes)).transpose()?;
        Ok(bytes)
    }
    let (mut input, output, errors) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take());
    std::thread::scope(|scope| {
        let (sender, receiver) = std::sync::mpsc::channel();
        scope.spawn(move || sender.send(read_all(output)));
        let complaint = scope.spawn(|| read_all(errors));
        // If the child is gone already, its status says why.
        input.as_mut().map(|input| input.write_all(order));
        loop {
            if let Ok(output) = receiver.recv_timeout(POLL_INTERVAL) {
                return Ok((output?, complaint.join().unwrap_or(Ok(Vec::new()))?));
            } else if is_cancelled() {
                child.kill()?;
            }
        }
    })
}
