//! Reads text as `CAST` does. Each of these ignores the white space that `CAST` ignores.

mod interval;
mod number;
mod time;

pub use interval::{calendar_interval, day_time_interval, year_month_interval};
pub use number::{BadDecimal, decimal, double, float, integer, truncated_integer};
pub use time::{TimestampText, date, special_date, special_timestamp, timestamp, timestamp_ntz};

/// Without white space and control characters at its ends.
#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    trim_by(text, |byte| byte <= b' ' || byte == 0x7f)
}

#[inline]
fn trim_by(mut text: &[u8], is_blank: impl Fn(u8) -> bool) -> &[u8] {
    while let [first, rest @ ..] = text
        && is_blank(*first)
    {
        text = rest;
    }
    while let [rest @ .., last] = text
        && is_blank(*last)
    {
        text = rest;
    }
    text
}

/// Whether it starts with a minus, and what follows the sign.
#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// The digits that it starts with, and the rest.
#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn is_any_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn boolean(text: &[u8]) -> Option<bool> {
    let text = trim(text);
    match is_any_of(text, &["true", "t", "yes", "y", "1"]) {
        true => Some(true),
        false => is_any_of(text, &["false", "f", "no", "n", "0"]).then_some(false),
    }
}
