//! Casts to numbers and booleans. Integers of every width pass through 64 bits.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Decimal128Type, Float64Type, Int64Type, IntervalUnit as Layout, IntervalYearMonthType,
};
use penstock_core::{Error, Result};

use super::{Caster, impossible, rows_of};
use crate::calendar::MICROS_PER_SECOND;
use crate::decimal::{self, power_of_ten};
use crate::display::literal;
use crate::{IntervalUnit, Rowwise, Type, Value};

/// Booleans, or values of any type that [`Value::Integer`] holds, as 64-bit integers.
pub(crate) fn longs(array: &ArrayRef) -> Result<ArrayRef> {
    if *array.data_type() == DataType::Interval(Layout::YearMonth) {
        let months: Int64Array = array.as_primitive::<IntervalYearMonthType>().unary(i64::from);
        return Ok(Arc::new(months));
    }
    Ok(cast(array, &DataType::Int64)?)
}

pub(super) fn big_endian(array: &ArrayRef, from: &Type) -> Result<ArrayRef> {
    let skipped = (64 - from.bits() as usize) / 8;
    rows_of(&longs(array)?, &Type::Binary, |rows| {
        rows.write(|value: i64, out| {
            out.extend_from_slice(&value.to_be_bytes()[skipped..]);
            Ok(true)
        })
    })
}

impl Type {
    /// The width of an integer type.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Byte => 8,
            Self::Short => 16,
            Self::Int | Self::Date | Self::YearMonth(..) => 32,
            _ => 64,
        }
    }

    /// What is left of `value` in an integer of this type.
    #[inline]
    pub fn wrap(&self, value: i64) -> i64 {
        let unused = 64 - self.bits();
        value << unused >> unused
    }
}

