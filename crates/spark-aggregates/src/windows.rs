//! The functions that exist only over a window.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int32Array, UInt32Array};
use arrow::compute::kernels::numeric::sub_wrapping;
use arrow::compute::{binary, cast, interleave, take};
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, TimestampMicrosecondType};
use penstock_core::{Error, Result};
use penstock_spark_values::{
    Arguments, Binder, Bound, Expr, Frames, Function, Type, WindowCall, WindowFunction, comparator,
};

use crate::binding::integer_within;

pub fn functions() -> Vec<Function> {
    let window = |names, bind| Function { names, binder: Binder::Window(bind) };
    vec![
        window(&["row_number"], |all| ranking(&all, |place| place.row + 1)),
        window(&["rank"], |all| ranking(&all, |place| place.peers.start + 1)),
        window(&["dense_rank"], |all| ranking(&all, |place| place.peer_groups_before + 1)),
        window(&["percent_rank"], |all| {
            share(&all, |place| place.peers.start as f64 / (place.rows - 1).max(1) as f64)
        }),
        window(&["cume_dist"], |all| {
            share(&all, |place| place.peers.end as f64 / place.rows as f64)
        }),
        window(&["ntile"], ntile),
        window(&["lag", "lead"], neighbour),
        window(&["nth_value"], nth_value),
        window(&["counter_diff"], counter_diff),
    ]
}

struct Evaluator<F>(F);

impl<F: Fn(&[ArrayRef], &Frames<'_>) -> Result<ArrayRef> + Send + Sync> WindowFunction
    for Evaluator<F>
{
    fn evaluate(&self, arguments: &[ArrayRef], frames: &Frames<'_>) -> Result<ArrayRef> {
        (self.0)(arguments, frames)
    }
}

fn call(
    name: impl Into<Arc<str>>,
    arguments: Vec<Expr>,
    data_type: Type,
    evaluate: impl Fn(&[ArrayRef], &Frames<'_>) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<WindowCall> {
    Ok(Bound { name: name.into(), arguments, data_type, function: Arc::new(Evaluator(evaluate)) })
}

/// Where a row is, counted from the start of its partition.
struct Place {
    row: usize,
    rows: usize,
    peers: Range<usize>,
    peer_groups_before: usize,
}

fn places<'a>(frames: &Frames<'a>) -> impl Iterator<Item = Place> + use<'a> {
    let all_peers = frames.peers;
    frames.partitions.iter().flat_map(move |partition| {
        let (first, rows, mut peer_groups_before) = (partition.start, partition.len(), 0);
        all_peers[partition.clone()].iter().enumerate().map(move |(row, peers)| {
            let peers = peers.start - first..peers.end - first;
            peer_groups_before += usize::from(row > 0 && row == peers.start);
            Place { row, rows, peers, peer_groups_before }
        })
    })
}

fn integers(frames: &Frames<'_>, of: impl Fn(Place) -> usize) -> Result<ArrayRef> {
    Ok(Arc::new(Int32Array::from_iter_values(places(frames).map(|place| of(place) as i32))))
}

/// A rank takes any arguments, and goes by the window's order all the same.
fn ignore_arguments(arguments: &Arguments<'_>) -> Result<()> {
    if arguments.name.ends_with("rank") { Ok(()) } else { arguments.expect(0..=0) }
}

fn ranking(arguments: &Arguments<'_>, of: fn(Place) -> usize) -> Result<WindowCall> {
    ignore_arguments(arguments)?;
    call(arguments.name, Vec::new(), Type::Int, move |_, frames| integers(frames, of))
}

fn share(arguments: &Arguments<'_>, of: fn(Place) -> f64) -> Result<WindowCall> {
    ignore_arguments(arguments)?;
    call(arguments.name, Vec::new(), Type::Double, move |_, frames| {
        Ok(Arc::new(Float64Array::from_iter_values(places(frames).map(of))))
    })
}

fn ntile(arguments: Arguments<'_>) -> Result<WindowCall> {
    arguments.expect(0..=1)?;
    let tiles = match arguments.len() {
        0 => 1,
        _ => integer_within(&arguments, 0, 1..=i32::MAX.into())? as usize,
    };
    call(format!("ntile[{tiles}]"), Vec::new(), Type::Int, move |_, frames| {
        integers(frames, |Place { row, rows, .. }| {
            // The first tiles take one each of the rows that are left over.
            let (size, larger) = (rows / tiles, rows % tiles);
            1 + if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }
        })
    })
}

/// The rows that an offset counts: all, or those that are not null.
struct Counted {
    rows: Vec<usize>,
    /// For each row and for the end, how many of them come before it.
    before: Vec<usize>,
}

impl Counted {
    fn new(values: &ArrayRef, ignores_nulls: bool) -> Self {
        let nulls = values.logical_nulls().filter(|_| ignores_nulls);
        let (mut rows, mut before) = (Vec::new(), vec![0]);
        for row in 0..values.len() {
            rows.extend(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(row));
            before.push(rows.len());
        }
        Self { rows, before }
    }

