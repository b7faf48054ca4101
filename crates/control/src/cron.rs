//! The ticks of a crontab expression in a time zone.

use chrono::{LocalResult, NaiveDateTime, TimeDelta, TimeZone, Timelike};
use chrono_tz::{GapInfo, Tz};

use crate::{Refusal, Result, Time};

/// No zone moves its clocks back by more.
const LONGEST_SHIFT: TimeDelta = TimeDelta::hours(3);

pub struct Ticks {
    pattern: croner::Cron,
    zone: Tz,
    follows_elapsed_time: bool,
}

impl Ticks {
    pub fn new(expression: &str, zone: &str) -> Result<Self> {
        const FIELD: &str = "schedulerConfiguration.cron";
        Refusal::unless_length(FIELD, expression, 1..=256)?;
        let pattern = expression.parse().map_err(|cause| Refusal::invalid(FIELD, cause))?;
        let zone = zone.parse().map_err(|_| {
            let message = "it must name a zone, such as UTC or Europe/Berlin";
            Refusal::invalid("schedulerConfiguration.timezone", message)
        })?;
        let fields = Vec::from_iter(expression.split_whitespace());
        let hour = fields.get(if fields.len() > 5 { 2 } else { 1 });
        let follows_elapsed_time = hour == Some(&"*") || fields == ["@hourly"];
        Ok(Self { pattern, zone, follows_elapsed_time })
    }

    pub fn next(&self, after: Time) -> Option<Time> {
        // Around a repeated hour, later instants can have earlier local times.
        let local = |time: Time| time.with_timezone(&self.zone).naive_local();
        let earliest = local(after).min(local(after + LONGEST_SHIFT) - LONGEST_SHIFT);
        let (mut at, mut best) = (earliest.with_nanosecond(0)?, None::<Time>);
        while best.is_none() || at <= local(after) {
            let Ok(next) = self.pattern.find_next_occurrence(&at.and_utc(), false) else { break };
            at = next.naive_utc();
            best = self.instants(at).into_iter().filter(|&own| own > after).chain(best).min();
        }
        best
    }

    fn instants(&self, local: NaiveDateTime) -> Vec<Time> {
        let all = match (self.zone.from_local_datetime(&local), self.follows_elapsed_time) {
            (LocalResult::Ambiguous(first, second), true) => vec![first, second],
            (LocalResult::Single(first) | LocalResult::Ambiguous(first, _), _) => vec![first],
            (LocalResult::None, true) => Vec::new(),
            (LocalResult::None, false) => {
                Vec::from_iter(GapInfo::new(&local, &self.zone).and_then(|gap| gap.end))
            }
        };
        all.iter().map(|time| time.to_utc()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(expression: &str, after: &str, count: usize) -> Vec<String> {
        let ticks = Ticks::new(expression, "Europe/Berlin").unwrap();
        let all = std::iter::successors(after.parse().ok(), |&last| ticks.next(last));
        all.skip(1).take(count).map(|tick| tick.format("%d %H:%M").to_string()).collect()
    }

    #[test]
    fn a_time_that_does_not_exist_fires_once_when_the_gap_ends() {
        let found = ticks("15,45 2 * * *", "2026-03-28T12:00:00Z", 3);
        assert_eq!(found, ["29 01:00", "30 00:15", "30 00:45"]);
    }

    #[test]
    fn a_repeated_time_fires_the_first_time_only() {
        assert_eq!(ticks("30 2 * * *", "2026-10-24T12:00:00Z", 2), ["25 00:30", "26 01:30"]);
        assert_eq!(ticks("30 2 * * *", "2026-10-25T01:10:00Z", 1), ["26 01:30"]);
    }

    #[test]
    fn any_hour_follows_elapsed_time() {
        let autumn = ticks("*/30 * * * *", "2026-10-24T23:45:00Z", 5);
        assert_eq!(autumn, ["25 00:00", "25 00:30", "25 01:00", "25 01:30", "25 02:00"]);
        assert_eq!(ticks("15 * * * *", "2026-03-29T00:00:00Z", 2), ["29 00:15", "29 01:15"]);
        assert_eq!(ticks("* * * * *", "2026-10-25T00:30:00Z", 1), ["25 00:31"]);
    }
}
