//! A connection that is opened when it is first needed, and that several transforms may share.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Code, Error, Place, Result, Run, blocking, is_interrupted, quoted};
use penstock_databases::{Connection, Dialect, Interrupt, lexer};
use penstock_feeds::unavailable_if_lost;
use penstock_hop_pipeline::{Execution, Participant, PlanContext, Purpose, Scope};
use penstock_hop_workflow::ActionContext;

use crate::profile::Profile;

#[derive(Default)]
struct Slot {
    connection: Mutex<Option<Connection>>,
    /// A stream waits for a server that it has lost, where any other run fails.
    is_streamed: bool,
}

impl Slot {
    fn classify(&self, error: Error) -> Error {
        if self.is_streamed { unavailable_if_lost(error) } else { error }
    }
}

impl Participant for Slot {
    fn end(&self, commits: bool) -> Result<()> {
        let Some(mut connection) = blocking(|| self.connection.lock().take()) else {
            return Ok(());
        };
        connection.interrupt_when(Arc::new(is_interrupted));
        match commits {
            true => connection.commit().map_err(|error| self.classify(error)),
            false => connection.roll_back().or(Ok(())),
        }
    }
}

#[derive(Clone)]
pub struct Session {
    pub profile: Arc<Profile>,
    slot: Arc<Slot>,
    /// A transactional pipeline or workflow commits it.
    pub is_held: bool,
}

impl Session {
    pub fn of(cx: &PlanContext, connection: &str) -> Result<Self> {
        Ok(Self::in_run(
            cx.execution(),
            Profile::load(&cx.host().project, cx.variables(), connection)?,
        ))
    }

    pub fn in_run(execution: &Execution, mut profile: Profile) -> Self {
        profile.address.may_create = execution.purpose == Purpose::Run;
        // A SQLite file takes one writer, so two connections of a pipeline would wait for each other.
        let unheld = match profile.dialect() {
            Dialect::Sqlite => execution.shared(&profile.address.database, Slot::default),
            _ => Arc::default(),
        };
        Self::new(profile, &execution.scope, unheld, execution.step.is_some())
    }

    pub fn for_action(cx: &ActionContext, connection: &str) -> Result<Self> {
        let profile = Profile::load(&cx.host.project, &cx.variables, connection)?;
        Ok(Self::new(profile, cx.scope, Arc::default(), false))
    }

    /// `unheld` is the slot that it uses outside a transaction.
    fn new(profile: Profile, scope: &Scope, unheld: Arc<Slot>, is_streamed: bool) -> Self {
        let key = format!("{} {}", profile.name, profile.address);
        let fresh = || Slot { is_streamed, ..Slot::default() };
        let held = scope.transaction().and_then(|own| own.join(&key, fresh));
        Self { profile: Arc::new(profile), is_held: held.is_some(), slot: held.unwrap_or(unheld) }
    }

    /// Within a stream's transaction: whether this is the step's first writing, which it records.
    pub fn claims_step(&self, cx: &PlanContext) -> Result<bool> {
        let Some(step) =
            cx.execution().step.as_ref().filter(|_| cx.execution().purpose == Purpose::Run)
        else {
            return Ok(true);
        };
        let name = match cx.lane().copy {
            0 => format!("{} {}", step.stream, cx.name()),
            copy => format!("{}.{copy} {}", step.stream, cx.name()),
        };
        // Only steps that are repeated after a failure can be there already, and they come first.
        let key = format!("claimed {name}");
        if step.take::<i64>(&key).is_none_or(|claimed| claimed >= step.number) {
            let last =
                self.open_plain(Arc::new(is_interrupted)).and_then(|mut own| own.last_step(&name));
            if last.map_err(|error| self.blame(error))? >= Some(step.number) {
                return Ok(false);
            }
        }
        step.keep(&key, step.number);
        self.before_run(|own| own.record_step(&name, step.number)).map(|()| true)
    }

    /// Whether others may be waiting for the connection while it is in use.
    pub fn is_shared(&self) -> bool {
        self.is_held || self.profile.dialect() == Dialect::Sqlite
    }

    /// For a step that only reads.
    pub fn place(&self) -> Place {
        if self.is_shared() { Place::Submitter } else { Place::Anywhere }
    }

    pub fn with<T>(
        &self,
        run: &Arc<Run>,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let run = run.clone();
        self.with_interrupt(Arc::new(move || run.is_over()), work)
    }

    pub fn before_run<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.with_interrupt(Arc::new(is_interrupted), work)
    }

    /// Asks for what a plan needs. To `check`, a database that does not answer is only a doubt.
    pub fn ask<T>(
        &self,
        cx: &PlanContext,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        static SILENT: Mutex<Vec<(String, Error)>> = Mutex::new(Vec::new());
        if cx.execution().purpose != Purpose::Check {
            return self.before_run(work);
        }
        let address = self.profile.address.to_string();
        let known =
            SILENT.lock().iter().find(|(own, _)| *own == address).map(|(_, error)| error.clone());
        known.map_or_else(|| self.before_run(work), Err).map_err(|error| match error.code {
            Code::Io | Code::BadValue => {
                SILENT.lock().extend((error.code == Code::Io).then(|| (address, error.clone())));
                Error::warning(format!("its fields are not known: {}", error.message))
            }
            _ => error,
        })
    }

    fn with_interrupt<T>(
        &self,
        interrupt: Interrupt,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let mut slot = blocking(|| self.slot.connection.lock());
        let connection = match &mut *slot {
            Some(open) => open,
            none => none.insert(self.open(interrupt.clone()).map_err(|error| self.blame(error))?),
        };
        connection.interrupt_when(interrupt);
        work(connection).map_err(|error| self.blame(error))
    }

    fn open(&self, interrupt: Interrupt) -> Result<Connection> {
        let mut connection = self.open_plain(interrupt)?;
        self.is_held.then(|| connection.begin()).transpose().map(|_| connection)
    }

    fn open_plain(&self, interrupt: Interrupt) -> Result<Connection> {
        let mut connection = Connection::open(&self.profile.address, interrupt)?;
        for statement in
            lexer::statements(connection.dialect, &self.profile.greeting, &[lexer::Part::Code])
        {
            connection.script(&statement)?;
        }
        Ok(connection)
    }

    /// Names the connection.
    pub fn blame(&self, error: Error) -> Error {
        match error.code {
            Code::Cancelled => error,
            _ => self
                .slot
                .classify(error.context(format!("the connection {}", quoted(&self.profile.name)))),
        }
    }

    pub fn commit(&self, connection: &mut Connection) -> Result<()> {
        if self.is_held { Ok(()) } else { connection.commit() }
    }
}
