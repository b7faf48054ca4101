//! What becomes of the rows that the two Unique Rows transforms drop.

use arrow::array::BooleanArray;
use arrow::buffer::BooleanBuffer;
use penstock_core::{Batch, Failure, Failures, Output, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::non_empty;

/// Sends duplicates down the error hop.
#[derive(Clone)]
pub struct Rejection(Failure);

impl Rejection {
    /// Gives none unless rejecting is asked for and there is a hop to take the rows.
    pub fn new<'a>(
        cx: &PlanContext,
        description: Option<&str>,
        fields: impl Iterator<Item = &'a str>,
        code: &str,
    ) -> Option<Self> {
        let description = description.filter(|_| cx.has_error_hop())?;
        let mut failure = Failure::new(0, cx.resolve(description)).code(code);
        failure.field = non_empty(&fields.collect::<Vec<_>>().join(","));
        Some(Self(failure))
    }

    pub fn reject(
        &self,
        batch: &Batch,
        firsts: &BooleanBuffer,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let mut failures = Failures::new();
        (!firsts).set_indices().for_each(|row| failures.push(Failure { row, ..self.0.clone() }));
        out.reject(batch, failures)
    }
}

/// Emits the `firsts`, and rejects or drops the other rows.
pub fn keep_firsts(
    batch: &Batch,
    firsts: BooleanBuffer,
    rejection: Option<&Rejection>,
    out: &mut Output<'_>,
) -> Result<()> {
    rejection.map_or(Ok(()), |rejection| rejection.reject(batch, &firsts, out))?;
    out.emit(batch.filter(&BooleanArray::new(firsts, None))?)
}
