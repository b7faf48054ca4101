//! Functions of any number of arguments, which skip blanks.

use super::cell::{DIVISION_BY_ZERO, WRONG_NUMBER, WRONG_VALUE};
use super::{Function, MANY, function, numeric};
use crate::code::{Kernel, Row};
use crate::value::{Outcome, Value};

pub fn skip_text(keeps_truth: bool) -> Kernel {
    Kernel::new(move |row| match row.raw(0) {
        Value::Text(_) => Ok(Value::Null),
        Value::Boolean(_) if !keeps_truth => Ok(Value::Null),
        cell => Ok(cell),
    })
}

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "AND" => logical(|a, b| a & b),
        "OR" => logical(|a, b| a | b),
        "SUM" => folding(|a, b| a + b),
        "PRODUCT" => folding(|a, b| a * b),
        "MIN" => folding(f64::min),
        "MAX" => folding(f64::max),
        "COUNTA" => numeric(1..=MANY, |row| Ok(filled(row).count() as f64)),
        "COUNT" => numeric(1..=MANY, |row| {
            Ok(filled(row).filter(|&index| matches!(row.raw(index), Value::Double(_))).count()
                as f64)
        }),
        "AVERAGE" => numeric(1..=MANY, |row| mean_of(row, 0, |x| x)),
        "SUMSQ" => numeric(1..=MANY, |row| numbers(row).map(|x| x.map(|x| x * x)).sum()),
        "GEOMEAN" => numeric(1..=MANY, |row| {
            Ok(mean_of(row, 0, |x| if x > 0.0 { x.ln() } else { f64::NAN })?.exp())
        }),
        "AVEDEV" => numeric(1..=MANY, |row| {
            let mean = mean_of(row, 0, |x| x)?;
            mean_of(row, 0, |x| (x - mean).abs())
        }),
        "DEVSQ" => numeric(1..=MANY, |row| {
            let mean = mean_of(row, 0, |x| x)?;
            numbers(row).map(|x| x.map(|x| (x - mean).powi(2))).sum()
        }),
        "VAR" | "VAR.S" => numeric(1..=MANY, |row| variance(row, 1)),
        "VARP" | "VAR.P" => numeric(1..=MANY, |row| variance(row, 0)),
        "STDEV" | "STDEV.S" => numeric(1..=MANY, |row| Ok(variance(row, 1)?.sqrt())),
        "STDEVP" | "STDEV.P" => numeric(1..=MANY, |row| Ok(variance(row, 0)?.sqrt())),
        "MEDIAN" => numeric(1..=MANY, |row| {
            let mut all = numbers(row).collect::<Outcome<Vec<_>>>()?;
            all.sort_by(f64::total_cmp);
            let upper = all.get(all.len() / 2).ok_or(WRONG_NUMBER)?;
            Ok((all[(all.len() - 1) / 2] + upper) / 2.0)
        }),
        "NPV" => numeric(2..=MANY, |row| {
            let growth = 1.0 + row.number(0)?;
            let periods = filled(row).filter(|&index| index > 0).zip(1..);
            periods.map(|(index, period)| Ok(row.number(index)? / growth.powi(period))).sum()
        }),
        "GCD" => numeric(1..=MANY, |row| numbers(row).try_fold(0.0, |all, x| gcd(all, x?))),
        "LCM" => numeric(1..=MANY, |row| {
            numbers(row).try_fold(1.0, |all, x| Ok(all * x?.trunc() / gcd(all, x?)?.max(1.0)))
        }),
        _ => return None,
    })
}

fn filled(row: &Row) -> impl Iterator<Item = usize> {
    (0..row.count()).filter(|&index| row.raw(index) != Value::Null)
}

fn numbers<'a>(row: &Row<'_, 'a>) -> impl Iterator<Item = Outcome<'a, f64>> {
    filled(row).map(|index| row.number(index))
}

fn logical(combine: fn(bool, bool) -> bool) -> Function {
    function(1..=MANY, move |row| {
        let all = filled(row).map(|index| row.truth(index)).reduce(|a, b| Ok(combine(a?, b?)));
        all.unwrap_or(Err(WRONG_VALUE)).map(Value::Boolean)
    })
}

fn folding(combine: fn(f64, f64) -> f64) -> Function {
    numeric(1..=MANY, move |row| numbers(row).reduce(|a, b| Ok(combine(a?, b?))).unwrap_or(Ok(0.0)))
}

/// Divides by the count less `lost` degrees of freedom.
fn mean_of<'a>(row: &Row<'_, 'a>, lost: usize, term: impl Fn(f64) -> f64) -> Outcome<'a, f64> {
    let sum = numbers(row).map(|number| number.map(&term)).sum::<Outcome<f64>>()?;
    match filled(row).count().saturating_sub(lost) {
        0 => Err(DIVISION_BY_ZERO),
        count => Ok(sum / count as f64),
    }
}

fn variance<'a>(row: &Row<'_, 'a>, lost: usize) -> Outcome<'a, f64> {
    let mean = mean_of(row, 0, |x| x)?;
    mean_of(row, lost, |x| (x - mean).powi(2))
}

fn gcd(mut a: f64, b: f64) -> Outcome<'static, f64> {
    if b < 0.0 || !a.is_finite() {
        return Err(WRONG_NUMBER);
    }
    let mut b = b.trunc();
    while b > 0.0 {
        (a, b) = (b, a % b);
    }
    Ok(a)
}
