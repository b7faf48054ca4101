//! A lookup table in memory.

use std::cmp::Ordering;
use std::collections::HashMap;

use penstock_core::{Error, MemoryReservation, NodeContext, Result};
use penstock_databases::{Connection, Datum, Row, Rows};
use penstock_hop_values::{Decimal, Value, ValueType, Zone};

use crate::bound::Bound;
use crate::keys::{Condition, Conditions};
use crate::values::{compare, value_of};

pub struct WholeTable {
    /// Each ends with the columns of the conditions.
    rows: Vec<Row>,
    conditions: Conditions,
    /// If all conditions are equalities, the last row of each key.
    by_key: Option<HashMap<Vec<String>, usize>>,
    zone: Zone,
    _memory: MemoryReservation,
}

impl WholeTable {
    pub fn can_test(conditions: &Conditions) -> bool {
        conditions.0.iter().all(|own| !own.operator.ends_with("LIKE"))
    }

    pub fn load(
        connection: &mut Connection,
        sql: &str,
        conditions: &Conditions,
        zone: Zone,
        cx: &NodeContext,
    ) -> Result<Self> {
        let (mut rows, memory) = (Vec::new(), cx.reserve_memory());
        connection.query(sql, &[], &mut |_, part| {
            let size = |datum: &Datum| {
                2 * size_of::<Datum>() + if let Datum::Text(text) = datum { text.len() } else { 0 }
            };
            let refusal = |_| {
                Error::limit("the table does not fit in --memory").hint("do not load all of it")
            };
            memory.try_grow(part.iter().flatten().map(size).sum()).map_err(refusal)?;
            rows.extend(part);
            Ok(true)
        })?;
        let key = |(index, row): (usize, &Row)| {
            (keys(row, conditions).iter().map(|own| spelling(own.clone(), zone)).collect(), index)
        };
        let by_key = conditions
            .0
            .iter()
            .all(Condition::is_equality)
            .then(|| rows.iter().enumerate().map(key).collect());
        Ok(Self { rows, conditions: conditions.clone(), by_key, zone, _memory: memory })
    }

    pub fn find(&self, bound: &Bound, row: usize) -> Option<&Row> {
        let Some(by_key) = &self.by_key else {
            let matches = |stored: &&Row| {
                self.conditions
                    .0
                    .iter()
                    .zip(keys(stored, &self.conditions))
                    .all(|(own, stored)| self.holds(own, stored, bound, row))
            };
            return self.rows.iter().find(matches);
        };
        let key = Vec::from_iter(
            self.conditions
                .0
                .iter()
                .map(|own| spelling(bound.datum(row, own.fields[0]), self.zone)),
        );
        by_key.get(&key).map(|&index| &self.rows[index])
    }

    fn holds(&self, condition: &Condition, stored: &Datum, bound: &Bound, row: usize) -> bool {
        let is = |at: usize, test: fn(Ordering) -> bool| {
            compare(&bound.datum(row, condition.fields[at]), stored, self.zone)
                .map(Ordering::reverse)
                .is_some_and(test)
        };
        match condition.operator.as_str() {
            "IS NULL" => *stored == Datum::Null,
            "IS NOT NULL" => *stored != Datum::Null,
            "BETWEEN" => is(0, Ordering::is_ge) && is(1, Ordering::is_le),
            "<" => is(0, Ordering::is_lt),
            "<=" => is(0, Ordering::is_le),
            ">" => is(0, Ordering::is_gt),
            ">=" => is(0, Ordering::is_ge),
            "<>" | "!=" => is(0, Ordering::is_ne),
            _ => is(0, Ordering::is_eq),
        }
    }
}

fn keys<'a>(row: &'a Row, conditions: &Conditions) -> &'a [Datum<'static>] {
    &row[row.len() - conditions.0.len()..]
}

/// The same for equal values, whichever kind of number or time they come as.
fn spelling(datum: Datum, zone: Zone) -> String {
    match datum {
        Datum::Boolean(own) => u8::from(own).to_string(),
        Datum::Moment(..) => {
            format!("{:?}", value_of(datum, ValueType::Timestamp, zone).unwrap_or(Value::Null))
        }
        Datum::Float(_) | Datum::Decimal(_) => {
            match Decimal::parse(&datum.to_text()).map(|own| own.to_plain_string()) {
                Ok(digits) if digits.contains('.') => {
                    digits.trim_end_matches('0').trim_end_matches('.').to_owned()
                }
                digits => digits.unwrap_or_else(|_| datum.to_text()),
            }
        }
        other => other.to_text(),
    }
}
