//! Moves conditions into a join and its sides, and gives it the simplest kind that they allow.

use penstock_core::Result;
use penstock_spark_values::{Expr, ExprKind, Type};

use super::Readers;
use crate::join_key::equality;
use crate::optimise::exprs::{
    Ids, Substitution, can_fail, conjunction, filtered, reads_any, reads_only,
};
use crate::optimise::normalise::without_right_join;
use crate::optimise::simplify::{is_never_true, simplified};
use crate::{JoinKey, JoinKind, Plan};

/// One input, and the conditions that go to it.
struct Side {
    plan: Plan,
    ids: Ids,
    conjuncts: Vec<Expr>,
}

impl Side {
    fn new(plan: Plan) -> Self {
        Self { ids: plan.column_ids(), plan, conjuncts: Vec::new() }
    }

    /// Takes `conjunct` if it is about this side alone, or else what it implies for this side.
    fn offer(&mut self, conjunct: Expr) -> Option<Expr> {
        if !conjunct.is_volatile() && reads_only(&conjunct, &self.ids) {
            self.conjuncts.push(conjunct);
            return None;
        }
        self.conjuncts.extend(implied(&conjunct, &self.ids).into_iter().flat_map(Expr::conjuncts));
        Some(conjunct)
    }

    /// Whether one of `conjuncts` drops the rows in which this side is all null.
    fn is_required_by(&self, conjuncts: &[Expr]) -> bool {
        let nulls = self.plan.columns().into_iter().map(|own| (own.id, Expr::null(own.data_type)));
        let nulls = Substitution::new(nulls);
        let mut about_it = conjuncts.iter().filter(|own| reads_any(own, &self.ids));
        about_it.any(|own| is_never_true(&simplified(nulls.applied(own))))
    }

    /// What is asked of the key `from` on this side holds for `to` on the other.
    fn carried_over(&self, from: &Expr, to: &Expr) -> Vec<Expr> {
        // Equal floats may still differ, in the sign of zero.
        let is_exact = !from.data_type.contains(&Type::is_floating);
        let Some(id) = from.as_column().filter(|_| is_exact && to.as_column().is_some()) else {
            return vec![];
        };
        let other = Substitution::new([(id, to.clone())]);
        let is_about_key = |own: &&Expr| !can_fail(own) && own.columns() == Ids::from([id]);
        self.conjuncts.iter().filter(is_about_key).map(|own| other.applied(own)).collect()
    }
}

pub fn push(
    left: Plan,
    right: Plan,
    kind: JoinKind,
    condition: Expr,
    mut conjuncts: Vec<Expr>,
    readers: &mut Readers,
) -> Result<Plan> {
    if let JoinKind::Exists(mark) = &kind {
        for (test, kind) in [(mark.expr(), JoinKind::Semi), (mark.expr().negated(), JoinKind::Anti)]
        {
            if conjuncts.contains(&test) {
                let mark = (mark.clone(), Expr::boolean(kind == JoinKind::Semi));
                let join = left.join(right, kind, condition).with_columns(vec![mark]);
                return super::push(join, conjuncts, readers);
            }
        }
    }
    let (mut left, mut right) = (Side::new(left), Side::new(right));
    let kind = match kind {
        JoinKind::Left if right.is_required_by(&conjuncts) => JoinKind::Inner,
        JoinKind::Full => match (left.is_required_by(&conjuncts), right.is_required_by(&conjuncts))
        {
            (true, true) => JoinKind::Inner,
            (true, false) => JoinKind::Left,
            (false, false) => JoinKind::Full,
            (false, true) => {
                let join =
                    without_right_join(left.plan.join(right.plan, JoinKind::Right, condition));
                return super::push(join, conjuncts, readers);
            }
        },
        other => other,
    };
    let (mut on, mut above) = (condition.conjuncts(), Vec::new());
    if kind == JoinKind::Full {
        above = conjuncts;
    } else {
        let filters_left = matches!(kind, JoinKind::Inner | JoinKind::Semi);
        if kind == JoinKind::Inner && !on.iter().any(Expr::is_volatile) {
            on.append(&mut conjuncts);
        }
        let on_left = |own| if filters_left { left.offer(own) } else { Some(own) };
        on = on.into_iter().filter_map(on_left).filter_map(|own| right.offer(own)).collect();
        // In Spark a subquery is part of its filter, and so may guard what is written after it.
        let is_subquery = kind == JoinKind::Single || kind.mark().is_some();
        for conjunct in conjuncts {
            match is_subquery && !above.is_empty() && can_fail(&conjunct) && !may_join(&conjunct) {
                true => above.push(conjunct),
                false => above.extend(left.offer(conjunct)),
            }
        }
        let keys =
            Vec::from_iter(on.iter().filter_map(|on| JoinKey::of(on, &left.ids, &right.ids)));
        let to_right = keys.iter().flat_map(|key| left.carried_over(&key.left, &key.right));
        let to_left = keys.iter().flat_map(|key| right.carried_over(&key.right, &key.left));
        let (to_right, to_left) = (Vec::from_iter(to_right), Vec::from_iter(to_left));
        right.conjuncts.extend(to_right);
        left.conjuncts.extend(to_left.into_iter().filter(|_| filters_left));
    }
    let mut push =
        |side: Side| super::push(side.plan, conjunction(side.conjuncts).conjuncts(), readers);
    Ok(filtered(push(left)?.join(push(right)?, kind, conjunction(on)), above))
}

/// Whether it may be the key of a join further down.
fn may_join(conjunct: &Expr) -> bool {
    equality(conjunct).is_some_and(|(sides, _)| sides.iter().all(|own| !own.columns().is_empty()))
}

/// A condition on `ids` alone that holds wherever `condition` does, and that cannot fail.
fn implied(condition: &Expr, ids: &Ids) -> Option<Expr> {
    match &condition.kind {
        ExprKind::Or(branches) => {
            branches.iter().map(|own| implied(own, ids)).collect::<Option<Vec<_>>>().map(Expr::any)
        }
        ExprKind::And(parts) => {
            let parts = Vec::from_iter(parts.iter().filter_map(|own| implied(own, ids)));
            (!parts.is_empty()).then(|| Expr::all(parts))
        }
        _ => (reads_only(condition, ids) && !can_fail(condition)).then(|| condition.clone()),
    }
}
