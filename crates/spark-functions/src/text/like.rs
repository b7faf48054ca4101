//! `LIKE` and `ILIKE`.

use std::sync::Arc;

use arrow::compute::kernels::comparison;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, ScalarTable, Type};

use super::case::lower;

pub const FUNCTIONS: ScalarTable = &[(&["like", "ilike"], like)];

fn like(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    let (mut text, mut pattern) = (call.to(0, &Type::String)?, call.to(1, &Type::String)?);
    if call.name == "ilike" {
        (text, pattern) = (lower(text), lower(pattern));
    }
    let escape = if call.len() == 3 { escape(&call)? } else { '\\' };
    let pattern =
        Expr::rowwise(format!("pattern[{escape}]"), vec![pattern], Type::String, move |rows| {
            rows.map(|pattern: &str| with_backslashes(pattern, escape).map(Some))
        });
    Ok(Expr::call("like", vec![text, pattern], Type::Boolean, |values, _| {
        Ok(Arc::new(comparison::like(&values[0], &values[1])?))
    }))
}

fn escape(call: &Arguments<'_>) -> Result<char> {
    let escape = call.constant(2, &Type::String)?;
    escape.as_str().and_then(|text| text.parse().ok()).ok_or_else(|| {
        Error::invalid("the escape must be one character").condition("INVALID_ESCAPE_CHAR")
    })
}

/// Arrow's escape is always a backslash, and it may stand before any character.
fn with_backslashes(pattern: &str, escape: char) -> Result<String> {
    let misplaced = |place: &str| {
        Error::bad_value(format!("in the pattern {}, {escape} escapes nothing", quoted(pattern)))
            .condition(&format!("INVALID_FORMAT.ESC_{place}"))
            .hint("it may stand before %, _ or itself")
    };
    let (mut characters, mut rewritten) = (pattern.chars(), String::with_capacity(pattern.len()));
    while let Some(mut character) = characters.next() {
        let is_escaped = character == escape;
        if is_escaped {
            character = characters.next().ok_or_else(|| misplaced("AT_THE_END"))?;
            if ![escape, '%', '_'].contains(&character) {
                return Err(misplaced("IN_THE_MIDDLE"));
            }
        }
        if character == '\\' || is_escaped && matches!(character, '%' | '_') {
            rewritten.push('\\');
        }
        rewritten.push(character);
    }
    Ok(rewritten)
}
