//! Spark's types, casts, expressions and operators, over Arrow arrays.
//!
//! Each [`Type`] has exactly one Arrow layout, [`Type::arrow`], in which every field is nullable.
//! Whatever makes an array gives it that layout, so that any two arrays of a type can be combined.

mod arguments;
pub mod calendar;
mod cast;
mod coercion;
mod compare;
mod conform;
pub mod decimal;
mod display;
mod evaluate;
mod expr;
pub mod format;
mod function;
pub mod hash;
pub mod json_string;
pub mod nested;
pub mod operators;
mod order;
pub mod parse;
mod rows;
mod rowwise;
mod settings;
#[cfg(test)]
mod tests;
mod types;
mod value;
pub mod variant;
mod zone;

pub use arguments::{Argument, Arguments, LambdaBinder};
pub use cast::{CastMode, cast, cast_array};
pub use coercion::{
    coerce, common_type, common_type_of, common_type_without_strings, tightest_type, unify,
    unify_without_strings,
};
pub use compare::{Comparison, comparable, comparator};
pub use conform::conform;
pub use expr::{Call, Column, ColumnId, Effort, Expr, ExprKind, Kernel, Lambda};
pub use function::{
    Accumulator, Aggregate, AggregateCall, Binder, Bound, Frames, Function, Registry, ScalarTable,
    WindowCall, WindowFunction,
};
pub use order::{Key, normal_double};
pub use rows::{Datum, Rows};
pub use rowwise::{
    Cursor, Input, Inputs, MAX_LENGTH, OnError, Output, Prepared, Reader, Rowwise, check_length,
};
pub use settings::Settings;
pub use types::{Field, IntervalUnit, Type, quote_if_needed};
pub use value::Value;
pub use zone::Zone;
