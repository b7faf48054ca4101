//! Conditions that a dataset's rows are expected to meet.

use penstock_core::{Error, Position, Result};
use penstock_spark_values::{Column, Expr, Type};
use penstock_sql_plan::Plan;

use crate::parts::{holds, require};
use crate::{Step, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Warn,
    Drop,
    Fail,
}

#[derive(Clone)]
pub struct Expectation {
    pub name: String,
    /// A row for which it is null violates it.
    pub condition: Expr,
    pub action: Action,
    pub position: Position,
}

impl Step<'_> {
    /// `rows`, without those that an expectation drops. Each is held against every row.
    pub fn expect(&mut self, mut rows: Plan, expectations: &[Expectation]) -> Result<Plan> {
        let columns = rows.columns();
        let (mut verdicts, mut counts, mut needed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, expectation) in expectations.iter().enumerate() {
            let Expectation { name, condition, action, position } = expectation.clone();
            if action == Action::Fail {
                let read = condition.columns();
                let shown = columns.iter().filter(|own| read.contains(&own.id)).cloned().collect();
                rows = require(rows, condition, shown, self.settings, move |values| {
                    Error::bad_value(format!("a row violates the expectation '{name}': {values}"))
                        .condition("EXPECTATION_VIOLATION")
                        .at(position.clone())
                        .hint("correct the row, or write ON VIOLATION DROP ROW")
                });
                continue;
            }
            let is_met = Column::new(name, Type::Boolean);
            counts.push((Tally::Violations(index), self.count_where(is_met.expr().negated())?));
            needed.extend((action == Action::Drop).then(|| is_met.expr()));
            verdicts.push((is_met, holds(condition)));
        }
        if verdicts.is_empty() {
            return Ok(rows);
        }
        let rows = rows.with_columns(verdicts).share();
        self.tally(rows.clone(), counts);
        Ok(rows.filter(Expr::all(needed)).select(&columns))
    }
}
