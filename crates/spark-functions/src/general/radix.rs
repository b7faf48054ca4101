//! Numbers and bytes in other bases.

use data_encoding::HEXUPPER;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, Function, Type};

use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["bin"], |call| Ok(in_base(call.name, call.typed(1, &[Type::Long])?, 2))),
        scalar(&["hex"], hex),
        scalar(&["unhex"], unhex),
        scalar(&["conv"], conv),
    ]
}

fn write_digits(mut value: u64, base: u32, out: &mut Vec<u8>) {
    const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let (start, base) = (out.len(), u64::from(base));
    while value != 0 || out.len() == start {
        out.push(DIGITS[(value % base) as usize]);
        value /= base;
    }
    out[start..].reverse();
}

fn in_base(name: &str, number: Vec<Expr>, base: u32) -> Expr {
    Expr::rowwise(name, number, Type::String, move |rows| {
        rows.write(|value: i64, out| {
            write_digits(value as u64, base, out);
            Ok(true)
        })
    })
}

fn hex(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    Ok(match call.any_of(0, &[Type::Long, Type::Binary, Type::String])? {
        number if number.data_type == Type::Long => in_base(call.name, vec![number], 16),
        bytes => Expr::rowwise(call.name, vec![bytes], Type::String, |rows| {
            rows.write(|bytes: &[u8], out| {
                out.resize(bytes.len() * 2, 0);
                HEXUPPER.encode_mut(bytes, out);
                Ok(true)
            })
        }),
    })
}

/// Of an odd number of digits, the first is a byte by itself.
fn unhex(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::String])?, Type::Binary, |rows| {
        rows.write(|digits: &[u8], out| {
            let (first, pairs) = digits.split_at(digits.len() % 2);
            out.resize(digits.len().div_ceil(2), 0);
            let (head, tail) = out.split_at_mut(first.len());
            let is_read = first.iter().all(|own| hex::decode_to_slice([b'0', *own], head).is_ok());
            Ok(is_read && hex::decode_to_slice(pairs, tail).is_ok())
        })
    }))
}

/// It reads up to the first wrong digit. The number is unsigned unless the new base is negative.
fn conv(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(3, &[Type::String, Type::Int, Type::Int])?;
    let ansi = call.settings.ansi;
    Ok(Expr::rowwise(call.name, arguments, Type::String, move |rows| {
        rows.write(|(text, from, to): (&str, i32, i32), out| {
            let (text, base) = (text.trim_matches(' '), to.unsigned_abs());
            if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&base) {
                return Ok(false);
            }
            let (is_negative, digits) =
                text.strip_prefix('-').map_or((false, text), |own| (true, own));
            let mut digits = digits.chars().map_while(|digit| digit.to_digit(from as u32));
            let append =
                |size: u64, digit| size.checked_mul(from as u64)?.checked_add(u64::from(digit));
            let value = match digits.try_fold(0, append) {
                None if ansi => {
                    return Err(Error::bad_value(format!("{} has over 64 bits", quoted(text)))
                        .condition("ARITHMETIC_OVERFLOW"));
                }
                size => size.unwrap_or(u64::MAX) as i64,
            };
            out.extend((to < 0 && (is_negative || value < 0)).then_some(b'-'));
            let shown = match value {
                _ if to < 0 => value.wrapping_abs(),
                ..0 if is_negative => -1,
                _ if is_negative => -value,
                _ => value,
            };
            write_digits(shown as u64, base, out);
            Ok(true)
        })
    }))
}
