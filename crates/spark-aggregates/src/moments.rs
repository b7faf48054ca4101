//! Variance, skewness, kurtosis, covariance, correlation and regression, by Welford's updates and
//! Chan's merges.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array};
use arrow::datatypes::Float64Type;
use penstock_core::Result;
use penstock_spark_values::{AggregateCall, Arguments, Function, Type};

use crate::binding::{aggregate, call};
use crate::fold::{Fold, Targets, folded, nulls_of};

/// Of one variable: the count, the mean, and the sums of the deviations' second to fourth powers.
/// Of a pair: the count, both means, and the sums of the deviations' products and of their squares.
type Sums = [f64; 6];

type Formula = fn(Sums) -> Option<f64>;

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["var_pop"], |all| single(&all, 2, |[n, _, m2, ..]| Some(m2 / n))),
        aggregate(&["var_samp", "variance"], |all| single(&all, 2, sample_variance)),
        aggregate(&["stddev_pop"], |all| single(&all, 2, |[n, _, m2, ..]| Some((m2 / n).sqrt()))),
        aggregate(&["stddev_samp", "stddev", "std"], |all| {
            single(&all, 2, |sums| sample_variance(sums).map(f64::sqrt))
        }),
        aggregate(&["skewness"], |all| {
            single(&all, 3, |[n, _, m2, m3, ..]| ratio(n.sqrt() * m3, (m2 * m2 * m2).sqrt()))
        }),
        aggregate(&["kurtosis"], |all| {
            single(&all, 4, |[n, _, m2, _, m4, _]| Some(ratio(n * m4, m2 * m2)? - 3.0))
        }),
        aggregate(&["covar_pop"], |all| paired(&all, |[n, _, _, xy, ..]| Some(xy / n))),
        aggregate(&["covar_samp"], |all| paired(&all, |[n, _, _, xy, ..]| ratio(xy, n - 1.0))),
        aggregate(&["corr"], |all| paired(&all, correlation)),
        aggregate(&["regr_sxy"], |all| paired(&all, |[.., xy, _, _]| Some(xy))),
        aggregate(&["regr_syy"], |all| paired(&all, |[.., yy, _]| Some(yy))),
        aggregate(&["regr_sxx"], |all| paired(&all, |[.., xx]| Some(xx))),
        aggregate(&["regr_slope"], |all| paired(&all, |[.., xy, _, xx]| ratio(xy, xx))),
        aggregate(&["regr_intercept"], |all| {
            paired(&all, |[_, y, x, xy, _, xx]| Some(y - ratio(xy, xx)? * x))
        }),
        aggregate(&["regr_r2"], |all| {
            paired(&all, |sums @ [.., xx]| {
                (xx != 0.0).then(|| correlation(sums).map_or(1.0, |own| own * own))
            })
        }),
    ]
}

fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    (divisor != 0.0).then(|| dividend / divisor)
}

fn sample_variance([n, _, m2, ..]: Sums) -> Option<f64> {
    ratio(m2, n - 1.0)
}

fn correlation([n, _, _, xy, yy, xx]: Sums) -> Option<f64> {
    ratio(xy, (yy * xx).sqrt()).filter(|_| n > 1.0)
}

fn single(arguments: &Arguments<'_>, power: usize, formula: Formula) -> Result<AggregateCall> {
    let fold = Moments { width: power + 1, is_paired: false, formula };
    call(arguments.name, arguments.typed(1, &[Type::Double])?, Type::Double, folded(fold))
}

fn paired(arguments: &Arguments<'_>, formula: Formula) -> Result<AggregateCall> {
    let pair = arguments.typed(2, &[Type::Double, Type::Double])?;
    call(arguments.name, pair, Type::Double, folded(Moments { width: 6, is_paired: true, formula }))
}

struct Moments {
    /// How many of the sums the formula needs.
    width: usize,
    is_paired: bool,
    formula: Formula,
}

