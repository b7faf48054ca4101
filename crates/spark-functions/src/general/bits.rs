//! Functions of the bits of integers and of bitmaps.

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Effort, Expr, Function, Type, coerce, operators};

use super::exactly;
use crate::scalar;

/// The values that one bitmap covers.
const BITMAP_BITS: i64 = 32_768;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["&"], |call| bitwise(call, |a, b| a & b)),
        scalar(&["|"], |call| bitwise(call, |a, b| a | b)),
        scalar(&["^"], |call| bitwise(call, |a, b| a ^ b)),
        scalar(&["~"], |call| {
            call.expect(1..=1)?;
            let value = integer(&call, 0)?;
            let own = value.data_type.clone();
            on_longs(&call, [value, Expr::long(-1)], own, |a, b| a ^ b)
        }),
        scalar(&["<<", "shiftleft"], |call| {
            shift(call, |a, n| a << (n & 31), |a, n| a << (n & 63))
        }),
        scalar(&[">>", "shiftright"], |call| {
            shift(call, |a, n| a >> (n & 31), |a, n| a >> (n & 63))
        }),
        scalar(&[">>>", "shiftrightunsigned"], |call| {
            shift(call, |a, n| (a as u32 >> (n & 31)).into(), |a, n| (a as u64 >> (n & 63)) as i64)
        }),
        scalar(&["bit_count"], bit_count),
        scalar(&["bit_get", "getbit"], bit_get),
        scalar(&["bitmap_bucket_number"], |call| {
            of_long(call, |n| if n > 0 { 1 + (n - 1) / BITMAP_BITS } else { n / BITMAP_BITS })
        }),
        scalar(&["bitmap_bit_position"], |call| {
            of_long(call, |n| (if n > 0 { n - 1 } else { n.wrapping_neg() }) % BITMAP_BITS)
        }),
        scalar(&["bitmap_count"], |call| {
            let [bitmap] = exactly(&call)?;
            if bitmap.data_type != Type::Binary {
                return Err(call.mismatch(0, "binary"));
            }
            let ones = |byte: &u8| i64::from(byte.count_ones());
            Ok(Expr::rowwise(call.name, vec![bitmap], Type::Long, move |rows| {
                rows.map(|bitmap: &[u8]| Ok(Some(bitmap.iter().map(ones).sum::<i64>())))
            }))
        }),
    ]
}

/// An argument that must be an integer already. A null becomes an int.
fn integer(call: &Arguments<'_>, index: usize) -> Result<Expr> {
    match call.get(index)? {
        own if own.data_type.is_integral() => Ok(own.clone()),
        own if own.data_type == Type::Null => call.to(index, &Type::Int),
        _ => Err(call.mismatch(index, "an integer")),
    }
}

/// Computes in 64 bits, and keeps those that `output` has room for.
fn on_longs(
    call: &Arguments<'_>,
    operands: [Expr; 2],
    output: Type,
    compute: fn(i64, i64) -> i64,
) -> Result<Expr> {
    let longs = operands.into_iter().map(|own| coerce(own, &Type::Long, call.settings));
    let longs = longs.collect::<Option<_>>().ok_or_else(|| call.mismatch(0, "an integer"))?;
    let result = Expr::rowwise(call.name, longs, output, move |rows| match rows.output {
        Type::Byte => rows.map(|(a, b)| Ok(Some(compute(a, b) as i8))),
        Type::Short => rows.map(|(a, b)| Ok(Some(compute(a, b) as i16))),
        Type::Int => rows.map(|(a, b)| Ok(Some(compute(a, b) as i32))),
        _ => rows.map(|(a, b)| Ok(Some(compute(a, b)))),
    });
    Ok(result.with_effort(Effort::Total))
}

fn bitwise(call: Arguments<'_>, compute: fn(i64, i64) -> i64) -> Result<Expr> {
    let [left, right] = exactly(&call)?;
    let [left, right] = operators::promote(left, right, call.settings)?;
    let own = left.data_type.clone();
    if !own.is_integral() || own != right.data_type {
        return Err(operators::mismatch(call.name, &own, &right.data_type));
    }
    on_longs(&call, [left, right], own, compute)
}

fn shift(call: Arguments<'_>, int: fn(i64, i64) -> i64, long: fn(i64, i64) -> i64) -> Result<Expr> {
    call.expect(2..=2)?;
    let value = call.any_of(0, &[Type::Int, Type::Long])?;
    let (own, places) = (value.data_type.clone(), call.to(1, &Type::Int)?);
    let compute = if own == Type::Int { int } else { long };
    on_longs(&call, [value, places], own, compute)
}

/// A negative number of any width counts as 64 bits wide.
fn bit_count(call: Arguments<'_>) -> Result<Expr> {
    let value = match exactly(&call)? {
        [value] if value.data_type == Type::Boolean => {
            return Ok(Expr::rowwise(call.name, vec![value], Type::Int, |rows| {
                rows.map(|value: bool| Ok(Some(i32::from(value))))
            }));
        }
        _ => integer(&call, 0).and_then(|_| call.to(0, &Type::Long))?,
    };
    Ok(Expr::rowwise(call.name, vec![value], Type::Int, |rows| {
        rows.map(|value: i64| Ok(Some(value.count_ones() as i32)))
    }))
}

fn bit_get(call: Arguments<'_>) -> Result<Expr> {
    let mut arguments = call.typed(2, &[Type::Long, Type::Int])?;
    arguments.push(Expr::int(integer(&call, 0)?.data_type.bits() as i32));
    Ok(Expr::rowwise(call.name, arguments, Type::Byte, |rows| {
        rows.map(|(value, place, bits): (i64, i32, i32)| match (0..bits).contains(&place) {
            true => Ok(Some((value >> place & 1) as i8)),
            false => Err(Error::bad_value(format!("a number of {bits} bits has no bit {place}"))
                .condition("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE")),
        })
    }))
}

fn of_long(call: Arguments<'_>, compute: fn(i64) -> i64) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Long])?, Type::Long, move |rows| {
        rows.map(|value: i64| Ok(Some(compute(value))))
    }))
}
