//! Functions of numbers.

use std::f64::consts::PI;

use penstock_hop_values::Rounding;

use super::cell::{DIVISION_BY_ZERO, WRONG_NUMBER};
use super::digits::{divide, multiply, round};
use super::{Function, numeric};
use crate::code::Row;
use crate::value::Outcome;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "ABS" => unary(f64::abs),
        "ACOS" => unary(f64::acos),
        "ACOSH" => unary(f64::acosh),
        "ASIN" => unary(f64::asin),
        "ASINH" => unary(f64::asinh),
        "ATAN" => unary(f64::atan),
        "ATANH" => unary(f64::atanh),
        "COS" => unary(f64::cos),
        "COSH" => unary(f64::cosh),
        "SIN" => unary(f64::sin),
        "SINH" => unary(f64::sinh),
        "TAN" => unary(f64::tan),
        "TANH" => unary(f64::tanh),
        "DEGREES" => unary(f64::to_degrees),
        "RADIANS" => unary(f64::to_radians),
        "EXP" => unary(f64::exp),
        "LN" => unary(f64::ln),
        "LOG10" => unary(f64::log10),
        "SQRT" => unary(f64::sqrt),
        "SQRTPI" => unary(|x| (x * PI).sqrt()),
        "INT" => unary(f64::floor),
        "SIGN" => unary(|x| if x == 0.0 { 0.0 } else { x.signum() }),
        "EVEN" => unary(|x| ((x.abs() / 2.0).ceil() * 2.0).copysign(x)),
        "ODD" => unary(|x| (((x.abs() - 1.0) / 2.0).ceil() * 2.0 + 1.0).copysign(x)),
        "FACT" => unary(|x| factorial(x, 1)),
        "FACTDOUBLE" => unary(|x| factorial(x, 2)),
        "PI" => numeric(0..=0, |_| Ok(PI)),
        "LOG" => numeric(1..=2, |row| match row.count() {
            1 => Ok(row.number(0)?.log10()),
            _ => Ok(row.number(0)?.ln() / row.number(1)?.ln()),
        }),
        "POWER" => binary(|a, b| Ok(a.powf(b))),
        "ATAN2" => binary(|x, y| nonzero(x.hypot(y)).map(|_| y.atan2(x))),
        "QUOTIENT" => binary(|a, b| Ok((a / nonzero(b)?).trunc())),
        "MOD" => binary(|a, b| {
            let rest = a % nonzero(b)?;
            Ok(if (a < 0.0) == (b < 0.0) { rest } else { (rest + b) % b })
        }),
        "COMBIN" => binary(|n, k| combinations(n.trunc(), k.trunc())),
        "DELTA" => numeric(1..=2, |row| Ok(f64::from(row.number(0)? == row.number(1)?))),
        "ROUND" => binary(|x, places| Ok(round(x, places, Rounding::HalfUp))),
        "ROUNDUP" => binary(|x, places| Ok(round(x, places, Rounding::Up))),
        "ROUNDDOWN" => binary(|x, places| Ok(round(x, places, Rounding::Down))),
        "TRUNC" => numeric(1..=2, |row| Ok(round(row.number(0)?, row.number(1)?, Rounding::Down))),
        "CEILING" => binary(|x, step| to_multiple(x, step, f64::ceil)),
        "FLOOR" => binary(|x, step| match x {
            0.0 => Ok(0.0),
            _ => to_multiple(x, nonzero(step)?, f64::floor),
        }),
        "MROUND" => binary(|x, step| match x * step < 0.0 {
            true => Err(WRONG_NUMBER),
            false => to_multiple(x, step, f64::round),
        }),
        "CEILING.MATH" => directed(3, f64::ceil, f64::floor),
        "FLOOR.MATH" => directed(3, f64::floor, f64::ceil),
        "CEILING.PRECISE" => directed(2, f64::ceil, f64::floor),
        "FLOOR.PRECISE" => directed(2, f64::floor, f64::ceil),
        "RAND" => random(numeric(0..=0, |_| Ok(rand::random()))),
        "RANDBETWEEN" => random(binary(|low, high| {
            let choices = (high.floor() - low.ceil()).max(0.0) + 1.0;
            let chosen = low.ceil() + (rand::random::<f64>() * choices).floor();
            if low > high { Err(WRONG_NUMBER) } else { Ok(chosen) }
        })),
        "FV" => annuity(|rate, periods, payment, present, due| {
            -(present * (1.0 + rate).powf(periods) + payment * accrued(rate, periods, due))
        }),
        "PV" => annuity(|rate, periods, payment, future, due| {
            -(future + payment * accrued(rate, periods, due)) / (1.0 + rate).powf(periods)
        }),
        "PMT" => annuity(payment),
        "IPMT" => numeric(4..=6, |row| Ok(instalment(row)?.0)),
        "PPMT" => numeric(4..=6, |row| Ok(instalment(row)?.1)),
        "NPER" => annuity(|rate, payment, present, future, due| {
            if rate == 0.0 {
                return -(future + present) / payment;
            }
            let perpetuity = payment * (1.0 + rate * due) / rate;
            ((perpetuity - future) / (perpetuity + present)).ln() / (1.0 + rate).ln()
        }),
        _ => return None,
    })
}

