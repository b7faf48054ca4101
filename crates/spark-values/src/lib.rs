//! Spark's types, casts, expressions and operators, over Arrow arrays.
//!
//! Each [`Type`] has exactly one Arrow layout, [`Type::arrow`], in which every field is nullable.
//! Whatever makes an array gives it that layout, so that any two arrays of a type can be combined.

mod arguments;
mod cast;
mod coercion;
mod compare;
mod evaluate;
mod expr;
mod function;
pub mod operators;
mod rows;
mod settings;
mod types;
mod value;

pub use arguments::{Argument, Arguments, LambdaBinder};
pub use cast::{CastMode, cast, cast_array, conform};
pub use coercion::{coerce, common_type, unify};
pub use compare::{Comparison, comparable};
pub use expr::{Call, Column, ColumnId, Expr, ExprKind, Kernel, Lambda};
pub use function::{
    Accumulator, Aggregate, AggregateCall, Binder, Bound, Frames, Function, Registry, WindowCall,
    WindowFunction,
};
pub use rows::{Datum, Rows};
pub use settings::Settings;
pub use types::{Field, IntervalUnit, Type};
pub use value::Value;
