//! Functions over windows.

mod aggregate;
mod frames;

use penstock_core::{Result, Task};
use penstock_spark_values::{Column, Expr, Frames};
use penstock_sql_plan::{Frame, SortKey, Windowed, WindowedFunction};

use crate::batches::Layout;
use crate::partitions::by_partitions;
use frames::Chunk;

/// What the input of [`window`] must be sorted by. It may be nothing.
pub fn window_order(partition: &[Expr], order: &[SortKey]) -> Vec<SortKey> {
    let ascending =
        |expr: &Expr| SortKey { expr: expr.clone(), descending: false, nulls_first: true };
    partition.iter().map(ascending).chain(order.iter().cloned()).collect()
}

pub fn window(
    partition: &[Expr],
    order: &[SortKey],
    functions: &[(Column, Windowed)],
    input: &[Column],
) -> Result<Vec<Task>> {
    let (keys, order, layout) = (partition.to_vec(), order.to_vec(), Layout::of(input));
    let functions = Vec::from_iter(functions.iter().map(|(_, own)| own.clone()));
    Ok(vec![by_partitions(partition, input, move |batch, cx| {
        let rows = layout.rows(&batch);
        let chunk = Chunk::new(&rows, &keys, &order)?;
        let (mut latest, mut frames): (Option<&Frame>, _) = (None, Vec::new());
        let mut results = Vec::new();
        for Windowed { function, frame } in &functions {
            if latest.replace(frame) != Some(frame) {
                frames = chunk.frames(frame)?;
            }
            let frames =
                Frames { partitions: &chunk.partitions, peers: &chunk.peers, frames: &frames };
            results.push(match function {
                WindowedFunction::Aggregate(measure) => {
                    aggregate::evaluate(measure, &rows, &frames, cx)?
                }
                WindowedFunction::Window(call) => {
                    let arguments = call.arguments.iter().map(|argument| argument.array(&rows));
                    call.function.evaluate(&arguments.collect::<Result<Vec<_>>>()?, &frames)?
                }
            });
        }
        Ok(batch.append(results))
    })])
}
