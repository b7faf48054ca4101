//! Java's `GregorianCalendar`: Julian up to 4 October 1582, Gregorian from the next day, 15 October.
//!
//! An epoch day counts days from 1 January 1970. A weekday is 1 for Sunday to 7 for Saturday.

use crate::Zone;

/// In milliseconds.
pub(crate) const DAY: i64 = 86_400_000;

const CUTOVER_YEAR: i64 = 1582;
const CUTOVER_DAY: i64 = -141_427;
/// The epoch day of 1 March of the year 0, in each calendar. Counting from March puts leap days last.
const GREGORIAN_ORIGIN: i64 = -719_468;
const JULIAN_ORIGIN: i64 = -719_470;
const DAYS_IN_4_YEARS: i64 = 1461;
const DAYS_IN_400_YEARS: i64 = 146_097;

/// How weeks are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WeekRule {
    /// The weekday that a week starts on: 1 for Sunday, 2 for Monday.
    pub first_day: u8,
    /// How many of its days the first week must have in the new year or month.
    pub minimal_days: u8,
}

impl WeekRule {
    pub const ISO: Self = Self { first_day: 2, minimal_days: 4 };

    /// The epoch day on which week 1 starts, for a year or month that starts on `period_start`.
    pub(crate) fn first_week_start(self, period_start: i64) -> i64 {
        let start = weekday_on_or_before(period_start + 6, self.first_day.into());
        if start - period_start >= self.minimal_days.into() { start - 7 } else { start }
    }

    fn week_number(self, period_start: i64, day: i64) -> i32 {
        (day - self.first_week_start(period_start)).div_euclid(7) as i32 + 1
    }
}

/// A date and time on the wall clock. Fields beyond their range roll over, as in a lenient calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Civil {
    /// 0 is 1 BC.
    pub year: i32,
    /// 1 is January.
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub millisecond: i32,
}

impl Civil {
    /// Midnight at the start of a day.
    pub const fn date(year: i32, month: i32, day: i32) -> Self {
        Self { year, month, day, hour: 0, minute: 0, second: 0, millisecond: 0 }
    }

    /// What the clocks in `zone` show at the instant `millis`.
    #[inline]
    pub fn at(millis: i64, zone: Zone) -> Self {
        Self::from_local(zone.to_local(millis))
    }

    #[inline]
    pub(crate) fn from_local(local: i64) -> Self {
        let time = local.rem_euclid(DAY) as u32;
        Self {
            hour: (time / 3_600_000) as i32,
            minute: (time / 60_000 % 60) as i32,
            second: (time / 1000 % 60) as i32,
            millisecond: (time % 1000) as i32,
            ..Self::from_epoch_day(local.div_euclid(DAY))
        }
    }

    #[inline]
    pub(crate) fn from_epoch_day(day: i64) -> Self {
        let (base_year, days) = if day >= CUTOVER_DAY {
            let quarters = 4 * (day - GREGORIAN_ORIGIN) as u64 + 3;
            (
                (quarters / DAYS_IN_400_YEARS as u64 * 100) as i64,
                (quarters % DAYS_IN_400_YEARS as u64 / 4) as u32,
            )
        } else {
            let days = day - JULIAN_ORIGIN;
            (days.div_euclid(DAYS_IN_4_YEARS) * 4, days.rem_euclid(DAYS_IN_4_YEARS) as u32)
        };
        let quarters = 4 * days + 3;
        let (years, day_from_march) =
            (quarters / DAYS_IN_4_YEARS as u32, quarters % DAYS_IN_4_YEARS as u32 / 4);
        let month_from_march = (5 * day_from_march + 2) / 153;
        let day = day_from_march - (153 * month_from_march + 2) / 5 + 1;
        let (month, carry) = if month_from_march < 10 {
            (month_from_march + 3, 0)
        } else {
            (month_from_march - 9, 1)
        };
        Self::date((base_year + i64::from(years + carry)) as i32, month as i32, day as i32)
    }

    /// The instant at which the clocks in `zone` show this. [`Zone::to_instant`] says what happens
    /// around a change of the clocks.
    #[inline]
    pub fn to_millis(&self, zone: Zone) -> i64 {
        let seconds =
            (i64::from(self.hour) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second);
        zone.to_instant(
            self.epoch_day()
                .saturating_mul(DAY)
                .saturating_add(seconds * 1000 + i64::from(self.millisecond)),
        )
    }

    /// Days since 1 January 1970, whatever the time of day.
    #[inline]
    pub fn epoch_day(&self) -> i64 {
        resolve_day(self.year.into(), self.month.into(), |first| first + i64::from(self.day) - 1)
    }

    /// The year as it is printed: 1 for both AD 1 and 1 BC.
    pub fn year_of_era(&self) -> i32 {
        if self.year > 0 { self.year } else { 1_i32.saturating_sub(self.year) }
    }

