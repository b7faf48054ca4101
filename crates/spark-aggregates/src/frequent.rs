//! Aggregates of how often values occur: mode, approx_top_k and count_min_sketch.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, Int64Array, StructArray, UInt32Array,
    make_comparator,
};
use arrow::compute::{self, SortOptions, take};
use arrow::datatypes::{DataType, Int64Type};
use penstock_core::{Error, Result};
use penstock_masks::JavaRandom;
use penstock_spark_values::hash::murmur3_bytes;
use penstock_spark_values::{AggregateCall, Arguments, Field, Function, Type};

use crate::binding::{
    aggregate, call, constant_double, constant_flag, integer_within, only_sort_key, orderable,
    out_of_range,
};
use crate::lists::{list, offsets_of};
use crate::tally::{Tallies, Tally};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["mode"], mode),
        aggregate(&["approx_top_k"], top_k),
        aggregate(&["count_min_sketch"], count_min_sketch),
    ]
}

fn mode(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(0..=2)?;
    // Among the most frequent: the greatest, the least, or else the earliest.
    let (value, greatest) = match arguments.len() {
        0 => only_sort_key(&arguments).map(|(key, descending)| (key, Some(descending)))?,
        2 if constant_flag(&arguments, 1)? => {
            (orderable(&arguments, arguments.get(0)?)?, Some(false))
        }
        _ => (arguments.get(0)?.clone(), None),
    };
    let finish = move |all: Tallies| {
        let values = all.rows.column(0);
        let options = greatest.map(|descending| SortOptions { descending, nulls_first: true });
        let ties = options.map(|options| make_comparator(values, values, options)).transpose()?;
        let rank = |&left: &usize, &right: &usize| {
            let tie = || ties.as_ref().map_or(Ordering::Equal, |ties| ties(left, right));
            all.counts[right].cmp(&all.counts[left]).then_with(tie)
        };
        let best = all.groups().map(|rows| rows.min_by(rank).map(|row| row as u32));
        Ok(take(values, &UInt32Array::from_iter(best), None)?)
    };
    let result = value.data_type.clone();
    call(
        format!("mode[{greatest:?}]"),
        vec![value],
        result.clone(),
        Tally::new(vec![result], finish),
    )
}

fn top_k(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=3)?;
    let value = arguments.get(0)?.clone();
    let item = value.data_type.clone();
    let is_plain = matches!(item, Type::Boolean | Type::String) || item.is_datetime();
    if !is_plain && !item.is_numeric() {
        return Err(arguments.mismatch(0, "a number, a text, a boolean, a date or a timestamp"));
    }
    let setting = |index: usize, default: i64, least: i64, most: i64| match index < arguments.len()
    {
        true => integer_within(&arguments, index, least..=most),
        false => Ok(default),
    };
    let tracked = setting(2, 10_000, 1, 1_000_000)?;
    let wanted = setting(1, 5, 1, tracked)? as usize;
    // Spark's sketch counts exactly until its hash table is three quarters full.
    let exact_items = (tracked as usize * 4).div_ceil(3).next_power_of_two().max(8) / 4 * 3;
    let fields = [Field::new("item", item.clone()), Field::new("count", Type::Long)];
    let result = Type::array(Type::structure(fields.clone()));
    let finish = move |all: Tallies| {
        let values = all.rows.column(0);
        let (mut kept, mut lengths) = (Vec::new(), Vec::new());
        for rows in all.groups() {
            if rows.clone().filter(|&row| values.is_valid(row)).count() > exact_items {
                let message = format!("approx_top_k of more than {exact_items} distinct values");
                return Err(Error::unsupported(message).hint("raise its third argument"));
            }
            let mut rows = Vec::from_iter(rows);
            rows.sort_by_key(|&row| (Reverse(all.counts[row]), values.is_null(row)));
            rows.truncate(wanted);
            lengths.push(rows.len());
            kept.extend(rows);
        }
        let counts = Int64Array::from_iter_values(kept.iter().map(|&row| all.counts[row]));
        let kept = UInt32Array::from_iter_values(kept.iter().map(|&row| row as u32));
        let columns = vec![take(values, &kept, None)?, Arc::new(counts)];
        let entries =
            StructArray::try_new(fields.iter().map(Field::arrow).collect(), columns, None)?;
        list(offsets_of(lengths)?, Arc::new(entries), None)
    };
    let tally = Tally { keeps_nulls: true, ..Tally::new(vec![item], finish) };
    call(format!("approx_top_k[{wanted}, {tracked}]"), vec![value], result, tally)
}

