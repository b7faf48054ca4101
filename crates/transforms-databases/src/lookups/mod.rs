//! The transforms that add the results of a query to each row.

mod dynamic;
mod join;
mod lookup;
mod whole_table;

use std::collections::{HashMap, VecDeque};

use arrow::array::UInt32Array;
use penstock_core::{Batch, Error, Failure, Failures, Output, Result};
use penstock_databases::{Connection, Row, Rows};
use penstock_hop_values::{Field, Zone};

pub use self::dynamic::DynamicSqlRow;
pub use self::join::DatabaseJoin;
pub use self::lookup::DatabaseLookup;
use crate::bound::Bound;
use crate::session::Session;
use crate::values::arrays;

/// A cache without a size holds this many answers.
const MOST_CACHED: usize = 200_000;

/// The rows that a query gave for one row, or why the database refused it.
type Answer = Result<Vec<Row>>;

#[derive(Clone)]
enum Cached {
    Known(Vec<Row>),
    /// Where the answer will be among those for this batch.
    Asked(usize),
}

/// One query for all rows.
struct Asking {
    sql: String,
    limit: Option<usize>,
    /// By the values that were sent.
    cache: Option<HashMap<String, Cached>>,
    /// The cache's keys, of which the oldest goes first.
    ages: VecDeque<String>,
    capacity: usize,
    /// The rows that the database has sent, until they are counted.
    fetched: usize,
}

impl Asking {
    fn new(sql: String, limit: Option<usize>, caches: bool) -> Self {
        Self {
            sql,
            limit,
            cache: caches.then(HashMap::new),
            ages: VecDeque::new(),
            capacity: MOST_CACHED,
            fetched: 0,
        }
    }

    fn answers(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        count: usize,
    ) -> Result<Vec<Answer>> {
        let (mut asked, mut keys, mut slots, columns) =
            (Vec::new(), Vec::new(), Vec::new(), bound.all_columns());
        for row in 0..count {
            let slot = Cached::Asked(asked.len());
            if let Some(cache) = &mut self.cache {
                let key = String::from_iter(
                    columns.iter().map(|&own| format!("{:?}", bound.datum(row, own))),
                );
                if let Some(found) = cache.get(&key) {
                    slots.push(found.clone());
                    continue;
                }
                cache.insert(key.clone(), slot.clone());
                self.ages.push_back(key.clone());
                keys.push(key);
                self.ages
                    .drain(..self.ages.len().saturating_sub(self.capacity))
                    .for_each(|old| drop(cache.remove(&old)));
            }
            asked.push(row);
            slots.push(slot);
        }
        let answers = connection.try_each(&self.sql, bound.cells(&asked, &columns), self.limit)?;
        self.fetched += answers.iter().flatten().map(Vec::len).sum::<usize>();
        let Some(cache) = &mut self.cache else { return Ok(answers) };
        for (key, answer) in keys.into_iter().zip(&answers) {
            if let (Some(_), Ok(found)) = (cache.remove(&key), answer) {
                cache.insert(key, Cached::Known(found.clone()));
            }
        }
        Ok(slots
            .into_iter()
            .map(|slot| match slot {
                Cached::Known(found) => Ok(found),
                Cached::Asked(at) => answers[at].clone(),
            })
            .collect())
    }
}

fn failure(session: &Session, row: usize, error: Error, code: &str) -> Failure {
    Failure::new(row, &error.message).code(code).message(&session.blame(error).message)
}

/// Repeats each row for each of its results.
struct Joining {
    session: Session,
    fields: Vec<Field>,
    is_outer: bool,
    code: &'static str,
}

impl Joining {
    fn emit(&self, batch: &Batch, answers: Vec<Answer>, out: &mut Output<'_>) -> Result<()> {
        let (mut failures, mut picks, mut all, zone): (_, _, _, Zone) =
            (Failures::new(), Vec::new(), Vec::new(), self.session.profile.rules.zone);
        for (row, answer) in answers.into_iter().enumerate() {
            match answer {
                Err(error) => failures.push(failure(&self.session, row, error, self.code)),
                Ok(mut found) => {
                    found.extend((found.is_empty() && self.is_outer).then(Row::new));
                    picks.extend(std::iter::repeat_n(row as u32, found.len()));
                    all.extend(found);
                }
            }
        }
        out.reject(batch, failures)?;
        out.emit(batch.take(&UInt32Array::from(picks))?.append(arrays(&self.fields, all, zone)?))
    }
}
