//! Hop's values as Spark's, and back.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringViewArray, TimestampMicrosecondArray};
use arrow::datatypes::{
    Decimal128Type, TimestampMicrosecondType as Micros, TimestampMillisecondType,
};
use penstock_core::{Batch, Error, Result, quoted};
use penstock_hop_pipeline::Column;
use penstock_hop_values::{
    Decimal, Field, Rules, ValueType, dates, decimal_array, decimals, empty_to_null,
    timestamp_array, timestamps,
};
use penstock_spark_values::{self as spark, CastMode, Expr, Settings, Type, cast, cast_array};

/// For a BigNumber whose length is not known.
const USUAL_DECIMAL: Type = Type::Decimal(Type::MAX_PRECISION, 18);

pub fn settings(rules: &Rules) -> Result<Settings> {
    let mut settings = Settings::new(0);
    settings.zone = spark::Zone::parse(&rules.zone.to_string())?;
    Ok(settings)
}

pub fn hop_field(column: &spark::Field) -> Result<Field> {
    let field = |kind| Field::new(&column.name, kind);
    Ok(match &column.data_type {
        Type::Boolean => field(ValueType::Boolean),
        Type::String | Type::Null => field(ValueType::String),
        Type::Binary => field(ValueType::Binary),
        Type::Date => field(ValueType::Date).with_mask("yyyy-MM-dd"),
        Type::Timestamp | Type::TimestampNtz => field(ValueType::Timestamp),
        &Type::Decimal(precision, scale) => {
            let mask = format!("0.{}", "0".repeat(scale.into()));
            let field = field(ValueType::BigNumber).with_mask(mask.trim_end_matches('.'));
            field.with_length(precision.into(), scale.into())
        }
        other if other.is_integral() => field(ValueType::Integer),
        other if other.is_floating() => field(ValueType::Number),
        other => {
            let message = format!("the column {} of type {other}", quoted(&column.name));
            return Err(Error::unsupported(message).hint("list the other columns as the fields"));
        }
    })
}

/// Gives the values of a [`hop_field`].
pub fn to_hop(values: &ArrayRef, from: &Type, settings: &Settings) -> Result<ArrayRef> {
    let cast = |to: Type| cast_array(values, from, &to, CastMode::Explicit, settings);
    Ok(match from {
        Type::Date => {
            let micros = cast(Type::Timestamp)?;
            Arc::new(
                micros.as_primitive::<Micros>().unary::<_, TimestampMillisecondType>(|t| t / 1000),
            )
        }
        Type::Timestamp | Type::TimestampNtz => timestamp_array(
            cast(Type::Timestamp)?.as_primitive::<Micros>().unary(|time| i128::from(time) * 1000),
        ),
        &Type::Decimal(_, scale) => {
            let decimal =
                |own: Option<i128>| own.map(|n| Decimal::new(n, scale.into())).transpose();
            let all = values.as_primitive::<Decimal128Type>().iter().map(decimal);
            decimal_array(all.collect::<Result<Vec<_>, _>>().map_err(Error::bad_value)?)
        }
        Type::Null => cast(Type::String)?,
        other if other.is_integral() => cast(Type::Long)?,
        other if other.is_floating() => cast(Type::Double)?,
        _ => values.clone(),
    })
}

/// The type of a new column for `field`.
pub fn natural_type(field: &Field) -> Type {
    match (field.kind, u8::try_from(field.length), u8::try_from(field.precision)) {
        (ValueType::BigNumber, Ok(digits @ 1..=Type::MAX_PRECISION), Ok(scale))
            if scale <= digits =>
        {
            Type::Decimal(digits, scale)
        }
        (ValueType::BigNumber, ..) => USUAL_DECIMAL,
        (kind, ..) => carrier(kind),
    }
}

/// The type in which values leave Hop.
fn carrier(kind: ValueType) -> Type {
    match kind {
        ValueType::Integer => Type::Long,
        ValueType::Number => Type::Double,
        ValueType::Boolean => Type::Boolean,
        ValueType::Binary => Type::Binary,
        ValueType::Date | ValueType::Timestamp => Type::Timestamp,
        _ => Type::String,
    }
}

/// Makes a table's column from a field, as `CAST` does in ANSI mode.
pub struct Conversion {
    column: Column,
    empty_is_null: bool,
    to: Type,
    settings: Settings,
}

impl Conversion {
    pub fn new(rules: &Rules, mut column: Column, to: &Type) -> Result<Self> {
        let (kind, settings) = (column.field().kind, settings(rules)?);
        cast(Expr::null(carrier(kind)), to, CastMode::Explicit, &settings).map_err(|error| {
            error.context(format!("the field {}", quoted(&column.field().name)))
        })?;
        if matches!(kind, ValueType::Inet | ValueType::Json | ValueType::Uuid) {
            column = column.as_type(rules, ValueType::String)?;
        }
        let empty_is_null = kind == ValueType::String && !rules.empty_differs_from_null;
        Ok(Self { column, empty_is_null, to: to.clone(), settings })
    }

    pub fn values(&self, batch: &Batch) -> Result<ArrayRef> {
        let (values, field) = (self.column.values(batch)?, self.column.field());
        let in_utc = |micros: TimestampMicrosecondArray| micros.with_timezone("UTC");
        let values: ArrayRef = match field.kind {
            ValueType::Date => Arc::new(in_utc(dates(&values)?.unary(|t| t.saturating_mul(1000)))),
            ValueType::Timestamp => {
                Arc::new(in_utc(timestamps(&values)?.unary(|nanos| nanos.div_euclid(1000) as i64)))
            }
            ValueType::BigNumber => {
                let texts = decimals(&values)?.map(|own| own.map(|own| own.to_plain_string()));
                Arc::new(StringViewArray::from_iter(texts))
            }
            _ if self.empty_is_null => empty_to_null(&values)?,
            _ => values,
        };
        cast_array(&values, &carrier(field.kind), &self.to, CastMode::Explicit, &self.settings)
            .map_err(|error| error.context(format!("the field {}", quoted(&field.name))))
    }
}
