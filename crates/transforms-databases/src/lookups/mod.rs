//! The transforms that add the results of a query to each row.

mod dynamic;
mod join;
mod lookup;
mod whole_table;

use std::collections::HashMap;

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

/// A cache without a size is emptied when it holds this many answers.
const MOST_CACHED: usize = 200_000;

/// The rows that a query gave for one row, or why the database refused it.
type Answer = Result<Vec<Row>>;

/// One query for all rows.
struct Asking {
    sql: String,
    limit: Option<usize>,
    /// By the values that were sent.
    cache: Option<HashMap<String, Vec<Row>>>,
}

impl Asking {
    fn new(sql: String, limit: Option<usize>, caches: bool) -> Self {
        Self { sql, limit, cache: caches.then(HashMap::new) }
    }

    fn answers(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        count: usize,
    ) -> Result<Vec<Answer>> {
        let (mut rows, columns) = (Vec::from_iter(0..count), bound.all_columns());
        let Some(cache) = &mut self.cache else {
            return connection.try_each(&self.sql, bound.cells(&rows, &columns), self.limit);
        };
        let key = |row: usize| {
            String::from_iter(columns.iter().map(|&own| format!("{:?}", bound.datum(row, own))))
        };
        let (keys, mut asked) =
            (Vec::from_iter(rows.iter().map(|&row| key(row))), std::collections::HashSet::new());
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        rows.retain(|&row| !cache.contains_key(&keys[row]) && asked.insert(&keys[row]));
        let mut refusals = HashMap::new();
        for (&row, answer) in rows.iter().zip(connection.try_each(
            &self.sql,
            bound.cells(&rows, &columns),
            self.limit,
        )?) {
            match answer {
                Ok(found) => drop(cache.insert(keys[row].clone(), found)),
                Err(error) => drop(refusals.insert(&keys[row], error)),
            }
        }
        Ok(keys
            .iter()
            .map(|key| {
                refusals
                    .get(key)
                    .cloned()
                    .map_or_else(|| Ok(cache.get(key).cloned().unwrap_or_default()), Err)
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
                    out.cx().counters().input.add(found.len());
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
