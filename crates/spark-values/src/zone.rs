//! Time zones, as `java.time` sees them. Instants and local times are in microseconds.

use std::fmt;

use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::Tz;
use penstock_core::{Error, Result, closest, quoted};

use crate::calendar::{self, MICROS_PER_DAY, MICROS_PER_SECOND};

/// In seconds. Before it, `java.util.TimeZone` forgets local mean time.
const YEAR_1900: i64 = -2_208_988_800;
/// No zone changed its offset before this.
const YEAR_1800: i64 = -5_364_662_400;
const MAX_OFFSET: i32 = 18 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Zone(Rules);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rules {
    /// What its id starts with, and seconds.
    Fixed(&'static str, i32),
    Region(Tz, penstock_masks::Zone),
}

impl Zone {
    pub const UTC: Self = Self(Rules::Fixed("UTC", 0));

    /// Reads `Europe/Paris`, `PST`, `Z`, `+1:30`, `-0800`, `GMT+2` and the like.
    pub fn parse(id: &str) -> Result<Self> {
        Self::find(id).ok_or_else(|| {
            let known = chrono_tz::TZ_VARIANTS.iter().map(|tz| tz.name());
            let hint = match closest(id, known) {
                Some(name) => format!("did you mean {name}?"),
                None => "write a region such as Europe/Paris, or an offset such as +01:00".into(),
            };
            let error = Error::bad_value(format!("{} is no time zone", quoted(id)));
            error.condition("INVALID_TIMEZONE").hint(hint)
        })
    }

    /// As [`parse`](Self::parse), without the cost of an error.
    pub fn find(id: &str) -> Option<Self> {
        for prefix in ["", "UTC", "GMT", "UT"] {
            match id.strip_prefix(prefix) {
                Some("") if !prefix.is_empty() => return Some(Self(Rules::Fixed(prefix, 0))),
                Some(rest) if rest.starts_with(['+', '-']) => {
                    return Some(Self(Rules::Fixed(prefix, parse_offset(rest)?)));
                }
                _ => {}
            }
        }
        match id {
            "Z" => Self::fixed(0),
            "EST" => Self::fixed(-5 * 3600),
            "MST" => Self::fixed(-7 * 3600),
            "HST" => Self::fixed(-10 * 3600),
            _ => penstock_masks::Zone::parse(id).ok().and_then(Self::region),
        }
    }

    fn region(zone: penstock_masks::Zone) -> Option<Self> {
        Some(match zone.name()? {
            name @ ("UTC" | "Etc/UTC" | "GMT" | "Etc/GMT") => Self(Rules::Fixed(name, 0)),
            name => Self(Rules::Region(name.parse().ok()?, zone)),
        })
    }

    /// `None` past 18 hours.
    pub fn fixed(seconds: i32) -> Option<Self> {
        (-MAX_OFFSET..=MAX_OFFSET).contains(&seconds).then_some(Self(Rules::Fixed("", seconds)))
    }

    /// The zone that `TZ` names, or else the operating system's.
    pub fn system() -> Self {
        let zone = penstock_masks::Zone::system();
        Self::region(zone).or_else(|| Self::find(&zone.to_string())).unwrap_or(Self::UTC)
    }

    /// `None` for a zone whose offset never changes.
    pub fn rules(self) -> Option<penstock_masks::Zone> {
        if let Rules::Region(_, zone) = self.0 { Some(zone) } else { None }
    }

    /// The seconds that are added to an instant to get its local time.
    #[inline]
    pub fn offset_at(self, instant: i64) -> i32 {
        match self.0 {
            Rules::Fixed(_, offset) => offset,
            Rules::Region(tz, zone) => match instant.div_euclid(MICROS_PER_SECOND) {
                seconds @ YEAR_1900.. => zone.offset_at(seconds * 1000) / 1000,
                seconds => {
                    let time = DateTime::from_timestamp(seconds.max(YEAR_1800), 0);
                    let time = time.unwrap_or_default().naive_utc();
                    tz.offset_from_utc_datetime(&time).fix().local_minus_utc()
                }
            },
        }
    }

    #[inline]
    pub fn to_local(self, instant: i64) -> i64 {
        instant.saturating_add(i64::from(self.offset_at(instant)) * MICROS_PER_SECOND)
    }

    /// A local time that is skipped or occurs twice has the offset from before the change.
    #[inline]
    pub fn to_instant(self, local: i64) -> Option<i64> {
        if let Rules::Fixed(_, offset) = self.0 {
            return shifted(local, offset);
        }
        let before = self.offset_at(local.saturating_sub(MICROS_PER_DAY));
        let after = self.offset_at(local.saturating_add(MICROS_PER_DAY));
        let is_after = before != after && !self.allows(local, before) && self.allows(local, after);
        shifted(local, if is_after { after } else { before })
    }

    /// As [`to_instant`](Self::to_instant), but it keeps `offset` if `local` may have that.
    pub fn to_instant_near(self, local: i64, offset: i32) -> Option<i64> {
        if self.allows(local, offset) { shifted(local, offset) } else { self.to_instant(local) }
    }

    #[inline]
    fn allows(self, local: i64, offset: i32) -> bool {
        shifted(local, offset).is_some_and(|instant| self.offset_at(instant) == offset)
    }

    #[inline]
    pub fn date_of(self, instant: i64) -> i32 {
        calendar::split(self.to_local(instant)).0
    }

    pub fn start_of_day(self, days: i32) -> Option<i64> {
        self.to_instant(calendar::join(days, 0)?)
    }

    /// Moves an instant by months and then days on the local calendar, and then by elapsed time.
    pub fn add(self, mut instant: i64, months: i64, days: i64, micros: i64) -> Option<i64> {
        if months != 0 {
            let (date, time) = calendar::split(self.to_local(instant));
            let local = calendar::join(calendar::add_months(date, months)?, time)?;
            instant = self.to_instant_near(local, self.offset_at(instant))?;
        }
        if days != 0 {
            let (date, time) = calendar::split(self.to_local(instant));
            let local = calendar::join(days.checked_add(date.into())?.try_into().ok()?, time)?;
            instant = self.to_instant_near(local, self.offset_at(instant))?;
        }
        instant.checked_add(micros)
    }
}

#[inline]
fn shifted(local: i64, offset: i32) -> Option<i64> {
    local.checked_sub(i64::from(offset) * MICROS_PER_SECOND)
}

/// `text` starts with its sign.
fn parse_offset(text: &str) -> Option<i32> {
    let (sign, time) = text.split_at_checked(1)?;
    if !time.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') {
        return None;
    }
    let (hours, minutes, seconds) = match Vec::from_iter(time.split(':'))[..] {
        [all] if all.len() <= 2 => (all, "0", "0"),
        [all] if all.len() == 4 => (&all[..2], &all[2..], "0"),
        [all] if all.len() == 6 => (&all[..2], &all[2..4], &all[4..]),
        [hours, minutes] if hours.len() <= 2 && minutes.len() <= 2 => (hours, minutes, "0"),
        [h, m, s] if h.len() <= 2 && m.len() == 2 && s.len() == 2 => (h, m, s),
        _ => return None,
    };
    let part = |digits: &str| digits.parse::<i32>().ok().filter(|value| *value < 60);
    let offset = part(hours)? * 3600 + part(minutes)? * 60 + part(seconds)?;
    (offset <= MAX_OFFSET).then_some(if sign == "-" { -offset } else { offset })
}

/// Its id, as `current_timezone()` gives it.
impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Rules::Region(tz, _) => f.write_str(tz.name()),
            Rules::Fixed("", 0) => f.write_str("Z"),
            Rules::Fixed(name, 0) => f.write_str(name),
            Rules::Fixed(prefix, offset) => {
                let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.abs());
                write!(f, "{prefix}{sign}{:02}:{:02}", size / 3600, size / 60 % 60)?;
                if size % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", size % 60) }
            }
        }
    }
}
