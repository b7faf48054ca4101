//! Sums and differences that involve a date or a timestamp.

use arrow::datatypes::IntervalMonthDayNano;
use penstock_core::{Error, Result};

use super::arithmetic::Arithmetic;
use super::{Binary, mismatch};
use crate::IntervalUnit::Day;
use crate::calendar::{self, MICROS_PER_DAY};
use crate::{Effort, Expr, Type, Zone};

fn in_range<T>(result: Option<T>) -> Result<Option<T>> {
    let error =
        || Error::bad_value("the result is too far from 1970").condition("DATETIME_OVERFLOW");
    result.map(Some).ok_or_else(error)
}

impl Arithmetic<'_> {
    /// One operand at least is a date, a timestamp or an interval.
    pub(super) fn bind_time(self, left: Expr, right: Expr) -> Result<Expr> {
        let is_sum = self.operator == Binary::Add;
        let (one, other) = (left.data_type.clone(), right.data_type.clone());
        match (&one, &other) {
            (Type::Null, _) | (_, Type::Null) if one.is_interval() || other.is_interval() => {
                self.bind_alike(left, right)
            }
            _ if one.is_interval() && other.is_interval() => self.bind_alike(left, right),
            _ if is_sum && (one.is_interval() || other.is_datetime() && !one.is_datetime()) => {
                self.bind_time(right, left)
            }
            (_, Type::Null) if is_sum => self.bind_time(left, self.cast(right, &Type::DAY_TIME)?),
            (Type::Date, Type::DayTime(_, unit)) if *unit != Day => {
                Ok(self.shift_time(self.cast(left, &Type::Timestamp)?, right))
            }
            (Type::Date, _) if other.is_interval() => Ok(self.shift_date(left, right)),
            _ if one.is_datetime() && other.is_interval() => Ok(self.shift_time(left, right)),
            (Type::String, Type::DayTime(..) | Type::CalendarInterval) => {
                self.cast(self.shift_time(self.cast(left, &Type::Timestamp)?, right), &one)
            }
            (Type::Date, Type::Byte | Type::Short | Type::Int) => {
                Ok(self.shift_date(left, self.cast(right, &Type::Int)?))
            }
            _ => match self.difference_type(&one, &other).filter(|_| !is_sum) {
                Some(common) => {
                    Ok(self.difference(self.cast(left, &common)?, self.cast(right, &common)?))
                }
                None => Err(mismatch(self.operator, &one, &other)),
            },
        }
    }

    fn difference_type(self, left: &Type, right: &Type) -> Option<Type> {
        let yields = |own: &Type| matches!(own, Type::Null | Type::String | Type::Date);
        match (left, right) {
            (Type::String, Type::Date) => Some(Type::Date),
            (Type::String, _) | (_, Type::String) if !self.settings.ansi => None,
            (Type::Timestamp, Type::TimestampNtz) | (Type::TimestampNtz, Type::Timestamp) => {
                Some(Type::TimestampNtz)
            }
            _ if left.is_datetime() && left == right => Some(left.clone()),
            (own @ (Type::Timestamp | Type::TimestampNtz), other)
            | (other, own @ (Type::Timestamp | Type::TimestampNtz))
            | (own @ Type::Date, other)
            | (other, own @ Type::Date) => yields(other).then(|| own.clone()),
            _ => None,
        }
    }

    fn zone_of(self, time: &Expr) -> Zone {
        if time.data_type == Type::TimestampNtz { Zone::UTC } else { self.settings.zone }
    }

    fn sign(self) -> i64 {
        if self.operator == Binary::Subtract { -1 } else { 1 }
    }

    /// It is that of the local times.
    fn difference(self, left: Expr, right: Expr) -> Expr {
        let (zone, on_error) = (self.zone_of(&left), self.on_error());
        if left.data_type == Type::Date {
            let output = Type::DayTime(Day, Day);
            return Expr::rowwise(self.name(), vec![left, right], output, move |rows| {
                rows.on_error(on_error).map(|(end, start): (i32, i32)| {
                    in_range((i64::from(end) - i64::from(start)).checked_mul(MICROS_PER_DAY))
                })
            });
        }
        Expr::rowwise(self.name(), vec![left, right], Type::DAY_TIME, move |rows| {
            rows.on_error(on_error).map(|(end, start): (i64, i64)| {
                in_range(zone.to_local(end).checked_sub(zone.to_local(start)))
            })
        })
    }

    fn shift_date(self, date: Expr, amount: Expr) -> Expr {
        let (zone, sign, on_error) = (self.settings.zone, self.sign(), self.on_error());
        let is_strict = self.is_strict();
        let plus = move |date: i32, days: i64| i32::try_from(i64::from(date) + sign * days).ok();
        let call = Expr::rowwise(self.name(), vec![date, amount], Type::Date, move |rows| {
            let rows = rows.on_error(on_error);
            match rows.types[1] {
                Type::Int => rows.map(|(date, days): (i32, i32)| in_range(plus(date, days.into()))),
                Type::DayTime(..) => {
                    rows.map(|(date, by): (i32, i64)| in_range(plus(date, by / MICROS_PER_DAY)))
                }
                Type::YearMonth(..) => rows.map(|(date, months): (i32, i32)| {
                    in_range(calendar::add_months(date, sign * i64::from(months)))
                }),
                _ => rows.map(|(date, by): (i32, IntervalMonthDayNano)| match by.nanoseconds {
                    0 => {
                        let date = calendar::add_months(date, sign * i64::from(by.months));
                        in_range(date.and_then(|date| plus(date, by.days.into())))
                    }
                    _ if is_strict => Err(Error::bad_value("a date cannot take a part of a day")
                        .condition("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION")
                        .hint("cast the date to a timestamp")),
                    _ => {
                        let time = zone.start_of_day(date).and_then(|at| moved(zone, at, by, sign));
                        in_range(time.map(|time| zone.date_of(time)))
                    }
                }),
            }
        });
        call.with_effort(Effort::Cheap)
    }

    fn shift_time(self, time: Expr, interval: Expr) -> Expr {
        let (zone, sign, on_error) = (self.zone_of(&time), self.sign(), self.on_error());
        let data_type = time.data_type.clone();
        Expr::rowwise(self.name(), vec![time, interval], data_type, move |rows| {
            let rows = rows.on_error(on_error);
            match rows.types[1] {
                Type::YearMonth(..) => rows.map(|(time, months): (i64, i32)| {
                    in_range(zone.add(time, sign * i64::from(months), 0, 0))
                }),
                Type::DayTime(..) => rows.map(|(time, micros): (i64, i64)| {
                    let (days, rest) = (micros / MICROS_PER_DAY, micros % MICROS_PER_DAY);
                    in_range(zone.add(time, 0, sign * days, sign * rest))
                }),
                _ => rows.map(|(time, by): (i64, IntervalMonthDayNano)| {
                    in_range(moved(zone, time, by, sign))
                }),
            }
        })
    }
}

fn moved(zone: Zone, time: i64, by: IntervalMonthDayNano, sign: i64) -> Option<i64> {
    let (months, days) = (i64::from(by.months), i64::from(by.days));
    zone.add(time, sign * months, sign * days, sign * (by.nanoseconds / 1000))
}
