//! Writing a date under any mask.

use super::DateMask;
use super::pattern::{Letter, Token};
use crate::Civil;
use crate::digits::{push_padded, push_zeros};
use crate::zone_names::{self, write_offset};

impl DateMask {
    pub(super) fn write_tokens(&self, millis: i64, nanos: u32, out: &mut Vec<u8>) {
        let civil = Civil::at(millis, self.zone);
        for token in &self.tokens {
            match *token {
                Token::Literal(ref text) => out.extend_from_slice(text.as_bytes()),
                Token::Field(Letter::Fraction, count) => {
                    let shown = count.min(9);
                    push_padded((nanos / 10_u32.pow(9 - shown as u32)).into(), shown, out);
                    push_zeros(count - shown, out);
                }
                Token::Field(Letter::ZoneName, count) => {
                    zone_names::write(self.zone, self.zones.own, millis, count >= 4, out)
                }
                Token::Field(Letter::ZoneOffset, _) => {
                    write_offset(self.zone.offset_at(millis), Some(""), out)
                }
                Token::Field(Letter::IsoOffset, count) => {
                    match (self.zone.offset_at(millis), count) {
                        (0, _) => out.push(b'Z'),
                        (offset, 1) => write_offset(offset, None, out),
                        (offset, 2) => write_offset(offset, Some(""), out),
                        (offset, _) => write_offset(offset, Some(":"), out),
                    }
                }
                Token::Field(letter, count) => self.write_field(&civil, letter, count, out),
            }
        }
    }

    fn write_field(&self, civil: &Civil, letter: Letter, count: usize, out: &mut Vec<u8>) {
        if let Some(name) = self.name(civil, letter, count) {
            return out.extend_from_slice(name.as_bytes());
        }
        let year = |year: i32| if count == 2 { year % 100 } else { year };
        let value = match letter {
            Letter::Year => year(civil.year_of_era()),
            Letter::WeekYear => year(civil.week_year(self.week)),
            Letter::Month | Letter::StandaloneMonth => civil.month,
            Letter::WeekOfYear => civil.week_of_year(self.week),
            Letter::WeekOfMonth => civil.week_of_month(self.week),
            Letter::DayOfYear => civil.day_of_year(),
            Letter::Day => civil.day,
            Letter::WeekdayInMonth => civil.weekday_in_month(),
            Letter::WeekdayNumber => (civil.day_of_week() + 5) % 7 + 1,
            Letter::Hour0To23 => civil.hour,
            Letter::Hour1To24 => (civil.hour + 23) % 24 + 1,
            Letter::Hour0To11 => civil.hour % 12,
            Letter::Hour1To12 => (civil.hour + 11) % 12 + 1,
            Letter::Minute => civil.minute,
            Letter::Second => civil.second,
            _ => civil.millisecond,
        };
        if value < 0 {
            out.extend_from_slice(self.minus.as_bytes());
        }
        push_padded(value.unsigned_abs().into(), count, out);
    }

    /// The field as a word, if it is written as one.
    fn name(&self, civil: &Civil, letter: Letter, count: usize) -> Option<&'static str> {
        let names = &self.names;
        let (list, index): (&[&'static str], i32) = match (letter, count) {
            (Letter::Era, _) => (&names.eras, (civil.year > 0).into()),
            (Letter::Month, 3) => (&names.short_months, civil.month - 1),
            (Letter::Month, 4..) => (&names.months, civil.month - 1),
            (Letter::StandaloneMonth, 3) => (&names.short_standalone_months, civil.month - 1),
            (Letter::StandaloneMonth, 4..) => (&names.standalone_months, civil.month - 1),
            (Letter::WeekdayName, ..4) => (&names.short_weekdays, civil.day_of_week() - 1),
            (Letter::WeekdayName, _) => (&names.weekdays, civil.day_of_week() - 1),
            (Letter::AmPm, _) => (&names.am_pm, civil.hour / 12),
            _ => return None,
        };
        list.get(index as usize).copied()
    }
}
