//! The process in which the server runs one job.

mod catalogs;
mod entry;
mod link;
mod meter;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use clap::Args;
use penstock_control::protocol::{Assignment, FromJob, Inspection};
use penstock_control::{Ending, Mode};
use penstock_core::{Code, Error, LogLevel, Result, Run, Secret};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::catalogs::Catalogs;
pub use self::entry::problems;
use self::entry::{Entry, Pass};
use self::link::Link;
pub use self::link::socket;
pub use self::meter::Meter;
use crate::exit::Exit;
use crate::options::EngineFlags;
use crate::placement::Placement;
use crate::session;
use penstock_feeds::{await_news, try_again};

#[derive(Args)]
pub struct JobCommand {
    #[arg(long)]
    lock: PathBuf,
    /// Where to write a drawing of what runs
    #[arg(long)]
    graph: PathBuf,
    #[command(flatten)]
    engine: EngineFlags,
}

impl JobCommand {
    pub fn execute(self) -> Result<Exit> {
        // When memory runs out, the kernel should take a job rather than the server.
        std::fs::write("/proc/self/oom_score_adj", "500").ok();
        let (run, _) = session::start_run(&self.engine)?;
        let link = Link::open(&run)?;
        let lock = File::create(&self.lock).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|cause| Error::io("lock", &self.lock, cause))?;
        // The work comes only after this, so a process that an earlier server left behind does none.
        let assignment = link.ask_for_work()?;
        assignment.secrets.iter().for_each(|secret| drop(Secret::new(secret)));
        let placement = Placement::named(&self.engine, Some(assignment.job.id.to_string()));
        let server = link.clone();
        let meter = Meter::start(placement, assignment.mode, move |own| {
            server.send(&FromJob::Sample(own))
        })?;
        let outcome = self.work(&assignment, &run, &link, &meter);
        link.send(&FromJob::Sample(meter.sample()));
        link.send(&FromJob::Ended(outcome.unwrap_or_else(|error| ending_after(&error))));
        Ok(Exit::Success)
    }

    fn work(
        &self,
        assignment: &Assignment,
        run: &Arc<Run>,
        link: &Link,
        meter: &Arc<Meter>,
    ) -> Result<Ending> {
        let (name, reported) = (&assignment.job.pipeline, |error: &Error| run.report(error));
        let log = |text: String| run.log(LogLevel::Basic, name, &text);
        let mut catalogs = Catalogs::new(assignment);
        for layer in catalogs.restore().inspect_err(reported)? {
            log(format!("took back what an unpublished job wrote to {layer}"));
        }
        let mut entry = Entry::new(assignment, meter, &self.graph);
        let mut backoff = penstock_feeds::Backoff::default();
        let waits = |error: &Error, backoff: &mut _| {
            assignment.mode == Mode::Stream
                && penstock_feeds::is_unavailable(error)
                && try_again(run, name, &link.stop, backoff)
        };
        loop {
            let started = Instant::now();
            catalogs.follow(&link.advances()).inspect_err(reported)?;
            let pass: Pass = match entry.run(catalogs.bindings(), run) {
                Err(error) if waits(&error, &mut backoff) => {
                    // Its sources must not move past rows that were never published.
                    catalogs.restore().inspect_err(reported)?;
                    continue;
                }
                pass => pass?,
            };
            run.check()?;
            if let Some(mut publication) = catalogs.publication().inspect_err(reported)? {
                publication.metrics = meter.sample().totals;
                let number = link.publish(publication.clone())?;
                catalogs.note_publication(number, publication);
                log(format!("published version {number} of {}", assignment.output.name));
            }
            match entry.settle(&pass).inspect_err(reported) {
                Err(error) if waits(&error, &mut backoff) => {
                    catalogs.move_on();
                    continue;
                }
                settled => settled.map(|()| backoff = penstock_feeds::Backoff::default())?,
            }
            meter.note_batch(started.elapsed());
            catalogs.move_on();
            let is_eager = entry.reads_servers();
            if !entry.is_unfinished()
                && (assignment.mode == Mode::Batch
                    || !(pass.can_grow() || catalogs.has_stream_layer()))
            {
                return Ok(Ending::Completed);
            }
            let has_news = || {
                meter.note_idleness();
                run.is_over()
                    || entry.has_news()
                    || pass.has_new_input()
                    || catalogs.follow(&link.advances()).unwrap_or(true)
            };
            if !await_news(&link.stop, is_eager, has_news)
                || link.stop.load(Ordering::Relaxed)
                || run.is_over()
            {
                return Ok(Ending::Stopped);
            }
        }
    }
}

fn ending_after(error: &Error) -> Ending {
    let text = error.to_string();
    match error.code {
        Code::Cancelled => Ending::Stopped,
        _ => Ending::Failed(
            text.strip_prefix("error: ").unwrap_or(&text).chars().take(2000).collect(),
        ),
    }
}

/// Answers one [`Inspection`] with a list of problems.
pub fn inspect() -> Result<Exit> {
    answer_once(|own: Inspection| entry::problems(&own).unwrap_or_else(|problem| vec![problem]))
}

/// Reads the server's question from the socket, and writes the answer there.
pub fn answer_once<Q: DeserializeOwned, A: Serialize>(work: impl FnOnce(Q) -> A) -> Result<Exit> {
    let (mut socket, mut question) = (link::socket()?, String::new());
    BufReader::new(&socket).read_line(&mut question).map_err(Error::internal)?;
    let question = serde_json::from_str(&question).map_err(Error::internal)?;
    let answer = serde_json::to_vec(&work(question)).map_err(Error::internal)?;
    socket.write_all(&answer).map_err(Error::internal).map(|()| Exit::Success)
}
