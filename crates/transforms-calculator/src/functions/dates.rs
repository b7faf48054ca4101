//! Functions of dates, on the calendar of the run's time zone.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use arrow::array::Array;
use penstock_hop_values::{Locale, Value, ValueType, Zone, dates};
use penstock_masks::{Civil, DateMask};

use crate::program::{DATE, INTEGER, Program, TEXT};

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
const JDE_FIRST_YEAR: i32 = 1900;

pub fn part(zone: Zone, part: impl Fn(Civil) -> i32 + Send + Sync + 'static) -> Program {
    Program::new(&[DATE], ValueType::Integer, move |rows| {
        rows.map(|date, (), ()| Ok(i64::from(part(Civil::at(date, zone)))))
    })
}

pub fn change(zone: Zone, change: impl Fn(Civil) -> Civil + Send + Sync + 'static) -> Program {
    Program::new(&[DATE], ValueType::Date, move |rows| {
        rows.map(|date, (), ()| Ok(change(Civil::at(date, zone)).to_millis(zone)))
    })
}

/// As in Java, the amount is cut to 32 bits.
pub fn add(add: impl Fn(i64, i64) -> i64 + Send + Sync + 'static) -> Program {
    Program::new(&[DATE, INTEGER], ValueType::Date, move |rows| {
        rows.map(|date, amount: i64, ()| Ok(add(date, i64::from(amount as i32))))
    })
}

/// Unlike the other additions, Hop refuses a null here on purpose.
pub fn add_months(zone: Zone) -> Program {
    let compute = add(move |date, months| zone.add_months(date, months)).compute;
    Program::new(&[DATE, INTEGER], ValueType::Date, move |rows| {
        for row in
            rows.nulls().iter().flat_map(|nulls| (0..nulls.len()).filter(|row| nulls.is_null(*row)))
        {
            rows.fail(row, "months cannot be added with a null".into());
        }
        compute(rows)
    })
    .fallible()
}

pub fn add_time(locale: Locale) -> Program {
    Program::new(&[DATE, TEXT, TEXT], ValueType::Date, move |rows| {
        let (dates, times, patterns) = (dates(rows.operand(0)?)?, rows.texts(1)?, rows.texts(2)?);
        let mut masks = HashMap::new();
        rows.each(|row| {
            if dates.is_null(row) {
                return Ok(Value::Null);
            }
            let [time, pattern] = [times, patterns].map(|texts| {
                Some(texts.value(row)).filter(|text| texts.is_valid(row) && !text.is_empty())
            });
            let Some(time) = time else { return Ok(Value::Date(dates.value(row))) };
            let pattern = pattern.unwrap_or("HH:mm:ss");
            let mask = match masks.entry(pattern) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(DateMask::new(pattern, locale, Zone::UTC, false)?),
            };
            let (millis, _) = mask
                .parse(time)
                .ok_or_else(|| format!("the time does not fit the mask {pattern}"))?;
            Ok(Value::Date(dates.value(row).wrapping_add(i64::from(millis as i32))))
        })
    })
    .fallible()
}

/// Counts on the wall clock, so a day on which the clocks change is still one day.
pub fn difference<const UNIT: i64>(zone: Zone) -> Program {
    Program::new(&[DATE, DATE], ValueType::Integer, move |rows| {
        rows.map(|a, b, ()| Ok(zone.to_local(a).wrapping_sub(zone.to_local(b)) / UNIT))
    })
}

pub fn working_days(zone: Zone) -> Program {
    Program::new(&[DATE, DATE], ValueType::Integer, move |rows| {
        rows.map(|a: i64, b: i64, ()| {
            let (from, to) = (zone.to_local(a.min(b)), zone.to_local(a.max(b)));
            let first = from.div_euclid(DAY);
            let last = first + to.saturating_sub(from).max(0) / DAY;
            let count = weekdays_before(last + 1) - weekdays_before(first);
            Ok(if b > a { -count } else { count })
        })
    })
}

/// Counts from Monday 29 December 1969 up to a day since 1970.
fn weekdays_before(day: i64) -> i64 {
    (day + 3).div_euclid(7) * 5 + (day + 3).rem_euclid(7).min(5)
}

pub fn to_jde(zone: Zone) -> Program {
    Program::new(&[DATE], ValueType::Integer, move |rows| {
        rows.map(|date, (), ()| match Civil::at(date, zone) {
            at if at.year < JDE_FIRST_YEAR => Err("JD Edwards dates start in 1900".into()),
            at => Ok(i64::from(at.year - JDE_FIRST_YEAR) * 1000 + i64::from(at.day_of_year())),
        })
    })
    .fallible()
}

pub fn from_jde(zone: Zone) -> Program {
    let date = move |julian: i64| {
        let julian = i32::try_from(julian).ok()?;
        let (year, day) = (JDE_FIRST_YEAR + julian / 1000, julian % 1000);
        let is_in_year = (1..=Civil::date(year, 12, 31).day_of_year()).contains(&day);
        is_in_year.then(|| Civil::date(year, 1, day).to_millis(zone))
    };
    Program::new(&[INTEGER], ValueType::Date, move |rows| {
        rows.map(|julian, (), ()| {
            date(julian).ok_or_else(|| "it is not a JD Edwards date, CYYDDD".into())
        })
    })
    .fallible()
}