/// The 64-bit integers that `kernel` makes, which must fit `to`, as that type.
pub(super) fn integers_of(
    array: &ArrayRef,
    to: &Type,
    kernel: impl FnOnce(Rowwise<'_>) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let wide = rows_of(array, &Type::Long, kernel)?;
    if let Type::YearMonth(..) = to {
        let months = wide.as_primitive::<Int64Type>();
        return Ok(Arc::new(months.unary::<_, IntervalYearMonthType>(|own| own as i32)));
    }
    Ok(cast(&wide, &to.arrow())?)
}

impl Caster {
    pub(super) fn number(self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        match (from, to) {
            _ if from.is_nested() || matches!(from, Type::Binary | Type::CalendarInterval) => {
                Err(impossible(from, to))
            }
            (_, Type::Boolean) => truth(array, from),
            (_, &Type::Decimal(precision, scale)) => self.decimal(array, from, precision, scale),
            (_, Type::Float | Type::Double) => floating(array, from, to),
            (Type::Float | Type::Double, _) if to.is_integral() => self.truncate(array, from, to),
            _ if to.is_integral() => self.integer(array, from, to),
            _ => Err(impossible(from, to)),
        }
    }

    fn integer(self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        if *from == Type::Boolean || from.is_integral() && from.bits() <= to.bits() {
            return Ok(cast(array, &to.arrow())?);
        }
        let wraps = !self.is_strict && *from != Type::Timestamp;
        let narrow = |whole: i128, value: &dyn Fn() -> Value| {
            let wrapped = to.wrap(whole as i64);
            let kept = (wraps || i128::from(wrapped) == whole).then_some(wrapped);
            self.on_error.check(kept, || self.overflow(value(), from, to))
        };
        if let Type::Decimal(_, scale) = *from {
            let unit = power_of_ten(scale);
            return integers_of(array, to, |rows| {
                rows.map(|value: i128| narrow(value / unit, &|| Value::Decimal(value)))
            });
        }
        integers_of(&longs(array)?, to, |rows| {
            rows.map(|value: i64| {
                let whole = match from {
                    Type::Timestamp => value.div_euclid(MICROS_PER_SECOND),
                    Type::YearMonth(_, unit) | Type::DayTime(_, unit) => value / unit.size(),
                    _ => value,
                };
                narrow(whole.into(), &|| Value::Integer(value))
            })
        })
    }

    fn truncate(self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        integers_of(&cast(array, &DataType::Float64)?, to, |rows| {
            rows.map(|value: f64| {
                let whole = match (self.is_strict, to) {
                    (true, _) => exact_long(value).filter(|whole| to.wrap(*whole) == *whole),
                    (false, Type::Long) => Some(value as i64),
                    (false, _) => Some(to.wrap((value as i32).into())),
                };
                self.on_error.check(whole, || self.overflow(Value::Double(value), from, to))
            })
        })
    }

    fn decimal(self, array: &ArrayRef, from: &Type, precision: u8, scale: u8) -> Result<ArrayRef> {
        let to = &Type::Decimal(precision, scale);
        let too_large = |value: Value| -> Error {
            self.stored_or(decimal::too_large(&literal(&value, from), to), &value, from, to)
        };
        if let Some(widened) = widen(array, from, precision, scale)? {
            return Ok(widened);
        }
        match *from {
            Type::Decimal(_, from_scale) => rows_of(array, to, |rows| {
                rows.map(|value: i128| {
                    let result = decimal::rescale(value, from_scale, precision, scale);
                    self.on_error.check(result, || too_large(Value::Decimal(value)))
                })
            }),
            Type::Float | Type::Double => rows_of(&cast(array, &DataType::Float64)?, to, |rows| {
                rows.map(|value: f64| match decimal::from_double(value, precision, scale) {
                    None if !value.is_finite() => Ok(None),
                    result => self.on_error.check(result, || too_large(Value::Double(value))),
                })
            }),
            _ => rows_of(&longs(array)?, to, |rows| {
                rows.map(|value: i64| {
                    let (digits, from_scale) = match from {
                        Type::Timestamp | Type::DayTime(_, IntervalUnit::Second) => (value, 6),
                        Type::YearMonth(_, unit) | Type::DayTime(_, unit) => {
                            (value / unit.size(), 0)
                        }
                        _ => (value, 0),
                    };
                    let result = decimal::rescale(digits.into(), from_scale, precision, scale);
                    self.on_error.check(result, || too_large(Value::Integer(value)))
                })
            }),
        }
    }
}

/// Drops the fraction. As in Spark, 2 to the 63 counts as the greatest long.
pub(super) fn exact_long(value: f64) -> Option<i64> {
    (i64::MIN as f64..=i64::MAX as f64).contains(&value).then_some(value as i64)
}

/// The cast to a decimal, if that holds every value of `from` exactly.
fn widen(array: &ArrayRef, from: &Type, precision: u8, scale: u8) -> Result<Option<ArrayRef>> {
    let Some((_, from_scale)) = from.as_decimal().filter(|&(from_precision, from_scale)| {
        !from.is_floating()
            && from_scale <= scale
            && from_precision - from_scale <= precision - scale
    }) else {
        return Ok(None);
    };
    let factor = power_of_ten(scale - from_scale);
    let scaled = match array.as_primitive_opt::<Decimal128Type>() {
        Some(decimals) if factor == 1 => decimals.clone(),
        Some(decimals) => decimals.unary(|value| value.wrapping_mul(factor)),
        None => {
            longs(array)?.as_primitive::<Int64Type>().unary(|own| factor.wrapping_mul(own.into()))
        }
    };
    Ok(Some(Arc::new(scaled.with_data_type(Type::Decimal(precision, scale).arrow()))))
}

fn truth(array: &ArrayRef, from: &Type) -> Result<ArrayRef> {
    Ok(match from {
        Type::Decimal(..) => {
            let decimals = array.as_primitive::<Decimal128Type>();
            Arc::new(BooleanArray::from_unary(decimals, |value| value != 0))
        }
        Type::Timestamp => cast(&longs(array)?, &DataType::Boolean)?,
        _ => cast(array, &DataType::Boolean)?,
    })
}

fn floating(array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
    let doubles: ArrayRef = match *from {
        // By way of a double, it would be rounded twice.
        Type::Decimal(_, scale) if *to == Type::Float => {
            let read = |value| format!("{value}e-{scale}").parse::<f32>().ok();
            return rows_of(array, to, |rows| rows.map(|value: i128| Ok(read(value))));
        }
        Type::Decimal(_, scale) => {
            let decimals = array.as_primitive::<Decimal128Type>();
            Arc::new(decimals.unary::<_, Float64Type>(|value| decimal::to_double(value, scale)))
        }
        Type::Timestamp => {
            let seconds = |micros| micros as f64 / MICROS_PER_SECOND as f64;
            Arc::new(longs(array)?.as_primitive::<Int64Type>().unary::<_, Float64Type>(seconds))
        }
        _ => array.clone(),
    };
    Ok(cast(&doubles, &to.arrow())?)
}
