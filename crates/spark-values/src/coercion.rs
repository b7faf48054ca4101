//! Spark's implicit casts.

use penstock_core::{Error, Result};

use crate::{CastMode, Expr, Settings, Type, cast};

/// `expr` as a function's argument of type `to`, if Spark casts it to that by itself.
pub fn coerce(expr: Expr, to: &Type, settings: &Settings) -> Option<Expr> {
    cast(expr, to, CastMode::Explicit, settings).ok()
}

/// The type in which the branches of a `CASE` or a `UNION` meet.
pub fn common_type(left: &Type, right: &Type, _settings: &Settings) -> Option<Type> {
    (left == right).then(|| left.clone())
}

/// Casts `exprs` to their common type. `what` names them in the error, as in "the arguments of
/// coalesce".
pub fn unify(exprs: Vec<Expr>, what: &str, settings: &Settings) -> Result<(Vec<Expr>, Type)> {
    let mut types = exprs.iter().map(|expr| &expr.data_type);
    let common = types.try_fold(Type::Null, |all, next| common_type(&all, next, settings));
    let common = common.ok_or_else(|| Error::invalid(format!("{what} have no common type")))?;
    let exprs = exprs.into_iter().map(|expr| cast(expr, &common, CastMode::Explicit, settings));
    Ok((exprs.collect::<Result<_>>()?, common))
}
