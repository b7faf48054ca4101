//! What a batch starts from, and what it leaves.

use std::collections::BTreeMap;
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Binder, Column, Expr, Field, Registry, Settings};
use penstock_sql_plan::{Measure, Plan, Scan, Table};

use crate::changes::CHANGES;
use crate::parts::union;

/// What has happened to a table since the last batch.
#[derive(Clone)]
pub enum Growth {
    Unchanged,
    /// It has these rows more.
    Grew(Arc<dyn Table>),
    /// With a phrase that says how.
    Changed(String),
}

/// The rows that an operator has kept.
pub struct Kept {
    pub table: Arc<dyn Table>,
    pub rows: u64,
    /// Describes the operator that kept them.
    pub signature: String,
    /// They lie in so many files that they should be written anew.
    pub is_fragmented: bool,
}

#[derive(Default)]
pub struct Past {
    /// A table that is not here is unchanged.
    pub tables: Vec<(Arc<dyn Table>, Growth)>,
    /// By operator. There is none before the first batch.
    pub state: Option<BTreeMap<String, Kept>>,
    /// Tells the user how to start again without the state.
    pub way_out: String,
}

pub struct StateUpdate {
    pub operator: String,
    pub signature: String,
    pub rows: Plan,
    /// Whether the rows add to those that were kept, or replace them.
    pub appends: bool,
}

/// A number that a batch finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tally {
    /// Rows that were dropped for being behind the watermark.
    Late,
    /// The greatest event time of a watermark that has this delay, or null without rows.
    EventTime { delay_micros: i64 },
    /// Rows that fail the expectation at this index.
    Violations(usize),
}

/// Collects the plans of one batch.
pub struct Step<'a> {
    pub(crate) past: &'a Past,
    pub(crate) settings: &'a Settings,
    functions: &'a Registry,
    pub state: Vec<StateUpdate>,
    /// Each plan gives one row, with a column for each tally.
    pub tallies: Vec<(Vec<Tally>, Plan)>,
    /// Whether a watermark that moves can release rows or state.
    pub follows_watermark: bool,
}

impl<'a> Step<'a> {
    pub fn new(past: &'a Past, functions: &'a Registry, settings: &'a Settings) -> Self {
        let (state, tallies) = Default::default();
        Self { past, settings, functions, state, tallies, follows_watermark: false }
    }

    pub(crate) fn growth(&self, scan: &Scan) -> Growth {
        let found = self.past.tables.iter().find(|(table, _)| Arc::ptr_eq(table, &scan.table));
        found.map_or(Growth::Unchanged, |(_, growth)| growth.clone())
    }

    pub(crate) fn kept(&self, operator: &str) -> Option<&'a Kept> {
        self.past.state.as_ref()?.get(operator)
    }

    /// The place for an operator's state. Fails if what is stored there is another operator's.
    pub(crate) fn slot(&self, operator: String, signature: String) -> Result<Slot<'a>> {
        let kept = self.kept(&operator);
        match kept {
            Some(kept) if kept.signature != signature => {
                let detail = format!("it was kept for {}, not for {signature}", kept.signature);
                let condition = match operator.as_str() {
                    CHANGES => "AUTOCDC_INVALID_STATE",
                    _ => "STATE_STORE_KEY_SCHEMA_NOT_COMPATIBLE",
                };
                Err(self.misfit(condition, &detail))
            }
            _ => Ok(Slot { operator, signature, kept }),
        }
    }

    pub(crate) fn misfit(&self, condition: &str, detail: &str) -> Error {
        Error::invalid(format!("the query no longer fits the stream's state: {detail}"))
            .condition(condition)
            .hint(format!("undo the change, or {}", self.past.way_out))
    }

    pub(crate) fn replace_state(&mut self, slot: &Slot<'_>, rows: Plan) {
        let (operator, signature) = (slot.operator.clone(), slot.signature.clone());
        self.state.push(StateUpdate { operator, signature, rows, appends: false });
    }

    pub(crate) fn add_state(&mut self, slot: &Slot<'_>, rows: Plan) {
        if slot.kept.is_some_and(|kept| kept.is_fragmented) {
            return self.replace_state(slot, union(slot.recall(&rows.columns()), rows));
        }
        let (operator, signature) = (slot.operator.clone(), slot.signature.clone());
        self.state.push(StateUpdate { operator, signature, rows, appends: true });
    }

    pub(crate) fn binder(&self, name: &str) -> Result<Binder> {
        self.functions.get(name).ok_or_else(|| Error::internal(format!("no function {name}")))
    }

    pub(crate) fn measure(&self, name: &str, argument: Expr) -> Result<Measure> {
        let Binder::Aggregate(bind) = self.binder(name)? else {
            return Err(Error::internal(format!("{name} is no aggregate")));
        };
        let call = bind(Arguments::new(name, vec![argument], self.settings))?;
        Ok(Measure { call, is_distinct: false, filter: None })
    }

    pub(crate) fn count_where(&self, condition: Expr) -> Result<Measure> {
        Ok(Measure { filter: Some(condition), ..self.measure("count", Expr::int(1))? })
    }

    pub(crate) fn tally(&mut self, rows: Plan, wanted: Vec<(Tally, Measure)>) {
        let (tallies, measures): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let column = |own: Measure| (Column::new("tally", own.call.data_type.clone()), own);
        let plan = rows.aggregate(Vec::new(), measures.into_iter().map(column).collect());
        self.tallies.push((tallies, plan));
    }
}

pub(crate) struct Slot<'a> {
    operator: String,
    signature: String,
    pub kept: Option<&'a Kept>,
}

impl Slot<'_> {
    /// What the last batch kept, under the columns that it was kept with.
    pub fn stored(&self) -> Option<Plan> {
        self.kept.filter(|kept| kept.rows > 0).map(|kept| Plan::scan(kept.table.clone()))
    }

    /// What the last batch kept, as `columns`.
    pub fn recall(&self, columns: &[Column]) -> Plan {
        self.stored().map_or_else(|| Plan::empty(columns.to_vec()), |rows| rows.renamed(columns))
    }
}

/// For a signature. Letter case changes no meaning, so it is left out.
pub(crate) fn describe(columns: &[Column]) -> String {
    let text = |Field { name, data_type }: Field| format!("{name} {data_type}").to_lowercase();
    Vec::from_iter(columns.iter().map(Column::field).map(text)).join(", ")
}

/// `scan`, of another table with the same fields.
pub(crate) fn rescan(scan: &Scan, table: Arc<dyn Table>) -> Plan {
    Plan::Scan(Scan { table, is_streaming: false, ..scan.clone() })
}