fn add_value([count, mean, m2, m3, m4, _]: Sums, value: f64) -> Sums {
    let (count, gap) = (count + 1.0, value - mean);
    let step = gap / count;
    let m2 = m2 + gap * (gap - step);
    let m3 = m3 - 3.0 * step * m2 + gap * (gap * gap - step * step);
    let fourth = gap * (gap * (gap * gap) - step * (step * step));
    [count, mean + step, m2, m3, m4 - 4.0 * step * m3 - 6.0 * (step * step) * m2 + fourth, 0.0]
}

fn merge_values([m, left, a2, a3, a4, _]: Sums, [n, right, b2, b3, b4, _]: Sums) -> Sums {
    let gap = right - left;
    let step = gap / (m + n);
    let m2 = a2 + b2 + gap * step * m * n;
    let m3 = a3 + b3 + step * step * gap * m * n * (m - n) + 3.0 * step * (m * b2 - n * a2);
    let m4 = a4
        + b4
        + step * step * step * gap * m * n * (m * m - m * n + n * n)
        + 6.0 * step * step * (m * m * b2 + n * n * a2)
        + 4.0 * step * (m * b3 - n * a3);
    [m + n, left + step * n, m2, m3, m4, 0.0]
}

fn add_pair([count, mean_y, mean_x, xy, yy, xx]: Sums, y: f64, x: f64) -> Sums {
    let (count, dy, dx) = (count + 1.0, y - mean_y, x - mean_x);
    let (mean_y, mean_x) = (mean_y + dy / count, mean_x + dx / count);
    let (y, x) = (y - mean_y, x - mean_x);
    [count, mean_y, mean_x, xy + dy * x, yy + dy * y, xx + dx * x]
}

fn merge_pairs([m, y, x, xy, yy, xx]: Sums, [n, other_y, other_x, b_xy, b_yy, b_xx]: Sums) -> Sums {
    let (dy, dx) = (other_y - y, other_x - x);
    let (step_y, step_x) = (dy / (m + n), dx / (m + n));
    let xy = xy + b_xy + dy * step_x * m * n;
    let (yy, xx) = (yy + b_yy + dy * step_y * m * n, xx + b_xx + dx * step_x * m * n);
    [m + n, y + step_y * n, x + step_x * n, xy, yy, xx]
}

fn doubles(columns: &[ArrayRef]) -> Vec<&[f64]> {
    columns.iter().map(|column| &column.as_primitive::<Float64Type>().values()[..]).collect()
}

impl Fold for Moments {
    type State = Sums;

    fn state_types(&self) -> Vec<Type> {
        vec![Type::Double; self.width]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let values = doubles(arguments);
        targets.each(nulls_of(arguments).as_ref(), |sums, row| {
            *sums = match self.is_paired {
                true => add_pair(*sums, values[0][row], values[1][row]),
                false => add_value(*sums, values[0][row]),
            };
        });
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let columns = doubles(states);
        targets.each(None, |sums, row| {
            let other: Sums = std::array::from_fn(|at| columns.get(at).map_or(0.0, |own| own[row]));
            *sums = match (*sums, other) {
                ([0.0, ..], only) | (only, [0.0, ..]) => only,
                _ if self.is_paired => merge_pairs(*sums, other),
                _ => merge_values(*sums, other),
            };
        });
        Ok(())
    }

    fn save(&self, states: Vec<Sums>) -> Result<Vec<ArrayRef>> {
        let column = |index: usize| -> ArrayRef {
            Arc::new(Float64Array::from_iter_values(states.iter().map(|sums| sums[index])))
        };
        Ok((0..self.width).map(column).collect())
    }

    fn finish(&self, states: Vec<Sums>) -> Result<ArrayRef> {
        let result = |sums: Sums| (self.formula)(sums).filter(|_| sums[0] > 0.0);
        Ok(Arc::new(Float64Array::from_iter(states.into_iter().map(result))))
    }
}
