//! Time zones, as Java's `TimeZone` sees them.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use chrono::{DateTime, Datelike, NaiveDateTime, Offset, TimeZone};
use chrono_tz::{OffsetComponents, Tz, TzOffset};

use crate::calendar::DAY;
use crate::java::text_of;
use crate::{MaskError, zone_names};

/// Before 1900, Java gives a zone its standard offset of today.
const YEAR_1900: i64 = -2_208_988_800_000;
const YEAR_2036: i64 = 2_082_758_400_000;
/// The zone tables end soon after this.
const YEAR_2096: i64 = 3_976_214_400_000;
const HALF_YEAR: i64 = 182 * DAY;

/// The three-letter ids that Java knows and the time zone database does not.
const SHORT_IDS: [(&str, Tz); 25] = [
    ("ACT", Tz::Australia__Darwin),
    ("AET", Tz::Australia__Sydney),
    ("AGT", Tz::America__Argentina__Buenos_Aires),
    ("ART", Tz::Africa__Cairo),
    ("AST", Tz::America__Anchorage),
    ("BET", Tz::America__Sao_Paulo),
    ("BST", Tz::Asia__Dhaka),
    ("CAT", Tz::Africa__Harare),
    ("CNT", Tz::America__St_Johns),
    ("CST", Tz::America__Chicago),
    ("CTT", Tz::Asia__Shanghai),
    ("EAT", Tz::Africa__Addis_Ababa),
    ("ECT", Tz::Europe__Paris),
    ("IET", Tz::America__Indiana__Indianapolis),
    ("IST", Tz::Asia__Kolkata),
    ("JST", Tz::Asia__Tokyo),
    ("MIT", Tz::Pacific__Apia),
    ("NET", Tz::Asia__Yerevan),
    ("NST", Tz::Pacific__Auckland),
    ("PLT", Tz::Asia__Karachi),
    ("PNT", Tz::America__Phoenix),
    ("PRT", Tz::America__Puerto_Rico),
    ("PST", Tz::America__Los_Angeles),
    ("SST", Tz::Pacific__Guadalcanal),
    ("VST", Tz::Asia__Ho_Chi_Minh),
];

/// A time zone. Instants and offsets are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Zone(Rules);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rules {
    /// An offset that never changes. One such as `GMT+2` has no name.
    Fixed {
        offset: i32,
        name: Option<Tz>,
    },
    Region(Tz),
}

impl Zone {
    pub const UTC: Self = Self(Rules::Fixed { offset: 0, name: Some(Tz::UTC) });

    /// Reads an id as `TimeZone.getTimeZone` does: `Europe/Paris`, `PST`, `GMT+2`, `GMT-05:30`.
    /// Where this fails, Java silently takes GMT.
    pub fn parse(id: &str) -> Result<Self, MaskError> {
        let named = id
            .parse()
            .ok()
            .or_else(|| SHORT_IDS.iter().find(|(short, _)| *short == id).map(|(_, tz)| *tz));
        named
            .map(Self::named)
            .or_else(|| Self::custom(id))
            .ok_or_else(|| MaskError::UnknownZone(id.to_owned()))
    }

    fn named(tz: Tz) -> Self {
        let id = tz.name();
        let fixed = id.starts_with("Etc/")
            || id.starts_with("GMT")
            || matches!(id, "UTC" | "UCT" | "Universal" | "Zulu" | "EST" | "MST" | "HST");
        Self(if fixed {
            Rules::Fixed { offset: current_standard_offset(tz), name: Some(tz) }
        } else {
            Rules::Region(tz)
        })
    }

    fn custom(id: &str) -> Option<Self> {
        let signed = id.strip_prefix("GMT")?;
        let time = signed
            .strip_prefix(['+', '-'])
            .filter(|time| time.bytes().all(|b| b.is_ascii_digit() || b == b':'))?;
        let (hours, minutes) = match time.split_once(':') {
            Some((hours, minutes)) if hours.len() <= 2 && minutes.len() == 2 => (hours, minutes),
            None if time.len() <= 2 => (time, "0"),
            None if time.len() <= 4 => time.split_at(time.len() - 2),
            _ => return None,
        };
        let (hours, minutes): (i32, i32) = (hours.parse().ok()?, minutes.parse().ok()?);
        let offset =
            (hours * 60 + minutes) * if signed.starts_with('-') { -60_000 } else { 60_000 };
        (hours < 24 && minutes < 60).then_some(Self(Rules::Fixed { offset, name: None }))
    }

    /// The zone that `TZ` names, or else the operating system's. UTC if that is not known.
    pub fn system() -> Self {
        static SYSTEM: OnceLock<Zone> = OnceLock::new();
        *SYSTEM.get_or_init(|| {
            let named = std::env::var("TZ").ok().filter(|id| !id.is_empty());
            let zone = named.and_then(|id| Self::parse(id.trim_start_matches(':')).ok());
            zone.or_else(|| Self::parse(&iana_time_zone::get_timezone().ok()?).ok())
                .unwrap_or(Self::UTC)
        })
    }

