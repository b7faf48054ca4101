//! Functions that take a regular expression.

use penstock_core::{Error, Result};
use penstock_masks::{Captures, JavaRegex, RegexError, Replacement};
use penstock_spark_values::{Arguments, Expr, Prepared, ScalarTable, Type};

use super::unit::Unit;
use super::{string_arrays, with_defaults};

pub const FUNCTIONS: ScalarTable = &[
    (&["rlike", "regexp", "regexp_like"], rlike),
    (&["regexp_extract"], extract),
    (&["regexp_extract_all"], extract_all),
    (&["regexp_substr"], substr),
    (&["regexp_instr"], instr),
    (&["regexp_count"], count),
    (&["regexp_replace"], replace),
    (&["split"], split),
];

pub fn compile(pattern: &str) -> Result<JavaRegex> {
    JavaRegex::new(pattern).map_err(|error| {
        Error::invalid(error)
            .condition("INVALID_PARAMETER_VALUE.PATTERN")
            .hint(r"a backslash is written twice in a string, as in '\\d', or once in r'\d'")
    })
}

/// A match may give up after too much backtracking.
pub fn matched<T>(outcome: Result<T, RegexError>) -> Result<T> {
    outcome.map_err(Error::limit)
}

/// A text, a pattern and, if it has a `default`, a number.
fn bind(call: &Arguments<'_>, default: Option<i32>) -> Result<(Vec<Expr>, Prepared<JavaRegex>)> {
    let defaults = Vec::from_iter(default.map(Expr::int));
    let types = &[Type::String, Type::String, Type::Int][..2 + defaults.len()];
    let arguments = with_defaults(call, types, &defaults)?;
    let regex = Prepared::new(&arguments[1], compile);
    Ok((arguments, regex))
}

fn rlike(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, None)?;
    Ok(Expr::rowwise("rlike", arguments, Type::Boolean, move |rows| {
        let mut regex = regex.cursor();
        rows.map(|(text, pattern): (&str, &str)| {
            Ok(Some(matched(regex.get(pattern)?.find(text))?.is_some()))
        })
    }))
}

/// A group that took no part in the match is empty.
fn group<'a>(regex: &JavaRegex, found: &Captures<'a>, number: i32) -> Result<&'a str> {
    match usize::try_from(number) {
        Ok(number) if number <= regex.group_count() => Ok(found.get(number).unwrap_or_default()),
        _ => Err(Error::bad_value(format!("the pattern has no group {number}"))
            .condition("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX")
            .hint("group 0 is the whole match")),
    }
}

fn extract(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, Some(1))?;
    Ok(Expr::rowwise("regexp_extract", arguments, Type::String, move |rows| {
        let mut regex = regex.cursor();
        rows.map(|(text, pattern, number)| {
            let regex = regex.get(pattern)?;
            let found = matched(regex.captures(text))?;
            found.map_or(Ok(""), |found| group(regex, &found, number)).map(Some)
        })
    }))
}

fn extract_all(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, Some(1))?;
    Ok(Expr::rowwise("regexp_extract_all", arguments, Type::array(Type::String), move |rows| {
        let mut regex = regex.cursor();
        string_arrays(rows, |(text, pattern, number)| {
            let regex = regex.get(pattern)?;
            let all = matched(regex.captures_all(text))?;
            all.iter().map(|found| group(regex, found, number)).collect()
        })
    }))
}

fn substr(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, None)?;
    Ok(Expr::rowwise("regexp_substr", arguments, Type::String, move |rows| {
        let mut regex = regex.cursor();
        rows.map(|(text, pattern)| {
            let found = matched(regex.get(pattern)?.find(text))?;
            Ok(found.filter(|found| !found.is_empty()).and_then(|found| str::get(text, found)))
        })
    }))
}

/// Spark ignores the group.
fn instr(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, Some(0))?;
    Ok(Expr::rowwise("regexp_instr", arguments, Type::Int, move |rows| {
        let mut regex = regex.cursor();
        rows.map(|(text, pattern, _): (&str, &str, i32)| {
            let found = matched(regex.get(pattern)?.find(text))?;
            Ok(Some(found.map_or(0, |found| text[..found.start].chars().count() as i32 + 1)))
        })
    }))
}

fn count(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, None)?;
    Ok(Expr::rowwise("regexp_count", arguments, Type::Int, move |rows| {
        let mut regex = regex.cursor();
        rows.map(|(text, pattern): (&str, &str)| {
            Ok(Some(matched(regex.get(pattern)?.captures_all(text))?.len() as i32))
        })
    }))
}

fn replace(call: Arguments<'_>) -> Result<Expr> {
    let types = [Type::String, Type::String, Type::String, Type::Int];
    let arguments = with_defaults(&call, &types, &[Expr::int(1)])?;
    if call.len() == 4 && call.constant(3, &Type::Int)?.as_integer().is_some_and(|own| own < 1) {
        return Err(Error::invalid("the position of regexp_replace counts from 1")
            .condition("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE"));
    }
    let regex = Prepared::new(&arguments[1], compile);
    Ok(Expr::rowwise("regexp_replace", arguments, Type::String, move |rows| {
        let is_constant = rows.arguments[1..3].iter().all(|own| own.is_constant());
        let (mut regex, mut compiled, mut changed) = (regex.cursor(), None, String::new());
        rows.write(|(text, pattern, new, position): (&str, &str, &str, i32), out| {
            let regex = regex.get(pattern)?;
            compiled.take_if(|_| !is_constant);
            let new = compiled.get_or_insert_with(|| Replacement::new(new, regex));
            let (kept, rest) =
                text.split_at(Unit::Character.offset(text.as_bytes(), position as usize - 1));
            changed.clear();
            let is_changed = (position == 1 || !rest.is_empty())
                && regex
                    .replace_into(rest, new, usize::MAX, &mut changed)
                    .map_err(|error| Error::bad_value(error).condition("INVALID_REGEXP_REPLACE"))?;
            out.extend_from_slice(kept.as_bytes());
            out.extend_from_slice(if is_changed { &changed } else { rest }.as_bytes());
            Ok(true)
        })
    }))
}

pub fn split(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, regex) = bind(&call, Some(-1))?;
    Ok(Expr::rowwise("split", arguments, Type::array(Type::String), move |rows| {
        let mut regex = regex.cursor();
        string_arrays(rows, |(text, pattern, limit)| {
            let limit = if i32::is_positive(limit) { limit } else { i32::MAX };
            let mut parts = matched(regex.get(pattern)?.split(text, limit))?;
            // An empty pattern gives the characters, without the empty text after the last.
            if str::is_empty(pattern) && parts.len() > 1 {
                parts.pop_if(|last| last.is_empty());
            }
            Ok(parts)
        })
    }))
}
