//! The select list.

use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::{Column, Type, Value};
use penstock_sql_syntax::ast::{self, ExprKind as Kind};

use crate::context::mistake;
use crate::expressions::{Named, Resolver};
use crate::scope::Attribute;

/// Gives the columns of the results. Their values are pending in `resolver`.
pub fn resolve(resolver: &mut Resolver<'_>, items: &[ast::SelectItem]) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    for item in items {
        let added = add_item(resolver, item).map_err(|own| own.at(item.expr.position.clone()))?;
        if !item.aliases.is_empty() || added.iter().any(|own| resolver.pending.is_generated(own)) {
            added
                .iter()
                .for_each(|own| resolver.aliases.push(Attribute::new(own, &Arc::default())));
        }
        columns.extend(added);
    }
    Ok(columns)
}

fn add_item(resolver: &mut Resolver<'_>, item: &ast::SelectItem) -> Result<Vec<Column>> {
    if let Kind::Call(call) = &item.expr.kind
        && let Some(generator) = resolver.generator(call)?
    {
        let generator = generator.renamed(&item.aliases)?;
        let columns = generator.columns.clone();
        columns.iter().for_each(|own| resolver.results.push(Attribute::new(own, &Arc::default())));
        resolver.pending.add_generator(generator);
        return Ok(columns);
    }
    let values = match (&item.expr.kind, &item.aliases[..]) {
        (Kind::Star { qualifier, except }, []) => resolver.star(&item.expr, qualifier, except)?,
        (_, []) => {
            let (name, expr) = resolver.named(&item.expr)?;
            vec![Named { name: name.into(), qualifier: qualifier_of(resolver, &item.expr), expr }]
        }
        (_, [alias]) => {
            let expr = resolver.expr(&item.expr)?;
            vec![Named { name: alias.as_str().into(), qualifier: Arc::default(), expr }]
        }
        _ => {
            let message = "only a generator such as explode can have several aliases";
            return Err(mistake("MULTI_ALIAS_WITHOUT_GENERATOR", message));
        }
    };
    Ok(values.into_iter().map(|value| add_value(resolver, value)).collect())
}

/// A column that is selected as it is keeps the name of its table for `ORDER BY`.
fn qualifier_of(resolver: &Resolver<'_>, expr: &ast::Expr) -> Arc<[String]> {
    let Kind::Column(parts) = &expr.kind else { return Arc::default() };
    let found = resolver.scope.find(parts).ok().flatten().filter(|own| own.1 == parts.len());
    found.map(|own| own.0.qualifier.clone()).unwrap_or_default()
}

fn add_value(resolver: &mut Resolver<'_>, value: Named) -> Column {
    let column = Column::new(value.name, value.expr.data_type.clone());
    // What is selected twice under one name is not ambiguous.
    let twin = resolver.results.named(&column.name).find(|own| {
        own.column.expr() == value.expr || resolver.pending.value(&own.column) == value.expr
    });
    let attribute = Attribute::new(twin.map_or(&column, |twin| &twin.column), &value.qualifier);
    resolver.results.push(attribute);
    resolver.pending.add_value(column.clone(), value.expr);
    column
}

/// The result that `expr` refers to, if it is an ordinal. `clause` is `GROUP` or `ORDER`.
pub fn by_ordinal<'c>(
    resolver: &Resolver<'_>,
    expr: &ast::Expr,
    results: &'c [Column],
    clause: &str,
) -> Result<Option<&'c Column>> {
    let Kind::Literal(Value::Integer(ordinal), Type::Int) = expr.kind else {
        return Ok(None);
    };
    let setting =
        resolver.cx.settings.get(&format!("spark.sql.{}ByOrdinal", clause.to_lowercase()));
    if setting.is_some_and(|own| own.eq_ignore_ascii_case("false")) {
        return Ok(None);
    }
    let found = usize::try_from(ordinal - 1).ok().and_then(|index| results.get(index));
    found.map(Some).ok_or_else(|| {
        let message = format!("{clause} BY {ordinal} is not within 1 to {}", results.len());
        mistake(&format!("{clause}_BY_POS_OUT_OF_RANGE"), message).at(expr.position.clone())
    })
}
