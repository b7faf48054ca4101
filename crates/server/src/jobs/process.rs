//! A child process whose standard input is a socket that carries lines of JSON both ways.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use penstock_control::Result;
use penstock_control::protocol::{FromJob, ToJob};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::log;

/// A program that the job started may hold the log's pipe open.
const LAST_LINES_PATIENCE: Duration = Duration::from_secs(1);

pub struct Process {
    child: Child,
    sender: Sender<ToJob>,
    log_end: Receiver<()>,
}

impl Process {
    pub fn start(
        mut command: Command,
        log: log::Writer,
    ) -> Result<(Self, impl Iterator<Item = FromJob>)> {
        let ((ours, theirs), (output, their_output)) = (UnixStream::pair()?, std::io::pipe()?);
        let ((sender, outgoing), (log_open, log_end)) = (channel(), channel());
        let mut socket = ours.try_clone()?;
        std::thread::Builder::new().spawn(move || {
            let mut lines =
                outgoing.iter().filter_map(|own: ToJob| serde_json::to_string(&own).ok());
            lines.try_for_each(|line| socket.write_all((line + "\n").as_bytes())).ok();
        })?;
        std::thread::Builder::new().spawn(move || {
            log.copy_from(output);
            drop(log_open);
        })?;
        command.stdin(OwnedFd::from(theirs)).stdout(their_output.try_clone()?).stderr(their_output);
        let child = command.process_group(0).spawn()?;
        let lines = BufReader::new(ours).lines();
        Ok((
            Self { child, sender, log_end },
            lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()),
        ))
    }

    pub fn id(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn sender(&self) -> Sender<ToJob> {
        self.sender.clone()
    }

    /// Waits for its end, and says how that came. `before_reaping` runs while its id is still its own.
    pub fn finish(&mut self, before_reaping: impl FnOnce()) -> String {
        waitid(WaitId::Pid(self.id()), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).ok();
        kill_process_group(self.id(), Signal::KILL).ok();
        before_reaping();
        let status = self.child.wait();
        self.log_end.recv_timeout(LAST_LINES_PATIENCE).ok();
        match status {
            Ok(status) if status.signal() == Some(Signal::KILL.as_raw()) => {
                "its process was killed, perhaps for lack of memory".to_owned()
            }
            Ok(status) => format!("its process ended with {status}"),
            Err(cause) => format!("its process was lost: {cause}"),
        }
    }
}
