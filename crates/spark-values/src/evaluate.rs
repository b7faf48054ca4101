//! Evaluates expressions on whole columns.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, new_empty_array};
use arrow::compute::{and_kleene, is_null, not, or_kleene};
use penstock_core::{Error, Result};

use crate::{Datum, Expr, ExprKind, Rows, Value};

impl Expr {
    pub fn evaluate(&self, rows: &Rows) -> Result<Datum> {
        if rows.is_empty() {
            return Ok(Datum::Array(new_empty_array(&self.data_type.arrow())));
        }
        let boolean = |array: BooleanArray| Datum::Array(Arc::new(array));
        match &self.kind {
            ExprKind::Column(id, name) => (rows.column(*id).cloned().map(Datum::Array))
                .ok_or_else(|| Error::internal(format!("the column {name} is missing"))),
            ExprKind::Literal(value) => Value::array([value], &self.data_type).map(Datum::Constant),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                let is_and = matches!(self.kind, ExprKind::And(_));
                let mut all = BooleanArray::from(vec![is_and; rows.len()]);
                for operand in operands {
                    let next = operand.array(rows)?;
                    all = if is_and { and_kleene } else { or_kleene }(&all, next.as_boolean())?;
                }
                Ok(boolean(all))
            }
            ExprKind::Not(operand) => Ok(boolean(not(operand.array(rows)?.as_boolean())?)),
            ExprKind::IsNull(operand) => Ok(boolean(is_null(&operand.array(rows)?)?)),
            ExprKind::Compare(comparison, sides) => {
                let (left, right) = (sides[0].array(rows)?, sides[1].array(rows)?);
                Ok(boolean(comparison.apply(&Datum::Array(left), &Datum::Array(right))?))
            }
            ExprKind::Call(call) => {
                (call.kernel)(&call.arguments, rows).map_err(|error| match &call.position {
                    Some(position) => error.at(position.clone()),
                    None => error,
                })
            }
            ExprKind::Lambda(_) => Err(Error::internal("a lambda has no value")),
        }
    }

    /// With an element for each row.
    pub fn array(&self, rows: &Rows) -> Result<ArrayRef> {
        self.evaluate(rows)?.array(rows.len())
    }
}
