//! `penstock job`, `operation` and `events`

use clap::{Args, Subcommand};
use penstock_control::{Job, JobState, word};
use penstock_core::{Error, Result};
use serde_json::Value;

use super::client::typed;
use super::printer::{Format, cell, plain};
use super::versions::{Path, Which};
use super::{Client, Verb, settings};
use crate::exit::Exit;
use crate::terminal;

#[derive(Subcommand)]
pub enum JobVerb {
    /// List jobs, newest first
    List {
        pipeline: Option<String>,
        /// starting, running, completed, failed or canceled
        #[arg(long, value_parser = settings::word::<JobState>)]
        state: Option<JobState>,
        #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
        limit: usize,
    },
    /// Show a job. A pipeline's name stands for its newest, here and below
    Show { job: String },
    Logs {
        job: String,
        /// Go on until the job ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Wait for a job's end, and exit with 0 if it completed
    Wait { job: String },
}

impl Verb for JobVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::List { pipeline, state, limit } => {
                let jobs = client.list(
                    &["jobs"],
                    &[("pipeline", pipeline), ("state", state.map(word))],
                    limit,
                )?;
                let columns = [
                    ("id", "/id"),
                    ("pipeline", "/pipeline"),
                    ("version", "/version"),
                    ("state", "/state"),
                    ("created", "/createdAt"),
                    ("rows written", "/metrics/rowsWritten"),
                    ("reason", "/reason"),
                ];
                client.print_all(jobs, &columns)
            }
            Self::Show { job } => client.show(&["jobs", &client.job_id(job)?]),
            Self::Logs { job, follow } => {
                let words = |line: &Value| format!("{} {}", cell(&line["at"]), text_of(line));
                client.print_feed(&["jobs", &client.job_id(job)?, "logs"], follow, words)
            }
            Self::Wait { job } => {
                let id = client.job_id(job)?;
                let exit = client.watch_job(&id)?;
                client.show(&["jobs", &id]).map(|_| exit)
            }
        }
    }
}

fn text_of(line: &Value) -> String {
    plain(line["text"].as_str().unwrap_or_default())
}

impl Client {
    fn job_id(&self, key: String) -> Result<String> {
        if uuid::Uuid::try_parse(&key).is_ok() {
            return Ok(key);
        }
        let newest =
            self.get(&["pipelines", &key])?["recentJobs"][0]["id"].as_str().map(str::to_owned);
        newest.ok_or_else(|| Error::invalid(format!("{key} has no job")))
    }

    /// Shows the job's log on stderr until it ends.
    pub fn watch_job(&self, id: &str) -> Result<Exit> {
        self.feed(&["jobs", id, "logs"], true, |line| {
            terminal::say(&text_of(&line));
            Ok(())
        })?;
        let job: Job = typed(self.await_until(&["jobs", id], |own| !own["endedAt"].is_null())?)?;
        let Some(reason) = job.reason else { return Ok(Exit::Success) };
        let first = plain(reason.lines().next().unwrap_or_default());
        terminal::say(&Error::failed(format!("the job {id} {}: {first}", word(job.state))));
        Ok(Exit::Failed)
    }

    fn print_feed(
        &self,
        path: &[&str],
        follows: bool,
        words: impl Fn(&Value) -> String,
    ) -> Result<Exit> {
        let line =
            |own: Value| if self.format == Format::Json { own.to_string() } else { words(&own) };
        self.feed(path, follows, |own| terminal::print(&(line(own) + "\n"))).map(|()| Exit::Success)
    }
}

#[derive(Subcommand)]
pub enum OperationVerb {
    /// List a version's operations, newest first
    List(Which),
    Show {
        pipeline: String,
        version: String,
        id: String,
    },
}

impl Verb for OperationVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::List(which) => {
                let columns = [
                    ("id", "/id"),
                    ("type", "/type"),
                    ("state", "/state"),
                    ("token", "/token"),
                    ("created", "/createdAt"),
                    ("message", "/message"),
                ];
                client.show_all(&Path::of(&which.find(client)?).with(&["operations"]), &columns)
            }
            Self::Show { pipeline, version, id } => {
                client.show(&["pipelines", &pipeline, "versions", &version, "operations", &id])
            }
        }
    }
}

#[derive(Args)]
pub struct Events {
    /// Show new events until Ctrl-C, in place of past ones
    #[arg(short, long)]
    follow: bool,
}

impl Verb for Events {
    fn execute(self, client: &Client) -> Result<Exit> {
        let words = |event: &Value| {
            let parts = event.as_object().into_iter().flat_map(|own| own.values());
            Vec::from_iter(parts.filter(|part| !part.is_null()).map(cell)).join("  ")
        };
        client.print_feed(&["events"], self.follow, words)
    }
}
