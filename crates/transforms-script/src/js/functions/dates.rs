//! Hop's script functions of dates.

use std::rc::Rc;

use penstock_core::{Error, Result, quoted};
use penstock_hop_values::{Locale, Zone, mask_error};
use penstock_masks::{Civil, DateMask, java};

use super::{Call, Native, Reply, native};

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// What Java uses in the United States when it is given no pattern.
const US_PATTERN: &str = "M/d/yy, h:mm\u{202f}a";

pub(super) const FUNCTIONS: &[Native] = &[
    native("year", 1..=1, |c| c.reply(civil(c, 0)?.year_of_era())).or_nan(1),
    native("month", 1..=1, |c| c.reply(civil(c, 0)?.month - 1)).or_nan(1),
    native("quarter", 1..=1, |c| c.reply((civil(c, 0)?.month + 2) / 3)).or_nan(1),
    native("week", 1..=1, |c| c.reply(civil(c, 0)?.week_of_year(c.env.rules.locale.week_rule())))
        .or_nan(1),
    native("getDayNumber", 2..=2, day_number).or_nan(1),
    native("isDate", 1..=1, |c| c.reply(c.date(0).is_ok())).or_null(1),
    native("isWorkingDay", 1..=1, |c| {
        c.reply_or_null(c.date(0).ok().map(|date| is_working_day(date, c.env.rules.zone)))
    })
    .or_null(1),
    native("getNextWorkingDay", 1..=1, |c| {
        c.reply_date(add_working_days(c.date(0)?, 1, c.env.rules.zone))
    })
    .or_null(1),
    native("dateAdd", 3..=3, add).or_null(3),
    native("dateDiff", 3..=3, difference).or_nan(3),
    native("truncDate", 2..=2, truncate).or_null(1),
    native("getFiscalDate", 2..=2, fiscal_date).or_null(2),
    native("date2str", 1..=4, |c| c.reply(formatted(&*mask(c, true)?, c.date(0)?))).or_null(4),
    native("str2date", 1..=4, |c| c.reply_date(parsed(&*mask(c, true)?, &c.text(0)?)?)).or_null(4),
];

pub(super) fn civil(call: &Call, index: usize) -> Result<Civil> {
    Ok(Civil::at(call.date(index)?, call.env.rules.zone))
}

/// From the arguments after the first: a pattern, a language and a time zone.
pub(super) fn mask(call: &Call, lenient: bool) -> Result<Rc<DateMask>> {
    let locale = call.locale(2)?;
    let pattern = match call.optional_text(1)? {
        Some(pattern) => pattern,
        None if matches!(locale.id(), "en" | "en_US") => US_PATTERN.to_owned(),
        None => {
            let message = format!("a script function's default date format in the locale {locale}");
            return Err(Error::unsupported(message).hint("pass a mask as the second argument"));
        }
    };
    let named_zone = call.optional_text(3)?;
    call.env.date_masks.get(&format!("{locale} {named_zone:?} {lenient} {pattern}"), || {
        let zone = named_zone
            .as_deref()
            .map_or(Ok(call.env.rules.zone), Zone::parse)
            .unwrap_or_else(|cause| {
                call.env.run.report(&Error::warning(format!(
                    "'{}': {cause}, so GMT is used",
                    call.env.subject
                )));
                Zone::UTC
            });
        DateMask::new(&pattern, locale, zone, lenient).map_err(mask_error)
    })
}

pub(super) fn formatted(mask: &DateMask, millis: i64) -> String {
    java::text_of(|out| mask.format(millis, out))
}

pub(super) fn parsed(mask: &DateMask, text: &str) -> Result<i64> {
    let unfit = || Error::bad_value(format!("{} does not fit the date mask", quoted(text)));
    mask.parse(text).map(|(millis, _)| millis).ok_or_else(unfit)
}

fn day_number<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let within = call.text(1)?.to_lowercase();
    call.reply_or_null(civil(call, 0).ok().map(|date| match within.as_str() {
        "m" => date.day,
        "w" => date.day_of_week(),
        "wm" => (date.day + 6) / 7,
        _ => date.day_of_year(),
    }))
}

fn is_working_day(millis: i64, zone: Zone) -> bool {
    (2..=6).contains(&Civil::at(millis, zone).day_of_week())
}

fn add_working_days(millis: i64, days: i64, zone: Zone) -> i64 {
    if days < 1 {
        return millis;
    }
    let (weeks, rest) = ((days - 1) / 5, (days - 1) % 5);
    let later = (1..=7).map(|day| zone.add_days(millis, weeks * 7 + day));
    later.filter(|day| is_working_day(*day, zone)).nth(rest as usize).unwrap_or(millis)
}

fn add<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (date, count, zone) = (call.date(0)?, call.truncated(2)?, call.env.rules.zone);
    call.reply_date(match call.text(1)?.to_lowercase().as_str() {
        "y" => zone.add_years(date, count),
        "m" => zone.add_months(date, count),
        "w" => zone.add_days(date, count * 7),
        "d" => zone.add_days(date, count),
        "wd" => add_working_days(date, count, zone),
        "hh" => date.saturating_add(count * HOUR),
        "mi" => date.saturating_add(count * MINUTE),
        "ss" => date.saturating_add(count * SECOND),
        _ => date,
    })
}

fn difference<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (start, end, zone) = (call.date(0)?, call.date(1)?, call.env.rules.zone);
    let (first, last) = (Civil::at(start, zone), Civil::at(end, zone));
    let years = i64::from(last.year_of_era() - first.year_of_era());
    let span = zone.to_local(end).saturating_sub(zone.to_local(start));
    call.reply(match call.text(2)?.to_lowercase().as_str() {
        "y" => years,
        "m" => years * 12 + i64::from(last.month - first.month),
        "w" => span / DAY / 7,
        "wd" => {
            // Days are counted from the end towards the start, and a part of one counts.
            let days = span.unsigned_abs().div_ceil(DAY as u64) as i64;
            let odd_days = (0..days % 7).map(|day| zone.add_days(end, -day * span.signum()));
            days / 7 * 5 + odd_days.filter(|day| is_working_day(*day, zone)).count() as i64
        }
        "hh" => span / HOUR,
        "mi" => span / MINUTE,
        "ss" => span / SECOND,
        _ => span / DAY,
    })
}

fn truncate<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (mut date, level) = (civil(call, 0)?, call.truncated(1)?);
    if !(0..=5).contains(&level) {
        return Err(Error::bad_value(format!("the level is {level}, and must be 0 to 5")));
    }
    let Civil { millisecond, second, minute, hour, day, month, .. } = &mut date;
    let parts = [(millisecond, 0), (second, 0), (minute, 0), (hour, 0), (day, 1), (month, 1)];
    parts.into_iter().take(level as usize + 1).for_each(|(part, lowest)| *part = lowest);
    call.reply_date(date.to_millis(call.env.rules.zone))
}

/// Moves a date as far as takes the fiscal year's first day, such as `01.07.`, to the next New Year.
fn fiscal_date<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (date, year, zone) = (call.date(0)?, civil(call, 0)?.year, call.env.rules.zone);
    let mask = DateMask::new("dd.MM.yyyy", Locale::US, zone, true).map_err(mask_error)?;
    let first_day = parsed(&mask, &format!("{}{year}", call.text(1)?))?;
    let new_year = Civil::date(year + 1, 1, 1).to_millis(zone);
    call.reply_date(zone.add_days(new_year, date.saturating_sub(first_day) / DAY))
}
