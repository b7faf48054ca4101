//! Greenwald and Khanna's summary of a stream's quantiles, with the parameters that Spark uses.
//!
//! Values that are still waiting stay as they are in a saved state. Partial results of batches
//! therefore add up to the summary of one pass over all rows, which is what Spark makes of an input
//! with one partition.

use arrow::array::ArrayRef;
use arrow::datatypes::{Float64Type, Int64Type};
use penstock_core::Result;
use penstock_spark_values::Type;

use crate::lists::{items, primitive_lists};

const MOST_WAITING: usize = 50_000;
const MOST_SAMPLES: usize = 10_000;

#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    /// How many values it stands for.
    weight: i64,
    /// By how much its rank may exceed the weights up to it.
    slack: i64,
}

#[derive(Clone, Default)]
pub struct Summary {
    waiting: Vec<f64>,
    samples: Vec<Sample>,
}

fn weight_of(samples: &[Sample]) -> i64 {
    samples.iter().map(|sample| sample.weight).sum()
}

fn slack_for(count: i64, error: f64) -> i64 {
    (2.0 * error * count as f64).floor() as i64
}

impl Summary {
    pub fn heap_size(&self) -> usize {
        size_of_val(&self.waiting[..]) + size_of_val(&self.samples[..])
    }

    pub fn column_types() -> Vec<Type> {
        [Type::Double, Type::Double, Type::Long, Type::Long].map(Type::array).to_vec()
    }

    pub fn columns(all: &[Summary]) -> Result<Vec<ArrayRef>> {
        let samples = || all.iter().map(|own| own.samples.iter());
        Ok(vec![
            primitive_lists::<Float64Type>(all.iter().map(|own| own.waiting.iter().copied()))?,
            primitive_lists::<Float64Type>(samples().map(|own| own.map(|one| one.value)))?,
            primitive_lists::<Int64Type>(samples().map(|own| own.map(|one| one.weight)))?,
            primitive_lists::<Int64Type>(samples().map(|own| own.map(|one| one.slack)))?,
        ])
    }

    pub fn insert(&mut self, value: f64, error: f64) {
        self.waiting.push(if value.is_nan() { f64::NAN } else { value });
        if self.waiting.len() >= MOST_WAITING {
            self.admit(error);
            if self.samples.len() >= MOST_SAMPLES {
                self.compress(error);
            }
        }
    }

    /// Takes in a row of [`columns`](Self::columns).
    pub fn merge(&mut self, columns: &[ArrayRef], row: usize, error: f64) {
        let ranks =
            items::<Int64Type>(&columns[2], row).iter().zip(items::<Int64Type>(&columns[3], row));
        let others = items::<Float64Type>(&columns[1], row).iter().zip(ranks);
        let others = others.map(|(&value, (&weight, &slack))| Sample { value, weight, slack });
        self.merge_samples(others.collect(), error);
        items::<Float64Type>(&columns[0], row).iter().for_each(|&value| self.insert(value, error));
    }

    fn merge_samples(&mut self, others: Vec<Sample>, error: f64) {
        if self.samples.is_empty() || others.is_empty() {
            return self.samples.extend(others);
        }
        let sides = [std::mem::take(&mut self.samples), others];
        let slacks = sides.each_ref().map(|side| slack_for(weight_of(side), error));
        let mut next = [0, 0];
        while let (Some(left), Some(right)) = (sides[0].get(next[0]), sides[1].get(next[1])) {
            let (side, sample) = if left.value < right.value { (0, left) } else { (1, right) };
            // Between two of the other side's samples, it inherits that side's uncertainty.
            let inherited = if next[1 - side] > 0 { slacks[1 - side] } else { 0 };
            self.samples.push(Sample { slack: sample.slack + inherited, ..*sample });
            next[side] += 1;
        }
        self.samples.extend(sides[0][next[0]..].iter().chain(&sides[1][next[1]..]));
        self.compress(error);
    }

    /// Makes samples of the values that wait.
    fn admit(&mut self, error: f64) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_unstable_by(f64::total_cmp);
        let before = weight_of(&self.samples);
        let mut old = std::mem::take(&mut self.samples).into_iter().peekable();
        for (admitted, &value) in (1..).zip(&waiting) {
            self.samples.extend(std::iter::from_fn(|| old.next_if(|own| own.value <= value)));
            let is_greatest = old.peek().is_none() && admitted == waiting.len();
            let slack = match self.samples.is_empty() || is_greatest {
                true => 0,
                false => slack_for(before + admitted as i64, error),
            };
            self.samples.push(Sample { value, weight: 1, slack });
        }
        self.samples.extend(old);
    }

    /// Folds samples into their greater neighbours, as far as the error allows. The least stays.
    fn compress(&mut self, error: f64) {
        let allowed = 2.0 * error * weight_of(&self.samples) as f64;
        let [least, ref middle @ .., greatest] = self.samples[..] else { return };
        let (mut kept, mut open) = (Vec::new(), greatest);
        for &sample in middle.iter().rev() {
            if ((sample.weight + open.weight + open.slack) as f64) < allowed {
                open.weight += sample.weight;
            } else {
                kept.push(std::mem::replace(&mut open, sample));
            }
        }
        kept.push(open);
        kept.extend((least.value <= open.value).then_some(least));
        kept.reverse();
        self.samples = kept;
    }

    /// Nothing, if it has seen no value.
    pub fn quantiles(mut self, fractions: &[f64], error: f64) -> Vec<f64> {
        self.admit(error);
        let count = weight_of(&self.samples);
        self.compress(error);
        let (Some(least), Some(greatest)) = (self.samples.first(), self.samples.last()) else {
            return Vec::new();
        };
        let tolerance =
            self.samples.iter().map(|own| own.weight + own.slack).max().unwrap_or(0) / 2;
        let quantile = |&fraction: &f64| {
            let (rank, mut below) = ((fraction * count as f64).ceil() as i64, 0);
            let is_near = |sample: &&Sample| {
                below += sample.weight;
                below + sample.slack - tolerance <= rank && rank <= below + tolerance
            };
            match fraction {
                _ if fraction <= error => least.value,
                _ if fraction >= 1.0 - error => greatest.value,
                _ => self.samples.iter().find(is_near).unwrap_or(greatest).value,
            }
        };
        fractions.iter().map(quantile).collect()
    }
}
