//! Casts to dates, timestamps and intervals, from anything but text.

use arrow::array::ArrayRef;
use arrow::compute::cast;
use arrow::datatypes::{DataType, i256};
use penstock_core::Result;

use super::numbers::{exact_long, integers_of};
use super::{Caster, impossible, longs, malformed, rows_of};
use crate::calendar::{self, MICROS_PER_SECOND};
use crate::decimal::{power_of_ten, rescale_wide};
use crate::{IntervalUnit, Type, Value, Zone};

impl Caster {
    pub(super) fn datetime(self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let zone_of = |own: &Type| if *own == Type::Timestamp { self.zone } else { Zone::UTC };
        let (from_zone, to_zone, strict) = (zone_of(from), zone_of(to), self.strict());
        let checked = |result: Option<i64>, value: i64| {
            strict.on_error.check(result, || self.overflow(Value::Integer(value), from, to))
        };
        match (from, to) {
            (Type::Date, _) => rows_of(array, to, |rows| {
                rows.map(|days: i32| checked(to_zone.start_of_day(days), days.into()))
            }),
            (Type::Timestamp | Type::TimestampNtz, Type::Date) => rows_of(array, to, |rows| {
                rows.map(|time: i64| Ok(Some(calendar::split(from_zone.to_local(time)).0)))
            }),
            (Type::Timestamp | Type::TimestampNtz, _) => rows_of(array, to, |rows| {
                rows.map(|time: i64| checked(to_zone.to_instant(from_zone.to_local(time)), time))
            }),
            (_, Type::Timestamp) => self.since_1970(array, from),
            _ => Err(impossible(from, to)),
        }
    }

    /// From a number of seconds.
    fn since_1970(self, array: &ArrayRef, from: &Type) -> Result<ArrayRef> {
        let to = &Type::Timestamp;
        match *from {
            Type::Decimal(_, scale) => rows_of(array, to, |rows| {
                rows.map(|value: i128| {
                    Ok(Some(match scale.checked_sub(6) {
                        Some(dropped) => value / power_of_ten(dropped),
                        None => value.wrapping_mul(power_of_ten(6 - scale)),
                    } as i64))
                })
            }),
            Type::Float | Type::Double => rows_of(&cast(array, &DataType::Float64)?, to, |rows| {
                rows.map(|value: f64| match value * MICROS_PER_SECOND as f64 {
                    _ if !value.is_finite() => {
                        self.on_error.check(None, || malformed(&value.to_string(), to))
                    }
                    micros if self.is_strict => (self.on_error).check(exact_long(micros), || {
                        self.overflow(Value::Double(value), from, to)
                    }),
                    micros => Ok(Some(micros as i64)),
                })
            }),
            _ => {
                let unit = if *from == Type::Boolean { 1 } else { MICROS_PER_SECOND };
                rows_of(&longs(array)?, to, |rows| {
                    rows.map(|value: i64| Ok(Some(value.saturating_mul(unit))))
                })
            }
        }
    }

    /// A number counts the interval's last unit.
    pub(super) fn interval(self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let (Type::YearMonth(_, unit) | Type::DayTime(_, unit)) = *to else {
            return Err(impossible(from, to));
        };
        let checked = |count: Option<i64>, value: Value| {
            let count = count.filter(|count| to.wrap(*count) == *count);
            self.on_error.check(count, || self.overflow(value, from, to))
        };
        if let Type::Decimal(_, scale) = *from {
            return integers_of(array, to, |rows| {
                rows.map(|value: i128| {
                    let product = i256::from_i128(value) * i256::from(unit.size());
                    let count = rescale_wide(product, scale, Type::MAX_PRECISION, 0);
                    checked(count.and_then(|own| own.try_into().ok()), Value::Decimal(value))
                })
            });
        }
        integers_of(&longs(array)?, to, |rows| {
            rows.map(|value: i64| match unit {
                _ if from.is_integral() => {
                    checked(value.checked_mul(unit.size()), Value::Integer(value))
                }
                IntervalUnit::Second => Ok(Some(value)),
                _ => Ok(Some(value - value % unit.size())),
            })
        })
    }
}
