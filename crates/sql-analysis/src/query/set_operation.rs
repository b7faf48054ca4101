//! `UNION`, `INTERSECT` and `EXCEPT`.

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, Expr, Type, common_type};
use penstock_sql_plan::{JoinKind, Plan, fresh, same};
use penstock_sql_syntax::ast::SetOperator;

use crate::context::{Context, mistake};
use crate::expressions::{is_incomparable, row_number};

pub fn resolve(cx: Context<'_>, by: SetOperator, is_all: bool, inputs: Vec<Plan>) -> Result<Plan> {
    let mut inputs = widened(cx, inputs)?.into_iter();
    let first = inputs.next().ok_or_else(|| Error::internal("a set operation has no input"))?;
    let plan = match by {
        SetOperator::Union => {
            let columns = fresh(&first.columns());
            Plan::Union { inputs: [first].into_iter().chain(inputs).collect(), columns }
        }
        SetOperator::Intersect => inputs
            .try_fold(first, |left, right| matched(cx, left, right, JoinKind::Semi, is_all))?,
        SetOperator::Except => inputs
            .try_fold(first, |left, right| matched(cx, left, right, JoinKind::Anti, is_all))?,
    };
    if is_all { Ok(plan) } else { distinct(plan) }
}

pub fn distinct(input: Plan) -> Result<Plan> {
    let keys = input.columns();
    refuse_incomparable(&keys)?;
    Ok(Plan::Distinct { input: Box::new(input), keys })
}

fn refuse_incomparable(columns: &[Column]) -> Result<()> {
    match columns.iter().find(|own| is_incomparable(&own.data_type)) {
        Some(column) if column.data_type.has_variant() => Err(mistake(
            "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE",
            format!("rows cannot be compared, as {} holds a variant", column.name),
        )
        .hint("use UNION ALL, or compare to_json(...)")),
        Some(column) => Err(mistake(
            "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE",
            format!("rows cannot be compared, as {} holds a map", column.name),
        )
        .hint("use UNION ALL, or compare map_entries(...)")),
        None => Ok(()),
    }
}

/// With `ALL`, the nth copy of a row matches only the nth copy on the other side.
fn matched(cx: Context<'_>, left: Plan, right: Plan, kind: JoinKind, is_all: bool) -> Result<Plan> {
    let results = left.columns();
    refuse_incomparable(&results)?;
    let (left, right) =
        if is_all { (numbered(cx, left)?, numbered(cx, right)?) } else { (left, right) };
    let is_equal = same(&left.columns(), &right.columns());
    Ok(left.join(right, kind, is_equal).select(&results))
}

fn numbered(cx: Context<'_>, input: Plan) -> Result<Plan> {
    let functions = vec![row_number(cx)?];
    let partition = input.columns().iter().map(Column::expr).collect();
    Ok(Plan::Window { input: Box::new(input), partition, order: Vec::new(), functions })
}

/// Casts the columns of all inputs to common types. The first two meet first, and so on.
fn widened(cx: Context<'_>, inputs: Vec<Plan>) -> Result<Vec<Plan>> {
    // For each column, the types that it passes through, each with the input that brought it.
    let mut stages: Vec<Vec<(usize, Type)>> = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let columns = input.columns();
        if index == 0 {
            stages = columns.into_iter().map(|own| vec![(0, own.data_type)]).collect();
            continue;
        }
        check_width(stages.len(), columns.len())?;
        for (ordinal, (stages, column)) in (1..).zip(stages.iter_mut().zip(columns)) {
            let Some((_, so_far)) = stages.last() else { continue };
            let common = common_type(so_far, &column.data_type, cx.settings).ok_or_else(|| {
                let (name, own, input) = (&column.name, &column.data_type, index + 1);
                let message = format!(
                    "column {ordinal} ({name}) is {own} in query {input}, but {so_far} before it"
                );
                mistake("INCOMPATIBLE_COLUMN_TYPE", message).hint("columns meet by their position")
            })?;
            if common != *so_far {
                stages.push((index, common));
            }
        }
    }
    let widen = |(index, input): (usize, Plan)| {
        let mut columns = Vec::new();
        for (column, stages) in input.columns().into_iter().zip(&stages) {
            let first = stages.iter().rposition(|stage| stage.0 <= index).unwrap_or(0);
            let cast =
                stages[first..].iter().try_fold(column.expr(), |all, to| cx.cast(all, &to.1))?;
            columns.push((column, cast));
        }
        Ok(retyped(input, columns))
    };
    inputs.into_iter().enumerate().map(widen).collect()
}

pub fn check_width(first: usize, other: usize) -> Result<()> {
    if first == other {
        return Ok(());
    }
    let message = format!("the first query has {first} columns, but another has {other}");
    Err(mistake("NUM_COLUMNS_MISMATCH", message))
}

/// Gives each column of `input` as its cast.
pub fn retyped(input: Plan, casts: Vec<(Column, Expr)>) -> Plan {
    if casts.iter().all(|(column, cast)| cast.as_column() == Some(column.id)) {
        return input;
    }
    let casts = casts.into_iter();
    input.project(
        casts.map(|(own, cast)| (Column::new(own.name, cast.data_type.clone()), cast)).collect(),
    )
}

/// The common type of `VALUES` and of `UNPIVOT`, in which text meets only text.
pub fn widened_without_text<'t>(
    cx: Context<'_>,
    types: impl IntoIterator<Item = &'t Type>,
) -> Option<Type> {
    types.into_iter().try_fold(Type::Null, |all, next| match all == *next {
        true => Some(all),
        false => common_type(&all, next, cx.settings).filter(|_| !promotes_text(&all, next)),
    })
}

fn promotes_text(left: &Type, right: &Type) -> bool {
    match (left, right) {
        (Type::Null, _) | (_, Type::Null) => false,
        (Type::Array(left), Type::Array(right)) => promotes_text(left, right),
        (Type::Map(left_key, left), Type::Map(right_key, right)) => {
            promotes_text(left_key, right_key) || promotes_text(left, right)
        }
        (Type::Struct(left), Type::Struct(right)) => {
            left.iter().zip(right.iter()).any(|(a, b)| promotes_text(&a.data_type, &b.data_type))
        }
        _ => (*left == Type::String) != (*right == Type::String),
    }
}
