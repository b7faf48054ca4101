//! Turns an `IN` whose null matters into plain `EXISTS` joins, each of which can use a hash table.
//!
//! It is unknown if for some match each pair is equal or has a null. There is a join for each
//! choice of the pairs that are equal. The others meet only whether their right value is null.

use penstock_spark_values::{Column, Comparison, Expr, Type};

use super::exprs::Substitution;
use crate::{JoinKind, Plan, passed_on};

/// Each doubles the number of joins. Any further pairs are compared row by row.
const MOST_HASHED_PAIRS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Equal,
    HasNull,
    EqualOrHasNull,
}

pub fn expand_in(node: Plan) -> Plan {
    let Plan::Join { left, right, kind: JoinKind::In(mark, pairs), condition } = node else {
        return node;
    };
    let columns = [left.columns(), vec![mark.clone()]].concat();
    let named = |expr: Expr| (Column::new("value", expr.data_type.clone()), expr);
    let (values, members): (Vec<_>, Vec<_>) =
        pairs.into_iter().map(|(value, member)| (named(value), named(member))).unzip();
    let read = condition.columns();
    let tested = Vec::from_iter(right.columns().into_iter().filter(|own| read.contains(&own.id)));
    let members = passed_on(&tested).into_iter().chain(members);
    let membership = Membership {
        members: right.project(members.collect()).share(),
        values: values.iter().map(|(column, _)| column.expr()).collect(),
        tested,
        condition,
    };

    let (count, hashed) = (values.len(), values.len().min(MOST_HASHED_PAIRS));
    let choice = |equal: usize| {
        Vec::from_iter((0..count).map(|pair| match pair < hashed {
            true if equal >> pair & 1 == 1 => Test::Equal,
            true => Test::HasNull,
            false => Test::EqualOrHasNull,
        }))
    };
    let all_equal = vec![Test::Equal; count];
    let (mut plan, is_member) = membership.join(left.with_columns(values), &all_equal);
    let mut doubts = Vec::new();
    for tests in (0..1 << hashed).map(choice).filter(|tests| *tests != all_equal) {
        let doubt;
        (plan, doubt) = membership.join(plan, &tests);
        doubts.push(doubt);
    }
    let unknown = Expr::all([Expr::any(doubts), Expr::null(Type::Boolean)]);
    plan.with_columns(vec![(mark, Expr::any([is_member, unknown]))]).select(&columns)
}

struct Membership {
    /// Gives the columns that `condition` reads, which are `tested`, and then the right values.
    members: Plan,
    values: Vec<Expr>,
    tested: Vec<Column>,
    condition: Expr,
}

impl Membership {
    /// Marks the rows of `left` that have a match which passes `tests`, and gives the mark.
    fn join(&self, left: Plan, tests: &[Test]) -> (Plan, Expr) {
        let reader = self.members.reader();
        let columns = reader.columns();
        let (tested, members) = columns.split_at(self.tested.len());
        let mut on = vec![Substitution::renaming(&self.tested, tested).applied(&self.condition)];
        let mut kept = passed_on(tested);
        for ((value, member), test) in self.values.iter().zip(members).zip(tests) {
            let equal = value.clone().compare(Comparison::Equal, member.expr());
            let (is_null, lacks_member) = (value.clone().is_null(), member.expr().is_null());
            let (column, expr, condition) = match test {
                Test::Equal => (member.clone(), member.expr(), equal),
                Test::EqualOrHasNull => {
                    (member.clone(), member.expr(), Expr::any([equal, is_null, lacks_member]))
                }
                Test::HasNull => {
                    let flag = Column::new("is_null", Type::Boolean);
                    (flag.clone(), lacks_member, Expr::any([is_null, flag.expr()]))
                }
            };
            kept.push((column, expr));
            on.push(condition);
        }
        let mut right = reader.project(kept);
        if tests.contains(&Test::HasNull) {
            right = Plan::Distinct { keys: right.columns(), input: Box::new(right) };
        }
        let mark = Column::new("matches", Type::Boolean);
        (left.join(right, JoinKind::Exists(mark.clone()), Expr::all(on)), mark.expr())
    }
}
