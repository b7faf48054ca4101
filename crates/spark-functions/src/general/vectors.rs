//! Functions of arrays of floats. A null element makes the result null.

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Expr, Function, Type, Value};

use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["vector_inner_product"], |call| pair(call, |a, b| Some(dot(a, b)))),
        scalar(&["vector_l2_distance"], |call| {
            pair(call, |a, b| Some(sum(a.len(), |at| (a[at] - b[at]).powi(2)).sqrt()))
        }),
        scalar(&["vector_cosine_similarity"], |call| {
            pair(call, |a, b| divisor((dot(a, a) * dot(b, b)).sqrt()).map(|size| dot(a, b) / size))
        }),
        scalar(&["vector_norm"], |call| with_norm(call, Type::Float, |_, norm| float(norm))),
        scalar(&["vector_normalize"], |call| {
            with_norm(call, Type::array(Type::Float), |vector, norm| match divisor(norm) {
                None if !vector.is_empty() => Value::Null,
                _ => Value::List(vector.iter().map(|part| float(part / norm)).collect()),
            })
        }),
    ]
}

/// Spark adds eight terms at a time, which shows in the last digit.
fn sum(len: usize, term: impl Fn(usize) -> f32) -> f32 {
    let eights = (0..len / 8).map(|eight| (eight * 8..eight * 8 + 8).map(&term).sum::<f32>());
    eights.chain((len / 8 * 8..len).map(&term)).fold(0.0, |sum, next| sum + next)
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    sum(left.len(), |at| left[at] * right[at])
}

fn divisor(size: f32) -> Option<f32> {
    if size < f32::MIN_POSITIVE { None } else { Some(size) }
}

fn float(value: f32) -> Value {
    Value::Double(value.into())
}

fn floats(vector: &Value) -> Option<Vec<f32>> {
    vector.items().iter().map(|part| Some(part.as_double()? as f32)).collect()
}

/// Nothing is cast for these functions.
fn argument(call: &Arguments<'_>, index: usize, wanted: Type) -> Result<Expr> {
    let found = Some(call.get(index)?.clone()).filter(|own| own.data_type == wanted);
    found.ok_or_else(|| call.mismatch(index, &wanted.to_string()))
}

fn pair(call: Arguments<'_>, compute: fn(&[f32], &[f32]) -> Option<f32>) -> Result<Expr> {
    call.expect(2..=2)?;
    let vectors = (0..2).map(|index| argument(&call, index, Type::array(Type::Float)));
    Ok(Expr::rowwise(call.name, vectors.collect::<Result<_>>()?, Type::Float, move |rows| {
        rows.values(|values| {
            let (one, other) = (values[0].items().len(), values[1].items().len());
            if one != other {
                let message = format!("the vectors have {one} and {other} elements");
                return Err(Error::bad_value(message).condition("VECTOR_DIMENSION_MISMATCH"));
            }
            let both = floats(&values[0]).zip(floats(&values[1]));
            Ok(both.and_then(|(left, right)| compute(&left, &right)).map_or(Value::Null, float))
        })
    }))
}

fn with_norm(call: Arguments<'_>, output: Type, finish: fn(&[f32], f32) -> Value) -> Result<Expr> {
    call.expect(1..=2)?;
    let vector = argument(&call, 0, Type::array(Type::Float))?;
    let degree = match call.len() {
        1 => Expr::literal(float(2.0), Type::Float),
        _ => argument(&call, 1, Type::Float)?,
    };
    Ok(Expr::rowwise(call.name, vec![vector, degree], output, move |rows| {
        rows.values(|values| {
            let norm: fn(&[f32]) -> f32 = match values[1].as_double().unwrap_or_default() {
                1.0 => |all| sum(all.len(), |at| all[at].abs()),
                2.0 => |all| dot(all, all).sqrt(),
                f64::INFINITY => |all| all.iter().fold(0.0, |most, part| part.abs().max(most)),
                other => {
                    let message = format!("a degree is 1, 2 or infinity, not {other}");
                    return Err(Error::bad_value(message).condition("INVALID_VECTOR_NORM_DEGREE"));
                }
            };
            Ok(floats(&values[0]).map_or(Value::Null, |vector| finish(&vector, norm(&vector))))
        })
    }))
}
