//! Conversions in which neither side is text.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array};
use arrow::datatypes::{Float64Type, Int64Type, TimestampMillisecondType};
use penstock_core::{Failure, Failures, Result, quoted};
use penstock_masks::{Decimal, Zone};

use super::inet;
use crate::value::{NANOS_PER_MILLI, millis_of};
use crate::{
    ColumnBuilder, Field, Rules, Value, ValueType, dates, decimal_array, decimals, integers,
    numbers, timestamp_array, timestamps,
};

/// Java's `Math.round`: halves go towards positive infinity, NaN is 0, and the ends saturate.
#[inline]
pub fn round_half_up(value: f64) -> i64 {
    let floor = value.floor();
    (if value - floor >= 0.5 { floor + 1.0 } else { floor }) as i64
}

#[derive(Clone, Debug)]
pub(super) struct Cast {
    name: String,
    from: ValueType,
    to: ValueType,
    zone: Zone,
}

impl Cast {
    pub fn new(rules: &Rules, from: &Field, to: ValueType) -> Self {
        Self { name: from.name.clone(), from: from.kind, to, zone: rules.zone }
    }

    pub fn apply(&self, array: &dyn Array, failures: &mut Failures) -> Result<ArrayRef> {
        use ValueType::{BigNumber, Date, Integer, Number, Timestamp};
        Ok(match (self.from, self.to) {
            (Integer, Number) => Arc::new(integers(array)?.unary::<_, Float64Type>(|v| v as f64)),
            (Number, Integer) => Arc::new(numbers(array)?.unary::<_, Int64Type>(round_half_up)),
            (Date, Integer) => Arc::new(dates(array)?.reinterpret_cast::<Int64Type>()),
            (Integer, Date) => {
                Arc::new(integers(array)?.reinterpret_cast::<TimestampMillisecondType>())
            }
            (Date, Timestamp) => {
                timestamp_array(dates(array)?.unary(|v| i128::from(v) * NANOS_PER_MILLI))
            }
            (Timestamp, Date) => {
                Arc::new(timestamps(array)?.unary::<_, TimestampMillisecondType>(millis_of))
            }
            (Integer, BigNumber) => {
                decimal_array(integers(array)?.iter().map(|v| v.map(Decimal::from)))
            }
            (BigNumber, Number) => {
                Arc::new(Float64Array::from_iter(decimals(array)?.map(|v| v.map(|v| v.to_f64()))))
            }
            _ => self.apply_by_row(array, failures)?,
        })
    }

    fn apply_by_row(&self, array: &dyn Array, failures: &mut Failures) -> Result<ArrayRef> {
        let mut column = ColumnBuilder::with_capacity(self.to, array.len());
        for row in 0..array.len() {
            let value = Value::at(array, self.from, row)?;
            let converted = self.convert(&value);
            if converted.is_none() {
                let Self { name, from, to, zone } = self;
                let value = quoted(&value.to_java_string(*zone));
                let description =
                    format!("field {name:?}: cannot convert the {from} {value} to {to}");
                failures.push(Failure::new(row, description).field(name));
            }
            column.push(&converted.unwrap_or_default())?;
        }
        Ok(column.finish())
    }

    /// The pairs of types that [`Self::apply`] leaves.
    fn convert(&self, value: &Value) -> Option<Value> {
        use Value::{BigNumber, Boolean, Date, Integer, Null, Number, String, Timestamp};
        Some(match (value, self.to) {
            (Null, _) => Null,
            (Number(value), ValueType::BigNumber) => BigNumber(Decimal::from_f64(*value).ok()?),
            (Number(value), ValueType::Boolean) => Boolean(*value as i32 != 0),
            (BigNumber(value), ValueType::Boolean) => Boolean(!value.is_zero()),
            (Integer(value), ValueType::Boolean) => Boolean(*value != 0),
            (Integer(_) | Number(_) | BigNumber(_) | Boolean(_), ValueType::Json) => {
                String(value.to_java_string(self.zone))
            }
            (Boolean(_), ValueType::Date | ValueType::Timestamp | ValueType::Inet) => return None,
            (Date(_) | Timestamp(_), ValueType::Inet) => return None,
            // Hop scales the milliseconds as if they were seconds.
            (Timestamp(nanos), ValueType::BigNumber) => {
                let scaled = i128::from(millis_of(*nanos)) * 1_000_000_000;
                BigNumber(Decimal::new(scaled + nanos.rem_euclid(1_000_000_000), 0).ok()?)
            }
            (String(address), ValueType::BigNumber) if self.from == ValueType::Inet => {
                BigNumber(Decimal::parse(&inet::address_bits(address).to_string()).ok()?)
            }
            (String(_), ValueType::Date | ValueType::Timestamp) => return None,
            (_, ValueType::Integer) => Integer(self.whole(value)?),
            (_, ValueType::Number) => Number(self.whole(value)? as f64),
            (_, ValueType::BigNumber) => BigNumber(self.whole(value)?.into()),
            (_, ValueType::Date) => Date(self.whole(value)?),
            (_, ValueType::Timestamp) => Timestamp(self.whole(value)?.into()),
            (_, ValueType::Inet) => String(inet::from_integer(self.whole(value)?)),
            _ => return None,
        })
    }

    /// The value without its fraction; for a date, its milliseconds.
    fn whole(&self, value: &Value) -> Option<i64> {
        match value {
            Value::Integer(value) | Value::Date(value) => Some(*value),
            Value::Number(value) => Some(*value as i64),
            Value::BigNumber(value) => Some(value.to_i64()),
            Value::Boolean(value) => Some((*value).into()),
            Value::Timestamp(nanos) => Some(millis_of(*nanos)),
            Value::String(address) if self.from == ValueType::Inet && !address.contains(':') => {
                inet::address_bits(address).try_into().ok()
            }
            _ => None,
        }
    }
}
