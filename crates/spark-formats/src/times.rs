//! Dates, timestamps and intervals in CSV and JSON.

use penstock_core::Result;
use penstock_spark_time::{Moment, Pattern};
use penstock_spark_values::parse::{self, TimestampText};
use penstock_spark_values::{Settings, Type, Value, Zone, calendar, format};

use crate::Options;
use crate::numbers::{Read, with_missing, write_decimal};

pub fn zone(options: &Options, settings: &Settings) -> Result<Zone> {
    options.get("timeZone").map_or(Ok(settings.zone), Zone::parse)
}

/// Without a pattern, text is read as `CAST` reads it.
pub struct TimeReader {
    zone: Zone,
    now: i64,
    date: Option<Pattern>,
    timestamp: Option<Pattern>,
    local: Option<Pattern>,
    /// Whether text that does not fit a pattern is read without it.
    falls_back: bool,
}

impl TimeReader {
    pub fn plain(options: &Options, settings: &Settings) -> Result<Self> {
        let (zone, now) = (zone(options, settings)?, settings.now);
        Ok(Self { zone, now, date: None, timestamp: None, local: None, falls_back: false })
    }

    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let pattern = |name| options.get(name).map(Pattern::for_parsing).transpose();
        Ok(Self {
            date: pattern("dateFormat")?,
            timestamp: pattern("timestampFormat")?,
            local: pattern("timestampNTZFormat")?,
            falls_back: options.flag("enableDateTimeParsingFallback", false)?,
            ..Self::plain(options, settings)?
        })
    }

    pub fn has_date_pattern(&self) -> bool {
        self.date.is_some()
    }

    #[inline]
    pub fn date(&self, text: &[u8]) -> Option<i32> {
        let Some(pattern) = &self.date else { return iso_date(text).or_else(|| parse::date(text)) };
        let parsed = pattern.parse(str::from_utf8(text).ok()?).map(|parsed| parsed.days);
        parsed.or_else(|| parse::date(text).filter(|_| self.falls_back))
    }

    pub fn timestamp(&self, text: &str) -> Option<i64> {
        let freely = |text: &str| parse::timestamp(text.as_bytes(), self.zone, self.now);
        let parsed = match &self.timestamp {
            Some(pattern) => pattern.parse(text).and_then(|parsed| parsed.instant(self.zone)),
            None => freely(text),
        };
        let falls_back = (self.falls_back || self.timestamp.is_none()) && !text.is_empty();
        parsed.or_else(|| falls_back.then(|| freely(&text.replace("GMT", "")))?)
    }

    /// Text with a zone is not read.
    pub fn local(&self, text: &str) -> Option<i64> {
        match &self.local {
            Some(pattern) => pattern.parse(text).filter(|own| own.zone.is_none())?.local(),
            None => {
                let parsed =
                    TimestampText::parse(text.as_bytes()).filter(|own| own.zone.is_none())?;
                calendar::join(parsed.days?, parsed.micros)
            }
        }
    }
}

/// Exactly `yyyy-MM-dd`.
#[inline]
pub fn iso_date(text: &[u8]) -> Option<i32> {
    let &[a, b, c, d, b'-', e, f, b'-', g, h] = text else { return None };
    let digits = [a, b, c, d, e, f, g, h].map(|byte| byte.wrapping_sub(b'0'));
    if digits.iter().fold(false, |any, &digit| any | (digit > 9)) {
        return None;
    }
    let [a, b, c, d, e, f, g, h] = digits.map(u32::from);
    let year = (a * 1000 + b * 100 + c * 10 + d) as i32;
    calendar::Date { year, month: e * 10 + f, day: g * 10 + h }.to_days()
}

/// A column of one of the interval types.
pub fn read_intervals(
    texts: &mut dyn Iterator<Item = Option<String>>,
    data_type: &Type,
) -> Result<Read> {
    let read = |text: String| {
        Some(match *data_type {
            Type::YearMonth(from, to) => {
                Value::Integer(parse::year_month_interval(&text, from, to).ok()?.into())
            }
            Type::DayTime(from, to) => {
                Value::Integer(parse::day_time_interval(&text, from, to).ok()?)
            }
            _ => {
                let (months, days, micros) = parse::calendar_interval(&text).ok()?;
                Value::CalendarInterval { months, days, micros }
            }
        })
    };
    let values: Vec<Value> = texts.map(|text| text.and_then(read).unwrap_or(Value::Null)).collect();
    with_missing(Value::array(&values, data_type)?)
}

pub struct TimeWriter {
    zone: Zone,
    date: Pattern,
    timestamp: Pattern,
    local: Pattern,
}

impl TimeWriter {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let pattern = |name, default| Pattern::for_formatting(&options.text(name, default));
        Ok(Self {
            zone: zone(options, settings)?,
            date: pattern("dateFormat", "yyyy-MM-dd")?,
            timestamp: pattern("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXXXX]")?,
            local: pattern("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS]")?,
        })
    }

    /// Writes a value that is not nested. Other types than those of time are as Java prints them.
    pub fn write(&self, value: &Value, data_type: &Type, out: &mut Vec<u8>) -> Result<()> {
        match (value, data_type) {
            (&Value::Integer(days), Type::Date) => {
                self.date.write(&Moment::date(days as i32), out)?
            }
            (&Value::Integer(at), Type::Timestamp) => {
                self.timestamp.write(&Moment::instant(at, self.zone), out)?;
            }
            (&Value::Integer(at), Type::TimestampNtz) => {
                self.local.write(&Moment::local(at), out)?
            }
            (&Value::Decimal(value), &Type::Decimal(_, scale)) => {
                write_decimal(value, scale, out);
            }
            _ => format::value(value, data_type, self.zone, out),
        }
        Ok(())
    }
}
