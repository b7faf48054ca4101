//! Functions that test values, or pick among them.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef};
use arrow::compute::{interleave, nullif};
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{
    Arguments, CastMode, Column, Comparison, Datum, Effort, Expr, Function, Settings, Type,
    cast_array, comparator, unify_without_strings,
};

use super::exactly;
use crate::scalar;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["and"], |call| Ok(Expr::all(conditions(&call, 2)?))),
        scalar(&["or"], |call| Ok(Expr::any(conditions(&call, 2)?))),
        scalar(&["not", "!"], |call| Ok(Expr::any(conditions(&call, 1)?).negated())),
        scalar(&["isnull"], |call| exactly(&call).map(|[value]| value.is_null())),
        scalar(&["isnotnull"], |call| exactly(&call).map(|[value]| value.is_null().negated())),
        scalar(&["isnan"], |call| call.expect(1..=1).and_then(|()| is_nan(&call))),
        scalar(&["in"], |call| {
            call.expect(1..=usize::MAX)?;
            operators::in_list(call.get(0)?.clone(), call.exprs()?.split_off(1), call.settings)
        }),
        scalar(&["between"], between),
        scalar(&["if"], |call| {
            let [test, then, otherwise] = exactly(&call)?;
            operators::case(vec![(test, then)], Some(otherwise), call.settings)
        }),
        scalar(&["when"], when),
        scalar(&["coalesce"], |call| {
            call.expect(1..=usize::MAX)?;
            operators::coalesce(call.exprs()?, call.settings)
        }),
        scalar(&["nvl", "ifnull"], |call| {
            operators::coalesce(exactly::<2>(&call)?.into(), call.settings)
        }),
        scalar(&["zeroifnull"], |call| {
            let [value] = exactly(&call)?;
            operators::coalesce(vec![value, Expr::int(0)], call.settings)
        }),
        scalar(&["nvl2"], |call| {
            let [value, then, otherwise] = exactly(&call)?;
            operators::case(vec![(value.is_null().negated(), then)], Some(otherwise), call.settings)
        }),
        scalar(&["nullif"], |call| {
            let [value, other] = exactly(&call)?;
            null_if(value, other, call.settings)
        }),
        scalar(&["nullifzero"], |call| {
            let [value] = exactly(&call)?;
            null_if(value, Expr::int(0), call.settings)
        }),
        scalar(&["nanvl"], nanvl),
        scalar(&["greatest"], |call| extreme(call, Ordering::Greater)),
        scalar(&["least"], |call| extreme(call, Ordering::Less)),
        scalar(&["raise_error"], |call| Ok(raise(call.typed(1, &[Type::String])?))),
        scalar(&["assert_true"], assert_true),
    ]
}

fn conditions(call: &Arguments<'_>, count: usize) -> Result<Vec<Expr>> {
    call.typed(count, &vec![Type::Boolean; count])
}

fn between(call: Arguments<'_>) -> Result<Expr> {
    let [value, least, most] = exactly(&call)?;
    let test = |comparison, bound| {
        operators::binary(Binary::Compare(comparison), value.clone(), bound, call.settings)
    };
    Ok(Expr::all([test(Comparison::GreaterOrEqual, least)?, test(Comparison::LessOrEqual, most)?]))
}

fn when(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=usize::MAX)?;
    let all = call.exprs()?;
    let (branches, otherwise) = all.as_chunks();
    let branches = branches.iter().cloned().map(|[test, then]| (test, then)).collect();
    operators::case(branches, otherwise.first().cloned(), call.settings)
}

fn is_nan(call: &Arguments<'_>) -> Result<Expr> {
    let test = Expr::rowwise("isnan", vec![call.to(0, &Type::Double)?], Type::Boolean, |rows| {
        rows.map(|value: Option<f64>| Ok(Some(value.is_some_and(f64::is_nan))))
    });
    Ok(test.with_effort(Effort::Total))
}

fn nanvl(call: Arguments<'_>) -> Result<Expr> {
    let [value, other] = exactly(&call)?;
    let is_float =
        value.data_type == Type::Float && matches!(other.data_type, Type::Float | Type::Null);
    let to = if is_float { Type::Float } else { Type::Double };
    let branch = (is_nan(&call)?, call.to(1, &to)?);
    operators::case(vec![branch], Some(call.to(0, &to)?), call.settings)
}

/// `value` is computed once, however deeply these are nested.
fn null_if(value: Expr, other: Expr, settings: &Settings) -> Result<Expr> {
    let own = value.data_type.clone();
    let stand_in = Column::new("value", own.clone()).expr();
    let test = operators::binary(Binary::Compare(Comparison::Equal), stand_in, other, settings)?;
    let other = test.children().last().cloned();
    let other = other.ok_or_else(|| Error::internal("a comparison has no sides"))?;
    let settings = settings.clone();
    Ok(Expr::rowwise("nullif", vec![value, other], own, move |rows| {
        let (values, types) = (rows.arguments[0].array(rows.len)?, rows.types);
        if types[0] == Type::Null {
            return Ok(values);
        }
        let compared = cast_array(&values, &types[0], &types[1], CastMode::Explicit, &settings)?;
        let is_equal = Comparison::Equal.apply(&Datum::Array(compared), &rows.arguments[1])?;
        Ok(nullif(&values, &is_equal)?)
    }))
}

fn extreme(call: Arguments<'_>, wanted: Ordering) -> Result<Expr> {
    call.expect(2..=usize::MAX)?;
    let what = format!("the arguments of {}", call.name);
    let (all, data_type) = unify_without_strings(call.exprs()?, &what, call.settings)?;
    data_type.check_orderable(call.name)?;
    Ok(Expr::call(call.name, all, data_type, move |all, len| {
        all[1..].iter().try_fold(all[0].array(len)?, |best, next| better(&best, next, wanted))
    }))
}

/// A null loses to anything.
fn better(best: &ArrayRef, next: &Datum, wanted: Ordering) -> Result<ArrayRef> {
    let compare = comparator(next.values(), best)?;
    let pick = |row| match next.index(row) {
        at if next.values().is_null(at) => (0, row),
        at if best.is_null(row) || compare(at, row) == wanted => (1, at),
        _ => (0, row),
    };
    Ok(interleave(&[best, next.values()], &Vec::from_iter((0..best.len()).map(pick)))?)
}

fn raise(message: Vec<Expr>) -> Expr {
    Expr::rowwise("raise_error", message, Type::Null, |rows| {
        let message = rows.reader::<Option<&str>>(0)?.get(0).unwrap_or("null");
        Err(Error::failed(message).condition("USER_RAISED_EXCEPTION"))
    })
}

fn assert_true(call: Arguments<'_>) -> Result<Expr> {
    let mut test = call.typed(1, &[Type::Boolean, Type::String])?;
    let (mut message, test) = (test.split_off(1), Expr::any(test));
    if message.is_empty() {
        message.push(Expr::string(format!("{} is not true", quoted(&test.to_string()))));
    }
    operators::case(vec![(test, Expr::null(Type::Null))], Some(raise(message)), call.settings)
}
