//! Folds constants, and brings conditions into a form whose parts can move.

use penstock_spark_values::{Comparison, Expr, ExprKind, Rows, Value};

use super::exprs::can_fail;
use crate::join_key::equality;

/// A larger constant stays the expression that makes it.
const MOST_LITERAL_BYTES: usize = 64 << 10;

pub fn simplified(mut expr: Expr) -> Expr {
    simplify(&mut expr);
    expr
}

pub fn simplify(expr: &mut Expr) {
    expr.children_mut().iter_mut().for_each(simplify);
    if let Some(value) = constant(expr) {
        expr.kind = ExprKind::Literal(value);
        return;
    }
    match &mut expr.kind {
        ExprKind::And(operands) => *expr = connected(std::mem::take(operands), true),
        ExprKind::Or(operands) => *expr = factored(connected(std::mem::take(operands), false)),
        ExprKind::Not(operand) => {
            *expr = negation(std::mem::replace(operand, Expr::boolean(true)));
        }
        ExprKind::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), sides) => {
            if let [operand, Expr { kind: ExprKind::Literal(Value::Boolean(value)), .. }] = &**sides
            {
                let is_kept = *value == (*comparison == Comparison::Equal);
                *expr = if is_kept { operand.clone() } else { negation(operand.clone()) };
            }
        }
        _ => {}
    }
}

/// Nothing for an expression that fails: it may never meet a row. The clock stays visible too.
fn constant(expr: &Expr) -> Option<Value> {
    let is_fixed = |part: &Expr| match part.kind {
        ExprKind::Literal(_) => true,
        ExprKind::Lambda(_) => {
            part.columns().is_empty() && !part.has_call(&|own| own.is_volatile || own.reads_clock)
        }
        _ => false,
    };
    let is_null = |part: &Expr| part.kind == ExprKind::Literal(Value::Null);
    match &expr.kind {
        ExprKind::Column(..) | ExprKind::Literal(_) | ExprKind::Lambda(_) => None,
        ExprKind::Call(call) if call.is_volatile || call.reads_clock => None,
        ExprKind::Compare(comparison, sides)
            if *comparison != Comparison::NullSafeEqual && sides.iter().any(is_null) =>
        {
            Some(Value::Null)
        }
        _ if expr.children().iter().all(is_fixed) => {
            let value = expr.evaluate(&Rows::single()).ok()?;
            let is_small = value.values().get_buffer_memory_size() <= MOST_LITERAL_BYTES;
            is_small.then(|| value.value(&expr.data_type, 0))
        }
        _ => None,
    }
}

/// An `AND` if `neutral` is true, and otherwise an `OR`.
fn connected(operands: Vec<Expr>, neutral: bool) -> Expr {
    let mut flat = Vec::new();
    for operand in operands {
        match operand.kind {
            ExprKind::Literal(Value::Boolean(value)) if value == neutral => {}
            ExprKind::Literal(Value::Boolean(_)) => return operand,
            ExprKind::And(inner) if neutral => flat.extend(inner),
            ExprKind::Or(inner) if !neutral => flat.extend(inner),
            _ => flat.push(operand),
        }
    }
    if neutral { Expr::all(flat) } else { Expr::any(flat) }
}

fn negation(operand: Expr) -> Expr {
    match operand.kind {
        ExprKind::Not(inner) => *inner,
        ExprKind::Or(operands) => Expr::all(operands.into_iter().map(negation)),
        ExprKind::Compare(comparison, sides) if let Some(opposite) = opposite(comparison) => {
            Expr { kind: ExprKind::Compare(opposite, sides), ..operand }
        }
        _ => operand.negated(),
    }
}

/// Spark orders NaN too, so these hold for all types.
fn opposite(comparison: Comparison) -> Option<Comparison> {
    Some(match comparison {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::GreaterOrEqual,
        Comparison::LessOrEqual => Comparison::Greater,
        Comparison::Greater => Comparison::LessOrEqual,
        Comparison::GreaterOrEqual => Comparison::Less,
        Comparison::NullSafeEqual => return None,
    })
}

/// Turns `(a AND b) OR (a AND c)` into `a AND (b OR c)`.
fn factored(expr: Expr) -> Expr {
    let ExprKind::Or(branches) = &expr.kind else { return expr };
    let can_go_first =
        |own: &Expr| !can_fail(own) || (equality(own).is_some() && !own.is_volatile());
    let is_common = |own: &&Expr| branches.iter().all(|branch| parts(branch).contains(own));
    let first = branches.iter().take(1).flat_map(parts);
    let common = Vec::from_iter(first.filter(is_common).filter(|own| can_go_first(own)).cloned());
    if common.is_empty() {
        return expr;
    }
    let rest =
        |branch| Expr::all(parts(branch).iter().filter(|own| !common.contains(own)).cloned());
    let rest = connected(branches.iter().map(rest).collect(), false);
    Expr::all(common.into_iter().chain([rest]))
}

fn parts(expr: &Expr) -> &[Expr] {
    if let ExprKind::And(operands) = &expr.kind { operands } else { std::slice::from_ref(expr) }
}

/// Whether no row passes it.
pub fn is_never_true(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Literal(value) => value.as_boolean() != Some(true),
        ExprKind::And(operands) => operands.iter().any(is_never_true),
        ExprKind::Or(operands) => operands.iter().all(is_never_true),
        _ => false,
    }
}
