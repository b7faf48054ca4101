//! Hop's values over whole Arrow arrays.
//!
//! A [`Field`] describes a column, and [`Rules`] hold the settings that apply to all of them. From
//! those two, each operation is compiled once and then applied to many arrays.
//!
//! | Here | In Hop |
//! | --- | --- |
//! | [`Field`], [`Schema`] | `IValueMeta`, `IRowMeta` |
//! | [`Converter`], [`TextParser`] | `convertData`, `convertDataFromString`, `getInteger`... |
//! | [`Formatter`] | `getString` |
//! | [`Comparator`], [`KeyEncoder`] | `compare` |
//! | [`is_null`], [`java_hash`] | `isNull`, `hashCode` |
//! | [`Value`] | one cell of a row |

mod arrays;
mod builder;
mod compare;
mod convert;
mod field;
mod format;
mod hash;
mod json;
mod rules;
mod schema;
pub mod text;
mod texts;
mod types;
mod value;

pub use arrays::{
    binaries, booleans, dates, decimal_array, decimal_at, decimals, empty_to_null, integers,
    is_null, nulls, numbers, strings, timestamp_array, timestamps,
};
pub use builder::{ColumnBuilder, DecimalBuilder};
pub use compare::{Comparator, Comparison, KeyEncoder};
pub use convert::{Converter, NullTexts, TextParser, round_half_up};
pub use field::{Field, FieldId, non_empty};
pub use format::Formatter;
pub use hash::java_hash;
pub use penstock_masks::{
    Captures, Decimal, JavaRegex, Locale, RegexError, RegexFlags, Replacement, Rounding, Short,
    Zone,
};
pub use rules::{Rules, mask_error};
pub use schema::Schema;
pub use texts::Texts;
pub use types::{Trim, ValueType};
pub use value::{NANOS_PER_MILLI, Value};
