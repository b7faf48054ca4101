//! The job's end of the socket to the server. When that closes, the job ends.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use parking_lot::Mutex;
use penstock_control::CatalogVersion;
use penstock_control::protocol::{Assignment, FromJob, Publication, ToJob};
use penstock_core::{Error, Result, Run};

use crate::exit::Exit;

/// How long a job may take to wind up once its server has gone.
const LAST_PATIENCE: Duration = Duration::from_secs(30);

pub struct Link {
    socket: Mutex<UnixStream>,
    answers: Mutex<Receiver<ToJob>>,
    /// By catalog, the newest version that the server has told of.
    advances: Mutex<HashMap<String, CatalogVersion>>,
    /// A stream is to end after its micro-batch.
    pub stop: AtomicBool,
}

pub fn socket() -> Result<UnixStream> {
    std::io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from).map_err(Error::internal)
}

impl Link {
    pub fn open(run: &Run) -> Result<Arc<Self>> {
        let ((sender, answers), incoming) = (channel(), socket()?);
        let link = Arc::new(Self {
            socket: Mutex::new(socket()?),
            answers: Mutex::new(answers),
            advances: Mutex::default(),
            stop: AtomicBool::new(false),
        });
        let (own, interrupted) = (link.clone(), run.resources().interrupted.clone());
        let listen = move || {
            let has_worked = own.listen(incoming, sender);
            interrupted.store(true, Ordering::Relaxed);
            own.stop.store(true, Ordering::Relaxed);
            std::thread::sleep(if has_worked { LAST_PATIENCE } else { Duration::ZERO });
            std::process::exit(Exit::Interrupted as i32);
        };
        std::thread::Builder::new().spawn(listen).map_err(Error::internal).map(|_| link)
    }

    /// Returns on a cancel or at the socket's end, and says whether work had come.
    fn listen(&self, incoming: UnixStream, answers: Sender<ToJob>) -> bool {
        let (lines, mut has_worked) = (BufReader::new(incoming).lines(), false);
        for message in lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            match message {
                ToJob::Cancel => break,
                ToJob::Stop => self.stop.store(true, Ordering::Relaxed),
                ToJob::Advanced(new) => {
                    let mut known = self.advances.lock();
                    if known.get(&new.catalog).is_none_or(|old| old.number < new.number) {
                        known.insert(new.catalog.clone(), *new);
                    }
                }
                answer => has_worked |= answers.send(answer).is_ok(),
            }
        }
        has_worked
    }

    /// A server that has gone shows at the reading end.
    pub fn send(&self, message: &FromJob) {
        let line = serde_json::to_string(message).unwrap_or_default() + "\n";
        self.socket.lock().write_all(line.as_bytes()).ok();
    }

    pub fn ask_for_work(&self) -> Result<Box<Assignment>> {
        self.send(&FromJob::Ready);
        let Ok(ToJob::Work(assignment)) = self.answers.lock().recv() else {
            return Err(Error::cancelled());
        };
        Ok(assignment)
    }

    pub fn publish(&self, publication: Publication) -> Result<u64> {
        self.send(&FromJob::Publish(publication));
        let Ok(ToJob::Published(number)) = self.answers.lock().recv() else {
            return Err(Error::cancelled());
        };
        Ok(number)
    }

    pub fn advances(&self) -> HashMap<String, CatalogVersion> {
        self.advances.lock().clone()
    }
}
