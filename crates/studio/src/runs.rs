//! The newest run of each file, with what it has said.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_control::{JobState, Refusal, Result, Time};
use penstock_core::{Code, Error};
use penstock_rest::Message;
use schemars::JsonSchema;
use serde::Serialize;
use uuid::Uuid;

use crate::Studio;
use crate::answers::{Problem, RunEvent};
use crate::protocol::{FromTask, Question};
use crate::task::{Setup, Task, cancel};

/// An event counts once, and a sample once more for each of its nodes.
const KEPT_WEIGHT: usize = 100_000;
const LONGEST_LINE: u64 = 16 << 10;
/// A program that the run has left behind may keep its log open.
const LAST_LINES_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    id: Uuid,
    path: String,
    state: JobState,
    started_at: Time,
}

pub struct Record {
    run: Run,
    socket: Weak<UnixStream>,
    events: VecDeque<RunEvent>,
    weight: usize,
    dropped: usize,
}

type Shared = Arc<Mutex<Record>>;

#[derive(Default)]
pub struct Runs(Mutex<BTreeMap<String, Shared>>);

impl Runs {
    pub fn list(&self) -> Vec<Run> {
        self.0.lock().values().map(|own| own.lock().run.clone()).collect()
    }

    pub fn find(&self, id: &str) -> Result<Shared> {
        let found = self.0.lock().values().find(|own| own.lock().run.id.to_string() == id).cloned();
        found.ok_or_else(|| Refusal::missing("run", id))
    }
}

fn weight_of(event: &RunEvent) -> usize {
    match event {
        RunEvent::Sample { sample } => 1 + sample.nodes.len(),
        _ => 1,
    }
}

impl Record {
    fn push(&mut self, event: RunEvent) {
        self.weight += weight_of(&event);
        self.events.push_back(event);
        while self.weight > KEPT_WEIGHT
            && let Some(oldest) = self.events.pop_front()
        {
            self.weight -= weight_of(&oldest);
            self.dropped += 1;
        }
    }

    pub fn cancel(&self) {
        self.socket.upgrade().inspect(|socket| cancel(socket));
    }

    /// Events are numbered from 1. There are none at all once the last has been seen.
    pub fn events_after(&self, seen: usize) -> Option<Vec<Message<RunEvent>>> {
        let numbered = (self.dropped as i64 + 1..).zip(&self.events);
        let new = numbered.skip(seen.saturating_sub(self.dropped));
        let new = Vec::from_iter(new.map(|(id, own)| Message { id, data: own.clone() }));
        (self.run.state == JobState::Running || !new.is_empty()).then_some(new)
    }
}

impl Studio {
    pub(crate) fn run(&self, question: &Question, setup: &Setup) -> Result<Run> {
        let (path, mut runs) = (question.path.to_string_lossy().into_owned(), self.runs.0.lock());
        if runs.get(&path).is_some_and(|own| own.lock().run.state == JobState::Running) {
            return Err(Refusal::conflict("running", format!("{path} is running already")));
        }
        let task = self.start(question, setup, Stdio::piped())?;
        let (id, started_at) = (Uuid::new_v4(), chrono::Utc::now());
        let run = Run { id, path: path.clone(), state: JobState::Running, started_at };
        let socket = Arc::downgrade(&task.socket);
        let record =
            Record { run: run.clone(), socket, events: VecDeque::new(), weight: 0, dropped: 0 };
        let (record, started) = (Arc::new(Mutex::new(record)), Instant::now());
        let own = record.clone();
        std::thread::Builder::new().spawn(move || {
            let state = follow(task, &own);
            let mut record = own.lock();
            record.push(RunEvent::Ended { state, seconds: started.elapsed().as_secs_f64() });
            record.run.state = state;
        })?;
        runs.insert(path, record);
        Ok(run)
    }
}

fn follow(mut task: Task, record: &Shared) -> JobState {
    let ((is_open, closed), own) = (std::sync::mpsc::channel::<()>(), record.clone());
    if let Some(pipe) = task.child.stderr.take() {
        let copy = move || {
            copy_log(pipe, &own);
            drop(is_open);
        };
        std::thread::Builder::new().spawn(copy).ok();
    }
    let answer = task.messages().find_map(|message| match message {
        FromTask::Event(event) => {
            record.lock().push(event);
            None
        }
        FromTask::Answer(answer) => Some(answer),
    });
    let status = task.child.wait().map_or_else(|cause| cause.to_string(), |own| own.to_string());
    closed.recv_timeout(LAST_LINES_PATIENCE).ok();
    let died = || Err(Error::failed(format!("the run's process ended with {status}")));
    match answer.unwrap_or_else(died) {
        Ok(state) => serde_json::from_value(state).unwrap_or(JobState::Failed),
        Err(error) if error.code == Code::Cancelled => JobState::Canceled,
        Err(error) => {
            record.lock().push(RunEvent::Problem { problem: Problem::from(&error) });
            JobState::Failed
        }
    }
}

fn copy_log(pipe: impl Read, record: &Shared) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        let text = String::from_utf8_lossy(&line).trim_end().to_owned();
        record.lock().push(RunEvent::Log { at: chrono::Utc::now(), text });
        line.clear();
    }
}
