//! What the binders of aggregates share.

use std::ops::RangeInclusive;
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_spark_values::{
    Aggregate, AggregateCall, Arguments, Binder, Bound, Expr, Function, Type,
};

pub fn aggregate(
    names: &'static [&'static str],
    bind: fn(Arguments<'_>) -> Result<AggregateCall>,
) -> Function {
    Function { names, binder: Binder::Aggregate(bind) }
}

pub fn call(
    name: impl Into<Arc<str>>,
    arguments: Vec<Expr>,
    data_type: Type,
    function: impl Aggregate + 'static,
) -> Result<AggregateCall> {
    Ok(Bound { name: name.into(), arguments, data_type, function: Arc::new(function) })
}

/// An argument that is a number or passes `is_also_fit`. Text and a bare null become doubles.
pub fn number_or(
    arguments: &Arguments<'_>,
    index: usize,
    is_also_fit: fn(&Type) -> bool,
) -> Result<Expr> {
    let expr = arguments.get(index)?;
    if is_also_fit(&expr.data_type) { Ok(expr.clone()) } else { arguments.numeric(index) }
}

/// Unlike [`Type::is_interval`], it leaves out calendar intervals.
pub fn is_ansi_interval(data_type: &Type) -> bool {
    matches!(data_type, Type::YearMonth(..) | Type::DayTime(..))
}

pub fn is_time_or_interval(data_type: &Type) -> bool {
    is_ansi_interval(data_type) || data_type.is_datetime()
}

/// The type of a mean of intervals, which uses all their units. For other types, a double.
pub fn type_of_mean(data_type: &Type) -> Type {
    match data_type {
        Type::YearMonth(..) => Type::YEAR_MONTH,
        Type::DayTime(..) => Type::DAY_TIME,
        _ => Type::Double,
    }
}

pub fn orderable(arguments: &Arguments<'_>, expr: &Expr) -> Result<Expr> {
    expr.data_type.check_orderable(arguments.name)?;
    Ok(expr.clone())
}

pub fn integer_within(
    arguments: &Arguments<'_>,
    index: usize,
    range: RangeInclusive<i64>,
) -> Result<i64> {
    let value = arguments.constant(index, &Type::Long)?.as_integer();
    match value.ok_or_else(|| unexpected_null(arguments, index))? {
        value if range.contains(&value) => Ok(value),
        _ => Err(out_of_range(arguments, index, &format!("{} to {}", range.start(), range.end()))),
    }
}

pub fn constant_double(arguments: &Arguments<'_>, index: usize) -> Result<f64> {
    let value = arguments.constant(index, &Type::Double)?.as_double();
    value.ok_or_else(|| unexpected_null(arguments, index))
}

pub fn constant_flag(arguments: &Arguments<'_>, index: usize) -> Result<bool> {
    let value = arguments.constant(index, &Type::Boolean)?.as_boolean();
    value.ok_or_else(|| unexpected_null(arguments, index))
}

pub fn unexpected_null(arguments: &Arguments<'_>, index: usize) -> Error {
    Error::invalid(format!("argument {} of {} cannot be null", index + 1, arguments.name))
        .condition("DATATYPE_MISMATCH.UNEXPECTED_NULL")
}

pub fn out_of_range(arguments: &Arguments<'_>, index: usize, range: &str) -> Error {
    Error::invalid(format!("argument {} of {} must be {range}", index + 1, arguments.name))
        .condition("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE")
}

/// The only key of `WITHIN GROUP`, and whether it descends.
pub fn only_sort_key(arguments: &Arguments<'_>) -> Result<(Expr, bool)> {
    let condition = match &arguments.within_group[..] {
        [(key, descending, _)] => return Ok((orderable(arguments, key)?, *descending)),
        [] => "INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING",
        _ => "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS",
    };
    let message = format!("{} needs WITHIN GROUP (ORDER BY ...) with one key", arguments.name);
    Err(Error::invalid(message).condition(condition))
}
