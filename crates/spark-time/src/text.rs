//! Writes and reads dates and timestamps as text.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::calendar::MICROS_PER_SECOND;
use penstock_spark_values::{
    Arguments, CastMode, Expr, OnError, Prepared, ScalarTable, Type, cast,
};

use crate::make::on_error;
use crate::zones::now;
use crate::{Moment, Pattern, exactly, in_range};

pub const FUNCTIONS: ScalarTable = &[
    (&["date_format"], date_format),
    (&["from_unixtime"], from_unixtime),
    (&["to_date", "try_to_date"], |call| convert(call, Type::Date)),
    (&["to_timestamp", "try_to_timestamp", "to_timestamp_ltz"], |call| {
        convert(call, Type::Timestamp)
    }),
    (&["to_timestamp_ntz"], |call| convert(call, Type::TimestampNtz)),
    (&["unix_timestamp", "to_unix_timestamp"], unix_timestamp),
];

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";
const SOURCES: &[Type] = &[Type::String, Type::Date, Type::Timestamp, Type::TimestampNtz];

/// `date_format(value, pattern)`, which `to_char` is too for a date or a timestamp.
pub fn date_format(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    write("date_format", call.to(0, &Type::Timestamp)?, 1, &call)
}

fn from_unixtime(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=2)?;
    write(call.name, call.to(0, &Type::Long)?, MICROS_PER_SECOND, &call)
}

/// The second argument, and its compiler.
fn pattern(
    call: &Arguments<'_>,
    compile: fn(&str) -> Result<Pattern>,
) -> Result<(Expr, Prepared<Pattern>)> {
    let text =
        if call.len() > 1 { call.to(1, &Type::String)? } else { Expr::string(DEFAULT_PATTERN) };
    let patterns = Prepared::new(&text, compile);
    Ok((text, patterns))
}

/// `time` counts units of so many microseconds.
fn write(name: &str, time: Expr, unit: i64, call: &Arguments<'_>) -> Result<Expr> {
    let ((text, patterns), zone) = (pattern(call, Pattern::for_formatting)?, call.settings.zone);
    Ok(Expr::rowwise(name, vec![time, text], Type::String, move |rows| {
        let mut patterns = patterns.cursor();
        rows.write(|(time, text): (i64, &str), out| {
            let moment = Moment::instant(time.wrapping_mul(unit), zone);
            patterns.get(text)?.write(&moment, out).map(|()| true)
        })
    }))
}

fn convert(call: Arguments<'_>, output: Type) -> Result<Expr> {
    call.expect(1..=2)?;
    let is_number = call.get(0)?.data_type.is_numeric() && output == Type::Timestamp;
    let value = match (call.len(), is_number) {
        (1, true) => call.get(0)?.clone(),
        (1, false) => call.any_of(0, SOURCES)?,
        (_, true) => return Err(call.mismatch(0, "a string where there is a pattern")),
        _ => {
            let read_as = if output == Type::Date { Type::Timestamp } else { output.clone() };
            read(call.any_of(0, SOURCES)?, read_as, &call)?
        }
    };
    let mode = if call.name.starts_with("try_") { CastMode::Try } else { CastMode::Explicit };
    cast(value, &output, mode, call.settings)
}

fn unix_timestamp(call: Arguments<'_>) -> Result<Expr> {
    call.expect(usize::from(call.name == "to_unix_timestamp")..=2)?;
    let value = match call.len() {
        0 => now(call.settings, Type::Timestamp),
        _ => exactly(&call, 0, SOURCES, "a string, a date or a timestamp")?,
    };
    let instant = read(value, Type::Timestamp, &call)?;
    Ok(Expr::rowwise("unix_timestamp", vec![instant], Type::Long, |rows| {
        rows.map(|micros: i64| Ok(Some(micros / MICROS_PER_SECOND)))
    }))
}

/// A timestamp of either type. The pattern applies to a string only.
fn read(value: Expr, output: Type, call: &Arguments<'_>) -> Result<Expr> {
    let zone = call.settings.zone;
    if value.data_type != Type::String {
        return Ok(Expr::rowwise("as_timestamp", vec![value], output, move |rows| {
            match rows.types[0] {
                Type::Date => rows.map(|days: i32| in_range(zone.start_of_day(days))),
                _ => rows.map(|micros: i64| Ok(Some(micros))),
            }
        }));
    }
    let ((text, patterns), on_error) = (pattern(call, Pattern::for_parsing)?, on_error(call));
    let name = if on_error == OnError::Fail { "to_timestamp" } else { "try_to_timestamp" };
    let lenient = if call.name == "to_date" { "try_to_date" } else { "try_to_timestamp" };
    let is_local = output == Type::TimestampNtz;
    Ok(Expr::rowwise(name, vec![value, text], output, move |rows| {
        let mut patterns = patterns.cursor();
        rows.map(|(value, text): (&str, &str)| {
            let parsed = patterns.get(text)?.parse(value);
            let time =
                parsed.and_then(|own| if is_local { own.local() } else { own.instant(zone) });
            on_error.check(time, || {
                let (value, text) = (quoted(value), quoted(text));
                Error::bad_value(format!("{value} is no time in the pattern {text}"))
                    .condition("CANNOT_PARSE_TIMESTAMP")
                    .hint(format!("{lenient} gives null for such text"))
            })
        })
    }))
}
