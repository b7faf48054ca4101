//! `GROUP BY`, and what may be read after it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, ColumnId, Expr, Type, Value};
use penstock_sql_plan::{Aggregation, Measure, Phase, Plan};
use penstock_sql_syntax::ast::{self, Grouping};

use super::items;
use crate::context::mistake;
use crate::copy::{note_columns, substitute};
use crate::expressions::{Clause, Grouped, Resolver, Step, is_same, is_time_window};
use crate::walk;

/// Each is a projection of the plan.
const MOST_SETS: usize = 4096;

#[derive(Default)]
pub struct Groups {
    /// Each comes once.
    pub keys: Vec<Expr>,
    /// With `ROLLUP` and the like, the indices of the keys of each set.
    sets: Option<Vec<Vec<usize>>>,
}

pub fn aggregation(
    input: Plan,
    keys: Vec<(Column, Expr)>,
    measures: Vec<(Column, Measure)>,
) -> Plan {
    let (input, reads, gives) = (Box::new(input), Phase::Values, Phase::Values);
    Plan::Aggregate(Aggregation { input, keys, measures, reads, gives })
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

pub fn refuse_groupings(resolver: &Resolver<'_>) -> Result<()> {
    match resolver.pending.groupings.first() {
        Some((column, _)) => Err(mistake(
            "UNSUPPORTED_GROUPING_EXPRESSION",
            format!("{} needs ROLLUP, CUBE or GROUPING SETS", column.name),
        )),
        None => Ok(()),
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

    /// Groups `input`, and makes what is pending, and `later`, read the groups.
    pub fn aggregate(
        self,
        resolver: &mut Resolver<'_>,
        input: Plan,
        later: Vec<&mut Expr>,
    ) -> Result<Plan> {
        let measures = std::mem::take(&mut resolver.pending.measures);
        let operands =
            || measures.iter().flat_map(|own| own.1.call.arguments.iter().chain(&own.1.filter));
        let mut input = resolver.pending.supply(input, self.keys.iter().chain(operands()));
        let mut gone =
            HashMap::<_, _>::from_iter(input.columns().into_iter().map(|own| (own.id, own)));
        // A plain column keeps its id, so that subqueries can still read it.
        let columns = Vec::from_iter(self.keys.iter().map(|key| {
            let same = key.as_column().and_then(|id| gone.get(&id));
            match (same, &self.sets) {
                (Some(same), None) => same.clone(),
                _ => Column::new(same.map_or("key", |own| &own.name), key.data_type.clone()),
            }
        }));
        let mut keys = Vec::from_iter(columns.iter().cloned().zip(self.keys.iter().cloned()));
        match &self.sets {
            None => refuse_groupings(resolver)?,
            Some(sets) => {
                let mut passed = BTreeMap::new();
                operands().for_each(|operand| note_columns(operand, &mut passed));
                passed.retain(|id, _| gone.contains_key(id));
                let groupings = &resolver.pending.groupings;
                input =
                    self.expand(input, passed.into_values().collect(), &mut keys, sets, groupings)?;
            }
        }
        for column in &columns {
            gone.remove(&column.id);
        }
        self.redirect(resolver, later, &columns, &gone)?;
        Ok(aggregation(input, keys, measures))
    }

    /// Gives each row once for each set, with nulls for the keys that are not in it. `keys` then
    /// are the columns of that.
    fn expand(
        &self,
        input: Plan,
        passed: Vec<Column>,
        keys: &mut Vec<(Column, Expr)>,
        sets: &[Vec<usize>],
        groupings: &[(Column, Grouped)],
    ) -> Result<Plan> {
        let mut projections = Vec::new();
        for (number, set) in (0..).zip(sets) {
            let key = |(index, key): (usize, &Expr)| match set.contains(&index) {
                true => key.clone(),
                false => Expr::null(key.data_type.clone()),
            };
            let mut projection = Vec::from_iter(self.keys.iter().enumerate().map(key));
            for (column, grouped) in groupings {
                let value = Value::Integer(self.grouping(grouped, set)?);
                projection.push(Expr::literal(value, column.data_type.clone()));
            }
            projection.push(Expr::int(number));
            projection.extend(passed.iter().map(Column::expr));
            projections.push(projection);
        }
        let firsts =
            keys.drain(..).map(|own| own.0).chain(groupings.iter().map(|own| own.0.clone()));
        let mut columns = Vec::from_iter(firsts.chain([Column::new("set", Type::Int)]));
        // The grand total alone is a row even for no input.
        if let ([], [projection]) = (&self.keys[..], &projections[..])
            && projection.len() == passed.len() + 1
        {
            return Ok(input);
        }
        keys.extend(columns.iter().map(|column| (column.clone(), column.expr())));
        columns.extend(passed);
        Ok(Plan::Expand { input: Box::new(input), columns, projections })
    }

    fn grouping(&self, grouped: &Grouped, set: &[usize]) -> Result<i64> {
        let bit = |index| i64::from(!set.contains(&index));
        match grouped {
            Grouped::Key(key) => {
                self.keys.iter().position(|own| is_same(own, key)).map(bit).ok_or_else(|| {
                    mistake("GROUPING_COLUMN_MISMATCH", "the argument of grouping must be a key")
                })
            }
            Grouped::Id(keys) if !keys.is_empty() && *keys != self.keys => Err(mistake(
                "GROUPING_ID_COLUMN_MISMATCH",
                "the arguments of grouping_id must be all keys, in their order, or none",
            )),
            Grouped::Id(_) if self.keys.len() > 64 => {
                Err(mistake("GROUPING_SIZE_LIMIT_EXCEEDED", "grouping_id has bits for 64 keys"))
            }
            Grouped::Id(_) => Ok((0..self.keys.len()).fold(0, |id, index| id << 1 | bit(index))),
        }
    }

    /// Puts the keys' `columns` in the place of their expressions. Nothing may read what is `gone`.
    fn redirect(
        &self,
        resolver: &mut Resolver<'_>,
        later: Vec<&mut Expr>,
        columns: &[Column],
        gone: &HashMap<ColumnId, Column>,
    ) -> Result<()> {
        let pairs = || self.keys.iter().zip(columns);
        let plain: HashMap<_, _> =
            pairs().filter_map(|(key, own)| Some((key.as_column()?, own.clone()))).collect();
        let (constant, computed): (Vec<_>, Vec<_>) = (pairs()
            .filter(|own| own.0.as_column().is_none()))
        .partition(|own| own.0.columns().is_empty() && !own.0.is_volatile());
        let find = |keys: &[(&Expr, &Column)], part: &Expr| {
            keys.iter().find(|own| is_same(own.0, part)).map(|own| own.1.expr())
        };
        let redirect = |expr: &mut Expr| {
            expr.replace(&mut |part| match part.as_column() {
                Some(id) => plain.get(&id).map(Column::expr),
                None => find(&computed, part),
            });
        };
        let mut read = BTreeSet::new();
        for expr in later {
            redirect(expr);
            read.extend(expr.columns());
        }
        for step in resolver.pending.steps.values_mut() {
            match step {
                Step::Subquery { plan, .. } => substitute(plan, &plain),
                // Within a call, a constant must stay one.
                Step::Value(_, expr) => *expr = find(&constant, expr).unwrap_or(expr.clone()),
                _ => {}
            }
            step.exprs_mut().into_iter().for_each(redirect);
            read.extend(step.reads());
        }
        match read.iter().find_map(|id| gone.get(id)) {
            Some(column) => Err(self.not_grouped(resolver, column)),
            None => Ok(()),
        }
    }

    fn not_grouped(&self, resolver: &Resolver<'_>, column: &Column) -> Error {
        let attribute = resolver.scope.attributes().iter().find(|own| own.column.id == column.id);
        let name = ast::quote_if_needed(attribute.map_or(&column.name, |own| &own.name));
        let is_selected = resolver.uses.get(&column.id).is_none_or(|own| own.1 == Clause::Select);
        let condition = match (is_selected, self.keys.is_empty()) {
            (false, _) => "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            (true, true) => "MISSING_GROUP_BY",
            (true, false) => "MISSING_AGGREGATION",
        };
        let error = mistake(condition, format!("{name} is neither a key nor within an aggregate"))
            .hint(format!("add it to GROUP BY, or write any_value({name})"));
        match resolver.uses.get(&column.id) {
            Some((position, _)) => error.at(position.clone()),
            None => error,
        }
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
