//! `Date`, `Timestamp`, and the classes that format dates and numbers.

use penstock_hop_values::{Locale, Rounding};
use penstock_masks::java::parse_timestamp;
use penstock_masks::{Civil, DateMask, NumberMask};

use super::operators::conversion;
use super::types::{Arguments, Type};
use super::{Method, boolean, int, long, method};
use crate::cache::Cache;
use crate::code::{Row, now};
use crate::value::{Outcome, Value, nanos_of, timestamp};

const BAD_PATTERN: &str = "java.lang.IllegalArgumentException: the pattern is not valid";

pub fn function_of(class: &str, name: &str, given: Arguments) -> Option<Method> {
    Some(match (class, name) {
        ("System", "currentTimeMillis") if given.fit("") => long(|_| Ok(now())),
        ("Date", "new") if given.fit("") => method(Type::Date, |_| Ok(Value::Date(now()))),
        ("Date", "new") if given.fit("J") => method(Type::Date, |row| row.long(0).map(Value::Date)),
        ("Date", "new") if given.fit("III|IIIII|IIIIII") => method(Type::Date, |row| {
            let part = |index| if index < row.count() { row.int(index) } else { Ok(0) };
            let day = Civil::date(part(0)?.wrapping_add(1900), part(1)?.wrapping_add(1), part(2)?);
            let time = Civil { hour: part(3)?, minute: part(4)?, second: part(5)?, ..day };
            Ok(Value::Date(time.to_millis(row.space.zone)))
        }),
        ("Timestamp", "new") if given.fit("J") => {
            method(Type::Timestamp, |row| Ok(Value::Timestamp(row.long(0)?, 0)))
        }
        ("Timestamp", "valueOf") if given.fit("S") => method(Type::Timestamp, |row| {
            let nanos = parse_timestamp(row.string(0)?, row.space.zone);
            nanos.map(timestamp).ok_or("java.lang.IllegalArgumentException: not a timestamp")
        }),
        // The locale follows the pattern, after a character that no pattern holds.
        ("SimpleDateFormat", "new") if given.fit("SL") => method(Type::SimpleDateFormat, |row| {
            row.space.display(format_args!("{}\0{}", row.string(0)?, row.string(1)?))
        }),
        ("SimpleDateFormat", "new") if given.fit("S") => conversion(Type::SimpleDateFormat),
        ("DecimalFormat", "new") if given.fit("S") => conversion(Type::DecimalFormat),
        _ => return None,
    })
}

pub fn method_of(kind: Type, name: &str, given: Arguments) -> Option<Method> {
    let part =
        |of: fn(Civil) -> i32| int(move |row| Ok(of(Civil::at(row.millis(0)?, row.space.zone))));
    Some(match (kind, name) {
        (Type::SimpleDateFormat, "format") if given.fit("T") => {
            masked(Type::String, |row, mask| {
                let millis = row.millis(1)?;
                row.space.utf8(|out| mask.format(millis, out))
            })
        }
        (Type::SimpleDateFormat, "parse") if given.fit("S") => masked(Type::Date, |row, mask| {
            Ok(Value::Date(mask.parse(row.string(1)?).ok_or("java.text.ParseException")?.0))
        }),
        (Type::DecimalFormat, "format") if given.fit("D|B") => format_number(),
        _ if !kind.fits(Type::Date) => return None,
        (_, "before") if given.fit("T") => boolean(|row| Ok(nanos(row, 0)? < nanos(row, 1)?)),
        (_, "after") if given.fit("T") => boolean(|row| Ok(nanos(row, 0)? > nanos(row, 1)?)),
        (_, "compareTo") if given.fit("T") => {
            int(|row| Ok(nanos(row, 0)?.cmp(&nanos(row, 1)?) as i32))
        }
        _ if !given.fit("") => return None,
        (Type::Timestamp, "getNanos") => {
            int(|row| Ok(nanos(row, 0)?.rem_euclid(1_000_000_000) as i32))
        }
        (_, "getTime") => long(|row| row.millis(0)),
        (_, "getYear") => part(|civil| civil.year_of_era() - 1900),
        (_, "getMonth") => part(|civil| civil.month - 1),
        (_, "getDate") => part(|civil| civil.day),
        (_, "getDay") => part(|civil| civil.day_of_week() - 1),
        (_, "getHours") => part(|civil| civil.hour),
        (_, "getMinutes") => part(|civil| civil.minute),
        (_, "getSeconds") => part(|civil| civil.second),
        _ => return None,
    })
}

fn nanos<'a>(row: &Row<'_, 'a>, index: usize) -> Outcome<'a, i128> {
    let beyond = if let Value::Timestamp(_, beyond) = row.raw(index) { beyond } else { 0 };
    Ok(nanos_of(row.millis(index)?, beyond))
}

fn masked(result: Type, body: for<'a> fn(&Row<'_, 'a>, &DateMask) -> Outcome<'a>) -> Method {
    let masks = Cache::new();
    method(result, move |row| {
        let (key, space) = (row.string(0)?, row.space);
        let compile = || {
            let (pattern, locale) = match key.split_once('\0') {
                Some((pattern, locale)) => (pattern, Locale::parse(locale)?),
                None => (key, space.locale),
            };
            DateMask::new(pattern, locale, space.zone, true)
        };
        masks.with(key, compile, |mask| body(row, mask.as_ref().map_err(|_| BAD_PATTERN)?))
    })
}

fn format_number() -> Method {
    let masks = Cache::new();
    method(Type::String, move |row| {
        let (pattern, space) = (row.string(0)?, row.space);
        let compile =
            || NumberMask::new(pattern, &space.locale.number_symbols(), Rounding::HalfEven);
        masks.with(pattern, compile, |mask| {
            let mask = mask.as_ref().map_err(|_| BAD_PATTERN)?;
            let mut written = Ok(Ok(()));
            let text = space.utf8(|out| {
                written = match row.raw(1) {
                    Value::Decimal(_) => row.decimal(1).map(|n| mask.format_decimal(&n, out)),
                    Value::Int(_) | Value::Long(_) => row.long(1).map(|n| mask.format_i64(n, out)),
                    _ => row.double(1).map(|n| mask.format_f64(n, out)),
                };
            });
            written?.map_err(|error| space.error(error)).and(text)
        })
    })
}
