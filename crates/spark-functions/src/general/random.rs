//! Random values.

use std::f64::consts::TAU;

use arrow::array::ArrayRef;
use penstock_core::{Error, Result};
use penstock_spark_values::{
    Arguments, CastMode, Datum, Expr, Function, Rowwise, Type, cast, check_length,
};
use rand::RngExt;
use rand::distr::Alphanumeric;
use rand::rngs::ThreadRng;

use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["rand", "random"], |call| doubles(call, |random| random.random())),
        scalar(&["randn"], |call| {
            doubles(call, |random| {
                let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
                radius * (TAU * random.random::<f64>()).cos()
            })
        }),
        scalar(&["uniform"], uniform),
        scalar(&["randstr"], randstr),
        scalar(&["uuid"], |call| {
            expect_unseeded(&call, 0)?;
            Ok(generated(call.name, Type::String, |rows, random| {
                rows.write(|(), out| {
                    let id = uuid::Builder::from_random_bytes(random.random()).into_uuid();
                    out.resize(uuid::fmt::Hyphenated::LENGTH, 0);
                    id.hyphenated().encode_lower(out);
                    Ok(true)
                })
            }))
        }),
    ]
}

/// What a seed gives in Spark depends on how it splits the rows into partitions.
fn expect_unseeded(call: &Arguments<'_>, count: usize) -> Result<()> {
    call.expect(count..=count + 1)?;
    if call.len() > count {
        return Err(Error::unsupported(format!("{} with a seed", call.name)).hint(
            "leave out the seed, or use xxhash64(key, seed) for values that can be repeated",
        ));
    }
    Ok(())
}

fn generated(
    name: &str,
    output: Type,
    generate: impl Fn(Rowwise<'_>, &mut ThreadRng) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Expr {
    let call = Expr::lazy_call(name, Vec::new(), output.clone(), move |_, rows| {
        generate(Rowwise::new(&[], &[], rows.len(), &output), &mut rand::rng()).map(Datum::Array)
    });
    call.volatile()
}

fn doubles(call: Arguments<'_>, draw: fn(&mut ThreadRng) -> f64) -> Result<Expr> {
    expect_unseeded(&call, 0)?;
    Ok(generated(call.name, Type::Double, move |rows, random| {
        rows.map(|()| Ok(Some(draw(random))))
    }))
}

fn uniform(call: Arguments<'_>) -> Result<Expr> {
    expect_unseeded(&call, 2)?;
    let bound = |index| match &call.get(index)?.data_type {
        own if own.is_numeric() || *own == Type::Null => {
            Ok((own, call.constant(index, &Type::Double)?.as_double()))
        }
        _ => Err(call.mismatch(index, "a number")),
    };
    let ((one, least), (other, most)) = (bound(0)?, bound(1)?);
    let output = match (one, other) {
        (Type::Double | Type::Null, _) | (_, Type::Double | Type::Null) => &Type::Double,
        (Type::Float, _) | (_, Type::Float) => &Type::Float,
        (Type::Decimal(p1, s1), Type::Decimal(p2, s2)) if p1 - s1 >= p2 - s2 && s1 >= s2 => one,
        (_, Type::Decimal(..)) => other,
        _ if one.is_integral() && one.bits() < other.bits() => other,
        _ => one,
    };
    let Some((least, most)) = least.zip(most) else { return Ok(Expr::null(output.clone())) };
    let values = generated(call.name, Type::Double, move |rows, random| {
        rows.map(|()| Ok(Some(least + (most - least) * random.random::<f64>())))
    });
    cast(values, output, CastMode::Explicit, call.settings)
}

fn randstr(call: Arguments<'_>) -> Result<Expr> {
    expect_unseeded(&call, 1)?;
    let length = call.constant(0, &Type::Int)?.as_integer().unwrap_or(0);
    if length < 0 {
        return Err(Error::invalid(format!("the length of randstr cannot be {length}"))
            .condition("INVALID_PARAMETER_VALUE.LENGTH"));
    }
    let length = check_length(length, call.name)?;
    Ok(generated(call.name, Type::String, move |rows, random| {
        rows.write(|(), out| {
            out.extend((0..length).map(|_| random.sample(Alphanumeric)));
            Ok(true)
        })
    }))
}
