//! The start and the end of the days, weeks, months, quarters and years around now.

use penstock_hop_values::Rules;
use penstock_masks::Civil;

const SUNDAY: u8 = 1;

/// Reads a code such as `last month end` or `next week start us`.
pub(super) fn boundary(code: &str, now: i64, rules: &Rules) -> Option<i64> {
    let words = Vec::from_iter(code.split(' '));
    let (offset, unit, edge) = match words.as_slice() {
        ["yesterday", edge @ ..] => (-1, "day", edge),
        ["today", edge @ ..] => (0, "day", edge),
        ["tomorrow", edge @ ..] => (1, "day", edge),
        ["last" | "prev", unit, edge @ ..] => (-1, *unit, edge),
        ["this", unit, edge @ ..] => (0, *unit, edge),
        ["next", unit, edge @ ..] => (1, *unit, edge),
        _ => return None,
    };
    let local_first_day = rules.locale.week_rule().first_day;
    let (is_end, first_day, days_early) = match (unit, edge) {
        (_, ["start"]) => (false, local_first_day, 0),
        (_, ["end"]) => (true, local_first_day, 0),
        ("week", ["start", "us"]) => (false, SUNDAY, 0),
        ("week", ["end", "us"]) => (true, SUNDAY, 0),
        // The end of Friday.
        ("week", ["open", "end"]) => (true, SUNDAY, 1),
        _ => return None,
    };
    // A period ends a millisecond before the next one starts.
    let offset = offset + i32::from(is_end);
    let today = Civil::at(now, rules.zone);
    let Civil { year, month, day, .. } = today;
    let start = match unit {
        "day" => Civil::date(year, month, day + offset),
        "week" => {
            let days_gone = (today.day_of_week() - i32::from(first_day)).rem_euclid(7);
            Civil::date(year, month, day - days_gone + 7 * offset - days_early)
        }
        "month" => Civil::date(year, month + offset, 1),
        "quarter" => Civil::date(year, month - (month - 1) % 3 + 3 * offset, 1),
        "year" => Civil::date(year + offset, 1, 1),
        _ => return None,
    };
    Some(start.to_millis(rules.zone) - i64::from(is_end))
}
