//! Filters, projections and expansions.

use std::sync::Arc;

use penstock_core::{Batch, Result, Task};
use penstock_spark_values::Expr;

use crate::demand::{Demand, PIECE_ROWS};
use crate::layout::Layout;

pub fn filter(input: Layout, condition: Expr) -> Task {
    Task::map(move |batch, out| out.emit(input.filter(&condition, &batch)?))
}

pub fn project(input: Layout, exprs: Vec<Expr>) -> Task {
    match exprs.iter().map(|expr| input.index_of(expr)).collect::<Option<Vec<usize>>>() {
        Some(indices) => Task::map(move |batch, out| out.emit(batch.project(&indices))),
        None => {
            Task::map(move |batch, out| out.emit(batch.with_columns(input.arrays(&exprs, &batch)?)))
        }
    }
}

/// The projections of one row follow each other.
pub fn expand(input: Layout, projections: Vec<Vec<Expr>>, demand: Demand) -> Task {
    /// With fewer, evaluating many projections costs more than copying their rows.
    const LEAST_ROWS: usize = 64;
    let step = (PIECE_ROWS / projections.len().max(1)).max(LEAST_ROWS);
    let expand = Arc::new(move |rows: Batch| {
        let project = |exprs: &Vec<Expr>| Ok(rows.with_columns(input.arrays(exprs, &rows)?));
        let versions = projections.iter().map(project).collect::<Result<Vec<_>>>()?;
        let places = (0..rows.len()).flat_map(|row| (0..versions.len()).map(move |at| (at, row)));
        Batch::interleave(&versions, &Vec::from_iter(places))
    });
    Task::map(move |batch, out| {
        let (starts, expand) = ((0..batch.len()).step_by(step), expand.clone());
        let piece = move |start| expand(batch.slice(start, step.min(batch.len() - start)));
        demand.emit(starts.map(piece), out)
    })
}
