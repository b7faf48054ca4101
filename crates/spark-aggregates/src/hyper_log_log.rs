//! approx_count_distinct: HyperLogLog++ on Spark's hash, so that the estimates are Spark's.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::datatypes::Int32Type;
use penstock_core::Result;
use penstock_spark_values::hash::{SEED, xxhash64};
use penstock_spark_values::{AggregateCall, Arguments, Function, Type, comparable};

use crate::binding::{aggregate, call, constant_double, out_of_range};
use crate::fold::{Fold, Targets, folded};
use crate::lists::{items, primitive_lists};

const BIASES: &str = include_str!("../data/hll_bias.txt");
/// For each precision from 4: up to what estimate counting the empty registers is better.
const LINEAR_UP_TO: [u32; 15] =
    [10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 15500, 20000, 50000, 120000, 350000];
const RANK_BITS: u32 = 6;

pub fn functions() -> Vec<Function> {
    vec![aggregate(&["approx_count_distinct"], bind)]
}

fn bind(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=2)?;
    let deviation = if arguments.len() == 2 { constant_double(&arguments, 1)? } else { 0.05 };
    let precision = (2.0 * (1.106 / deviation).ln() / 2f64.ln()).ceil();
    if !(4.0..=24.0).contains(&precision) {
        return Err(out_of_range(&arguments, 1, "0.0003 to 0.39"));
    }
    let (precision, value) = (precision as u32, arguments.get(0)?.clone());
    let mut lines = BIASES.lines().filter(|line| !line.starts_with('#'));
    let numbers = lines.nth(precision as usize - 4).unwrap_or("").split(' ');
    let biases = Vec::from_iter(numbers.flat_map(str::parse::<f64>)).as_chunks().0.to_vec();
    let fold = HyperLogLog { precision, data_type: value.data_type.clone(), biases };
    call(format!("approx_count_distinct[{precision}]"), vec![value], Type::Long, folded(fold))
}

struct HyperLogLog {
    precision: u32,
    data_type: Type,
    /// Raw estimates, each with its bias.
    biases: Vec<[f64; 2]>,
}

/// An entry is a register's index, followed by a rank. The state is a list of them.
#[derive(Clone, Default)]
struct Registers {
    /// Until they would take more room than `dense`.
    entries: Vec<i32>,
    dense: Vec<u8>,
}

impl Registers {
    fn add(&mut self, entry: i32, precision: u32) {
        match self.dense.get_mut((entry >> RANK_BITS) as usize) {
            Some(rank) => *rank = (*rank).max(rank_of(entry)),
            None => self.entries.push(entry),
        }
        if self.dense.is_empty() && size_of_val(&self.entries[..]) >= 1 << precision {
            self.dense = vec![0; 1 << precision];
            std::mem::take(&mut self.entries).into_iter().for_each(|own| self.add(own, precision));
        }
    }

    /// One for each register that is not empty, by index.
    fn into_entries(self) -> Vec<i32> {
        let Self { mut entries, dense } = self;
        entries.sort_unstable_by_key(|&entry| (entry >> RANK_BITS, -entry));
        entries.dedup_by_key(|entry| *entry >> RANK_BITS);
        let used = (0..).zip(dense).filter(|&(_, rank)| rank > 0);
        entries.extend(used.map(|(index, rank)| index << RANK_BITS | i32::from(rank)));
        entries
    }
}

fn rank_of(entry: i32) -> u8 {
    (entry & ((1 << RANK_BITS) - 1)) as u8
}

impl HyperLogLog {
    fn estimate(&self, entries: &[i32]) -> f64 {
        let size = f64::from(1u32 << self.precision);
        let empty = size - entries.len() as f64;
        let inverse = entries.iter().map(|&own| 1.0 / (1u64 << rank_of(own)) as f64).sum::<f64>();
        let alpha = match self.precision {
            4 => 0.673,
            5 => 0.697,
            6 => 0.709,
            _ => 0.7213 / (1.0 + 1.079 / size),
        };
        let raw = alpha * size * size / (inverse + empty);
        let linear = size * (size / empty).ln();
        let threshold = LINEAR_UP_TO.get(self.precision as usize - 4);
        match raw {
            _ if threshold.is_some_and(|&most| linear <= f64::from(most)) => linear,
            _ if empty > 0.0 && raw <= 2.5 * size => linear,
            _ if threshold.is_some() && raw < 5.0 * size => raw - self.bias(raw),
            _ => raw,
        }
    }

    /// The mean over the nearest measurements.
    fn bias(&self, raw: f64) -> f64 {
        const NEIGHBOURS: usize = 6;
        let (all, distance) = (&self.biases, |index: usize| (raw - self.biases[index][0]).abs());
        let mut low = all.partition_point(|own| own[0] < raw).saturating_sub(NEIGHBOURS - 1);
        while low + NEIGHBOURS < all.len() && distance(low + NEIGHBOURS) < distance(low) {
            low += 1;
        }
        let nearest = &all[low..all.len().min(low + NEIGHBOURS)];
        nearest.iter().map(|own| own[1]).sum::<f64>() / nearest.len() as f64
    }
}

impl Fold for HyperLogLog {
    type State = Registers;

    const HEAP_SIZE: Option<fn(&Registers) -> usize> =
        Some(|own| own.dense.len() + size_of_val(&own.entries[..]));

    fn state_types(&self) -> Vec<Type> {
        vec![Type::array(Type::Int)]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let (values, precision) = (&arguments[0], self.precision);
        let mut hashes = vec![SEED; values.len()];
        let values =
            if self.data_type.is_floating() { comparable(values)? } else { values.clone() };
        xxhash64(&values, &self.data_type, &mut hashes);
        targets.each(values.logical_nulls().as_ref(), |registers, row| {
            let index = (hashes[row] >> (64 - precision)) as u32;
            let rank = (hashes[row] << precision | 1 << (precision - 1)).leading_zeros() + 1;
            registers.add((index << RANK_BITS | rank) as i32, precision);
        });
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        targets.each(None, |registers, row| {
            let entries = items::<Int32Type>(&states[0], row);
            entries.iter().for_each(|&entry| registers.add(entry, self.precision));
        });
        Ok(())
    }

    fn save(&self, states: Vec<Registers>) -> Result<Vec<ArrayRef>> {
        Ok(vec![primitive_lists::<Int32Type>(states.into_iter().map(Registers::into_entries))?])
    }

    fn finish(&self, states: Vec<Registers>) -> Result<ArrayRef> {
        let estimate = |own: Registers| self.estimate(&own.into_entries()).round() as i64;
        Ok(Arc::new(Int64Array::from_iter_values(states.into_iter().map(estimate))))
    }
}
