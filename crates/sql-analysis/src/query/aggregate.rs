//! Builds the aggregation of a `SELECT`, and checks what is read after it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use penstock_core::{Error, Result};
use penstock_spark_values::{Column, ColumnId, Expr, ExprKind, Type, Value};
use penstock_sql_plan::{Plan, passed_on};
use penstock_sql_syntax::ast;

use super::grouping::Groups;
use crate::context::mistake;
use crate::copy::{note_columns, substitute};
use crate::expressions::{Clause, Grouped, Resolver, Step, is_same};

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
        Ok(input.aggregate(keys, measures))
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
        keys.extend(passed_on(&columns));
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
        let redirect = |expr: &mut Expr| read_keys(expr, &plain, &computed);
        let mut read = BTreeSet::new();
        for expr in later {
            redirect(expr);
            read.extend(expr.columns());
        }
        for step in resolver.pending.steps.values_mut() {
            match step {
                Step::Subquery { plan, .. } => substitute(plan, &plain),
                // Within a call, a constant must stay one.
                Step::Value(_, expr) => *expr = column_of(expr, &constant).unwrap_or(expr.clone()),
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

fn column_of(expr: &Expr, keys: &[(&Expr, &Column)]) -> Option<Expr> {
    keys.iter().find(|own| is_same(own.0, expr)).map(|own| own.1.expr())
}

fn read_keys(expr: &mut Expr, plain: &HashMap<ColumnId, Column>, computed: &[(&Expr, &Column)]) {
    let key = match expr.as_column() {
        Some(id) => plain.get(&id).map(Column::expr),
        None => column_of(expr, computed),
    };
    if let Some(key) = key {
        *expr = key;
        return;
    }
    // `AND` is flat, so a key `a AND b` is a run of operands within `a AND b AND c`.
    if let ExprKind::And(operands) = &mut expr.kind {
        for (key, column) in computed {
            let ExprKind::And(run) = &key.kind else { continue };
            let is_run = |own: &[Expr]| own.iter().zip(run).all(|(own, it)| is_same(own, it));
            if let Some(start) = operands.windows(run.len().max(1)).position(is_run) {
                operands.splice(start..start + run.len(), [column.expr()]);
            }
        }
    }
    expr.children_mut().iter_mut().for_each(|child| read_keys(child, plain, computed));
}
