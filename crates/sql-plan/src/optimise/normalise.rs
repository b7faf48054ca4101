//! Brings plans into the form that the other passes rely on.
//!
//! Afterwards each id has one origin and one name, no node gives a column twice, a shared plan has
//! several readers, and there are no right joins and no watermarks.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::{Column, ColumnId};

use crate::traverse::{Rewritten, walk_all};
use crate::{Aggregation, JoinKind, Plan};

/// The columns of each root keep their positions, but not their ids.
pub fn normalise(roots: Vec<Plan>) -> Result<Vec<Plan>> {
    let mut normaliser = Normaliser::default();
    walk_all(&roots, &mut |node| {
        if let Plan::Shared { plan, .. } = node {
            normaliser.readers.entry(Arc::as_ptr(plan)).and_modify(|own| *own += 1).or_insert(1);
        }
    });
    let mut done = Rewritten::default();
    roots.into_iter().map(|root| normaliser.plan(root, &Scope::default(), &mut done)).collect()
}

/// What has become of the columns that a node can read.
#[derive(Default)]
struct Scope<'a> {
    own: HashMap<ColumnId, Column>,
    outer: Option<&'a Scope<'a>>,
}

impl Scope<'_> {
    fn get(&self, id: ColumnId) -> Option<&Column> {
        self.own.get(&id).or_else(|| self.outer?.get(id))
    }
}

#[derive(Default)]
struct Normaliser {
    readers: HashMap<*const Plan, usize>,
    defined: HashSet<ColumnId>,
}

impl Normaliser {
    fn plan(&mut self, node: Plan, outer: &Scope<'_>, done: &mut Rewritten) -> Result<Plan> {
        let mut scope = Scope { own: HashMap::new(), outer: Some(outer) };
        let mut node = match node {
            Plan::Watermark { input, .. } => return self.plan(*input, outer, done),
            Plan::Shared { plan, .. } if self.readers.get(&Arc::as_ptr(&plan)) == Some(&1) => {
                return self.plan(Arc::unwrap_or_clone(plan), outer, done);
            }
            other => other,
        };
        if let Plan::Recursive { columns, .. } = &mut node {
            let first = columns.first().map(|column| column.id);
            columns.iter_mut().for_each(|column| self.define(column));
            scope.own.extend(first.zip(columns.first().cloned()));
        }
        let is_positional = matches!(node, Plan::Union { .. } | Plan::Recursive { .. });
        let mut node = done.descend(node, &mut |input, done| {
            let old = input.columns();
            let input = self.plan(input, &scope, done)?;
            if !is_positional {
                scope.own.extend(old.iter().map(|column| column.id).zip(input.columns()));
            }
            Ok(input)
        })?;
        if let Plan::Scan(scan) = &mut node {
            scan.request.filters.clear();
        }
        for expr in node.exprs_mut() {
            expr.replace(&mut |part| scope.get(part.as_column()?).map(Column::expr));
        }
        self.define_columns(&mut node, &scope);
        Ok(without_right_join(node))
    }

    fn define(&mut self, column: &mut Column) {
        if !self.defined.insert(column.id) {
            *column = column.fresh();
        }
    }

    fn define_columns(&mut self, node: &mut Plan, scope: &Scope<'_>) {
        let new: Vec<&mut Column> = match node {
            Plan::Project { input, columns } => {
                let mut unused: HashMap<_, _> =
                    input.columns().into_iter().map(|own| (own.id, own)).collect();
                for (column, expr) in columns {
                    match expr.as_column().and_then(|id| unused.remove(&id)) {
                        Some(passed) => *column = passed,
                        None => self.define(column),
                    }
                }
                Vec::new()
            }
            Plan::Distinct { keys, .. } => {
                let mut seen = HashSet::new();
                let known = keys.iter().map(|key| scope.get(key.id).unwrap_or(key).clone());
                *keys = known.filter(|key| seen.insert(key.id)).collect();
                Vec::new()
            }
            Plan::LastRound { of, columns } => {
                *of = scope.get(*of).map_or(*of, |first| first.id);
                columns.iter_mut().collect()
            }
            Plan::Scan(scan) => scan.request.columns.iter_mut().map(|own| &mut own.1).collect(),
            Plan::Values { columns, .. }
            | Plan::Expand { columns, .. }
            | Plan::Generate { columns, .. }
            | Plan::Union { columns, .. }
            | Plan::Shared { columns, .. } => columns.iter_mut().collect(),
            Plan::Window { functions, .. } => functions.iter_mut().map(|own| &mut own.0).collect(),
            Plan::Aggregate(Aggregation { keys, measures, .. }) => {
                let keys = keys.iter_mut().map(|own| &mut own.0);
                keys.chain(measures.iter_mut().map(|own| &mut own.0)).collect()
            }
            Plan::Sessions { session: only, .. }
            | Plan::Join { kind: JoinKind::Exists(only) | JoinKind::In(only, _), .. } => vec![only],
            _ => Vec::new(),
        };
        new.into_iter().for_each(|column| self.define(column));
    }
}

pub fn without_right_join(node: Plan) -> Plan {
    match node {
        Plan::Join { left, right, kind: JoinKind::Right, condition } => {
            let columns = [left.columns(), right.columns()].concat();
            right.join(*left, JoinKind::Left, condition).select(&columns)
        }
        other => other,
    }
}