    /// The one that is `offset` after the first at or after `start`, if it is `within`.
    fn find(&self, start: usize, offset: isize, within: &Range<usize>) -> Option<usize> {
        let found = self.rows.get(self.before[start].checked_add_signed(offset)?);
        found.copied().filter(|row| within.contains(row))
    }
}

fn neighbour(arguments: Arguments<'_>) -> Result<WindowCall> {
    arguments.expect(1..=3)?;
    let value = arguments.get(0)?.clone();
    let data_type = value.data_type.clone();
    let distance = match arguments.len() {
        1 => 1,
        _ => integer_within(&arguments, 1, i32::MIN.into()..=i32::MAX.into())? as isize,
    };
    let offset = if arguments.name == "lag" { -distance } else { distance };
    let default = match arguments.len() {
        3 => arguments.to(2, &data_type)?,
        _ => Expr::null(data_type.clone()),
    };
    let ignores_nulls = arguments.ignore_nulls == Some(true) && offset != 0;
    let name = format!("lead[{offset}, {ignores_nulls}]");
    call(name, vec![value, default], data_type, move |values, frames| {
        let counted = Counted::new(&values[0], ignores_nulls);
        let mut sources = Vec::with_capacity(values[0].len());
        for partition in frames.partitions {
            sources.extend(partition.clone().map(|row| {
                let found = match offset > 0 {
                    true => counted.find(row + 1, offset - 1, partition),
                    false => counted.find(row, offset, partition),
                };
                found.map_or((1, row), |found| (0, found))
            }));
        }
        Ok(interleave(&[values[0].as_ref(), values[1].as_ref()], &sources)?)
    })
}

fn nth_value(arguments: Arguments<'_>) -> Result<WindowCall> {
    arguments.expect(2..=2)?;
    let value = arguments.get(0)?.clone();
    let offset = integer_within(&arguments, 1, 1..=i32::MAX.into())? as isize - 1;
    let (data_type, ignores_nulls) =
        (value.data_type.clone(), arguments.ignore_nulls == Some(true));
    let name = format!("nth_value[{offset}, {ignores_nulls}]");
    call(name, vec![value], data_type, move |values, frames| {
        let counted = Counted::new(&values[0], ignores_nulls);
        let nth = |frame: &Range<usize>| Some(counted.find(frame.start, offset, frame)? as u32);
        Ok(take(&values[0], &UInt32Array::from_iter(frames.frames.iter().map(nth)), None)?)
    })
}

fn counter_diff(arguments: Arguments<'_>) -> Result<WindowCall> {
    arguments.expect(1..=2)?;
    if arguments.get(0)?.data_type == Type::String {
        return Err(arguments.mismatch(0, "a number"));
    }
    let counter = arguments.numeric(0)?;
    let started = match arguments.len() {
        1 => Expr::null(Type::Timestamp),
        _ if arguments.get(1)?.data_type == Type::TimestampNtz => arguments.get(1)?.clone(),
        _ => arguments.to(1, &Type::Timestamp)?,
    };
    let data_type = counter.data_type.clone();
    call("counter_diff", vec![counter, started], data_type, |values, frames| {
        let counters = &values[0];
        let earlier = take(counters, &earlier_readings(counters, &values[1], frames)?, None)?;
        // Arrow would widen a decimal, which a difference of two counters does not need.
        let Some(decimals) = counters.as_primitive_opt::<Decimal128Type>() else {
            return Ok(sub_wrapping(counters, &earlier)?);
        };
        let earlier = earlier.as_primitive::<Decimal128Type>();
        let differences = binary::<_, _, _, Decimal128Type>(decimals, earlier, i128::wrapping_sub)?;
        Ok(Arc::new(differences.with_data_type(counters.data_type().clone())))
    })
}

/// For each reading of a counter, the one before it, unless the counter was reset in between.
fn earlier_readings(
    counters: &ArrayRef,
    started: &ArrayRef,
    frames: &Frames<'_>,
) -> Result<UInt32Array> {
    let doubles = cast(counters, &DataType::Float64)?;
    if let Some(negative) =
        doubles.as_primitive::<Float64Type>().iter().flatten().find(|&own| own < 0.0)
    {
        let message = format!("the counter of counter_diff is negative: {negative}");
        return Err(Error::bad_value(message).condition("COUNTER_DIFF_NEGATIVE_COUNTER_VALUE"));
    }
    let compare = comparator(counters, counters)?;
    let started = Vec::from_iter(started.as_primitive::<TimestampMicrosecondType>());
    let mut earlier = vec![None; counters.len()];
    for partition in frames.partitions {
        let readings = partition.clone().filter(|&row| counters.is_valid(row));
        for (before, row) in readings.clone().zip(readings.skip(1)) {
            let starts = started[before].zip(started[row]);
            if starts.is_some_and(|(old, new)| new < old) {
                return Err(Error::bad_value("the start time of counter_diff goes back")
                    .condition("COUNTER_DIFF_START_TIME_DECREASED"));
            }
            let is_reset =
                starts.is_some_and(|(old, new)| new > old) || compare(row, before).is_lt();
            earlier[row] = (!is_reset).then_some(before as u32);
        }
    }
    Ok(earlier.into())
}
