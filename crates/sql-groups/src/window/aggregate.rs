//! An aggregate over each row's frame, without visiting every row of every frame.

use std::ops::Range;

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use arrow::compute::take;
use penstock_core::{Batch, NodeContext, Result};
use penstock_sorting::must_hold;
use penstock_spark_values::{Accumulator, Aggregate, Frames, Rows};
use penstock_sql_plan::Measure;

use crate::measure::{Selection, function_of_values};

/// How many blocks of one level make a block of the next.
const FAN_OUT: usize = 8;
/// Up to so many rows are added one by one, so that a sum of doubles rounds as it does in Spark.
const SHORT_FRAME: usize = 64;
const FRAMES_AT_ONCE: usize = 2048;
/// Fewer frames are put together at once if their states would take more.
const STATE_BYTES_AT_ONCE: usize = 16 << 20;
/// What most elements of an array take at most, as text is shared.
const ELEMENT_BYTES: usize = 16;

pub fn evaluate(
    measure: &Measure,
    rows: &Rows,
    all: &Frames<'_>,
    cx: &NodeContext,
) -> Result<ArrayRef> {
    let Selection { arguments, passed } =
        Selection::new(&measure.call.arguments, measure.filter.as_ref(), rows)?;
    // From here on, only the rows that pass the filter are counted.
    let mut before = vec![0];
    for row in 0..rows.len() {
        before.push(before[row] + usize::from(passed.as_ref().is_none_or(|own| own.value(row))));
    }
    let narrow = |range: &Range<usize>| before[range.start]..before[range.end];
    let partitions = Vec::from_iter(all.partitions.iter().map(narrow));
    let (mut frames, mut frame_of) = (Vec::new(), Vec::with_capacity(rows.len()));
    for frame in all.frames.iter().map(narrow) {
        if frames.last() != Some(&frame) {
            frames.push(frame);
        }
        frame_of.push(frames.len() as u32 - 1);
    }

    let function = &*function_of_values(measure);
    let values = Batch::new(arguments, before[rows.len()]);
    let is_prefix = |partition: &Range<usize>| {
        all.frames[partition.clone()].iter().all(|frame| frame.start == partition.start)
    };
    let reservation = cx.reserve_memory();
    let hold = |bytes| must_hold(cx, &reservation, bytes, "the results of a window function");
    let results = if frames.iter().map(Range::len).sum::<usize>() <= values.len() {
        row_by_row(function, &values, &frames)?
    } else if all.partitions.iter().all(is_prefix)
        && let Some(results) = running(function, &values, &partitions, &frames)?
    {
        results
    } else {
        by_blocks(function, values, &frames, &hold)?
    };
    // Each row gets a copy of its frame's array.
    if let Some(arrays) = results.as_list_opt::<i32>() {
        let lengths = frame_of.iter().map(|&frame| arrays.value_length(frame as usize) as usize);
        hold(lengths.sum::<usize>() * ELEMENT_BYTES)?;
    }
    Ok(take(&results, &UInt32Array::from(frame_of), None)?)
}

/// The rows in all of `ranges`, each with the index of its range.
fn gather(rows: &Batch, ranges: impl Iterator<Item = Range<usize>>) -> Result<(Batch, Vec<usize>)> {
    let (mut indices, mut groups) = (Vec::new(), Vec::new());
    for (group, range) in ranges.enumerate() {
        indices.extend(range.map(|row| row as u32));
        groups.resize(indices.len(), group);
    }
    Ok((rows.take(&indices.into())?, groups))
}

fn row_by_row(
    function: &dyn Aggregate,
    values: &Batch,
    frames: &[Range<usize>],
) -> Result<ArrayRef> {
    let (rows, groups) = gather(values, frames.iter().cloned())?;
    let mut accumulator = function.accumulator();
    accumulator.update(rows.columns(), &groups, frames.len())?;
    accumulator.finish(frames.len())
}

