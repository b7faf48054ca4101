//! Reads numbers as Java does, which is stricter than `CAST`, and makes arrays of them.

use arrow::array::{Array, ArrayRef, BooleanBufferBuilder};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::ArrowNativeType;
use penstock_core::Result;
use penstock_masks::Decimal;
use penstock_spark_values::{Type, parse};

/// An array, and the rows in which it is null.
pub type Read = (ArrayRef, Vec<usize>);

/// For a type of fixed width.
#[inline]
pub fn read_all<I, T: ArrowNativeType>(
    items: impl Iterator<Item = I>,
    data_type: &Type,
    read: impl Fn(I) -> Option<T>,
) -> Result<Read> {
    let mut missing = Vec::new();
    let value = |(row, item)| {
        read(item).unwrap_or_else(|| {
            missing.push(row);
            T::default()
        })
    };
    let values: Vec<T> = items.enumerate().map(value).collect();
    let nulls = nulls_at(&missing, values.len());
    Ok((data_type.native_array(Buffer::from_vec(values), nulls)?, missing))
}

pub fn with_missing(array: ArrayRef) -> Result<Read> {
    let missing = (0..array.len()).filter(|&row| array.is_null(row)).collect();
    Ok((array, missing))
}

pub fn nulls_at(rows: &[usize], len: usize) -> Option<NullBuffer> {
    (!rows.is_empty()).then(|| {
        let mut valid = BooleanBufferBuilder::new(len);
        valid.append_n(len, true);
        rows.iter().for_each(|&row| valid.set_bit(row, false));
        NullBuffer::new(valid.finish())
    })
}

#[inline]
fn is_bare(text: &[u8]) -> bool {
    parse::trim(text).len() == text.len()
}

#[inline]
pub fn integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    is_bare(text).then(|| parse::integer(text)?.try_into().ok())?
}

#[inline]
pub fn bare_decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    is_bare(text).then(|| parse::decimal(text, precision, scale).ok())?
}

/// Commas are dropped, wherever they stand.
pub fn decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    bare_decimal(text, precision, scale).or_else(|| {
        let digits: Vec<u8> = text.iter().copied().filter(|&byte| byte != b',').collect();
        bare_decimal(&digits, precision, scale)
    })
}

/// The least of int, bigint and decimal that holds `text`, if it is a whole number.
pub fn whole_type(text: &str) -> Option<Type> {
    match integer::<i64>(text.as_bytes()) {
        Some(value) if i32::try_from(value).is_ok() => Some(Type::Int),
        Some(_) => Some(Type::Long),
        None => decimal_type(text).filter(|own| matches!(own, Type::Decimal(_, 0))),
    }
}

/// The decimal type that has just the digits of `text`.
pub fn decimal_type(text: &str) -> Option<Type> {
    let value = Decimal::parse(text).ok()?;
    let scale = u8::try_from(value.scale()).ok()?;
    let precision = u8::try_from(value.precision()).ok()?.max(scale);
    (precision <= Type::MAX_PRECISION).then_some(Type::Decimal(precision, scale))
}

/// As Java writes it, which is with an exponent below 0.000001.
pub fn write_decimal(value: i128, scale: u8, out: &mut Vec<u8>) {
    if let Ok(value) = Decimal::new(value, scale.into()) {
        value.write(out);
    }
}
