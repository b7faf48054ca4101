//! A worker's end of a stream's process.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};

use penstock_core::{Error, FiredPane, Reading, Result};
use serde::Serialize;
use tempfile::TempDir;

use super::Call;
use crate::process::{Opening, Payload, ended, lost};

/// An error means that the process is lost. One in the user's data has reached the submitter too.
pub struct StreamProcess {
    child: Child,
    answers: BufReader<ChildStdout>,
    _folder: TempDir,
}

impl StreamProcess {
    pub fn start(payload: &[u8]) -> Result<Self> {
        let payload = Payload::decode(payload)?;
        let (mut child, _folder) = payload.spawn()?;
        let answers =
            child.stdout.take().ok_or_else(|| Error::internal("a process has no output"))?;
        let mut process = Self { child, answers: BufReader::new(answers), _folder };
        process.send(&Opening::Stream(payload.exchange)).map(|()| process)
    }

    pub fn read(&mut self, place: String) -> Result<Reading> {
        serde_json::from_str(&self.call(&Call::Read(place))?).map_err(Error::internal)
    }

    pub fn fire(&mut self, pane: FiredPane) -> Result<()> {
        self.call(&Call::Fire(pane)).map(drop)
    }

    fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(message).map_err(Error::internal)? + "\n";
        // If the child is gone already, its status says why.
        self.child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
        Ok(())
    }

    fn call(&mut self, call: &Call) -> Result<String> {
        self.send(call)?;
        let (mut answer, mut complaint) = (String::new(), Vec::new());
        self.answers.read_line(&mut answer).map_err(lost)?;
        if answer.ends_with('\n') {
            return Ok(answer);
        }
        self.child.stderr.as_mut().map(|errors| errors.read_to_end(&mut complaint));
        Err(ended(self.child.wait().map_err(lost)?, &complaint))
    }
}

impl Drop for StreamProcess {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
