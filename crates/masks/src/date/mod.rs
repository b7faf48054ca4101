//! Java's `SimpleDateFormat`.

mod fields;
mod fixed;
mod format;
mod parse;
mod pattern;
mod timestamp;

use std::sync::Arc;

use crate::zone_names::KnownZones;
use crate::{DateNames, Locale, MaskError, Spelling, WeekRule, Zone};
use fixed::FixedLayout;
use pattern::{Letter, Token};
pub use timestamp::TimestampMask;
pub(crate) use timestamp::{join_nanos, split_nanos};

/// A compiled `SimpleDateFormat` pattern, such as `dd MMM yyyy HH:mm`, for milliseconds since 1970.
///
/// # Differences from Java
///
/// - Reading a zone name leaves the mask's zone as it is; in Java it applies to all later values.
/// - A month that is the only field is also read in the form that it has after a day.
/// - `GMT` is read after extra blanks, and a week year before AD 1 is read like any other.
/// - A field is never read as `1E3`, `NaN` or `∞`.
///
/// # Limits
///
/// Long zone names (`zzzz`) are known in English only, and refused in other languages. In any
/// language, `Etc/GMT+5` is written `GMT-05:00`, and a short name that several other zones share,
/// such as `IST`, is read as in English.
#[derive(Clone, Debug)]
pub struct DateMask {
    tokens: Vec<Token>,
    layout: Option<FixedLayout>,
    zone: Zone,
    lenient: bool,
    week: WeekRule,
    minus: &'static str,
    names: Arc<DateNames>,
    /// Empty unless the pattern has a `z` or a `Z`.
    zones: Arc<KnownZones>,
    /// Two-digit years are read as the hundred years from this instant, 80 years ago.
    century_start: i64,
}

impl DateMask {
    /// A lenient mask rolls 30 February over into March; a strict one does not read it.
    pub fn new(
        pattern: &str,
        locale: Locale,
        zone: Zone,
        lenient: bool,
    ) -> Result<Self, MaskError> {
        Self::from_tokens(pattern, pattern::tokenize(pattern)?, locale, zone, lenient)
    }

    fn from_tokens(
        pattern: &str,
        tokens: Vec<Token>,
        locale: Locale,
        zone: Zone,
        lenient: bool,
    ) -> Result<Self, MaskError> {
        if locale.language() != "en"
            && tokens.iter().any(|token| matches!(token, Token::Field(Letter::ZoneName, 4..)))
        {
            let problem = format!(
                "long time zone names are known in English only, not in `{locale}`; use `z` or `XXX`"
            );
            return Err(MaskError::Unsupported { pattern: pattern.to_owned(), problem });
        }
        let names_zones = tokens
            .iter()
            .any(|token| matches!(token, Token::Field(Letter::ZoneName | Letter::ZoneOffset, _)));
        Ok(Self {
            layout: FixedLayout::of(&tokens),
            tokens,
            zone,
            lenient,
            week: locale.week_rule(),
            minus: locale.number_symbols().minus,
            names: Arc::new(locale.date_names()),
            zones: Arc::new(if names_zones {
                KnownZones::new(zone, locale)
            } else {
                KnownZones::default()
            }),
            century_start: zone.add_years(chrono::Utc::now().timestamp_millis(), -80),
        })
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    #[inline]
    pub fn format(&self, millis: i64, out: &mut Vec<u8>) {
        self.write(millis, 0, out);
    }

    /// Reads a date from the start of `text`, and says how many bytes it took. Java's
    /// `parse(String)` ignores whatever follows.
    pub fn parse(&self, text: &str) -> Option<(i64, usize)> {
        self.read(text).map(|(millis, _, len)| (millis, len))
    }

    /// The value of a text that exactly fills a fixed-width numeric mask, which [`DateMask::parse`]
    /// would read alike. `None` says nothing about the text: ask `parse`.
    #[inline(always)]
    pub fn parse_plain(&self, text: &[u8]) -> Option<i64> {
        self.read_plain(text).map(|(millis, _)| millis)
    }

    /// The commonest case of [`DateMask::parse_plain`], and quicker.
    #[inline(always)]
    pub fn parse_short(&self, text: Spelling) -> Option<i64> {
        Some(self.to_instant(self.layout.as_ref()?.read_window(text)?)?.0)
    }

    /// Whether [`DateMask::parse_short`] gives a value.
    #[inline(always)]
    pub fn is_short(&self, text: Spelling) -> bool {
        match self.lenient || self.zone.is_fixed() {
            true => self.layout.as_ref().is_some_and(|layout| layout.read_window(text).is_some()),
            false => self.parse_short(text).is_some(),
        }
    }

    /// `nanos` is what a [`Letter::Fraction`] shows.
    #[inline]
    fn write(&self, millis: i64, nanos: u32, out: &mut Vec<u8>) {
        let written = self
            .layout
            .as_ref()
            .is_some_and(|layout| layout.write(self.zone.to_local(millis), nanos, out));
        if !written {
            self.write_tokens(millis, nanos, out);
        }
    }

    /// The instant, and the nanoseconds of a [`Letter::Fraction`] that come on top of it.
    #[inline(always)]
    fn read_plain(&self, text: &[u8]) -> Option<(i64, u32)> {
        self.to_instant(self.layout.as_ref()?.read(text)?)
    }

    /// A strict mask refuses a time that the clocks skip.
    #[inline(always)]
    fn to_instant(&self, (local, nanos): (i64, u32)) -> Option<(i64, u32)> {
        let millis = self.zone.to_instant(local);
        (self.lenient || self.zone.is_fixed() || self.zone.to_local(millis) == local)
            .then_some((millis, nanos))
    }
}
