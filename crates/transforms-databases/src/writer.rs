//! Writes rows by the batch, with the commits and the failures that Hop has row by row.
//!
//! What the database refuses is taken back and tried in halves, down to the row at fault. Commits
//! fall on multiples of the commit size, but not on each. A row is passed on once it is committed.

use std::ops::Range;

use arrow::array::UInt32Array;
use penstock_core::{
    Batch, BatchStore, Batches, Code, Emitter, Error, Failure, Failures, NodeContext, Operator,
    Result, Stored, Task, inputs, quoted,
};
use penstock_databases::{Connection, Row};
use penstock_hop_pipeline::{PlanContext, Step};
use penstock_hop_values::Field;

use crate::bound::{Bound, Sent};
use crate::session::Session;
use crate::values::arrays;

#[derive(Clone, Copy, PartialEq)]
pub enum Commits {
    Every(u64),
    AtEnd,
    /// There is no transaction.
    EachStatement,
}

impl Commits {
    /// `zero` is what a size of 0 stands for.
    pub fn of(cx: &PlanContext, size: &str, zero: Self) -> Result<Self> {
        match cx.resolve(size).trim() {
            "" => Ok(zero),
            text => match text.parse::<i64>() {
                Ok(count) => {
                    Ok(u64::try_from(count).ok().filter(|own| *own > 0).map_or(zero, Self::Every))
                }
                Err(_) => {
                    Err(Error::invalid(format!("the commit size {} is no number", quoted(text))))
                }
            },
        }
    }
}

#[derive(Default)]
pub struct Written {
    pub inserted: usize,
    pub updated: usize,
    /// For each row, the values of the fields that the transform adds.
    pub added: Vec<Row>,
    /// Rows for the error hop that the database itself has no objection to.
    pub rejected: Vec<Failure>,
}

pub trait Write: Send + 'static {
    /// For the error hop.
    const CODE: &str;
    /// Its `rejected` rows go on as well.
    const PASSES_REJECTED: bool = false;
    /// Otherwise it gets one row at a time, so that none is written twice.
    const IS_REPEATABLE: bool = true;

    /// Comes before the first row, or at the end if there is none.
    fn start(&mut self, _connection: &mut Connection, _has_rows: bool) -> Result<()> {
        Ok(())
    }

    /// What it did before it failed is taken back, so it must remember nothing of that.
    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written>;
}

pub struct Writing<W> {
    pub write: W,
    pub session: Session,
    pub sent: Sent,
    pub commits: Commits,
    /// The fields that it adds.
    pub added: Vec<Field>,
    /// The input's columns that it passes on, if not all.
    pub kept: Option<Vec<usize>>,
    /// A row that the database refuses goes on all the same.
    pub ignores_errors: bool,
    /// A preview may run it.
    pub only_reads: bool,
    has_error_hop: bool,
}

impl<W: Write> Writing<W> {
    pub fn new(cx: &PlanContext, session: Session, sent: Sent, commits: Commits, write: W) -> Self {
        let has_error_hop = cx.has_error_hop();
        Self {
            write,
            session,
            sent,
            commits,
            added: Vec::new(),
            kept: None,
            ignores_errors: false,
            only_reads: false,
            has_error_hop,
        }
    }

    pub fn step(self, cx: &PlanContext) -> Step {
        let kept = cx
            .input()
            .iter()
            .enumerate()
            .filter(|(at, _)| self.kept.as_ref().is_none_or(|own| own.contains(at)));
        let added = self.added.iter().map(|field| field.clone().with_origin(cx.name()));
        let (output, only_reads, place) = (
            kept.map(|(_, field)| field.clone()).chain(added).collect(),
            self.only_reads,
            self.session.place(),
        );
        let is_plain = self.added.is_empty() && self.kept.is_none();
        let task =
            match if only_reads || !is_plain { Ok(true) } else { self.session.claims_step(cx) } {
                Ok(true) => Task::operator(self),
                Ok(false) => Task::identity(),
                Err(error) => Task::map(move |_, _| Err(error.clone())),
            };
        let step = Step::new(output, task);
        if only_reads { step.placed(place) } else { step.with_effects() }
    }
}

impl<W: Write> Operator for Writing<W> {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let ([input], cx) = (inputs(all)?, out.cx().clone());
        let (session, store) = (self.session.clone(), BatchStore::new(&cx));
        let mut progress = Progress {
            own: *self,
            cx: cx.clone(),
            store,
            seen: 0,
            open: Held::default(),
            due: Held::default(),
        };
        let outcome = progress.follow(input, out);
        if outcome.is_err() && !session.is_held && progress.seen > 0 {
            // A connection that is lost has rolled back already.
            session.before_run(Connection::roll_back).ok();
        }
        progress.pass_on(out).and(outcome)
    }
}

/// Rows that were written.
#[derive(Default)]
struct Held {
    rows: Vec<Stored>,
    rejected: Vec<(Batch, Failures)>,
    inserted: usize,
    updated: usize,
}

struct Progress<W> {
    own: Writing<W>,
    cx: NodeContext,
    store: BatchStore,
    /// The rows before the batch at hand.
    seen: u64,
    /// Not yet committed.
    open: Held,
    /// Not yet passed on.
    due: Held,
}

