//! Operators and casts, called as functions.

use penstock_core::Result;
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{Arguments, CastMode, Comparison, Expr, Function, Type, cast};

use super::exactly;
use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["+"], |call| binary(call, Binary::Add)),
        scalar(&["-"], |call| binary(call, Binary::Subtract)),
        scalar(&["*"], |call| binary(call, Binary::Multiply)),
        scalar(&["/"], |call| binary(call, Binary::Divide)),
        scalar(&["div"], |call| binary(call, Binary::Quotient)),
        scalar(&["%", "mod"], |call| binary(call, Binary::Remainder)),
        scalar(&["pmod"], |call| binary(call, Binary::PositiveRemainder)),
        scalar(&["try_add"], |call| attempt(call, Binary::Add)),
        scalar(&["try_subtract"], |call| attempt(call, Binary::Subtract)),
        scalar(&["try_multiply"], |call| attempt(call, Binary::Multiply)),
        scalar(&["try_divide"], |call| attempt(call, Binary::Divide)),
        scalar(&["try_mod"], |call| attempt(call, Binary::Remainder)),
        scalar(&["=", "=="], |call| compare(call, Comparison::Equal)),
        scalar(&["!=", "<>"], |call| compare(call, Comparison::NotEqual)),
        scalar(&["<=>", "equal_null"], |call| compare(call, Comparison::NullSafeEqual)),
        scalar(&["<"], |call| compare(call, Comparison::Less)),
        scalar(&["<="], |call| compare(call, Comparison::LessOrEqual)),
        scalar(&[">"], |call| compare(call, Comparison::Greater)),
        scalar(&[">="], |call| compare(call, Comparison::GreaterOrEqual)),
        scalar(&["negative"], |call| operators::negate(only(&call)?, call.settings)),
        scalar(&["abs"], |call| operators::absolute(only(&call)?, call.settings)),
        scalar(&["positive"], |call| match only(&call)? {
            interval if interval.data_type.is_interval() => Ok(interval),
            _ => Ok(call.numeric(0)?.computed(call.name)),
        }),
        scalar(&["boolean"], |call| cast_to(call, Type::Boolean)),
        scalar(&["tinyint"], |call| cast_to(call, Type::Byte)),
        scalar(&["smallint"], |call| cast_to(call, Type::Short)),
        scalar(&["int"], |call| cast_to(call, Type::Int)),
        scalar(&["bigint"], |call| cast_to(call, Type::Long)),
        scalar(&["float"], |call| cast_to(call, Type::Float)),
        scalar(&["double"], |call| cast_to(call, Type::Double)),
        scalar(&["decimal"], |call| cast_to(call, Type::Decimal(10, 0))),
        scalar(&["date"], |call| cast_to(call, Type::Date)),
        scalar(&["timestamp"], |call| cast_to(call, Type::Timestamp)),
        scalar(&["binary"], |call| cast_to(call, Type::Binary)),
        scalar(&["string"], |call| cast_to(call, Type::String)),
        scalar(&["typeof"], |call| Ok(Expr::string(only(&call)?.data_type.to_string()))),
    ]
}

fn only(call: &Arguments<'_>) -> Result<Expr> {
    exactly(call).map(|[only]| only)
}

fn binary(call: Arguments<'_>, operator: Binary) -> Result<Expr> {
    let [left, right] = exactly(&call)?;
    operators::binary(operator, left, right, call.settings)
}

fn attempt(call: Arguments<'_>, operator: Binary) -> Result<Expr> {
    let [left, right] = exactly(&call)?;
    operators::attempt(operator, left, right, call.settings)
}

fn compare(call: Arguments<'_>, comparison: Comparison) -> Result<Expr> {
    binary(call, Binary::Compare(comparison))
}

fn cast_to(call: Arguments<'_>, to: Type) -> Result<Expr> {
    cast(only(&call)?, &to, CastMode::Explicit, call.settings).map(|own| own.computed("cast"))
}
