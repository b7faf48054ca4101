//! Evaluates expressions on whole columns.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, UInt32Array, new_empty_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{is_null, not};
use penstock_core::{Error, Result};

use crate::{Datum, Effort, Expr, ExprKind, Rows, Value};

/// An expression's values for some chosen rows.
pub(crate) enum Partial {
    /// For the other rows too, where they mean nothing.
    Whole(Datum),
    /// For just the chosen rows, in their order.
    Gathered(ArrayRef),
}

impl Partial {
    /// Moves a bit for each of its values to the place of that value's row.
    pub(crate) fn spread(
        &self,
        chosen: &BooleanBuffer,
        bits_of: impl Fn(&ArrayRef) -> BooleanBuffer,
    ) -> BooleanBuffer {
        match self {
            Self::Whole(Datum::Array(array)) => &bits_of(array) & chosen,
            Self::Whole(Datum::Constant(one)) if bits_of(one).value(0) => chosen.clone(),
            Self::Whole(Datum::Constant(_)) => BooleanBuffer::new_unset(chosen.len()),
            Self::Gathered(array) => {
                let mut all = BooleanBufferBuilder::new(chosen.len());
                all.append_n(chosen.len(), false);
                for (row, bit) in chosen.set_indices().zip(&bits_of(array)) {
                    all.set_bit(row, bit);
                }
                all.finish()
            }
        }
    }
}

/// Where booleans are `wanted`, and so not null.
pub(crate) fn equal_to(wanted: bool, array: &ArrayRef) -> BooleanBuffer {
    let values = array.as_boolean().values();
    let equal = if wanted { values.clone() } else { !values };
    array.nulls().map_or_else(|| equal.clone(), |nulls| &equal & nulls.inner())
}

pub(crate) fn valid(array: &ArrayRef) -> BooleanBuffer {
    let nulls = array.logical_nulls();
    nulls.map_or_else(|| BooleanBuffer::new_set(array.len()), NullBuffer::into_inner)
}

impl Expr {
    pub fn evaluate(&self, rows: &Rows) -> Result<Datum> {
        if rows.is_empty() {
            return Ok(Datum::Array(new_empty_array(&self.data_type.arrow())));
        }
        match &self.kind {
            ExprKind::Column(id, name) => (rows.column(*id).cloned().map(Datum::Array))
                .ok_or_else(|| Error::internal(format!("the column {name} is missing"))),
            ExprKind::Literal(value) => Value::array([value], &self.data_type).map(Datum::Constant),
            ExprKind::And(operands) => connect(operands, false, rows),
            ExprKind::Or(operands) => connect(operands, true, rows),
            ExprKind::Not(operand) => {
                operand.evaluate(rows)?.map(|all| Ok(Arc::new(not(all.as_boolean())?)))
            }
            ExprKind::IsNull(operand) => {
                operand.evaluate(rows)?.map(|all| Ok(Arc::new(is_null(all)?)))
            }
            ExprKind::Compare(comparison, sides) => {
                let (left, right) = (sides[0].evaluate(rows)?, sides[1].evaluate(rows)?);
                let result = Arc::new(comparison.apply(&left, &right)?);
                let is_constant = left.is_constant() && right.is_constant();
                Ok(if is_constant { Datum::Constant(result) } else { Datum::Array(result) })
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

    /// The rows for which this condition is true. As in Spark's filters, an operand of `AND` does
    /// not see the rows for which one before it is null either.
    pub fn holds(&self, rows: &Rows) -> Result<BooleanBuffer> {
        let operands = match &self.kind {
            ExprKind::And(operands) => operands,
            _ => std::slice::from_ref(self),
        };
        operands.iter().try_fold(BooleanBuffer::new_set(rows.len()), |kept, operand| {
            Ok(operand.evaluate_where(rows, &kept)?.spread(&kept, |all| equal_to(true, all)))
        })
    }

    /// It never fails on a row that is not `chosen`.
    pub(crate) fn evaluate_where(&self, rows: &Rows, chosen: &BooleanBuffer) -> Result<Partial> {
        match chosen.count_set_bits() {
            0 => return Ok(Partial::Gathered(new_empty_array(&self.data_type.arrow()))),
            count if count == rows.len() => return self.evaluate(rows).map(Partial::Whole),
            _ => {}
        }
        if self.effort() <= Effort::Cheap
            && let Ok(whole) = self.evaluate(rows)
        {
            return Ok(Partial::Whole(whole));
        }
        let indices = UInt32Array::from_iter_values(chosen.set_indices_u32());
        Ok(match self.evaluate(&rows.take_for(self, &indices)?)? {
            Datum::Array(array) => Partial::Gathered(array),
            constant => Partial::Whole(constant),
        })
    }

    /// The greatest of those of its calls.
    pub fn effort(&self) -> Effort {
        let parts = self.children().iter().map(Self::effort).max().unwrap_or(Effort::Total);
        match &self.kind {
            ExprKind::Call(call) => call.effort.max(parts),
            // Each of these may try twice, so nesting them would double the work at every level.
            ExprKind::And(_) | ExprKind::Or(_) if parts != Effort::Total => Effort::Costly,
            _ => parts,
        }
    }
}

/// One operand that is `decisive` decides a row.
fn connect(operands: &[Expr], decisive: bool, rows: &Rows) -> Result<Datum> {
    let mut open = BooleanBuffer::new_set(rows.len());
    let mut unknown = BooleanBuffer::new_unset(rows.len());
    for operand in operands {
        let next = operand.evaluate_where(rows, &open)?;
        unknown = &unknown | &next.spread(&open, |all| !&valid(all));
        open = &open ^ &next.spread(&open, |all| equal_to(decisive, all));
    }
    let nulls = Some(NullBuffer::new(!&(&unknown & &open))).filter(|own| own.null_count() > 0);
    Ok(Datum::Array(Arc::new(BooleanArray::new(if decisive { !&open } else { open }, nulls))))
}
