//! Conditions on the columns of a table, and which rows can be handled at once under them.

use std::collections::HashSet;

use penstock_core::{Error, Result, quoted};
use penstock_databases::{Datum, Rows};
use penstock_hop_pipeline::PlanContext;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::bound::{Bound, Sent};
use crate::table::Table;

#[derive(Clone)]
pub struct Condition {
    pub column: String,
    /// In capitals.
    pub operator: String,
    /// For each `?`, the index of the field that is sent.
    pub fields: Vec<usize>,
}

impl Condition {
    pub fn new(
        cx: &PlanContext,
        sent: &mut Sent,
        column: &str,
        operator: &str,
        names: [&str; 2],
    ) -> Result<Self> {
        let operator = operator.trim().to_uppercase();
        let names = match operator.as_str() {
            "IS NULL" | "IS NOT NULL" => Vec::new(),
            "=" | "<>" | "!=" | "<" | "<=" | ">" | ">=" | "LIKE" | "NOT LIKE" | "ILIKE" => {
                vec![names[0]]
            }
            "= ~NULL" => vec![names[0]; 2],
            "BETWEEN" => names.into(),
            other => {
                return Err(Error::invalid(format!("there is no condition {}", quoted(other))));
            }
        };
        let fields =
            names.into_iter().map(|name| sent.add(&cx.main(), name)).collect::<Result<_>>()?;
        Ok(Self { column: column.to_owned(), operator, fields })
    }

    pub fn is_equality(&self) -> bool {
        self.operator.starts_with('=')
    }

    fn sql(&self, table: &Table) -> Result<String> {
        let (column, operator) = (table.quote(&self.column)?, self.operator.as_str());
        Ok(match operator {
            "IS NULL" | "IS NOT NULL" => format!("{column} {operator}"),
            "BETWEEN" => format!("{column} BETWEEN ? AND ?"),
            // Only beside the column has the second value a type.
            "= ~NULL" => {
                format!("({column} = ? OR ({column} IS NULL AND COALESCE({column}, ?) IS NULL))")
            }
            _ => format!("{column} {operator} ?"),
        })
    }
}

#[derive(Clone, Default)]
pub struct Conditions(pub Vec<Condition>);

impl Conditions {
    pub fn sql(&self, table: &Table) -> Result<String> {
        let all = self.0.iter().map(|own| own.sql(table)).collect::<Result<Vec<_>>>()?;
        Ok(if all.is_empty() { "1 = 1".to_owned() } else { all.join(" AND ") })
    }

    pub fn fields(&self) -> Vec<usize> {
        self.0.iter().flat_map(|own| own.fields.clone()).collect()
    }

    /// The fields in which rows must differ to touch different rows of the table. `written` has
    /// each column that is set, with its field; a key that is set to another value parts nothing.
    pub fn parting_fields(&self, sent: &Sent, written: &[(String, usize)]) -> Vec<usize> {
        let stays = |key: &&Condition| {
            let mut settings =
                written.iter().filter(|(column, _)| column.eq_ignore_ascii_case(&key.column));
            key.is_equality()
                && settings
                    .all(|(_, field)| sent.0[*field].index() == sent.0[key.fields[0]].index())
        };
        self.0.iter().filter(stays).map(|key| key.fields[0]).collect()
    }
}

/// Cuts `rows` before each that may have the key of an earlier one in its run.
pub fn runs<'a>(bound: &Bound, rows: &'a [usize], key: &[usize]) -> Vec<&'a [usize]> {
    let (mut runs, mut start, mut seen) = (Vec::new(), 0, HashSet::new());
    for (at, &row) in rows.iter().enumerate() {
        let own = Vec::from_iter(key.iter().map(|&field| likeness(bound.datum(row, field))));
        if seen.contains(&own) {
            runs.push(&rows[std::mem::replace(&mut start, at)..at]);
            seen.clear();
        }
        seen.insert(own);
    }
    runs.push(&rows[start..]);
    runs
}

/// The same for values that a collation, or a column's type, may take for equal.
fn likeness(datum: Datum) -> (i64, String) {
    match datum {
        Datum::Integer(own) => (own, String::new()),
        Datum::Float(own) => (own.round() as i64, String::new()),
        Datum::Decimal(_) => (datum.as_integer().unwrap_or(0), String::new()),
        Datum::Moment(time, _) => (time.and_utc().timestamp().div_euclid(86_400), String::new()),
        other => {
            let text = other.to_text().to_uppercase();
            (
                0,
                text.trim()
                    .trim_start_matches('0')
                    .nfkd()
                    .filter(|own| !is_combining_mark(*own))
                    .collect(),
            )
        }
    }
}
