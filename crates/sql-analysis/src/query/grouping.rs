//! The keys and the grouping sets of `GROUP BY`.

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, Expr};
use penstock_sql_syntax::ast::{self, Grouping};

use super::items;
use crate::context::mistake;
use crate::expressions::{Clause, Resolver, Step, is_same, is_time_window};
use crate::walk;

/// Each is a projection of the plan.
const MOST_SETS: usize = 4096;

#[derive(Default)]
pub struct Groups {
    /// Each comes once.
    pub keys: Vec<Expr>,
    /// With `ROLLUP` and the like, the indices of the keys of each set.
    pub sets: Option<Vec<Vec<usize>>>,
}

/// The select list may read `window`, so that key comes before it. The others follow it.
pub fn declare_time_window(resolver: &mut Resolver<'_>, select: &ast::Select) {
    let mut keys = Vec::from_iter(select.group_by.iter().flat_map(walk::group_expressions));
    while let Some(key) = keys.pop() {
        match is_time_window(key) {
            // If it reads an alias, it is resolved with the other keys.
            true => drop(resolver.expr(key)),
            false => keys.extend(walk::operands(key)),
        }
    }
}

impl Groups {
    /// There are none if the query does not aggregate.
    pub fn resolve(
        resolver: &mut Resolver<'_>,
        select: &ast::Select,
        results: &[Column],
    ) -> Result<Option<Self>> {
        let mut groups = Self::default();
        let Some(group_by) = &select.group_by else {
            let aggregates = select.having.is_some() || !resolver.pending.measures.is_empty();
            return Ok(aggregates.then_some(groups));
        };
        resolver.clause = Clause::GroupBy;
        if let [Grouping::Expr(only)] = &group_by.items[..]
            && resolver.is_all(only)
        {
            groups.add_all(resolver, results).map_err(|own| own.at(only.position.clone()))?;
            return Ok(Some(groups));
        }
        groups.indices(resolver, &group_by.declared, results)?;
        let mut sets = vec![Vec::new()];
        for item in &group_by.items {
            let own = groups.sets_of(resolver, item, results)?;
            check_set_count(sets.len().saturating_mul(own.len()))?;
            let product =
                sets.iter().flat_map(|set| own.iter().map(|own| [&set[..], own].concat()));
            sets = product.collect();
        }
        let is_plain = group_by.items.iter().all(|item| matches!(item, Grouping::Expr(_)));
        groups.sets = (!is_plain).then_some(sets);
        Ok(Some(groups))
    }

    /// `GROUP BY ALL`
    fn add_all(&mut self, resolver: &mut Resolver<'_>, results: &[Column]) -> Result<()> {
        let mut reads_input = false;
        for value in Vec::from_iter(results.iter().map(|own| resolver.pending.value(own))) {
            if !reads_measure(resolver, &value) {
                self.add(resolver, value, "GROUP_BY_AGGREGATE")?;
                continue;
            }
            let read = value.columns();
            reads_input |= resolver.scope.visible().any(|own| read.contains(&own.column.id));
        }
        if self.keys.is_empty() && reads_input {
            let message = "GROUP BY ALL cannot tell the keys from the select list";
            return Err(mistake("UNRESOLVED_ALL_IN_GROUP_BY", message).hint("list them"));
        }
        Ok(())
    }

    fn sets_of(
        &mut self,
        resolver: &mut Resolver<'_>,
        item: &Grouping,
        results: &[Column],
    ) -> Result<Vec<Vec<usize>>> {
        let written = match item {
            Grouping::Expr(key) => {
                return Ok(vec![self.indices(resolver, std::slice::from_ref(key), results)?]);
            }
            Grouping::Rollup(parts) | Grouping::Cube(parts) | Grouping::Sets(parts) => parts,
        };
        let parts = written.iter().map(|keys| self.indices(resolver, keys, results));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        Ok(match item {
            Grouping::Rollup(_) => {
                (0..=parts.len()).rev().map(|end| parts[..end].concat()).collect()
            }
            Grouping::Cube(_) => {
                let mut sets = vec![Vec::new()];
                for part in parts.iter().rev() {
                    check_set_count(sets.len() * 2)?;
                    let with = Vec::from_iter(sets.iter().map(|set| [&part[..], set].concat()));
                    sets = [with, sets].concat();
                }
                sets
            }
            _ => parts,
        })
    }

    fn indices(
        &mut self,
        resolver: &mut Resolver<'_>,
        keys: &[ast::Expr],
        results: &[Column],
    ) -> Result<Vec<usize>> {
        let index = |key: &ast::Expr| {
            let (expr, condition) = match items::by_ordinal(resolver, key, results, "GROUP")? {
                Some(result) => (resolver.pending.value(result), "GROUP_BY_POS_AGGREGATE"),
                None => (resolver.expr(key)?, "GROUP_BY_AGGREGATE"),
            };
            self.add(resolver, expr, condition).map_err(|own| own.at(key.position.clone()))
        };
        keys.iter().map(index).collect()
    }

    /// `condition` is that of a key with an aggregate.
    fn add(&mut self, resolver: &mut Resolver<'_>, key: Expr, condition: &str) -> Result<usize> {
        if reads_measure(resolver, &key) {
            return Err(mistake(condition, "a key of GROUP BY cannot hold an aggregate"));
        }
        if key.data_type.has_variant() {
            let message = "a key of GROUP BY cannot hold a variant";
            return Err(mistake("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", message).hint("cast it"));
        }
        for id in resolver.pending.awaited([&key]).into_keys() {
            let (condition, what) = match resolver.pending.steps.get(&id) {
                Some(Step::Value(..)) => {
                    ("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY", "another result")
                }
                Some(Step::Window(_)) => ("UNSUPPORTED_EXPR_FOR_OPERATOR", "a window function"),
                Some(Step::Generator(_)) => ("UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", "a generator"),
                _ => continue,
            };
            return Err(mistake(condition, format!("a key of GROUP BY cannot depend on {what}"))
                .hint("compute it in a subquery"));
        }
        Ok(self.keys.iter().position(|known| is_same(known, &key)).unwrap_or_else(|| {
            self.keys.push(key);
            self.keys.len() - 1
        }))
    }
}

/// Directly, or through other results.
fn reads_measure(resolver: &mut Resolver<'_>, expr: &Expr) -> bool {
    let pending = &mut resolver.pending;
    let read = pending.reads(expr);
    let measures = pending.measures.iter().map(|own| &own.0);
    measures.chain(pending.groupings.iter().map(|own| &own.0)).any(|own| read.contains(&own.id))
}

fn check_set_count(count: usize) -> Result<()> {
    match count > MOST_SETS {
        true => Err(Error::limit(format!("GROUP BY has over {MOST_SETS} grouping sets"))),
        false => Ok(()),
    }
}