fn count_min_sketch(mut arguments: Arguments<'_>) -> Result<AggregateCall> {
    const MOST_CELLS: f64 = 16_000_000.0;
    arguments.arrange(&["column", "epsilon", "confidence", "seed"], &[])?;
    let value = match &arguments.get(0)?.data_type {
        Type::String | Type::Binary => arguments.get(0)?.clone(),
        own if own.is_integral() => arguments.to(0, &Type::Long)?,
        _ => return Err(arguments.mismatch(0, "an integer, a text or binary")),
    };
    let (error, confidence) = (constant_double(&arguments, 1)?, constant_double(&arguments, 2)?);
    if !(error > 0.0 && error.is_finite()) {
        return Err(out_of_range(&arguments, 1, "above 0"));
    }
    if !(confidence > 0.0 && confidence < 1.0) {
        return Err(out_of_range(&arguments, 2, "between 0 and 1"));
    }
    let (width, depth) = ((2.0 / error).ceil(), (-(-confidence).ln_1p() / 2f64.ln()).ceil());
    if width * depth > MOST_CELLS {
        return Err(Error::limit(format!("a count_min_sketch has at most {MOST_CELLS} counters"))
            .hint("allow a greater error"));
    }
    let seed = integer_within(&arguments, 3, i64::MIN..=i64::MAX)? as i32;
    let mut random = JavaRandom::new(seed.into());
    let multipliers = std::iter::repeat_with(|| random.next_bits(31))
        .filter(|&own| own != Sketch::PRIME)
        .take(depth as usize)
        .collect();
    let sketch = Sketch { width: width as i32, multipliers };
    let tally = Tally::new(vec![value.data_type.clone()], move |all| sketch.write(&all));
    call(format!("count_min_sketch[{width}, {depth}, {seed}]"), vec![value], Type::Binary, tally)
}

struct Sketch {
    width: i32,
    /// One for each line of counters.
    multipliers: Vec<i64>,
}

impl Sketch {
    const PRIME: i64 = i32::MAX as i64;

    /// In the layout that Spark's `CountMinSketch` reads.
    fn write(&self, all: &Tallies) -> Result<ArrayRef> {
        let (width, depth) = (self.width as usize, self.multipliers.len());
        let values = all.rows.column(0);
        let integers = values.as_primitive_opt::<Int64Type>();
        let bytes = integers.is_none().then(|| compute::cast(values, &DataType::BinaryView));
        let bytes = bytes.transpose()?;
        let sketches = all.groups().map(|rows| {
            let mut counters = vec![0i64; width * depth];
            for row in rows.clone() {
                for (line, counters) in counters.chunks_mut(width).enumerate() {
                    let hash = match (integers, &bytes) {
                        (Some(integers), _) => self.hash_integer(integers.value(row), line),
                        (_, Some(bytes)) => hash_bytes(bytes.as_binary_view().value(row), line),
                        _ => 0,
                    };
                    counters[(hash % self.width).unsigned_abs() as usize] += all.counts[row];
                }
            }
            let mut written = 1i32.to_be_bytes().to_vec();
            written.extend(all.counts[rows].iter().sum::<i64>().to_be_bytes());
            written.extend([depth as i32, self.width].into_iter().flat_map(i32::to_be_bytes));
            written.extend(self.multipliers.iter().chain(&counters).flat_map(|n| n.to_be_bytes()));
            written
        });
        Ok(Arc::new(BinaryViewArray::from_iter_values(sketches)))
    }

    fn hash_integer(&self, value: i64, line: usize) -> i32 {
        let product = self.multipliers[line].wrapping_mul(value);
        (product.wrapping_add(product >> 32) & Self::PRIME) as i32
    }
}

fn hash_bytes(value: &[u8], line: usize) -> i32 {
    let first = murmur3_bytes(value, 0);
    first.wrapping_add((line as i32).wrapping_mul(murmur3_bytes(value, first)))
}
