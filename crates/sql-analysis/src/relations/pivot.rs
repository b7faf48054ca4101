//! `PIVOT` and `UNPIVOT`.

use std::collections::{BTreeSet, HashMap};
use std::iter::repeat;
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_spark_values::{
    Arguments, Binder, Column, ColumnId, Comparison, Expr, Type, operators,
};
use penstock_sql_plan::{Measure, Plan};
use penstock_sql_syntax::ast;

use super::Relation;
use crate::context::{Context, mistake};
use crate::expressions::{Clause, Resolver, is_incomparable};
use crate::query::widened_without_text;
use crate::scope::{Attribute, Scope};

/// A name and an expression.
type Labelled = (String, Expr);

pub fn pivot(cx: Context<'_>, input: Relation, pivot: &ast::Pivot) -> Result<Relation> {
    let mut resolver = Resolver::new(cx, &input.scope, Clause::Pivot);
    let by = match <[Labelled; 1]>::try_from(columns(&mut resolver, &pivot.columns)?) {
        Ok([(_, only)]) => only,
        Err(several) => operators::structure(several),
    };
    if is_incomparable(&by.data_type) {
        return Err(mistake(
            "INCOMPARABLE_PIVOT_COLUMN",
            "the pivot column cannot hold a map or a variant",
        ));
    }
    let aggregates = pivot.aggregates.iter().map(|item| aggregate(&mut resolver, item));
    let aggregates: Vec<_> = aggregates.collect::<Result<_>>()?;
    let measures = std::mem::take(&mut resolver.pending.measures);
    let operands =
        || measures.iter().flat_map(|own| own.1.call.arguments.iter().chain(&own.1.filter));
    let read = BTreeSet::from_iter(operands().chain([&by]).flat_map(Expr::columns));
    let plan = resolver.pending.supply(input.plan, operands());
    let keys = passed(&input.scope, &read);
    let values = pivot.values.iter().map(|item| value(cx, item, &by.data_type));
    let values: Vec<_> = values.collect::<Result<_>>()?;
    let table = Crosstab { keys, by, values, measures, aggregates };
    // Spark has two plans, which differ where a group lacks a value: a count is then null or 0.
    let is_simple =
        |own: &Labelled| own.1.data_type.is_numeric() || own.1.data_type == Type::Boolean;
    let plan = match table.aggregates.iter().all(is_simple) {
        true => table.in_two_steps(cx, plan)?,
        false => table.filtered(plan),
    };
    Ok(reshaped(plan, &input.scope, &read))
}

struct Crosstab {
    keys: Vec<(Column, Expr)>,
    by: Expr,
    values: Vec<Labelled>,
    measures: Vec<(Column, Measure)>,
    aggregates: Vec<Labelled>,
}

impl Crosstab {
    fn column(&self, value: &str, (suffix, aggregate): &Labelled) -> Column {
        let name =
            if self.aggregates.len() == 1 { value.to_owned() } else { format!("{value}_{suffix}") };
        Column::new(name, aggregate.data_type.clone())
    }

    /// Aggregates by the keys and the pivot column, and then moves each result to its column.
    fn in_two_steps(&self, cx: Context<'_>, input: Plan) -> Result<Plan> {
        let Some(Binder::Aggregate(bind)) = cx.functions.get("max") else {
            return Err(Error::internal("max is missing"));
        };
        let by = Column::new("pivot", self.by.data_type.clone());
        let keys = self.keys.iter().cloned().chain([(by.clone(), self.by.clone())]);
        let groups = input.aggregate(keys.collect(), self.measures.clone());
        let mut cells = Vec::new();
        for (name, value) in &self.values {
            for aggregate in &self.aggregates {
                let call = bind(Arguments::new("max", vec![aggregate.1.clone()], cx.settings))?;
                let filter = Some(by.expr().compare(Comparison::NullSafeEqual, value.clone()));
                cells.push((
                    self.column(name, aggregate),
                    Measure { call, is_distinct: false, filter },
                ));
            }
        }
        let keys = self.keys.iter().map(|(column, _)| (column.clone(), column.expr()));
        Ok(groups.aggregate(keys.collect(), cells))
    }

    /// Aggregates by the keys, with a copy of each measure for each value.
    fn filtered(&self, input: Plan) -> Plan {
        let mut results = Vec::from_iter(self.keys.iter().map(|own| (own.0.clone(), own.0.expr())));
        let mut measures = Vec::new();
        for (name, value) in &self.values {
            let mut copies = HashMap::new();
            for (column, measure) in &self.measures {
                let mut tests =
                    vec![self.by.clone().compare(Comparison::NullSafeEqual, value.clone())];
                tests.extend(measure.filter.clone());
                if ["first", "last"].iter().any(|own| measure.call.name.starts_with(own)) {
                    let first = measure.call.arguments.first();
                    tests.extend(first.map(|own| own.clone().is_null().negated()));
                }
                let copy = column.fresh();
                copies.insert(column.id, copy.expr());
                measures
                    .push((copy, Measure { filter: Some(Expr::all(tests)), ..measure.clone() }));
            }
            for aggregate in &self.aggregates {
                let mut cell = aggregate.1.clone();
                cell.replace(&mut |part| copies.get(&part.as_column()?).cloned());
                results.push((self.column(name, aggregate), cell));
            }
        }
        input.aggregate(self.keys.clone(), measures).project(results)
    }
}

