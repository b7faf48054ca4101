//! Numbers as text, by a pattern.

use penstock_core::{Error, Result, quoted};
use penstock_masks::{Decimal, Locale, NumberMask, Rounding};
use penstock_spark_values::{Arguments, CastMode, Expr, OnError, ScalarTable, Type, Value, cast};

use super::encodings::binary_to_char;
use super::number_pattern::NumberPattern;

pub const FUNCTIONS: ScalarTable = &[
    (&["to_number"], |call| to_number(call, OnError::Fail)),
    (&["try_to_number"], |call| to_number(call, OnError::Null)),
    (&["to_char", "to_varchar"], to_char),
    (&["format_number"], format_number),
];

const MOST_DECIMALS: i64 = 10_000;

/// The second argument, unless it is null.
fn pattern(call: &Arguments<'_>) -> Result<Option<(NumberPattern, String)>> {
    match call.constant(1, &Type::String)? {
        Value::String(text) => Ok(Some((NumberPattern::new(&text)?, text))),
        _ => Ok(None),
    }
}

fn to_number(call: Arguments<'_>, on_error: OnError) -> Result<Expr> {
    call.expect(2..=2)?;
    let text = call.to(0, &Type::String)?;
    let Some((pattern, written)) = pattern(&call)? else {
        return Ok(Expr::null(Type::Decimal(10, 0)));
    };
    let name = format!("{}[{written}]", call.name);
    Ok(Expr::rowwise(name, vec![text], pattern.data_type()?, move |rows| {
        rows.map(|text: &str| {
            on_error.check(pattern.read(text), || {
                let message =
                    format!("{} does not fit the format {}", quoted(text), quoted(&written));
                Error::bad_value(message)
                    .condition("INVALID_FORMAT.MISMATCH_INPUT")
                    .hint("try_to_number gives null for such a value")
            })
        })
    }))
}

fn to_char(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    let value = call.get(0)?.clone();
    let (precision, scale) = match &value.data_type {
        Type::Date | Type::Timestamp | Type::TimestampNtz => {
            return penstock_spark_time::date_format(call);
        }
        Type::Binary => return binary_to_char(&call),
        Type::String | Type::Null => (Type::MAX_PRECISION, 18),
        other => {
            other.as_decimal().ok_or_else(|| call.mismatch(0, "a number, a time or a binary"))?
        }
    };
    let value = cast(value, &Type::Decimal(precision, scale), CastMode::Explicit, call.settings)?;
    let Some((pattern, written)) = pattern(&call)? else { return Ok(Expr::null(Type::String)) };
    Ok(Expr::rowwise(format!("to_char[{written}]"), vec![value], Type::String, move |rows| {
        rows.write(|unscaled: i128, out| {
            pattern.write(unscaled, scale, out);
            Ok(true)
        })
    }))
}

fn format_number(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    let (number, format) = (call.get(0)?.clone(), call.get(1)?.clone());
    let scale = match number.data_type {
        Type::Decimal(_, scale) => scale,
        ref other if other.is_numeric() || *other == Type::Null => 0,
        _ => return Err(call.mismatch(0, "a number")),
    };
    if !matches!(format.data_type, Type::Int | Type::String | Type::Null) {
        return Err(call.mismatch(1, "an int or a string"));
    }
    let symbols = Locale::US.number_symbols();
    Ok(Expr::rowwise("format_number", vec![number, format], Type::String, move |rows| {
        let (mut last, mut mask) = (Value::Null, None);
        rows.write_rows(&mut |row, out| {
            let [number, format] = [0, 1].map(|at| rows.arguments[at].value(&rows.types[at], row));
            if format != last && !number.is_null() {
                let compile = |own: String| NumberMask::new(&own, &symbols, Rounding::HalfEven);
                mask = java_pattern(&format)?.map(compile).transpose().map_err(Error::invalid)?;
                last = format;
            }
            let written = match (&mask, number) {
                (Some(mask), Value::Integer(number)) => mask.format_i64(number, out),
                (Some(mask), Value::Double(number)) => mask.format_f64(number, out),
                (Some(mask), Value::Decimal(unscaled)) => Decimal::new(unscaled, scale.into())
                    .and_then(|number| mask.format_decimal(&number, out)),
                _ => return Ok(false),
            };
            written.map(|()| true).map_err(Error::bad_value)
        })
    }))
}

/// There is none for a null, or for a negative number of decimals.
fn java_pattern(format: &Value) -> Result<Option<String>> {
    const WHOLE: &str = "#,##0";
    Ok(match format {
        Value::String(pattern) if !pattern.is_empty() => Some(pattern.clone()),
        Value::String(_) | Value::Integer(0) => Some(WHOLE.to_owned()),
        Value::Integer(decimals @ 1..=MOST_DECIMALS) => {
            Some(format!("{WHOLE}.{}", "0".repeat(*decimals as usize)))
        }
        Value::Integer(1..) => {
            let message = format!("format_number writes at most {MOST_DECIMALS} decimals");
            return Err(Error::limit(message));
        }
        _ => None,
    })
}
