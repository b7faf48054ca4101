//! Finds an expression again that was written twice.

use penstock_spark_values::{Expr, ExprKind};

/// Equal, but for the parameters of lambdas and the order of operands that commute.
pub fn is_same(left: &Expr, right: &Expr) -> bool {
    let (lefts, rights) = (left.children(), right.children());
    let in_order = || lefts.iter().zip(rights).all(|(left, right)| is_same(left, right));
    let swapped = || matches!((lefts, rights), ([a, b], [c, d]) if is_same(a, d) && is_same(b, c));
    if lefts.len() != rights.len() || left.data_type != right.data_type {
        return false;
    }
    match (&left.kind, &right.kind) {
        (ExprKind::Lambda(own), ExprKind::Lambda(other)) => {
            let mut body = (*other.body).clone();
            body.replace(&mut |part| {
                let mut pairs = other.parameters.iter().zip(&own.parameters);
                pairs.find(|pair| Some(pair.0.id) == part.as_column()).map(|pair| pair.1.expr())
            });
            own.parameters.len() == other.parameters.len() && is_same(&own.body, &body)
        }
        (ExprKind::Call(own), ExprKind::Call(other)) if !own.is_volatile => {
            own.name == other.name && (in_order() || (matches!(&*own.name, "+" | "*") && swapped()))
        }
        (ExprKind::Compare(own, _), ExprKind::Compare(other, _)) => own == other && in_order(),
        (ExprKind::And(_), ExprKind::And(_))
        | (ExprKind::Or(_), ExprKind::Or(_))
        | (ExprKind::Not(_), ExprKind::Not(_))
        | (ExprKind::IsNull(_), ExprKind::IsNull(_)) => in_order(),
        _ => left == right,
    }
}
