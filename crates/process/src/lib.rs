//! Runs another program, and stops it with its run.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use penstock_core::{Code, Error, POLL_INTERVAL, Result, Run, blocking};
use rustix::process::{Pid, Signal, kill_process_group};

/// Longer lines come in parts.
const LINE_BYTES: u64 = 64 << 10;
/// How long a program has to tidy up when it is stopped.
const GRACE: Duration = Duration::from_secs(1);
/// More than its pipes can still hold when a program ends.
const LATE_BYTES: usize = 1 << 20;
/// How much of each stream is collected.
const MOST_COLLECTED_BYTES: usize = 64 << 20;
const EXIT_POLL: Duration = Duration::from_micros(200);

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Errors,
}

/// All that a program wrote, and its exit status.
#[derive(Default)]
pub struct Collected {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub status: i32,
}

/// A program in a process group of its own, which is stopped whole if this is dropped early.
pub struct Process(Option<Child>);

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.process_group(0).spawn().map(|child| Self(Some(child)))
    }

    /// Returns the exit status as a shell gives it. What the program leaves running is not waited for.
    pub fn finish(self, run: &Run, mut on_line: impl FnMut(Stream, &str)) -> Result<i32> {
        self.follow(run, |stream, part| {
            String::from_utf8_lossy(part).lines().for_each(|line| on_line(stream, line));
            Ok(())
        })
    }

    /// As [`finish`](Self::finish), but keeps what the program writes, and holds no core meanwhile.
    pub fn collect(self, run: &Run) -> Result<Collected> {
        let mut all = Collected::default();
        let keep = |stream, part: &[u8]| {
            let kept = match stream {
                Stream::Output => &mut all.output,
                Stream::Errors => &mut all.errors,
            };
            if kept.len() + part.len() > MOST_COLLECTED_BYTES {
                let most = MOST_COLLECTED_BYTES >> 20;
                return Err(Error::limit(format!("the program wrote more than {most} MiB")));
            }
            kept.extend_from_slice(part);
            Ok(())
        };
        all.status = blocking(|| self.follow(run, keep))?;
        Ok(all)
    }

    fn follow(
        mut self,
        run: &Run,
        mut on_part: impl FnMut(Stream, &[u8]) -> Result<()>,
    ) -> Result<i32> {
        let failed = |cause| Error::new(Code::Io, format!("cannot follow the program: {cause}"));
        let child = self.0.as_mut().ok_or_else(Error::cancelled)?;
        let (sender, lines) = sync_channel(4);
        forward(child.stdout.take(), Stream::Output, sender.clone()).map_err(failed)?;
        forward(child.stderr.take(), Stream::Errors, sender).map_err(failed)?;
        let (mut ended, mut late_bytes) = (None, 0);
        let status = loop {
            run.check()?;
            if ended.is_none() {
                ended = child.try_wait().map_err(failed)?.map(|status| (status, Instant::now()));
            }
            match (lines.recv_timeout(POLL_INTERVAL), ended) {
                (Ok((stream, line)), _) if late_bytes < LATE_BYTES => {
                    late_bytes += if ended.is_some() { line.len() } else { 0 };
                    on_part(stream, &line)?;
                }
                (Err(RecvTimeoutError::Disconnected), None) => std::thread::sleep(EXIT_POLL),
                (Err(RecvTimeoutError::Timeout), Some((_, since))) if since.elapsed() < GRACE => {}
                (_, Some((status, _))) => break status,
                (_, None) => {}
            }
        };
        self.0 = None;
        Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(child) = &mut self.0 else { return };
        // Each of these fails only if the processes have gone.
        let (group, since) = (Pid::from_child(child), Instant::now());
        kill_process_group(group, Signal::TERM).ok();
        while since.elapsed() < GRACE && matches!(child.try_wait(), Ok(None)) {
            std::thread::sleep(EXIT_POLL);
        }
        kill_process_group(group, Signal::KILL).ok();
        child.wait().ok();
    }
}

/// Reads on after the receiver has gone, so that a program in the background does not break its pipe.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: SyncSender<(Stream, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe.map(BufReader::new) else { return Ok(()) };
    let read = move || {
        let mut line = Vec::new();
        while (&mut pipe)
            .take(LINE_BYTES)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            // One message for each of many short lines would be slow.
            let whole =
                pipe.buffer().iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            line.extend_from_slice(&pipe.buffer()[..whole]);
            pipe.consume(whole);
            sender.send((stream, std::mem::take(&mut line))).ok();
        }
    };
    std::thread::Builder::new().spawn(read).map(drop)
}
