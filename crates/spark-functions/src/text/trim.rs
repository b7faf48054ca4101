//! Trims and pads.

use penstock_core::Result;
use penstock_spark_values::{Arguments, Effort, Expr, ScalarTable, Type, Value, check_length};

use super::unit::Unit;
use super::with_defaults;

pub const FUNCTIONS: ScalarTable = &[
    (&["trim", "btrim"], |call| trim(call, true, true)),
    (&["ltrim"], |call| trim(call, true, false)),
    (&["rtrim"], |call| trim(call, false, true)),
    (&["lpad"], |call| pad(call, true)),
    (&["rpad"], |call| pad(call, false)),
];

fn trim(call: Arguments<'_>, left: bool, right: bool) -> Result<Expr> {
    let mut arguments = with_defaults(&call, &[Type::String, Type::String], &[Expr::string(" ")])?;
    // Only btrim takes the characters last.
    if call.len() == 2 && call.name != "btrim" {
        arguments.reverse();
    }
    let trimmed = Expr::rowwise(call.name, arguments, Type::String, move |rows| {
        rows.map(|(text, characters)| Ok(Some(trimmed(text, characters, left, right))))
    });
    Ok(trimmed.with_effort(Effort::Total))
}

#[inline]
fn trimmed<'a>(text: &'a str, characters: &str, left: bool, right: bool) -> &'a str {
    let is_dropped = |character: char| match characters.as_bytes() {
        [only] => character == char::from(*only),
        _ => characters.contains(character),
    };
    let text = if left { text.trim_start_matches(is_dropped) } else { text };
    if right { text.trim_end_matches(is_dropped) } else { text }
}

fn pad(call: Arguments<'_>, is_left: bool) -> Result<Expr> {
    let is_binary = call.all.iter().step_by(2).all(|own| own.expr.data_type == Type::Binary);
    let default = match is_binary {
        true => Expr::literal(Value::Binary(vec![0]), Type::Binary),
        false => Expr::string(" "),
    };
    let (output, unit) = (default.data_type.clone(), Unit::of(&default.data_type));
    let arguments = with_defaults(&call, &[output.clone(), Type::Int, output.clone()], &[default])?;
    Ok(Expr::rowwise(call.name, arguments, output, move |rows| {
        rows.write(|(value, length, padding): (&[u8], i32, &[u8]), out| {
            let length = length.max(0) as usize;
            let value = &value[..unit.offset(value, length)];
            let (missing, size) = (length - unit.count(value), unit.count(padding).max(1));
            let bytes = missing / size * padding.len() + unit.offset(padding, missing % size);
            check_length(bytes + value.len(), "a pad")?;
            let (before, after) = if is_left { (&[][..], value) } else { (value, &[][..]) };
            out.extend_from_slice(before);
            out.extend(padding.iter().cycle().take(bytes));
            out.extend_from_slice(after);
            Ok(true)
        })
    }))
}
