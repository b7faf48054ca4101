//! What the binders of collection functions share.

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, CastMode, Expr, Type, cast, common_type_without_strings};

/// An argument that is an array, and the type of its elements.
pub fn array_argument(arguments: &Arguments<'_>, index: usize) -> Result<(Expr, Type)> {
    let expr = arguments.get(index)?;
    match &expr.data_type {
        Type::Array(element) => Ok((expr.clone(), (**element).clone())),
        Type::Null => Ok((Expr::null(Type::array(Type::Null)), Type::Null)),
        _ => Err(arguments.mismatch(index, "an array")),
    }
}

/// An argument that is a map, and the types of its keys and values.
pub fn map_argument(arguments: &Arguments<'_>, index: usize) -> Result<(Expr, Type, Type)> {
    let expr = arguments.get(index)?;
    match &expr.data_type {
        Type::Map(key, value) => Ok((expr.clone(), (**key).clone(), (**value).clone())),
        Type::Null => Ok((Expr::null(Type::map(Type::Null, Type::Null)), Type::Null, Type::Null)),
        _ => Err(arguments.mismatch(index, "a map")),
    }
}

/// An argument that is an int, or a narrower integer.
pub fn index_argument(arguments: &Arguments<'_>, index: usize) -> Result<Expr> {
    match arguments.get(index)?.data_type {
        Type::Byte | Type::Short | Type::Int | Type::Null => arguments.to(index, &Type::Int),
        _ => Err(arguments.mismatch(index, "an int")),
    }
}

pub fn convert(arguments: &Arguments<'_>, expr: Expr, to: &Type) -> Result<Expr> {
    cast(expr, to, CastMode::Explicit, arguments.settings)
}

/// The type in which elements meet. Text never meets anything else here, whatever the ANSI mode.
pub fn widened(
    arguments: &Arguments<'_>,
    left: &Type,
    right: &Type,
    condition: &str,
) -> Result<Type> {
    let mut settings = arguments.settings.clone();
    settings.ansi = false;
    let common = common_type_without_strings(left, right, &settings);
    common.ok_or_else(|| {
        Error::invalid(format!("{} cannot mix {left} and {right}", arguments.name))
            .condition(&format!("DATATYPE_MISMATCH.{condition}"))
            .hint("cast one to the type of the other")
    })
}

/// The first argument, which is an array, and a value of the type of its elements.
pub fn array_and_element(arguments: &Arguments<'_>, index: usize) -> Result<[Expr; 2]> {
    let ((array, element), value) = (array_argument(arguments, 0)?, arguments.get(index)?.clone());
    let element = widened(arguments, &element, &value.data_type, "ARRAY_FUNCTION_DIFF_TYPES")?;
    let value = convert(arguments, value, &element)?;
    Ok([convert(arguments, array, &Type::array(element))?, value])
}

pub fn zero_index(function: &str) -> Error {
    Error::bad_value(format!("{function} has no index 0"))
        .condition("INVALID_INDEX_OF_ZERO")
        .hint("the first element is 1, and the last is -1")
}
