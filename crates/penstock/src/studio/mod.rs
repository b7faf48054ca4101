//! The process in which `penstock ui` checks, previews, tests or runs a file.

mod check;
mod guess;
mod hop;
pub mod rows;
mod run;
mod sql;
mod tests;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use parking_lot::Mutex;
use penstock_core::{Error, Result};
use penstock_studio::FileKind;
use penstock_studio::answers::Problem;
use penstock_studio::protocol::{FromTask, Question, Work};
use serde::Serialize;
use serde_json::Value;

use crate::commands::sql_project::RefreshFlags;
use crate::exit::Exit;
use crate::options::{EngineFlags, ProjectFlags};

/// How long a run may take to wind up once it is told to.
const LAST_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct TaskCommand {
    #[command(flatten)]
    refresh: RefreshFlags,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

struct Task {
    flags: TaskCommand,
    question: Question,
    link: Arc<Link>,
}

struct Link(Mutex<UnixStream>);

impl Link {
    /// A studio that has gone shows at the reading end.
    fn send(&self, message: &FromTask) {
        let line = serde_json::to_string(message).unwrap_or_default() + "\n";
        self.0.lock().write_all(line.as_bytes()).ok();
    }
}

impl TaskCommand {
    pub fn execute(self) -> Result<Exit> {
        let (mut incoming, mut line) = (BufReader::new(crate::job::socket()?), String::new());
        incoming.read_line(&mut line).map_err(Error::internal)?;
        let question: Question = serde_json::from_str(&line).map_err(Error::internal)?;
        let link = Arc::new(Link(Mutex::new(crate::job::socket()?)));
        let (own, is_run) = (link.clone(), matches!(question.work, Work::Run | Work::Test));
        let await_end = move || {
            incoming.read_line(&mut line).ok();
            if is_run && crate::signals::are_handled() {
                signal_hook::low_level::raise(signal_hook::consts::SIGTERM).ok();
                std::thread::sleep(LAST_PATIENCE);
            }
            own.send(&FromTask::Answer(Err(Error::cancelled())));
            std::process::exit(Exit::Interrupted as i32)
        };
        std::thread::Builder::new().spawn(await_end).map_err(Error::internal)?;
        let task = Task { flags: self, question, link };
        task.link.send(&FromTask::Answer(task.answer()));
        Ok(Exit::Success)
    }
}

impl Task {
    fn answer(&self) -> Result<Value> {
        let is_sql =
            matches!(FileKind::of(&self.question.path), Some(FileKind::Sql | FileKind::Spec));
        match (&self.question.work, is_sql) {
            (Work::Check(paths), _) => json(self.check(paths)),
            (Work::Analyse, true) => json(self.analyse_sql()?),
            (Work::Analyse, false) => json(self.analyse_hop()?),
            (Work::Preview { node, rows }, true) => json(self.preview_sql(node, *rows)?),
            (Work::Preview { node, rows }, false) => json(self.preview_hop(node, *rows)?),
            (Work::Guess(sample), _) => json(guess::fields(sample, &self.variables()?)?),
            (Work::Test, _) => json(self.test()?),
            (Work::Run, true) => json(self.run_sql()?),
            (Work::Run, false) => json(self.run_hop()?),
        }
    }
}

fn json(answer: impl Serialize) -> Result<Value> {
    serde_json::to_value(answer).map_err(Error::internal)
}

fn problems<'a>(errors: impl IntoIterator<Item = &'a Error>) -> Vec<Problem> {
    errors.into_iter().map(Problem::from).collect()
}

/// The name by which the console knows a path, unless it lies outside the project.
fn within_project(path: &Path) -> Option<String> {
    let (path, root) = (path.canonicalize().ok()?, std::env::current_dir().ok()?);
    path.strip_prefix(root).ok()?.to_str().map(str::to_owned)
}
