//! Percentiles and standard deviations, step for step as Hop computes them.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array};
use arrow::datatypes::Float64Type;
use penstock_core::Result;

use super::accumulator::{Accumulator, States, Subject, present};

/// Holds a percentage above 0 and up to 100.
#[derive(Clone, Copy)]
pub enum Quantile {
    Interpolated(f64),
    NearestRank(f64),
}

impl Quantile {
    fn of(self, mut values: Vec<f64>) -> Option<f64> {
        match self {
            Self::Interpolated(percent) => Some(interpolate(&mut values, percent)),
            Self::NearestRank(percent) => {
                let rank = (percent / 100.0 * values.len() as f64).ceil() as usize;
                (rank > 0).then(|| *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1)
            }
        }
    }
}

fn interpolate(values: &mut Vec<f64>, percent: f64) -> f64 {
    values.retain(|value| !value.is_nan());
    if values.is_empty() {
        return f64::NAN;
    }
    let position = percent / 100.0 * (values.len() + 1) as f64;
    let rank = (position as usize).clamp(1, values.len());
    let (_, lower, above) = values.select_nth_unstable_by(rank - 1, f64::total_cmp);
    match above.iter().copied().min_by(f64::total_cmp) {
        Some(upper) if position >= 1.0 => *lower + position.fract() * (upper - *lower),
        _ => *lower,
    }
}

pub struct Percentile {
    quantile: Quantile,
    values: States<Vec<f64>>,
    held: usize,
}

impl Percentile {
    pub fn new(quantile: Quantile) -> Self {
        Self { quantile, values: States::default(), held: 0 }
    }
}

impl Accumulator for Percentile {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let values = self.values.at_least(group_count);
        for (group, value) in present(subject.values.as_primitive::<Float64Type>(), groups) {
            let room = values[group].capacity();
            values[group].push(value);
            self.held += values[group].capacity() - room;
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let results = self.values.take(count).map(|values| {
            self.held -= values.capacity();
            self.quantile.of(values)
        });
        Ok(Arc::new(results.collect::<Float64Array>()))
    }

    fn memory_size(&self) -> usize {
        self.values.memory_size() + self.held * size_of::<f64>()
    }
}

/// The state of Welford's method.
#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

pub struct Deviation {
    of_sample: bool,
    moments: States<Moments>,
}

impl Deviation {
    pub fn new(of_sample: bool) -> Self {
        Self { of_sample, moments: States::default() }
    }
}

impl Accumulator for Deviation {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let moments = self.moments.at_least(group_count);
        for (group, value) in present(subject.values.as_primitive::<Float64Type>(), groups) {
            let Moments { count, mean, squares } = &mut moments[group];
            let delta = value - *mean;
            *count += 1.0;
            *mean += delta / *count;
            *squares += delta * (value - *mean);
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let lost = f64::from(u8::from(self.of_sample));
        let deviation =
            |of: Moments| (of.count > 0.0).then(|| (of.squares / (of.count - lost)).sqrt());
        Ok(Arc::new(self.moments.take(count).map(deviation).collect::<Float64Array>()))
    }

    fn memory_size(&self) -> usize {
        self.moments.memory_size()
    }
}