/// The operator `^`, which unlike `POWER` takes a root of a negative number.
pub fn power(base: f64, exponent: f64) -> f64 {
    match base < 0.0 && exponent != 0.0 && exponent.abs() < 1.0 {
        true => -(-base).powf(exponent),
        false => base.powf(exponent),
    }
}

fn unary(body: fn(f64) -> f64) -> Function {
    numeric(1..=1, move |row| Ok(body(row.number(0)?)))
}

fn binary(body: fn(f64, f64) -> Outcome<'static, f64>) -> Function {
    numeric(2..=2, move |row| body(row.number(0)?, row.number(1)?))
}

fn random(function: Function) -> Function {
    Function { kernel: function.kernel.random(), ..function }
}

fn nonzero(divisor: f64) -> Outcome<'static, f64> {
    if divisor == 0.0 { Err(DIVISION_BY_ZERO) } else { Ok(divisor) }
}

fn to_multiple(number: f64, step: f64, to_whole: fn(f64) -> f64) -> Outcome<'static, f64> {
    match step {
        0.0 => Ok(0.0),
        _ if number > 0.0 && step < 0.0 => Err(WRONG_NUMBER),
        _ => match to_whole(divide(number, step)?) {
            steps if steps.is_finite() => Ok(multiply(steps, step)),
            _ => Err(WRONG_NUMBER),
        },
    }
}

/// A third argument other than 0 turns the direction for a negative number.
fn directed(most: usize, usual: fn(f64) -> f64, turned: fn(f64) -> f64) -> Function {
    numeric(1..=most, move |row| {
        let (number, step) = (row.number(0)?, row.number_or(1, 1.0)?.abs());
        to_multiple(number, step, if number < 0.0 && row.truth(2)? { turned } else { usual })
    })
}

fn factorial(number: f64, step: usize) -> f64 {
    match (0.0..=300.0).contains(&number) {
        true => (1..=number as u32).rev().step_by(step).map(f64::from).product(),
        false => f64::NAN,
    }
}

fn combinations(all: f64, chosen: f64) -> Outcome<'static, f64> {
    // Choosing more than this from twice as many overflows.
    const MOST: f64 = 1030.0;
    let fewer = chosen.min(all - chosen);
    if !(0.0..MOST).contains(&fewer) {
        return Err(WRONG_NUMBER);
    }
    Ok((1..=fewer as u32)
        .map(f64::from)
        .fold(1.0, |ways, n| (ways * (all - fewer + n) / n).round()))
}

fn annuity(body: fn(f64, f64, f64, f64, f64) -> f64) -> Function {
    numeric(3..=5, move |row| {
        let due = f64::from(row.number(4)? != 0.0);
        Ok(body(row.number(0)?, row.number(1)?, row.number(2)?, row.number(3)?, due))
    })
}

fn payment(rate: f64, periods: f64, present: f64, future: f64, due: f64) -> f64 {
    -(future + present * (1.0 + rate).powf(periods)) / accrued(rate, periods, due)
}

/// The interest and the principal in one period's payment.
fn instalment<'a>(row: &Row<'_, 'a>) -> Outcome<'a, (f64, f64)> {
    let (rate, past, present) = (row.number(0)?, row.number(1)?.floor() - 1.0, row.number(3)?);
    let due = f64::from(row.number(5)? != 0.0);
    let payment = payment(rate, row.number(2)?.floor(), present, row.number(4)?, due);
    let owed = present * (1.0 + rate).powf(past) + payment * accrued(rate, past, due);
    let interest = if past < due { 0.0 } else { -owed * rate / (1.0 + rate * due) };
    Ok((interest, payment - interest))
}

/// What payments of 1 grow to. `due` is 1 if they are made at the start of each period.
fn accrued(rate: f64, periods: f64, due: f64) -> f64 {
    match rate {
        0.0 => periods,
        _ => (1.0 + rate * due) * ((1.0 + rate).powf(periods) - 1.0) / rate,
    }
}
