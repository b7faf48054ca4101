//! Spark's data types, and their layout in Arrow.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{self, DataType, FieldRef, Fields, TimeUnit};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash, Serialize)]
pub enum Type {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// Months, with the first and last unit that it is written in.
    YearMonth(IntervalUnit, IntervalUnit),
    /// Microseconds, likewise.
    DayTime(IntervalUnit, IntervalUnit),
    /// Months, days and microseconds.
    CalendarInterval,
    Array(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Struct(Arc<[Field]>),
    /// Bytes that [`crate::variant`] reads.
    Variant,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash, Serialize)]
pub struct Field {
    pub name: String,
    pub data_type: Type,
}

impl Field {
    pub fn new(name: impl Into<String>, data_type: Type) -> Self {
        Self { name: name.into(), data_type }
    }

    pub fn arrow(&self) -> FieldRef {
        Arc::new(datatypes::Field::new(&self.name, self.data_type.arrow(), true))
    }
}

impl Type {
    pub const MAX_PRECISION: u8 = 38;
    pub const YEAR_MONTH: Self = Self::YearMonth(IntervalUnit::Year, IntervalUnit::Month);
    pub const DAY_TIME: Self = Self::DayTime(IntervalUnit::Day, IntervalUnit::Second);

    pub fn array(element: Type) -> Self {
        Self::Array(Arc::new(element))
    }

    pub fn map(key: Type, value: Type) -> Self {
        Self::Map(Arc::new(key), Arc::new(value))
    }

    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Self {
        Self::Struct(fields.into_iter().collect())
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Int | Self::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || matches!(self, Self::Decimal(..))
    }

    pub fn is_datetime(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::TimestampNtz)
    }

    pub fn is_interval(&self) -> bool {
        matches!(self, Self::YearMonth(..) | Self::DayTime(..) | Self::CalendarInterval)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_))
    }

    /// Whether this type, or one within it, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(element) => element.contains(test),
                Self::Map(key, value) => key.contains(test) || value.contains(test),
                Self::Struct(fields) => fields.iter().any(|field| field.data_type.contains(test)),
                _ => false,
            }
    }

    pub fn has_variant(&self) -> bool {
        self.contains(&|own| *own == Self::Variant)
    }

    /// As `schema_of_json` writes it, with `keyword` for a struct.
    pub fn to_sql(&self, keyword: &str) -> String {
        let field = |Field { name, data_type }: &Field| {
            format!("{}: {}", quote_if_needed(name), data_type.to_sql(keyword))
        };
        match self {
            Self::Array(element) => format!("ARRAY<{}>", element.to_sql(keyword)),
            Self::Struct(fields) => {
                format!("{keyword}<{}>", Vec::from_iter(fields.iter().map(field)).join(", "))
            }
            other => other.to_string().to_uppercase(),
        }
    }

    pub fn arrow(&self) -> DataType {
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::Byte => DataType::Int8,
            Self::Short => DataType::Int16,
            Self::Int => DataType::Int32,
            Self::Long => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
            Self::String => DataType::Utf8View,
            Self::Binary | Self::Variant => DataType::BinaryView,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Self::TimestampNtz => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::YearMonth(..) => DataType::Interval(datatypes::IntervalUnit::YearMonth),
            Self::DayTime(..) => DataType::Duration(TimeUnit::Microsecond),
            Self::CalendarInterval => DataType::Interval(datatypes::IntervalUnit::MonthDayNano),
            Self::Array(element) => DataType::List(element.arrow_element()),
            Self::Map(key, value) => DataType::Map(Self::arrow_entries(key, value), false),
            Self::Struct(fields) => DataType::Struct(fields.iter().map(Field::arrow).collect()),
        }
    }

    /// The field of a list whose elements have this type.
    pub fn arrow_element(&self) -> FieldRef {
        Arc::new(datatypes::Field::new("element", self.arrow(), true))
    }

    /// The field of a map's entries. Arrow wants that it and the key are not nullable.
    pub fn arrow_entries(key: &Type, value: &Type) -> FieldRef {
        let parts = Fields::from(vec![
            datatypes::Field::new("key", key.arrow(), false),
            datatypes::Field::new("value", value.arrow(), true),
        ]);
        Arc::new(datatypes::Field::new("key_value", DataType::Struct(parts), false))
    }
}

impl fmt::Display for IntervalUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One part of a name, as SQL must write it.
pub fn quote_if_needed(part: &str) -> String {
    let is_plain = part.starts_with(|first: char| !first.is_ascii_digit())
        && part.chars().all(|own| own.is_ascii_alphanumeric() || own == '_');
    if is_plain { part.to_owned() } else { format!("`{}`", part.replace('`', "``")) }
}

/// As `typeof` writes it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::Byte => f.write_str("tinyint"),
            Self::Short => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::Long => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Binary => f.write_str("binary"),
            Self::Variant => f.write_str("variant"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampNtz => f.write_str("timestamp_ntz"),
            Self::YearMonth(from, to) | Self::DayTime(from, to) if from == to => {
                write!(f, "interval {from}")
            }
            Self::YearMonth(from, to) | Self::DayTime(from, to) => {
                write!(f, "interval {from} to {to}")
            }
            Self::CalendarInterval => f.write_str("interval"),
            Self::Array(element) => write!(f, "array<{element}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let fields = fields.iter().map(|own| format!("{}:{}", own.name, own.data_type));
                write!(f, "struct<{}>", Vec::from_iter(fields).join(","))
            }
        }
    }
}
