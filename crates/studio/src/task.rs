//! A child process that does one piece of work.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use penstock_control::{Refusal, Result, word};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Studio;
use crate::answers::Problem;
use crate::protocol::{FromTask, Question, TASK_COMMAND};

/// How a file is started: the flags of `penstock run`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Setup {
    environment: Option<String>,
    run_configuration: Option<String>,
    /// By default, what the run configuration says.
    runner: Option<RunnerChoice>,
    /// Of the Flink or Spark cluster, or of the Beam job server.
    address: Option<String>,
    /// For a SQL project, they add to its configuration.
    pub parameters: BTreeMap<String, String>,
    full_refresh: bool,
    continuous: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum RunnerChoice {
    Embedded,
    Tasks,
    Flink,
    Spark,
    Beam,
}

impl Setup {
    fn flags(&self, environment: Option<&String>) -> Result<Vec<String>> {
        let given = |own: &Option<String>| own.clone().filter(|own| !own.is_empty());
        let is_beam = self.runner == Some(RunnerChoice::Beam);
        if is_beam && given(&self.address).is_none() {
            return Err(Refusal::invalid(
                "address",
                "the runner beam needs its job server's address",
            ));
        }
        let values = [
            ("environment", given(&self.environment).or(environment.cloned())),
            ("runconfig", given(&self.run_configuration)),
            ("runner", self.runner.map(word)),
            (
                if is_beam { "job-endpoint" } else { "master" },
                self.runner.and(given(&self.address)),
            ),
        ];
        let switches =
            [("--full-refresh-all", self.full_refresh), ("--continuous", self.continuous)];
        if values.iter().filter_map(|own| own.1.as_ref()).any(|own| own.contains('\0')) {
            return Err(Refusal::invalid("setup", "it must not hold a null character"));
        }
        let values =
            values.into_iter().filter_map(|(name, own)| Some(format!("--{name}={}", own?)));
        Ok(values.chain(switches.iter().filter(|own| own.1).map(|own| own.0.to_owned())).collect())
    }
}

pub struct Task {
    pub child: Child,
    pub socket: Arc<UnixStream>,
}

impl Task {
    pub fn messages(&self) -> impl Iterator<Item = FromTask> {
        BufReader::new(&*self.socket)
            .lines()
            .map_while(|line| serde_json::from_str(&line.ok()?).ok())
    }
}

/// Asks the task at the other end to stop. It can still answer.
pub fn cancel(socket: &UnixStream) {
    socket.shutdown(Shutdown::Write).ok();
}

/// The answer to a question, or what in the project keeps it from having one.
#[derive(JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "{T}Outcome")]
pub enum Outcome<T> {
    Answer(T),
    Problem(Problem),
}

/// The newest question of each topic. It makes the one before needless.
#[derive(Default)]
pub struct Questions(Mutex<HashMap<String, Weak<UnixStream>>>);

impl Studio {
    pub(crate) fn start(&self, question: &Question, setup: &Setup, log: Stdio) -> Result<Task> {
        let (mut ours, theirs) = UnixStream::pair()?;
        let child = (Command::new(&self.configuration.program).arg(TASK_COMMAND))
            .args(setup.flags(self.configuration.environment.as_ref())?)
            .current_dir(&self.configuration.root)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(log)
            // Ctrl-C and the closing socket would be two signals, and then no run tidies up.
            .process_group(0)
            .spawn()
            .map_err(|cause| Refusal::internal(format!("cannot start penstock again: {cause}")))?;
        // A task that has gone shows at the reading end.
        ours.write_all((serde_json::to_string(question)? + "\n").as_bytes()).ok();
        Ok(Task { child, socket: Arc::new(ours) })
    }

    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        question: &Question,
        setup: &Setup,
        patience: Duration,
        topic: Option<String>,
    ) -> Result<Outcome<T>> {
        let mut task = self.start(question, setup, Stdio::null())?;
        let own = Arc::downgrade(&task.socket);
        let earlier = topic
            .clone()
            .and_then(|own_topic| self.questions.0.lock().insert(own_topic, own.clone()));
        earlier.as_ref().and_then(Weak::upgrade).inspect(|socket| cancel(socket));
        let waits = task.socket.set_read_timeout(Some(patience));
        let answer = waits.ok().and_then(|()| task.messages().next());
        task.child.kill().and_then(|()| task.child.wait())?;
        let is_newest =
            |topic| self.questions.0.lock().get(&topic).is_some_and(|new| new.ptr_eq(&own));
        match answer {
            Some(FromTask::Answer(Ok(value))) => {
                Ok(Outcome::Answer(serde_json::from_value(value)?))
            }
            _ if !topic.is_none_or(is_newest) => {
                Err(Refusal::conflict("superseded", "a newer request took its place"))
            }
            Some(FromTask::Answer(Err(error))) => Ok(Outcome::Problem(Problem::from(&error))),
            _ => {
                let message = format!("it took over {} s, or could not start", patience.as_secs());
                Ok(Outcome::Problem(Problem::from(&penstock_core::Error::limit(message))))
            }
        }
    }
}
