//! Turning the fields that were read into an instant, as Java's `Calendar` does.
//!
//! Fields may be missing or contradict each other. Of the combinations that name a day, the one
//! that was completed last counts. A strict mask then demands that every field agrees with the result.

use crate::calendar::{DAY, last_day_of_month, resolve_day, weekday_on_or_before, year_start};
use crate::{Civil, WeekRule, Zone};

#[derive(Clone, Copy)]
pub(super) enum Field {
    Era,
    Year,
    Month,
    WeekOfYear,
    WeekOfMonth,
    Day,
    DayOfYear,
    Weekday,
    WeekdayInMonth,
    AmPm,
    Hour,
    HourOfDay,
    Minute,
    Second,
    Millisecond,
    WeekYear,
}

const FIELD_COUNT: usize = Field::WeekYear as usize + 1;

/// From 13 hours west to 14 hours east.
const STRICT_OFFSETS: std::ops::RangeInclusive<i32> = -13 * 3_600_000..=14 * 3_600_000;

/// What the text says about its offset from UTC.
#[derive(Clone, Copy)]
pub(super) enum Offset {
    OfZone,
    /// The zone's standard offset and this much daylight saving, whatever the season.
    StandardPlus(i32),
    Given(i32),
}

/// The field that picks the day within the year or month.
#[derive(Clone, Copy)]
enum DayBy {
    DayOfMonth,
    WeekOfMonth,
    WeekdayInMonth,
    DayOfYear,
    WeekOfYear,
}

#[derive(Clone)]
pub(super) struct Fields {
    values: [i32; FIELD_COUNT],
    /// The order in which the fields were set, from 1; 0 for one that is not.
    ranks: [usize; FIELD_COUNT],
    last_rank: usize,
    pub zone: Zone,
    pub offset: Offset,
}

impl Fields {
    pub fn new(zone: Zone) -> Self {
        Self {
            values: [0; FIELD_COUNT],
            ranks: [0; FIELD_COUNT],
            last_rank: 0,
            zone,
            offset: Offset::OfZone,
        }
    }

    pub fn set(&mut self, field: Field, value: i32) {
        self.last_rank += 1;
        self.values[field as usize] = value;
        self.ranks[field as usize] = self.last_rank;
    }

    pub fn add_century(&mut self) {
        for field in [Field::Year, Field::WeekYear] {
            self.values[field as usize] = self.values[field as usize].wrapping_add(100);
        }
    }

    fn rank(&self, field: Field) -> usize {
        self.ranks[field as usize]
    }

    /// The rank of a pair that counts only when both are set.
    fn joint_rank(&self, a: Field, b: Field) -> usize {
        if self.rank(a) == 0 || self.rank(b) == 0 { 0 } else { self.rank(a).max(self.rank(b)) }
    }

    fn get(&self, field: Field) -> Option<i64> {
        (self.rank(field) > 0).then(|| self.values[field as usize].into())
    }

    pub fn resolve(&self, week: WeekRule, lenient: bool) -> Option<i64> {
        if self.rank(Field::WeekYear) > self.rank(Field::Year) {
            return self.with_week_date(week, lenient)?.resolve(week, lenient);
        }
        let local = self.epoch_day(week).checked_mul(DAY)?.checked_add(self.time_of_day())?;
        let offset_at = |millis| match self.offset {
            Offset::OfZone => self.zone.offset_at(millis),
            Offset::StandardPlus(saving) => {
                self.zone.offset_at(millis) - self.zone.daylight_saving_at(millis) + saving
            }
            Offset::Given(offset) => offset,
        };
        let millis = match self.offset {
            Offset::OfZone => self.zone.to_instant(local),
            _ => local.checked_sub(offset_at(self.zone.to_instant(local)).into())?,
        };
        (lenient
            || self.agree_with(
                &Civil::from_local(millis.checked_add(offset_at(millis).into())?),
                week,
            ))
        .then_some(millis)
    }

    /// A week year overrules month and day: `YYYY-MM-dd` reads the first day of week 1.
    fn with_week_date(&self, week: WeekRule, lenient: bool) -> Option<Self> {
        let year = self.get(Field::WeekYear)?;
        let mut number = self.get(Field::WeekOfYear).unwrap_or(1);
        let mut weekday = self.get(Field::Weekday).unwrap_or(week.first_day.into());
        if !(1..=7).contains(&weekday) {
            number += lenient.then_some((weekday - 1).div_euclid(7))?;
            weekday = weekday.rem_euclid(7) + 1;
        }
        let date = Civil::from_epoch_day(day_in_week(week, year_start(year), number, weekday));
        let exists =
            (i64::from(date.week_year(week)), i64::from(date.week_of_year(week))) == (year, number);
        if !lenient && !exists {
            return None;
        }
        let mut fields = self.clone();
        fields.set(Field::Era, (date.year > 0).into());
        fields.set(Field::Year, date.year_of_era());
        fields.set(Field::Month, date.month);
        fields.set(Field::Day, date.day);
        Some(fields)
    }

