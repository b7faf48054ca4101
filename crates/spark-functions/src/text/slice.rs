//! Lengths and parts of strings.

use std::iter::successors;

use memchr::memmem;
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Effort, Expr, ScalarTable, Type};

use super::TEXT_OR_BINARY;
use super::unit::Unit;

pub const FUNCTIONS: ScalarTable = &[
    (&["length", "len", "char_length", "character_length"], |call| measure(call, "length", None)),
    (&["octet_length"], |call| measure(call, "octet_length", Some(1))),
    (&["bit_length"], |call| measure(call, "bit_length", Some(8))),
    (&["substring", "substr"], substring),
    (&["left"], left),
    (&["right"], right),
    (&["overlay"], overlay),
    (&["substring_index"], substring_index),
    (&["split_part"], split_part),
    (&["ascii"], ascii),
];

fn measure(call: Arguments<'_>, name: &str, per_byte: Option<i32>) -> Result<Expr> {
    call.expect(1..=1)?;
    let value = call.any_of(0, TEXT_OR_BINARY)?;
    let unit = if per_byte.is_some() { Unit::Byte } else { Unit::of(&value.data_type) };
    let length = Expr::rowwise(name, vec![value], Type::Int, move |rows| {
        let factor = per_byte.unwrap_or(1);
        rows.map(|bytes: &[u8]| Ok(Some((unit.count(bytes) as i32).wrapping_mul(factor))))
    });
    Ok(length.with_effort(Effort::Total))
}

/// An optional argument that is an int.
fn int_or(call: &Arguments<'_>, index: usize, default: i32) -> Result<Expr> {
    if index < call.len() { call.to(index, &Type::Int) } else { Ok(Expr::int(default)) }
}

fn substring(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    Ok(part(call.any_of(0, TEXT_OR_BINARY)?, call.to(1, &Type::Int)?, int_or(&call, 2, i32::MAX)?))
}

fn left(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    Ok(part(call.any_of(0, TEXT_OR_BINARY)?, Expr::int(1), call.to(1, &Type::Int)?))
}

fn part(value: Expr, position: Expr, length: Expr) -> Expr {
    let output = value.data_type.clone();
    let part = Expr::rowwise("substring", vec![value, position, length], output, |rows| {
        match Unit::of(rows.output) {
            Unit::Character => rows.map(|(text, at, length)| Ok(characters(text, at, length))),
            Unit::Byte => {
                rows.map(|(all, at, length)| Ok(Some(units(Unit::Byte, all, at, length))))
            }
        }
    });
    part.with_effort(Effort::Total)
}

fn characters(text: &str, position: i32, length: i32) -> Option<&str> {
    text.get(Unit::Character.range(text.as_bytes(), position, length))
}

fn units(unit: Unit, bytes: &[u8], position: i32, length: i32) -> &[u8] {
    &bytes[unit.range(bytes, position, length)]
}

fn right(call: Arguments<'_>) -> Result<Expr> {
    fn last((text, count): (&str, i32)) -> Result<Option<&str>> {
        Ok(if count > 0 { characters(text, -count, count) } else { Some("") })
    }
    let arguments = call.typed(2, &[Type::String, Type::Int])?;
    Ok(Expr::rowwise("right", arguments, Type::String, |rows| rows.map(last)))
}

fn overlay(call: Arguments<'_>) -> Result<Expr> {
    call.expect(3..=4)?;
    let (value, patch) = (call.any_of(0, TEXT_OR_BINARY)?, call.any_of(1, TEXT_OR_BINARY)?);
    let (output, unit) = (value.data_type.clone(), Unit::of(&value.data_type));
    if patch.data_type != output {
        return Err(Error::invalid("overlay takes two strings or two binaries")
            .condition("DATATYPE_MISMATCH.DATA_DIFF_TYPES"));
    }
    let arguments = vec![value, patch, call.to(2, &Type::Int)?, int_or(&call, 3, -1)?];
    Ok(Expr::rowwise("overlay", arguments, output, move |rows| {
        rows.write(|(value, patch, position, length): (&[u8], &[u8], i32, i32), out| {
            let length = if length < 0 { unit.count(patch) as i32 } else { length };
            out.extend_from_slice(units(unit, value, 1, position.wrapping_sub(1)));
            out.extend_from_slice(patch);
            out.extend_from_slice(units(unit, value, position.wrapping_add(length), i32::MAX));
            Ok(true)
        })
    }))
}

/// Where `needle`, which is not empty, starts at or after `from`. Matches may overlap.
pub fn matches_from(text: &[u8], needle: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let find = move |from: usize| Some(from + memmem::find(text.get(from..)?, needle)?);
    successors(find(from), move |at| find(at + 1))
}

/// Likewise, at or before `last`, and backwards.
pub fn matches_back(text: &[u8], needle: &[u8], last: usize) -> impl Iterator<Item = usize> {
    let find =
        move |last: usize| memmem::rfind(&text[..text.len().min(last + needle.len())], needle);
    successors(find(last), move |at| find(at.checked_sub(1)?))
}

fn substring_index(call: Arguments<'_>) -> Result<Expr> {
    fn cut<'a>((text, delimiter, count): (&'a str, &'a [u8], i32)) -> Result<Option<&'a str>> {
        let skipped = count.unsigned_abs().saturating_sub(1) as usize;
        Ok(if count == 0 || delimiter.is_empty() {
            Some("")
        } else if count > 0 {
            let end = matches_from(text.as_bytes(), delimiter, 0).nth(skipped);
            text.get(..end.unwrap_or(text.len()))
        } else {
            let start = matches_back(text.as_bytes(), delimiter, text.len()).nth(skipped);
            text.get(start.map_or(0, |start| start + delimiter.len())..)
        })
    }
    let arguments = call.typed(3, &[Type::String, Type::String, Type::Int])?;
    Ok(Expr::rowwise("substring_index", arguments, Type::String, |rows| rows.map(cut)))
}

fn split_part(call: Arguments<'_>) -> Result<Expr> {
    fn pick<'a>((text, delimiter, number): (&'a str, &'a str, i32)) -> Result<Option<&'a str>> {
        let Some(skipped) = (number.unsigned_abs() as usize).checked_sub(1) else {
            return Err(Error::bad_value("split_part has no part 0")
                .condition("INVALID_INDEX_OF_ZERO")
                .hint("the first part is 1, and the last -1"));
        };
        let part = match delimiter.as_bytes() {
            [] => (skipped == 0).then_some(text),
            [only] if number > 0 => text.split(char::from(*only)).nth(skipped),
            _ if number > 0 => text.split(delimiter).nth(skipped),
            // Splitting from the end would cut `aaa` at another `aa`.
            _ => Vec::from_iter(text.split(delimiter)).into_iter().nth_back(skipped),
        };
        Ok(Some(part.unwrap_or_default()))
    }
    let arguments = call.typed(3, &[Type::String, Type::String, Type::Int])?;
    Ok(Expr::rowwise("split_part", arguments, Type::String, |rows| rows.map(pick)))
}

fn ascii(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise("ascii", call.typed(1, &[Type::String])?, Type::Int, |rows| {
        rows.map(|text: &str| Ok(Some(text.chars().next().map_or(0, |first| first as i32))))
    }))
}
