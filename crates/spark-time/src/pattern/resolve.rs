//! Makes a date and a time of the fields that were read.

use std::ops::RangeInclusive;

use penstock_spark_values::Zone;
use penstock_spark_values::calendar::{self, Date, MICROS_PER_SECOND};

use super::{JULIAN_EPOCH, Unit};

/// What a text said. The parts that it lacked are those of midnight on 1 January 1970.
#[derive(Clone, Copy, Debug)]
pub struct Parsed {
    pub days: i32,
    /// Since midnight.
    pub micros: i64,
    pub zone: Option<Zone>,
}

impl Parsed {
    pub fn local(self) -> Option<i64> {
        calendar::join(self.days, self.micros)
    }

    /// The text's own zone overrides `zone`.
    pub fn instant(self, zone: Zone) -> Option<i64> {
        self.zone.unwrap_or(zone).to_instant(self.local()?)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Fields {
    values: [Option<i32>; Unit::COUNT],
    pub offset: Option<Zone>,
    pub zone: Option<Zone>,
}

impl Fields {
    /// `None` if the unit has another value already.
    pub fn set(&mut self, unit: Unit, value: i64) -> Option<()> {
        let value = i32::try_from(value).ok()?;
        (*self.values[unit as usize].get_or_insert(value) == value).then_some(())
    }

    /// The outer `None` is for a value out of range.
    fn get(&self, unit: Unit, range: RangeInclusive<i32>) -> Option<Option<i64>> {
        let value = self.values[unit as usize];
        value.is_none_or(|value| range.contains(&value)).then_some(value.map(i64::from))
    }

    pub fn resolve(mut self) -> Option<Parsed> {
        let minute = self.get(Unit::Minute, 0..=59)?.unwrap_or(0);
        let second = self.get(Unit::Second, 0..=59)?.unwrap_or(0);
        let nanos = self.get(Unit::Nanosecond, 0..=i32::MAX)?.unwrap_or(0);
        let micros =
            ((self.hour()? * 60 + minute) * 60 + second) * MICROS_PER_SECOND + nanos / 1000;
        Some(Parsed { days: self.days()?, micros, zone: self.zone.or(self.offset) })
    }

    fn hour(&mut self) -> Option<i64> {
        if let Some(hour) = self.get(Unit::ClockHour, 1..=24)? {
            self.set(Unit::Hour, hour % 24)?;
        }
        if let Some(hour) = self.get(Unit::ClockHourOfHalf, 1..=12)? {
            self.set(Unit::HourOfHalf, hour % 12)?;
        }
        if let Some(hour) = self.get(Unit::Hour, 0..=23)? {
            self.set(Unit::HalfDay, hour / 12)?;
            self.set(Unit::HourOfHalf, hour % 12)?;
        }
        let half = self.get(Unit::HalfDay, 0..=1)?.unwrap_or(0);
        Some(half * 12 + self.get(Unit::HourOfHalf, 0..=11)?.unwrap_or(0))
    }

    fn days(&mut self) -> Option<i32> {
        let era = self.get(Unit::Era, 0..=1)?;
        if let (Some(era), Some(year)) = (era, self.get(Unit::YearOfEra, 1..=i32::MAX)?) {
            self.set(Unit::Year, if era == 1 { year } else { 1 - year })?;
        }
        let year = self.values[Unit::Year as usize].unwrap_or(1970);
        let last_day = 365 + i32::from(calendar::is_leap_year(year));
        let counted =
            match (self.values[Unit::JulianDay as usize], self.get(Unit::DayOfYear, 1..=last_day)?)
            {
                (Some(day), _) => day.checked_sub(JULIAN_EPOCH as i32)?,
                (_, Some(day)) => {
                    Date { year, month: 1, day: 1 }.to_days()?.checked_add(day as i32 - 1)?
                }
                (None, None) => {
                    let month = self.get(Unit::Month, 1..=12)?.unwrap_or(1) as u32;
                    let day = self.get(Unit::Day, 1..=31)?.unwrap_or(1) as u32;
                    return Date { year, month, day }.to_days();
                }
            };
        let date = Date::from_days(counted);
        self.set(Unit::Year, date.year.into())?;
        self.set(Unit::Month, date.month.into())?;
        self.set(Unit::Day, date.day.into())?;
        Some(counted)
    }
}
