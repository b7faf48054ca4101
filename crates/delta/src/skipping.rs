//! Leaves out the files whose statistics rule out a match.

use std::cmp::Ordering;

use penstock_spark_values::{Comparison, Expr, ExprKind, Field, Type, Value};
use penstock_sql_plan::ScanRequest;

use crate::{DataFile, partition};

/// Writers may cut a timestamp's statistics to milliseconds.
const CUT_MICROS: i64 = 1000;

pub fn may_match(file: &DataFile, fields: &[Field], request: &ScanRequest) -> bool {
    let text = file.stats.as_deref().filter(|_| !request.filters.is_empty());
    let Some(json) = text.and_then(|text| serde_json::from_str(text).ok()) else { return true };
    let statistics = Statistics { json, fields, request };
    request.filters.iter().all(|filter| statistics.allow(filter))
}

struct Statistics<'a> {
    json: serde_json::Value,
    fields: &'a [Field],
    request: &'a ScanRequest,
}

impl Statistics<'_> {
    fn allow(&self, condition: &Expr) -> bool {
        match &condition.kind {
            ExprKind::And(operands) => operands.iter().all(|operand| self.allow(operand)),
            ExprKind::Or(operands) => operands.iter().any(|operand| self.allow(operand)),
            ExprKind::IsNull(operand) => self.of("nullCount", operand).is_none_or(|n| *n != 0),
            ExprKind::Compare(comparison, sides) => {
                let [left, right] = &**sides;
                let most = self.order((left, "maxValues"), (right, "minValues"));
                let least = self.order((left, "minValues"), (right, "maxValues"));
                let can_be =
                    |bound: Option<Ordering>, test: fn(Ordering) -> bool| bound.is_none_or(test);
                match comparison {
                    Comparison::Less => can_be(least, Ordering::is_lt),
                    Comparison::LessOrEqual => can_be(least, Ordering::is_le),
                    Comparison::Greater => can_be(most, Ordering::is_gt),
                    Comparison::GreaterOrEqual => can_be(most, Ordering::is_ge),
                    Comparison::Equal => {
                        can_be(least, Ordering::is_le) && can_be(most, Ordering::is_ge)
                    }
                    Comparison::NotEqual | Comparison::NullSafeEqual => true,
                }
            }
            _ => true,
        }
    }

    fn of(&self, kind: &str, column: &Expr) -> Option<&serde_json::Value> {
        let id = column.as_column()?;
        let (index, _) = self.request.columns.iter().find(|(_, own)| own.id == id)?;
        self.json[kind].get(&self.fields.get(*index)?.name)
    }

    fn order(&self, left: (&Expr, &str), right: (&Expr, &str)) -> Option<Ordering> {
        match (self.bound(left)?, self.bound(right)?) {
            (Value::Integer(left), Value::Integer(right)) => Some(left.cmp(&right)),
            (Value::String(left), Value::String(right)) => Some(left.cmp(&right)),
            _ => None,
        }
    }

    /// The least or greatest value that `expr` can have.
    fn bound(&self, (expr, kind): (&Expr, &str)) -> Option<Value> {
        if let ExprKind::Literal(value) = &expr.kind {
            return Some(value.clone());
        }
        let found = self.of(kind, expr)?;
        let time = || partition::parse(found.as_str(), &expr.data_type).ok();
        match &expr.data_type {
            Type::String => found.as_str().map(|text| Value::String(text.to_owned())),
            Type::Date => time(),
            Type::Timestamp | Type::TimestampNtz => {
                let slack = if kind == "maxValues" { CUT_MICROS } else { -CUT_MICROS };
                time()?.as_integer()?.checked_add(slack).map(Value::Integer)
            }
            other => found.as_i64().filter(|_| other.is_integral()).map(Value::Integer),
        }
    }
}