    /// 1 for Sunday to 7 for Saturday.
    pub fn day_of_week(&self) -> i32 {
        weekday(self.epoch_day()) as i32
    }

    /// 1 for 1 January.
    pub fn day_of_year(&self) -> i32 {
        (self.epoch_day() - year_start(self.year.into()) + 1) as i32
    }

    /// The number of the month's last day.
    pub fn days_in_month(&self) -> i32 {
        last_day_of_month(self.year.into(), self.month.into())
    }

    pub fn week_of_year(&self, rule: WeekRule) -> i32 {
        rule.week_number(year_start(self.week_year(rule).into()), self.epoch_day())
    }

    /// The year that the week belongs to, which around New Year may be the one before or after.
    pub fn week_year(&self, rule: WeekRule) -> i32 {
        let has_begun = |years: i64| {
            self.epoch_day() >= rule.first_week_start(year_start(i64::from(self.year) + years))
        };
        self.year.saturating_add(i32::from(has_begun(1)) - i32::from(!has_begun(0)))
    }

    /// 0 for the days before the month's first week.
    pub fn week_of_month(&self, rule: WeekRule) -> i32 {
        rule.week_number(self.month_start(), self.epoch_day())
    }

    /// 2 on the month's second Monday, second Tuesday and so on.
    pub(crate) fn weekday_in_month(&self) -> i32 {
        ((self.epoch_day() - self.month_start()) / 7 + 1) as i32
    }

    fn month_start(&self) -> i64 {
        Self { day: 1, ..*self }.epoch_day()
    }
}

/// `Calendar.add`. Results beyond the range of an instant stop at its end.
impl Zone {
    /// Keeps the time of day when the clocks change in between.
    pub fn add_days(self, millis: i64, days: i64) -> i64 {
        let moved = millis.saturating_add(days.saturating_mul(DAY));
        let adjusted =
            moved.saturating_add((self.offset_at(millis) - self.offset_at(moved)).into());
        let day = |millis| self.to_local(millis).div_euclid(DAY);
        if day(adjusted) == day(millis).saturating_add(days) { adjusted } else { moved }
    }

    /// A day that the new month lacks becomes its last day.
    pub fn add_months(self, millis: i64, months: i64) -> i64 {
        if months == 0 {
            return millis;
        }
        let civil = Civil::at(millis, self);
        let months = months.saturating_add(i64::from(civil.year) * 12 + i64::from(civil.month) - 1);
        let year = months.div_euclid(12).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        let moved = Civil { year, month: months.rem_euclid(12) as i32 + 1, ..civil };
        Civil { day: moved.day.min(moved.days_in_month()), ..moved }.to_millis(self)
    }

    /// 29 February becomes 28 February in a year that lacks it.
    pub fn add_years(self, millis: i64, years: i64) -> i64 {
        self.add_months(millis, years.saturating_mul(12))
    }
}

/// The epoch day that `from_first` counts to from the first of a month, in the calendar that applies there.
#[inline]
pub(crate) fn resolve_day(year: i64, month: i64, from_first: impl Fn(i64) -> i64) -> i64 {
    let months = year * 12 + month - 3;
    let (years, month_from_march) = (months.div_euclid(12), months.rem_euclid(12));
    let julian_days = years * 365 + years.div_euclid(4) + (153 * month_from_march + 2) / 5;
    let gregorian =
        from_first(GREGORIAN_ORIGIN + julian_days - years.div_euclid(100) + years.div_euclid(400));
    if year >= CUTOVER_YEAR && gregorian >= CUTOVER_DAY {
        gregorian
    } else {
        from_first(JULIAN_ORIGIN + julian_days)
    }
}

/// The epoch day of a valid date after the cutover, in fewer steps than [`resolve_day`] takes.
#[inline(always)]
pub(crate) fn gregorian_epoch_day(year: u32, month: u32, day: u32) -> i64 {
    // No branch, as the months of a column are hard to predict.
    let is_early = u32::from(month <= 2);
    let (years, month_from_march) = (year - is_early, month + 12 * is_early - 3);
    let centuries = years / 100;
    GREGORIAN_ORIGIN
        + i64::from(
            years * 365 + years / 4 - centuries
                + centuries / 4
                + (153 * month_from_march + 2) / 5
                + day
                - 1,
        )
}

pub(crate) fn year_start(year: i64) -> i64 {
    resolve_day(year, 1, |first| first)
}

pub(crate) fn last_day_of_month(year: i64, month: i64) -> i32 {
    let year = year + (month - 1).div_euclid(12);
    match (month - 1).rem_euclid(12) + 1 {
        2 => {
            28 + i32::from(
                year % 4 == 0 && (year < CUTOVER_YEAR || year % 100 != 0 || year % 400 == 0),
            )
        }
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn weekday(day: i64) -> i64 {
    (day + 4).rem_euclid(7) + 1
}

pub(crate) fn weekday_on_or_before(day: i64, wanted: i64) -> i64 {
    day - (weekday(day) - wanted).rem_euclid(7)
}
