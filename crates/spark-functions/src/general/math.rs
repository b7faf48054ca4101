//! Functions of doubles. Where Spark uses `StrictMath`, these use the same algorithms, from `libm`.

use std::f64::consts::{E, LN_2, PI};
use std::mem::discriminant;
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Float64Type;
use penstock_core::Result;
use penstock_spark_values::{Arguments, Expr, Function, Type, Value};

use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["e"], |call| constant(call, E)),
        scalar(&["pi"], |call| constant(call, PI)),
        scalar(&["acos"], |call| unary(call, libm::acos)),
        scalar(&["acosh"], |call| unary(call, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) })),
        scalar(&["asin"], |call| unary(call, libm::asin)),
        scalar(&["asinh"], |call| unary(call, libm::asinh)),
        scalar(&["atan"], |call| unary(call, libm::atan)),
        scalar(&["atanh"], |call| unary(call, |x| 0.5 * (libm::log1p(x) - libm::log1p(-x)))),
        scalar(&["cbrt"], |call| unary(call, libm::cbrt)),
        scalar(&["cos"], |call| unary(call, f64::cos)),
        scalar(&["cosh"], |call| unary(call, f64::cosh)),
        scalar(&["cot"], |call| unary(call, |x| 1.0 / x.tan())),
        scalar(&["csc"], |call| unary(call, |x| 1.0 / x.sin())),
        scalar(&["degrees"], |call| unary(call, f64::to_degrees)),
        scalar(&["exp"], |call| unary(call, libm::exp)),
        scalar(&["expm1"], |call| unary(call, libm::expm1)),
        scalar(&["radians"], |call| unary(call, f64::to_radians)),
        scalar(&["rint"], |call| unary(call, f64::round_ties_even)),
        scalar(&["sec"], |call| unary(call, |x| 1.0 / x.cos())),
        scalar(&["sin"], |call| unary(call, f64::sin)),
        scalar(&["sinh"], |call| unary(call, f64::sinh)),
        scalar(&["sqrt"], |call| unary(call, f64::sqrt)),
        scalar(&["tan"], |call| unary(call, f64::tan)),
        scalar(&["tanh"], |call| unary(call, f64::tanh)),
        scalar(&["ln"], |call| logarithm(call, 0.0, libm::log)),
        scalar(&["log10"], |call| logarithm(call, 0.0, f64::log10)),
        scalar(&["log1p"], |call| logarithm(call, -1.0, libm::log1p)),
        scalar(&["log2"], |call| logarithm(call, 0.0, |x| libm::log(x) / LN_2)),
        scalar(&["log"], |call| match call.len() {
            1 => logarithm(call, 0.0, libm::log),
            _ => binary(call, |base, x| {
                if base <= 0.0 || x <= 0.0 { None } else { Some(libm::log(x) / libm::log(base)) }
            }),
        }),
        scalar(&["atan2"], |call| binary(call, |y, x| Some(libm::atan2(y + 0.0, x + 0.0)))),
        scalar(&["hypot"], |call| binary(call, |x, y| Some(libm::hypot(x, y)))),
        scalar(&["pow", "power"], |call| {
            binary(call, |base, exponent| Some(power(base, exponent)))
        }),
        scalar(&["sign", "signum"], sign),
        scalar(&["factorial"], |call| {
            Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Int])?, Type::Long, |rows| {
                rows.map(|n: i32| {
                    Ok((0..=20).contains(&n).then(|| (1..=n.into()).product::<i64>()))
                })
            }))
        }),
        scalar(&["width_bucket"], width_bucket),
    ]
}

fn constant(call: Arguments<'_>, value: f64) -> Result<Expr> {
    call.expect(0..=0)?;
    Ok(Expr::literal(Value::Double(value), Type::Double))
}

fn unary(call: Arguments<'_>, compute: fn(f64) -> f64) -> Result<Expr> {
    Ok(Expr::call(call.name, call.typed(1, &[Type::Double])?, Type::Double, move |only, _| {
        let values = only[0].values().as_primitive::<Float64Type>();
        Ok(Arc::new(values.unary::<_, Float64Type>(compute)))
    }))
}

/// Null up to the `asymptote`.
fn logarithm(call: Arguments<'_>, asymptote: f64, compute: fn(f64) -> f64) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Double])?, Type::Double, move |rows| {
        rows.map(|x: f64| Ok(if x <= asymptote { None } else { Some(compute(x)) }))
    }))
}

fn binary(call: Arguments<'_>, compute: fn(f64, f64) -> Option<f64>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::Double, Type::Double])?;
    Ok(Expr::rowwise(call.name, arguments, Type::Double, move |rows| {
        rows.map(|(left, right): (f64, f64)| Ok(compute(left, right)))
    }))
}

/// C has 1 where Java has NaN.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// An interval as it is, or else a double.
fn measurable(call: &Arguments<'_>, index: usize) -> Result<Expr> {
    match call.get(index)? {
        own if matches!(own.data_type, Type::YearMonth(..) | Type::DayTime(..)) => Ok(own.clone()),
        _ => call.to(index, &Type::Double),
    }
}

fn measure(value: &Value) -> f64 {
    value.as_integer().map(|count| count as f64).or(value.as_double()).unwrap_or(f64::NAN)
}

fn sign(call: Arguments<'_>) -> Result<Expr> {
    let sign = |x: f64| if x == 0.0 { x } else { x.signum() };
    call.expect(1..=1)?;
    match measurable(&call, 0)? {
        number if number.data_type == Type::Double => unary(call, sign),
        interval => Ok(Expr::rowwise(call.name, vec![interval], Type::Double, move |rows| {
            rows.values(|values| Ok(Value::Double(sign(measure(&values[0])))))
        })),
    }
}

fn width_bucket(call: Arguments<'_>) -> Result<Expr> {
    call.expect(4..=4)?;
    let mut all: Vec<_> = (0..3).map(|index| measurable(&call, index)).collect::<Result<_>>()?;
    let kind = |index: usize| discriminant(&all[index].data_type);
    if let Some(index) = (1..3).find(|index| kind(*index) != kind(0)) {
        return Err(call.mismatch(index, "of the same kind as the first"));
    }
    all.push(call.to(3, &Type::Long)?);
    Ok(Expr::rowwise(call.name, all, Type::Long, |rows| {
        rows.values(|values| {
            let [value, start, end] = [0, 1, 2].map(|index| measure(&values[index]));
            let found = values[3].as_integer().and_then(|count| bucket(value, start, end, count));
            Ok(found.map_or(Value::Null, Value::Integer))
        })
    }))
}

fn bucket(value: f64, start: f64, end: f64, count: i64) -> Option<i64> {
    let has_width = start.is_finite() && end.is_finite() && start != end;
    if !has_width || value.is_nan() || !(1..i64::MAX).contains(&count) {
        return None;
    }
    let (value, start, end) =
        if start < end { (value, start, end) } else { (-value, -start, -end) };
    Some(match value {
        _ if value < start => 0,
        _ if value >= end => count + 1,
        _ => ((count as f64 * (value - start) / (end - start)) as i64).wrapping_add(1),
    })
}
