//! Runs any subquery for all outer rows at once.
//!
//! The distinct values that it reads of them, its domain, are joined in at its leaves and carried
//! through each of its nodes as further keys. The outer rows then find their own by those keys.

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, Expr, Type};

use super::{depends_on, per_key};
use crate::optimise::exprs::{Ids, Substitution, ids_of};
use crate::{Aggregation, JoinKind, Plan, fresh, passed_on, same};

pub fn join(left: Plan, right: Plan, kind: JoinKind, condition: Expr) -> Result<Plan> {
    let mut read = Ids::new();
    right.walk(&mut |node| read.extend(node.exprs().into_iter().flat_map(Expr::columns)));
    let outer = Vec::from_iter(left.columns().into_iter().filter(|own| read.contains(&own.id)));
    if outer.iter().any(|own| own.data_type.contains(&|own| matches!(own, Type::Map(..)))) {
        return Err(Error::unsupported(
            "a subquery of this form that reads a map of the outer query",
        )
        .hint("pick the map's value in the outer query first"));
    }
    let left = left.share();
    let reader = left.reader();
    let copies = left.columns().into_iter().zip(reader.columns());
    let keys = Vec::from_iter(copies.filter(|(own, _)| read.contains(&own.id)).map(|own| own.1));
    let values = Plan::Distinct { input: Box::new(reader.select(&keys)), keys }.share();
    let domain = Domain { values, ids: ids_of(&outer), outer };
    let (right, keys) = domain.carry(right)?;
    Ok(left.join(right, kind, Expr::all([same(&domain.outer, &keys), condition])))
}

struct Domain {
    values: Plan,
    outer: Vec<Column>,
    ids: Ids,
}

/// A plan, and those of its columns that say which value of the domain a row is for.
type Keyed = (Plan, Vec<Column>);

impl Domain {
    fn read(&self) -> Keyed {
        let values = self.values.reader();
        let keys = values.columns();
        (values, keys)
    }

    /// Makes `node` itself read `keys` in place of the outer columns.
    fn bind(&self, node: &mut Plan, keys: &[Column]) {
        let keys = Substitution::renaming(&self.outer, keys);
        node.exprs_mut().into_iter().for_each(|expr| keys.apply(expr));
    }

    fn bind_all(&self, node: &mut Plan, keys: &[Column]) {
        self.bind(node, keys);
        node.inputs_mut().into_iter().for_each(|input| self.bind_all(input, keys));
    }

    fn carry(&self, mut node: Plan) -> Result<Keyed> {
        if !depends_on(&node, &self.ids) {
            let (values, keys) = self.read();
            return Ok((values.join(node, JoinKind::Inner, Expr::boolean(true)), keys));
        }
        match node {
            Plan::Recursive { .. } => {
                return Err(Error::unsupported("a recursive query that reads an outer query"));
            }
            Plan::Union { inputs, columns } => return self.union(inputs, columns),
            Plan::Values { columns, rows } => {
                let input = Box::new(Plan::single_row());
                return self.carry(Plan::Expand { input, columns, projections: rows });
            }
            _ => {}
        }
        let mut keys = Vec::new();
        if let Some(first) = node.inputs_mut().into_iter().next() {
            (*first, keys) = self.carry(first.take())?;
        }
        self.bind(&mut node, &keys);
        match &mut node {
            Plan::Project { columns, .. } => columns.extend(passed_on(&keys)),
            Plan::Distinct { keys: own, .. } => own.extend(keys.iter().cloned()),
            Plan::Window { partition: own, .. } | Plan::Sessions { keys: own, .. } => {
                own.extend(keys.iter().map(Column::expr));
            }
            Plan::Expand { columns, projections, .. } => {
                projections.iter_mut().for_each(|own| own.extend(keys.iter().map(Column::expr)));
                keys = fresh(&keys);
                columns.extend(keys.iter().cloned());
            }
            Plan::Limit { input, offset, count } => {
                let (input, order) = per_key::unsorted(input.take());
                node = per_key::limit(input, &keys, order, *offset, *count);
            }
            Plan::Aggregate(own) if own.keys.is_empty() => return self.totals(own, &keys),
            Plan::Aggregate(own) => own.keys.extend(passed_on(&keys)),
            Plan::Join { right, kind: JoinKind::Full, condition, .. } => {
                let others;
                (**right, others) = self.carry(right.take())?;
                // Where both sides are there, their keys are the same.
                *condition = Expr::all([same(&keys, &others), condition.clone()]);
                let either =
                    keys.iter().zip(&others).map(|(a, b)| per_key::either(a.expr(), b.expr()));
                let (either, keys) = (either.collect::<Result<Vec<_>>>()?, fresh(&keys));
                return Ok((node.with_columns(keys.iter().cloned().zip(either).collect()), keys));
            }
            // That makes it an ordinary subquery of its left side, which is rewritten in its turn.
            Plan::Join { right, .. } => self.bind_all(right, &keys),
            _ => {}
        }
        Ok((node, keys))
    }

    fn union(&self, inputs: Vec<Plan>, columns: Vec<Column>) -> Result<Keyed> {
        let carry = |input: Plan| {
            let columns = input.columns();
            let (input, keys) = self.carry(input)?;
            Ok(input.select(&[columns, keys].concat()))
        };
        let (inputs, keys) =
            (inputs.into_iter().map(carry).collect::<Result<_>>()?, fresh(&self.outer));
        Ok((Plan::Union { inputs, columns: [columns, keys.clone()].concat() }, keys))
    }

    /// An aggregate without keys has a row for each value, also for one without input.
    fn totals(&self, totals: &mut Aggregation, keys: &[Column]) -> Result<Keyed> {
        let defaults = per_key::defaults(totals)?;
        let input = Box::new(totals.input.take());
        let groups = Aggregation { input, keys: passed_on(keys), ..totals.clone() };
        let (values, all) = self.read();
        let joined = values.join(Plan::Aggregate(groups), JoinKind::Left, same(&all, keys));
        Ok((joined.with_columns(defaults), all))
    }
}