fn aggregate(resolver: &mut Resolver<'_>, item: &ast::SelectItem) -> Result<Labelled> {
    let (name, expr) = resolver.named(&item.expr)?;
    let is_measure = |id: &ColumnId| resolver.pending.measures.iter().any(|own| own.0.id == *id);
    if !expr.columns().iter().all(is_measure) {
        return Err(Error::invalid("PIVOT can read columns only within an aggregate")
            .at(item.expr.position.clone()));
    }
    Ok((item.aliases.first().cloned().unwrap_or(name), expr))
}

fn value(cx: Context<'_>, item: &ast::SelectItem, data_type: &Type) -> Result<Labelled> {
    let at = |error: Error| error.at(item.expr.position.clone());
    let expr = cx.standalone(&item.expr)?;
    let cast = cx.cast(expr.clone(), data_type).map_err(|_| {
        let message =
            format!("the value is {}, but the pivot column is {data_type}", expr.data_type);
        at(mistake("PIVOT_VALUE_DATA_TYPE_MISMATCH", message))
    })?;
    let value = cast.constant().map_err(at)?.ok_or_else(|| {
        at(mistake("NON_LITERAL_PIVOT_VALUES", "the values of PIVOT must be constants"))
    })?;
    let name = match item.aliases.first() {
        Some(alias) => alias.clone(),
        None => cx.text(expr)?.unwrap_or_else(|| "null".to_owned()),
    };
    Ok((name, Expr::literal(value, data_type.clone())))
}

fn columns(resolver: &mut Resolver<'_>, names: &[ast::Name]) -> Result<Vec<Labelled>> {
    let column = |name: &ast::Name| {
        let (kind, position) = (ast::ExprKind::Column(name.parts.clone()), name.position.clone());
        Ok((name.last().to_owned(), resolver.expr(&ast::Expr { kind, position })?))
    };
    names.iter().map(column).collect()
}

/// The columns that are not `read`, which pass through.
fn passed(scope: &Scope, read: &BTreeSet<ColumnId>) -> Vec<(Column, Expr)> {
    let others = scope.visible().filter(|own| !read.contains(&own.column.id));
    others
        .map(|own| (Column::new(own.name.clone(), own.column.data_type.clone()), own.column.expr()))
        .collect()
}

/// `plan` starts with the [`passed`] columns, which keep the names of their tables.
fn reshaped(plan: Plan, input: &Scope, read: &BTreeSet<ColumnId>) -> Relation {
    let passed = input.visible().filter(|own| !read.contains(&own.column.id));
    let qualifiers = passed.map(|own| own.qualifier.clone()).chain(repeat(Arc::default()));
    let attributes = plan.columns().into_iter().zip(qualifiers);
    Relation { scope: attributes.map(|(own, table)| Attribute::new(&own, &table)).collect(), plan }
}

pub fn unpivot(cx: Context<'_>, input: Relation, unpivot: &ast::Unpivot) -> Result<Relation> {
    let mut resolver = Resolver::new(cx, &input.scope, Clause::Plain);
    let mut sets = Vec::new();
    for (names, alias) in &unpivot.sets {
        let (names, exprs): (Vec<_>, Vec<_>) = columns(&mut resolver, names)?.into_iter().unzip();
        if exprs.len() != unpivot.value_columns.len() {
            let message = format!("each set must have {} columns", unpivot.value_columns.len());
            return Err(mistake("UNPIVOT_VALUE_SIZE_MISMATCH", message));
        }
        sets.push((alias.clone().unwrap_or_else(|| names.join("_")), exprs));
    }
    let mut values = Vec::new();
    for (index, name) in unpivot.value_columns.iter().enumerate() {
        let common = widened_without_text(cx, sets.iter().map(|set| &set.1[index].data_type));
        let common = common.ok_or_else(|| {
            let message = format!("the columns that become {name} have no common type");
            mistake("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", message).hint("cast them in a subquery")
        })?;
        values.push(Column::new(name.as_str(), common));
    }
    let read = sets.iter().flat_map(|set| &set.1).filter_map(Expr::as_column).collect();
    let (mut columns, kept): (Vec<_>, Vec<_>) = passed(&input.scope, &read).into_iter().unzip();
    let mut projections = Vec::new();
    for (name, exprs) in sets {
        let cast = exprs.into_iter().zip(&values).map(|(own, to)| cx.cast(own, &to.data_type));
        let given = kept.iter().cloned().chain([Expr::string(name)]).map(Ok);
        projections.push(given.chain(cast).collect::<Result<_>>()?);
    }
    let has_value = Expr::any(values.iter().map(|own| own.expr().is_null().negated()));
    columns.push(Column::new(unpivot.name_column.as_str(), Type::String));
    columns.extend(values);
    let plan = Plan::Expand { input: Box::new(input.plan), columns, projections };
    let plan = if unpivot.includes_nulls { plan } else { plan.filter(has_value) };
    Ok(reshaped(plan, &input.scope, &read))
}
