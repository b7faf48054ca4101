//! Casts to and from strings.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use penstock_core::{Error, Result, quoted};
use penstock_masks::Decimal;

use super::numbers::integers_of;
use super::{Caster, impossible, longs, malformed, rows_of};
use crate::parse::{self, BadDecimal};
use crate::{Field, Input, Output, Rowwise, Type, Value, decimal, format};

impl Caster {
    pub(super) fn write_text(self, array: &ArrayRef, from: &Type) -> Result<ArrayRef> {
        fn each<'a, T: Input<'a>>(
            rows: Rowwise<'a>,
            write: impl Fn(T, &mut Vec<u8>),
        ) -> Result<ArrayRef> {
            rows.write(|value: T, out| {
                write(value, out);
                Ok(true)
            })
        }
        let to = &Type::String;
        match *from {
            Type::Binary => match array.as_binary_view().clone().to_string_view() {
                Ok(text) => Ok(Arc::new(text)),
                Err(_) => rows_of(array, to, |rows| {
                    each(rows, |bytes: &[u8], out| out.extend_from_slice(bytes))
                }),
            },
            Type::Boolean => rows_of(array, to, |rows| {
                rows.map(|value: bool| Ok(Some(if value { "true" } else { "false" })))
            }),
            Type::Float => rows_of(array, to, |rows| each(rows, format::float)),
            Type::Double => rows_of(array, to, |rows| each(rows, format::double)),
            Type::Decimal(_, scale) => rows_of(array, to, |rows| {
                each(rows, |value: i128, out| match Decimal::new(value, scale.into()) {
                    Ok(decimal) if !self.is_strict => decimal.write(out),
                    _ => format::decimal(value, scale, out),
                })
            }),
            Type::Array(_) | Type::Map(..) | Type::Struct(_) | Type::CalendarInterval => {
                let shape = if self.is_strict { from.clone() } else { with_text_decimals(from) };
                let array = self.cast(array, from, &shape)?;
                rows_of(&array, to, |rows| {
                    rows.write_rows(&mut |row, out| {
                        let value = Value::at(&array, &shape, row);
                        format::value(&value, &shape, self.zone, out);
                        Ok(!value.is_null())
                    })
                })
            }
            _ => rows_of(&longs(array)?, to, |rows| {
                each(rows, |count: i64, out| format::counted(count, from, self.zone, out))
            }),
        }
    }

    pub(super) fn read_text(self, array: &ArrayRef, to: &Type) -> Result<ArrayRef> {
        let (zone, now) = (self.zone, self.now);
        match *to {
            Type::Binary => Ok(Arc::new(array.as_string_view().clone().to_binary_view())),
            Type::Boolean => self.read(array, to, parse::boolean),
            Type::Float => self.read(array, to, parse::float),
            Type::Double => self.read(array, to, parse::double),
            Type::Date => self.read(array, to, parse::date),
            Type::Timestamp => self.read(array, to, |text| parse::timestamp(text, zone, now)),
            Type::TimestampNtz => self.read(array, to, parse::timestamp_ntz),
            Type::Byte | Type::Short | Type::Int | Type::Long => integers_of(array, to, |rows| {
                let read = if self.is_strict { parse::integer } else { parse::truncated_integer };
                rows.map(|text: &str| {
                    let value = read(text.as_bytes()).filter(|value| to.wrap(*value) == *value);
                    self.on_error.check(value, || malformed(&quoted(text), to))
                })
            }),
            Type::Decimal(precision, scale) => rows_of(array, to, |rows| {
                rows.map(|text: &str| match parse::decimal(text.as_bytes(), precision, scale) {
                    Ok(value) => Ok(Some(value)),
                    Err(problem) => self.on_error.check(None, || bad_decimal(problem, text, to)),
                })
            }),
            Type::YearMonth(first, last) => rows_of(array, to, |rows| {
                (rows.on_error(self.strict().on_error))
                    .map(|text: &str| parse::year_month_interval(text, first, last).map(Some))
            }),
            Type::DayTime(first, last) => rows_of(array, to, |rows| {
                (rows.on_error(self.strict().on_error))
                    .map(|text: &str| parse::day_time_interval(text, first, last).map(Some))
            }),
            Type::CalendarInterval => {
                let read = |text: Option<&str>| match text.map(parse::calendar_interval) {
                    Some(Ok((months, days, micros))) => {
                        Value::CalendarInterval { months, days, micros }
                    }
                    _ => Value::Null,
                };
                Value::array(&Vec::from_iter(array.as_string_view().iter().map(read)), to)
            }
            _ => Err(impossible(&Type::String, to)),
        }
    }

    fn read<T: Output>(
        self,
        array: &ArrayRef,
        to: &Type,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<ArrayRef> {
        rows_of(array, to, |rows| {
            rows.map(|text: &str| {
                self.on_error.check(parse(text.as_bytes()), || malformed(&quoted(text), to))
            })
        })
    }
}

fn bad_decimal(problem: BadDecimal, text: &str, to: &Type) -> Error {
    match problem {
        BadDecimal::Malformed => malformed(&quoted(text), to),
        BadDecimal::TooLarge => decimal::too_large(&quoted(text), to),
        BadDecimal::TooManyDigits => {
            Error::bad_value(format!("{} has more digits than any decimal", quoted(text)))
                .condition("NUMERIC_OUT_OF_SUPPORTED_RANGE")
        }
    }
}

/// Outside ANSI mode a tiny decimal is written with an exponent, at any depth.
fn with_text_decimals(data_type: &Type) -> Type {
    match data_type {
        Type::Decimal(..) => Type::String,
        Type::Array(element) => Type::array(with_text_decimals(element)),
        Type::Map(key, value) => Type::map(with_text_decimals(key), with_text_decimals(value)),
        Type::Struct(fields) => Type::structure(
            fields.iter().map(|own| Field::new(&own.name, with_text_decimals(&own.data_type))),
        ),
        other => other.clone(),
    }
}
