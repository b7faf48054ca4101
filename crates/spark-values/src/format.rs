//! Writes values as `CAST(... AS STRING)` does. Everything appends to a buffer.

use penstock_masks::java;

use crate::calendar::{
    self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use crate::{IntervalUnit, Type, Value, Zone, variant};

pub use java::{write_double as double, write_float as float};

/// [`value`], as a string.
pub fn to_string(own: &Value, data_type: &Type, zone: Zone) -> String {
    java::text_of(|out| value(own, data_type, zone, out))
}

/// A null is `null`, as within an array. A whole array is quicker with [`crate::cast_array`].
pub fn value(own: &Value, data_type: &Type, zone: Zone, out: &mut Vec<u8>) {
    match (own, data_type) {
        (Value::Boolean(own), _) => out.extend_from_slice(if *own { b"true" } else { b"false" }),
        (Value::Integer(own), _) => counted(*own, data_type, zone, out),
        (Value::Double(own), Type::Float) => float(*own as f32, out),
        (Value::Double(own), _) => double(*own, out),
        (Value::Decimal(own), Type::Decimal(_, scale)) => decimal(*own, *scale, out),
        (Value::String(own), _) => out.extend_from_slice(own.as_bytes()),
        (Value::Binary(own), Type::Variant) => variant::write_json(own, zone, out),
        (Value::Binary(own), _) => out.extend_from_slice(own),
        (&Value::CalendarInterval { months, days, micros }, _) => {
            calendar_interval(months, days, micros, out);
        }
        (Value::List(items), Type::Array(element)) => {
            list(b"[]", items, out, |item, out| value(item, element, zone, out));
        }
        (Value::List(items), Type::Struct(fields)) => {
            let parts = items.iter().zip(fields.iter());
            list(b"{}", parts, out, |(item, field), out| value(item, &field.data_type, zone, out));
        }
        (Value::Map(entries), Type::Map(keys, values)) => list(b"{}", entries, out, |own, out| {
            value(&own.0, keys, zone, out);
            out.extend_from_slice(b" -> ");
            value(&own.1, values, zone, out);
        }),
        _ => out.extend_from_slice(b"null"),
    }
}

fn list<T>(
    brackets: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(b", ");
        }
        write(item, out);
    }
    out.push(brackets[1]);
}

/// A value of any type that [`Value::Integer`] holds.
#[inline]
pub(crate) fn counted(count: i64, data_type: &Type, zone: Zone, out: &mut Vec<u8>) {
    match *data_type {
        Type::Date => date(count as i32, out),
        Type::Timestamp => timestamp(zone.to_local(count), out),
        Type::TimestampNtz => timestamp(count, out),
        Type::YearMonth(from, to) | Type::DayTime(from, to) => interval(count, from, to, out),
        _ => integer(count, out),
    }
}

#[inline]
pub fn integer(value: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// With zeros in front, up to `width` digits.
#[inline]
pub fn padded(value: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

/// Never with an exponent.
pub fn decimal(value: i128, scale: u8, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let (digits, scale) = (buffer.format(value.unsigned_abs()).as_bytes(), usize::from(scale));
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend((value < 0).then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

#[inline]
fn two_digits(separator: u8, value: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(&[separator, b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]);
}

pub fn date(days: i32, out: &mut Vec<u8>) {
    let Date { year, month, day } = Date::from_days(days);
    match year {
        ..0 => out.push(b'-'),
        10_000.. => out.push(b'+'),
        _ => {}
    }
    padded(year.unsigned_abs().into(), 4, out);
    two_digits(b'-', month, out);
    two_digits(b'-', day, out);
}

/// A local time, with only the decimals that it needs.
pub fn timestamp(local: i64, out: &mut Vec<u8>) {
    let (days, micros) = calendar::split(local);
    let seconds = (micros / MICROS_PER_SECOND) as u32;
    date(days, out);
    two_digits(b' ', seconds / 3600, out);
    two_digits(b':', seconds / 60 % 60, out);
    two_digits(b':', seconds % 60, out);
    fraction(micros.unsigned_abs(), out);
}

/// What `micros` has beyond whole seconds, if anything.
fn fraction(micros: u64, out: &mut Vec<u8>) {
    let micros = micros % MICROS_PER_SECOND as u64;
    if micros != 0 {
        out.push(b'.');
        padded(micros, 6, out);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

impl IntervalUnit {
    /// In months or in microseconds.
    pub fn size(self) -> i64 {
        match self {
            Self::Year => 12,
            Self::Month => 1,
            Self::Day => MICROS_PER_DAY,
            Self::Hour => MICROS_PER_HOUR,
            Self::Minute => MICROS_PER_MINUTE,
            Self::Second => MICROS_PER_SECOND,
        }
    }

    /// The units from this one to `last`, each with what stands before it unless it is the first.
    pub(crate) fn through(self, last: Self) -> impl Iterator<Item = (Self, u8)> {
        let units = [Self::Year, Self::Month, Self::Day, Self::Hour, Self::Minute, Self::Second];
        units.into_iter().zip(*b" -  ::").filter(move |(unit, _)| (self..=last).contains(unit))
    }
}

/// Such as `INTERVAL '1 02:03' DAY TO MINUTE`, from months or microseconds.
pub fn interval(count: i64, from: IntervalUnit, to: IntervalUnit, out: &mut Vec<u8>) {
    out.extend_from_slice(if count < 0 { b"INTERVAL '-" } else { b"INTERVAL '" });
    let mut rest = count.unsigned_abs();
    for (unit, separator) in from.through(to) {
        out.extend((unit != from).then_some(separator));
        padded(rest / unit.size() as u64, if unit > IntervalUnit::Day { 2 } else { 1 }, out);
        rest %= unit.size() as u64;
    }
    if to == IntervalUnit::Second {
        fraction(rest, out);
    }
    let units = if from == to { format!("' {from}") } else { format!("' {from} to {to}") };
    out.extend_from_slice(units.to_uppercase().as_bytes());
}

/// Such as `1 years 2 days 3.5 seconds`.
pub fn calendar_interval(months: i32, days: i32, micros: i64, out: &mut Vec<u8>) {
    let parts = [
        (i64::from(months / 12), "years"),
        (i64::from(months % 12), "months"),
        (i64::from(days), "days"),
        (micros / MICROS_PER_HOUR, "hours"),
        (micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, "minutes"),
    ];
    let (start, seconds) = (out.len(), micros % MICROS_PER_MINUTE);
    for (count, unit) in parts.into_iter().filter(|(count, _)| *count != 0) {
        integer(count, out);
        out.extend_from_slice(format!(" {unit} ").as_bytes());
    }
    if seconds == 0 && out.len() > start {
        out.pop();
        return;
    }
    out.extend((seconds < 0).then_some(b'-'));
    integer(seconds.abs() / MICROS_PER_SECOND, out);
    fraction(seconds.unsigned_abs(), out);
    out.extend_from_slice(b" seconds");
}