impl<W: Write> Progress<W> {
    fn follow(&mut self, input: Batches, out: &mut Emitter) -> Result<()> {
        let (session, run, mut has_rows) = (self.own.session.clone(), self.cx.run().clone(), false);
        for batch in input {
            let batch = batch?;
            let bound = self.own.sent.bind(&session.profile, &batch)?;
            let outcome = session.with(&run, |connection| {
                if !std::mem::replace(&mut has_rows, true) {
                    self.begin(connection).and_then(|()| self.own.write.start(connection, true))?;
                }
                self.write(connection, &batch, &bound, 0..batch.len())
            });
            self.seen += batch.len() as u64;
            outcome.and_then(|()| self.pass_on(out))?;
        }
        run.check()?;
        session.with(&run, |connection| {
            if !has_rows {
                self.own.write.start(connection, false)?;
            }
            self.commit(connection)
        })
    }

    fn begin(&self, connection: &mut Connection) -> Result<()> {
        if self.own.commits == Commits::EachStatement || self.own.only_reads {
            Ok(())
        } else {
            connection.begin()
        }
    }

    /// The last place in `rows`, their end included, after which a commit is due.
    fn last_commit(&self, rows: &Range<usize>) -> Option<usize> {
        let size = match self.own.commits {
            Commits::Every(size) => size,
            Commits::AtEnd => return None,
            Commits::EachStatement => 1,
        };
        let beyond = (self.seen + rows.end as u64) % size;
        (beyond < rows.len() as u64).then(|| rows.end - beyond as usize)
    }

    fn write(
        &mut self,
        connection: &mut Connection,
        batch: &Batch,
        bound: &Bound,
        rows: Range<usize>,
    ) -> Result<()> {
        let commit = self.last_commit(&rows);
        let mut cut = commit.filter(|&at| at < rows.end);
        if rows.len() > 1 && !W::IS_REPEATABLE {
            cut = Some(rows.start + rows.len() / 2);
        }
        if cut.is_none() {
            self.begin(connection)?;
            let indices = Vec::from_iter(rows.clone());
            match connection.attempt(|connection| self.own.write.write(connection, bound, &indices))
            {
                Ok(written) => {
                    self.hold(batch.slice(rows.start, rows.len()), rows.start, written)?
                }
                Err(error) if error.code == Code::BadValue && rows.len() > 1 => {
                    cut = Some(rows.start + rows.len() / 2)
                }
                Err(error) => self.refuse(batch, rows.start, error)?,
            }
        }
        match cut {
            Some(at) => [rows.start..at, at..rows.end]
                .into_iter()
                .try_for_each(|part| self.write(connection, batch, bound, part)),
            None if commit.is_some() || self.own.session.is_held => self.commit(connection),
            None => Ok(()),
        }
    }

    fn refuse(&mut self, batch: &Batch, row: usize, error: Error) -> Result<()> {
        let mut written = Written::default();
        match error.code {
            Code::BadValue if self.own.has_error_hop => {
                let mut failures = Failures::new();
                failures.push(Failure::new(0, &error.message).code(W::CODE));
                self.due.rejected.push((batch.slice(row, 1), failures));
                return Ok(());
            }
            Code::BadValue if self.own.ignores_errors => {
                self.cx.warn(
                    Error::warning("rows that the database refuses are left out")
                        .hint("an error hop says which"),
                );
                written.added.push(Row::new());
            }
            Code::Cancelled => return Err(error),
            _ => {
                return Err(error
                    .context(format!("row {}", self.seen + row as u64 + 1))
                    .in_data(batch.position(row)));
            }
        }
        self.hold(batch.slice(row, 1), row, written)
    }

    /// `rows` start at the row `first` of their batch.
    fn hold(&mut self, rows: Batch, first: usize, written: Written) -> Result<()> {
        let added = arrays(&self.own.added, written.added, self.own.session.profile.rules.zone)?;
        let mut result =
            self.own.kept.as_ref().map_or(rows.clone(), |kept| rows.project(kept)).append(added);
        if !written.rejected.is_empty() {
            let mut failures = Failures::new();
            written
                .rejected
                .into_iter()
                .for_each(|own| failures.push(Failure { row: own.row - first, ..own }));
            if !W::PASSES_REJECTED {
                result = result.filter(&failures.survivors(rows.len()))?;
            }
            self.due.rejected.push((rows, failures));
        }
        self.open.rows.push(self.store.keep(&own_copy(&result)?)?);
        self.open.inserted += written.inserted;
        self.open.updated += written.updated;
        Ok(())
    }

    fn commit(&mut self, connection: &mut Connection) -> Result<()> {
        self.own.session.commit(connection)?;
        let Held { rows, inserted, updated, .. } = std::mem::take(&mut self.open);
        self.cx.counters().output.add(inserted);
        self.cx.counters().updated.add(updated);
        self.due.rows.extend(rows);
        Ok(())
    }

    /// The connection is free meanwhile, as what follows may need it.
    fn pass_on(&mut self, out: &mut Emitter) -> Result<()> {
        let Held { rows, rejected, .. } = std::mem::take(&mut self.due);
        rejected
            .into_iter()
            .try_for_each(|(rows, failures)| out.defer(move |out| out.reject(&rows, failures)))?;
        let mut small = Vec::new();
        for stored in rows {
            small.push(stored.load()?);
            if small.iter().map(Batch::len).sum::<usize>() >= 1024 {
                out.emit(Batch::concat(&std::mem::take(&mut small))?)?;
            }
        }
        if small.is_empty() { Ok(()) } else { out.emit(Batch::concat(&small)?) }
    }
}

/// A short slice would otherwise count, and hold, all of its batch.
fn own_copy(rows: &Batch) -> Result<Batch> {
    if rows.len() < 256 {
        rows.take(&UInt32Array::from_iter_values(0..rows.len() as u32))
    } else {
        Ok(rows.clone())
    }
}
