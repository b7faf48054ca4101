//! Date masks with nanoseconds.

use super::DateMask;
use super::pattern::{Letter, Token, tokenize};
use crate::{Locale, MaskError, Zone};

const NANOS_PER_MILLI: i64 = 1_000_000;

/// Hop's `SimpleTimestampFormat`, for nanoseconds since 1970. It is a [`DateMask`] in which four or
/// more `S` are decimals of the second, cut and not rounded. Up to three still count milliseconds.
///
/// # Differences from Hop
///
/// - A fraction below a tenth of a second keeps its leading zeros.
/// - A fraction is read even if it has more digits than the mask, or other fields follow it.
#[derive(Clone, Debug)]
pub struct TimestampMask(DateMask);

impl TimestampMask {
    pub fn new(
        pattern: &str,
        locale: Locale,
        zone: Zone,
        lenient: bool,
    ) -> Result<Self, MaskError> {
        let mut tokens = tokenize(pattern)?;
        for token in &mut tokens {
            if let Token::Field(letter @ Letter::Millisecond, 4..) = token {
                *letter = Letter::Fraction;
            }
        }
        DateMask::from_tokens(pattern, tokens, locale, zone, lenient).map(Self)
    }

    pub fn zone(&self) -> Zone {
        self.0.zone
    }

    #[inline]
    pub fn format(&self, nanos: i128, out: &mut Vec<u8>) {
        let (millis, nano_of_second) = split_nanos(nanos);
        self.0.write(millis, nano_of_second, out);
    }

    /// See [`DateMask::parse`].
    pub fn parse(&self, text: &str) -> Option<(i128, usize)> {
        self.0.read(text).map(|(millis, nanos, len)| (join_nanos(millis, nanos), len))
    }

    /// See [`DateMask::parse_plain`].
    #[inline]
    pub fn parse_plain(&self, text: &[u8]) -> Option<i128> {
        self.0.read_plain(text).map(|(millis, nanos)| join_nanos(millis, nanos))
    }
}

/// The milliseconds since 1970, rounded down, and the nanoseconds since the last whole second.
#[inline]
pub(crate) fn split_nanos(nanos: i128) -> (i64, u32) {
    // Dividing 128 bits is slow, and 64 reach from 1677 to 2262.
    if let Ok(nanos) = i64::try_from(nanos) {
        return (nanos.div_euclid(NANOS_PER_MILLI), nanos.rem_euclid(1_000_000_000) as u32);
    }
    let millis = nanos.div_euclid(NANOS_PER_MILLI.into()).clamp(i64::MIN.into(), i64::MAX.into());
    (millis as i64, nanos.rem_euclid(1_000_000_000) as u32)
}

#[inline]
pub(crate) fn join_nanos(millis: i64, further_nanos: u32) -> i128 {
    i128::from(millis) * i128::from(NANOS_PER_MILLI) + i128::from(further_nanos)
}
