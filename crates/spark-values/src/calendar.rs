//! The proleptic Gregorian calendar. Dates are days since 1970, and times are microseconds.

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

const DAYS_PER_ERA: i64 = 146_097;
/// From 1 March of the year 0, with which an era of 400 years starts.
const DAYS_TO_1970: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

impl Date {
    #[inline]
    pub fn from_days(days: i32) -> Self {
        let shifted = i64::from(days) + DAYS_TO_1970;
        let (era, of_era) = (shifted.div_euclid(DAYS_PER_ERA), shifted.rem_euclid(DAYS_PER_ERA));
        let of_era = of_era as u32;
        let year = (of_era - of_era / 1460 + of_era / 36_524 - of_era / 146_096) / 365;
        let of_year = of_era - (365 * year + year / 4 - year / 100);
        let from_march = (5 * of_year + 2) / 153;
        let month = if from_march < 10 { from_march + 3 } else { from_march - 9 };
        Self {
            year: era as i32 * 400 + year as i32 + i32::from(month <= 2),
            month,
            day: of_year - (153 * from_march + 2) / 5 + 1,
        }
    }

    /// `None` if there is no such day, or if it is too far away.
    #[inline]
    pub fn to_days(self) -> Option<i32> {
        let Self { year, month, day } = self;
        if !(1..=12).contains(&month) || !(1..=days_in_month(year, month)).contains(&day) {
            return None;
        }
        let year = i64::from(year) - i64::from(month <= 2);
        let (era, of_era) = (year.div_euclid(400), year.rem_euclid(400));
        let of_year = i64::from((153 * ((month + 9) % 12) + 2) / 5 + day - 1);
        let days = era * DAYS_PER_ERA + of_era * 365 + of_era / 4 - of_era / 100 + of_year;
        (days - DAYS_TO_1970).try_into().ok()
    }
}

#[inline]
pub fn is_leap_year(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

#[inline]
pub fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(is_leap_year(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// 0 for a Monday.
#[inline]
pub fn weekday(days: i32) -> u32 {
    (i64::from(days) + 3).rem_euclid(7) as u32
}

/// A day past the end of the new month becomes its last.
pub fn add_months(days: i32, months: i64) -> Option<i32> {
    let date = Date::from_days(days);
    let months = months.checked_add(i64::from(date.year) * 12 + i64::from(date.month) - 1)?;
    let (year, month) = (months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as u32 + 1);
    Date { year, month, day: date.day.min(days_in_month(year, month)) }.to_days()
}

/// A local time's date, and its microseconds since midnight.
#[inline]
pub fn split(local: i64) -> (i32, i64) {
    (local.div_euclid(MICROS_PER_DAY) as i32, local.rem_euclid(MICROS_PER_DAY))
}

/// The inverse of [`split`].
#[inline]
pub fn join(days: i32, micros: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(micros)).try_into().ok()
}