/// For frames that start with their partitions. `None` if the function has no quick way.
fn running(
    function: &dyn Aggregate,
    values: &Batch,
    partitions: &[Range<usize>],
    frames: &[Range<usize>],
) -> Result<Option<ArrayRef>> {
    let mut prefixes = function.accumulator();
    if !prefixes.update_running(values.columns(), partitions)? {
        return Ok(None);
    }
    let prefixes = Batch::new(prefixes.state(values.len())?, values.len());
    let last_row = |frame: &Range<usize>| frame.end.saturating_sub(1).max(frame.start)..frame.end;
    let (states, groups) = gather(&prefixes, frames.iter().map(last_row))?;
    let mut accumulator = function.accumulator();
    accumulator.merge(states.columns(), &groups, frames.len())?;
    accumulator.finish(frames.len()).map(Some)
}

/// Puts each frame together from a few aligned blocks of each size.
fn by_blocks(
    function: &dyn Aggregate,
    values: Batch,
    frames: &[Range<usize>],
    hold: &dyn Fn(usize) -> Result<()>,
) -> Result<ArrayRef> {
    let longest = frames.iter().map(Range::len).max().unwrap_or(0);
    // The rows, and then the states of ever larger blocks.
    let mut levels = vec![values];
    while longest > SHORT_FRAME && FAN_OUT.pow(levels.len() as u32) <= longest {
        let (below, mut blocks) = (&levels[levels.len() - 1], function.accumulator());
        let groups = Vec::from_iter((0..below.len()).map(|index| index / FAN_OUT));
        let count = below.len().div_ceil(FAN_OUT);
        feed(&mut *blocks, levels.len() - 1, below, &groups, count)?;
        levels.push(Batch::new(blocks.state(count)?, count));
    }

    let top = &levels[levels.len() - 1];
    let frame_bytes = FAN_OUT * top.memory_size() / top.len().max(1);
    let (mut results, mut result_bytes) = (Vec::new(), 0);
    for frames in frames.chunks((STATE_BYTES_AT_ONCE / frame_bytes.max(1)).clamp(1, FRAMES_AT_ONCE))
    {
        // A frame's rows keep their order: up the levels on its left, and down on its right.
        let (mut lefts, mut rights, mut middles) = (Vec::new(), Vec::new(), frames.to_vec());
        for level in 0..levels.len() {
            let cut = |middle: &mut Range<usize>| {
                let Range { start, end } = *middle;
                let is_short = level == 0 && middle.len() <= SHORT_FRAME;
                *middle = start.div_ceil(FAN_OUT)..end / FAN_OUT;
                if is_short || level + 1 == levels.len() || middle.start >= middle.end {
                    *middle = 0..0;
                    return (start..end, 0..0);
                }
                (start..middle.start * FAN_OUT, middle.end * FAN_OUT..end)
            };
            let (left, right): (Vec<_>, Vec<_>) = middles.iter_mut().map(cut).unzip();
            lefts.push((level, left));
            rights.push((level, right));
        }
        let mut accumulator = function.accumulator();
        for (level, ranges) in lefts.into_iter().chain(rights.into_iter().rev()) {
            let (blocks, groups) = gather(&levels[level], ranges.into_iter())?;
            feed(&mut *accumulator, level, &blocks, &groups, frames.len())?;
        }
        let finished = Batch::new(vec![accumulator.finish(frames.len())?], frames.len()).compact();
        result_bytes += finished.memory_size();
        // Twice, as they are joined.
        hold(2 * result_bytes)?;
        results.push(finished);
    }
    Ok(Batch::concat(&results)?.column(0).clone())
}

fn feed(
    into: &mut dyn Accumulator,
    level: usize,
    blocks: &Batch,
    groups: &[usize],
    count: usize,
) -> Result<()> {
    match level {
        0 => into.update(blocks.columns(), groups, count),
        _ => into.merge(blocks.columns(), groups, count),
    }
}