    /// The id in the time zone database; `None` for a zone such as `GMT+2`.
    pub fn name(self) -> Option<&'static str> {
        match self.0 {
            Rules::Fixed { name, .. } => name.map(Tz::name),
            Rules::Region(tz) => Some(tz.name()),
        }
    }

    /// What is added to the instant `millis` to get the local time.
    #[inline]
    pub fn offset_at(self, millis: i64) -> i32 {
        match self.0 {
            Rules::Fixed { offset, .. } => offset,
            Rules::Region(tz) if millis < YEAR_1900 => current_standard_offset(tz),
            Rules::Region(tz) => {
                steady_offset(tz, millis).unwrap_or_else(|| total(period_at(tz, millis)))
            }
        }
    }

    /// The part of [`Zone::offset_at`] that is daylight saving.
    pub fn daylight_saving_at(self, millis: i64) -> i32 {
        let Rules::Region(tz) = self.0 else { return 0 };
        if millis < YEAR_1900 {
            return 0;
        }
        let saving = |millis| period_at(tz, millis).dst_offset().num_milliseconds() as i32;
        match saving(millis) {
            // The database has Irish winter as a negative saving; Java has summer as a positive one.
            0 if matches!(tz, Tz::Europe__Dublin | Tz::Eire) => {
                (-saving(millis - HALF_YEAR)).max(-saving(millis.saturating_add(HALF_YEAR))).max(0)
            }
            saving => saving.max(0),
        }
    }

    pub fn is_daylight_at(self, millis: i64) -> bool {
        self.daylight_saving_at(millis) != 0
    }

    /// How much today's rules save in summer.
    pub(crate) fn current_daylight_saving(self) -> i32 {
        self.daylight_saving_at(YEAR_2036).max(self.daylight_saving_at(YEAR_2036 + HALF_YEAR))
    }

    /// The local time at an instant, counted like an instant in UTC.
    #[inline]
    pub fn to_local(self, millis: i64) -> i64 {
        millis.saturating_add(self.offset_at(millis).into())
    }

    /// The instant of a local time. One that occurs twice is the later instant, and one that is
    /// skipped has the offset from before the change.
    #[inline]
    pub fn to_instant(self, local: i64) -> i64 {
        let offset = match self.0 {
            Rules::Fixed { offset, .. } => offset,
            Rules::Region(tz) => {
                steady_offset(tz, local).unwrap_or_else(|| self.offset_of_local(tz, local))
            }
        };
        local.saturating_sub(offset.into())
    }

    /// Whether its clocks never change.
    #[inline]
    pub(crate) fn is_fixed(self) -> bool {
        matches!(self.0, Rules::Fixed { .. })
    }

    fn offset_of_local(self, tz: Tz, local: i64) -> i32 {
        let found = tz.offset_from_local_datetime(&within_tables(local)).latest().map(total);
        match found {
            Some(offset) if local >= YEAR_1900 + i64::from(offset) => offset,
            _ => self.offset_at(local.saturating_sub(DAY)),
        }
    }
}

fn total(period: TzOffset) -> i32 {
    period.fix().local_minus_utc() * 1000
}

/// The offset, if it is the same for some days around `millis`, which may thus be a local time too.
/// It is remembered, as searching the tables takes several times as long as reading a date.
#[inline]
fn steady_offset(tz: Tz, millis: i64) -> Option<i32> {
    const SPAN: i64 = 1 << 29;
    const CHANGES: i32 = i32::MIN;
    /// A key in the upper half, and its offset in the lower.
    static KNOWN: [AtomicU64; 8192] = [const { AtomicU64::new(0) }; 8192];
    (YEAR_1900 + HALF_YEAR..YEAR_2096).contains(&millis).then_some(())?;
    let span = (millis - YEAR_1900) / SPAN;
    let key = (tz as u64) << 16 | span as u64;
    let slot = &KNOWN[(span as usize + 2777 * tz as usize) % KNOWN.len()];
    let mut known = slot.load(Ordering::Relaxed);
    if known >> 32 != key {
        let offset_on = |day: i64| total(period_at(tz, YEAR_1900 + span * SPAN + day * DAY));
        let first = offset_on(-2);
        let offset =
            if (-1..=SPAN / DAY + 3).all(|day| offset_on(day) == first) { first } else { CHANGES };
        known = key << 32 | u64::from(offset as u32);
        slot.store(known, Ordering::Relaxed);
    }
    Some(known as i32).filter(|offset| *offset != CHANGES)
}

fn period_at(tz: Tz, millis: i64) -> TzOffset {
    tz.offset_from_utc_datetime(&within_tables(millis))
}

fn current_standard_offset(tz: Tz) -> i32 {
    total(period_at(tz, YEAR_2036)).min(total(period_at(tz, YEAR_2036 + HALF_YEAR)))
}

/// Moves a time past the end of the tables to a year within them where that date is the same weekday.
fn within_tables(millis: i64) -> NaiveDateTime {
    const FOUR_CENTURIES: i64 = 146_097 * DAY;
    let convert = |millis| DateTime::from_timestamp_millis(millis).unwrap_or_default().naive_utc();
    if millis < YEAR_2096 {
        return convert(millis);
    }
    let time = convert(YEAR_2096 + (millis - YEAR_2096) % FOUR_CENTURIES);
    (2068..2096)
        .filter_map(|year| time.with_year(year))
        .find(|twin| twin.weekday() == time.weekday())
        .unwrap_or(time)
}

/// The zone's id.
impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name() {
            return f.write_str(name);
        }
        f.write_str(&text_of(|out| zone_names::write(*self, None, 0, false, out)))
    }
}
