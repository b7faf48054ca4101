//! Writes a date or a time by a pattern.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::calendar::{self, Date, MICROS_PER_HOUR, MICROS_PER_SECOND};
use penstock_spark_values::{Zone, format};

use super::{Item, JULIAN_EPOCH, Number, Pattern, Style, Unit, zone};
use crate::fields::day_of_year;

/// A date, perhaps with a time, and that perhaps in a zone.
#[derive(Clone, Copy)]
pub struct Moment {
    days: i32,
    date: Date,
    micros: Option<i64>,
    instant: Option<(i64, Zone)>,
}

impl Moment {
    pub fn date(days: i32) -> Self {
        Self { days, date: Date::from_days(days), micros: None, instant: None }
    }

    pub fn local(local: i64) -> Self {
        let (days, micros) = calendar::split(local);
        Self { micros: Some(micros), ..Self::date(days) }
    }

    pub fn instant(instant: i64, zone: Zone) -> Self {
        Self { instant: Some((instant, zone)), ..Self::local(zone.to_local(instant)) }
    }

    fn get(&self, unit: Unit) -> Option<i64> {
        let (year, month, day) =
            (i64::from(self.date.year), i64::from(self.date.month), i64::from(self.date.day));
        let hour = || Some(self.micros? / MICROS_PER_HOUR);
        Some(match unit {
            Unit::Era => i64::from(year > 0),
            Unit::YearOfEra if year <= 0 => 1 - year,
            Unit::YearOfEra | Unit::Year => year,
            Unit::Quarter => (month + 2) / 3,
            Unit::Month => month,
            Unit::Day => day,
            Unit::DayOfYear => day_of_year(self.days).into(),
            Unit::AlignedDay => (day - 1) % 7 + 1,
            Unit::Weekday => i64::from(calendar::weekday(self.days) + 1) % 7,
            Unit::JulianDay => i64::from(self.days) + JULIAN_EPOCH,
            Unit::HalfDay => hour()? / 12,
            Unit::Hour => hour()?,
            Unit::ClockHour => (hour()? + 23) % 24 + 1,
            Unit::HourOfHalf => hour()? % 12,
            Unit::ClockHourOfHalf => (hour()? + 11) % 12 + 1,
            Unit::Minute => self.micros? / MICROS_PER_SECOND / 60 % 60,
            Unit::Second => self.micros? / MICROS_PER_SECOND % 60,
            Unit::Nanosecond => self.micros? % MICROS_PER_SECOND * 1000,
        })
    }
}

impl Pattern {
    /// Fails if the pattern shows a time or a zone that `moment` lacks.
    pub fn write(&self, moment: &Moment, out: &mut Vec<u8>) -> Result<()> {
        write(&self.items, moment, out).ok_or_else(|| {
            let pattern = quoted(&self.text);
            let message =
                format!("the pattern {pattern} has a time or a zone that the value lacks");
            Error::invalid(message)
        })
    }
}

fn write(items: &[Item], moment: &Moment, out: &mut Vec<u8>) -> Option<()> {
    for item in items {
        match item {
            Item::Literal(text) => out.extend_from_slice(text.as_bytes()),
            Item::Number(number) => write_number(number, moment.get(number.unit)?, out),
            Item::Name(unit, is_long) => {
                let (names, first) = unit.names(*is_long);
                out.extend_from_slice(names.get((moment.get(*unit)? - first) as usize)?.as_bytes());
            }
            Item::Offset(style) => {
                let (instant, zone) = moment.instant?;
                style.write(zone.offset_at(instant), out);
            }
            Item::ZoneId => out.extend_from_slice(moment.instant?.1.to_string().as_bytes()),
            Item::ZoneName { is_long } => {
                let (instant, zone) = moment.instant?;
                zone::write_name(zone, instant, *is_long, out);
            }
            Item::Optional(inner) => {
                let start = out.len();
                write(inner, moment, out).unwrap_or_else(|| out.truncate(start));
            }
        }
    }
    Some(())
}

fn write_number(number: &Number, value: i64, out: &mut Vec<u8>) {
    let mut size = value.unsigned_abs();
    match number.style {
        Style::Century => size %= 100,
        Style::Fraction => size /= 10_u64.pow(9 - number.most as u32),
        _ if value < 0 => out.push(b'-'),
        Style::PlusIfWide if size >= 10_u64.pow(number.least as u32) => out.push(b'+'),
        _ => {}
    }
    format::padded(size, number.least, out);
}