    fn day_by(&self) -> DayBy {
        use Field::{Day, DayOfYear, WeekOfMonth, WeekOfYear, Weekday, WeekdayInMonth};
        let with_weekday = |field| (self.joint_rank(field, Weekday), self.rank(field));
        let complete = [
            ((self.rank(Day), 0), DayBy::DayOfMonth),
            ((self.rank(DayOfYear), 0), DayBy::DayOfYear),
            (with_weekday(WeekOfMonth), DayBy::WeekOfMonth),
            (with_weekday(WeekdayInMonth), DayBy::WeekdayInMonth),
            (with_weekday(WeekOfYear), DayBy::WeekOfYear),
        ];
        let partial = [
            (self.rank(WeekOfMonth), DayBy::WeekOfMonth),
            (self.rank(WeekdayInMonth).max(self.rank(Weekday)), DayBy::WeekdayInMonth),
            (self.rank(WeekOfYear), DayBy::WeekOfYear),
        ];
        let complete =
            complete.into_iter().filter(|((rank, _), _)| *rank > 0).max_by_key(|(ranks, _)| *ranks);
        let partial =
            || partial.into_iter().filter(|(rank, _)| *rank > 0).max_by_key(|(rank, _)| *rank);
        complete
            .map(|(_, by)| by)
            .or_else(|| partial().map(|(_, by)| by))
            .unwrap_or(DayBy::DayOfMonth)
    }

    fn epoch_day(&self, week: WeekRule) -> i64 {
        let or_first = |field| self.get(field).unwrap_or(1);
        let year = self.get(Field::Year).unwrap_or(1970);
        let year = if self.get(Field::Era) == Some(0) { 1 - year } else { year };
        let month = or_first(Field::Month);
        let weekday = self.get(Field::Weekday).unwrap_or(week.first_day.into());
        match self.day_by() {
            DayBy::DayOfMonth => resolve_day(year, month, |first| first + or_first(Field::Day) - 1),
            DayBy::WeekOfMonth => resolve_day(year, month, |first| {
                day_in_week(week, first, or_first(Field::WeekOfMonth), weekday)
            }),
            DayBy::WeekdayInMonth => {
                let days = match or_first(Field::WeekdayInMonth) {
                    nth @ 0.. => 7 * nth,
                    nth_last => i64::from(last_day_of_month(year, month)) + 7 * (nth_last + 1),
                };
                resolve_day(year, month, |first| weekday_on_or_before(first + days - 1, weekday))
            }
            DayBy::DayOfYear => year_start(year) + or_first(Field::DayOfYear) - 1,
            DayBy::WeekOfYear => {
                day_in_week(week, year_start(year), or_first(Field::WeekOfYear), weekday)
            }
        }
    }

    fn time_of_day(&self) -> i64 {
        let value = |field| self.get(field).unwrap_or(0);
        let hour = if self.rank(Field::HourOfDay) > self.joint_rank(Field::Hour, Field::AmPm) {
            value(Field::HourOfDay)
        } else {
            value(Field::Hour) + 12 * value(Field::AmPm)
        };
        ((hour * 60 + value(Field::Minute)) * 60 + value(Field::Second)) * 1000
            + value(Field::Millisecond)
    }

    fn agree_with(&self, civil: &Civil, week: WeekRule) -> bool {
        let is = |field, actual: &dyn Fn() -> i32| {
            self.get(field).is_none_or(|given| given == i64::from(actual()))
        };
        let offset_is_plausible =
            !matches!(self.offset, Offset::Given(offset) if !STRICT_OFFSETS.contains(&offset));
        offset_is_plausible
            && is(Field::Era, &|| (civil.year > 0).into())
            && is(Field::Year, &|| civil.year_of_era())
            && is(Field::Month, &|| civil.month)
            && is(Field::WeekOfYear, &|| civil.week_of_year(week))
            && is(Field::WeekOfMonth, &|| civil.week_of_month(week))
            && is(Field::Day, &|| civil.day)
            && is(Field::DayOfYear, &|| civil.day_of_year())
            && is(Field::Weekday, &|| civil.day_of_week())
            && is(Field::WeekdayInMonth, &|| civil.weekday_in_month())
            && is(Field::AmPm, &|| civil.hour / 12)
            && is(Field::Hour, &|| civil.hour % 12)
            && is(Field::HourOfDay, &|| civil.hour)
            && is(Field::Minute, &|| civil.minute)
            && is(Field::Second, &|| civil.second)
            && is(Field::Millisecond, &|| civil.millisecond)
    }
}

/// The epoch day of `weekday` in week `number` of the year or month that starts on `period_start`.
fn day_in_week(week: WeekRule, period_start: i64, number: i64, weekday: i64) -> i64 {
    weekday_on_or_before(week.first_week_start(period_start) + 6, weekday) + 7 * (number - 1)
}
