//! The columns of a table: from its flows, its declaration and what it already holds.

use std::collections::HashSet;

use penstock_core::{Error, Result, closest};
use penstock_delta::{Definition, Snapshot};
use penstock_spark_values::{Field, Type};
use penstock_sql_syntax::ast::ColumnDefinition;

use crate::Dataset;
use crate::target::Target;

/// Spark's property for `CLUSTER BY`.
const CLUSTERING: &str = "clusteringColumns";

/// `flows` has the columns of each flow.
pub(crate) fn define(
    dataset: &Dataset,
    flows: &[Vec<Field>],
    target: &Target,
    is_refreshed: bool,
) -> Result<Definition> {
    let old = target.snapshot.as_ref().map(Snapshot::definition);
    let continued = target.current().map(Snapshot::definition).filter(|_| is_refreshed);
    let kept = continued.filter(|_| target.keeps_rows());
    let own = &dataset.definition;
    let mut fields = Vec::new();
    for flow in flows {
        check_unique(flow)?;
        fields = merge(&fields, flow).map_err(|clash| {
            Error::invalid(format!("its flows do not agree: {clash}"))
                .condition("UNABLE_TO_INFER_PIPELINE_TABLE_SCHEMA")
                .hint("cast the column to one type in every flow")
        })?;
    }
    fields = as_declared(dataset, fields)?;
    if let Some(kept) = kept {
        let old = kept.fields();
        let merged =
            merge(&old, &fields).and_then(|merged| check_kept(&old, &merged).map(|()| merged));
        fields = merged.map_err(|clash| {
            Error::invalid(format!("the table's rows cannot stay: {clash}"))
                .condition("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE")
                .hint(format!("cast the column to its old type, or {}", dataset.way_out()))
        })?;
    }
    // As in Spark, columns that stay keep their order, and new ones come last.
    fields.sort_by_key(|own| old.and_then(|old| old.index_of(&own.name)).unwrap_or(usize::MAX));
    let mut definition = Definition::of(fields);
    for column in own.columns.iter().chain(&own.partitioned_by) {
        let index =
            index_in(&definition, &column.name).map_err(|e| e.at(column.position.clone()))?;
        let target = &mut definition.columns[index];
        target.comment = target.comment.take().or(column.comment.clone());
        // Rows that are already there were not held to it.
        let was_required = |kept: &Definition| {
            kept.index_of(&column.name).is_some_and(|index| !kept.columns[index].is_nullable)
        };
        if column.is_not_null && !kept.is_none_or(was_required) {
            let message = format!("`{}` cannot become NOT NULL while its rows stay", column.name);
            return Err(Error::invalid(message).hint(dataset.way_out()));
        }
        target.is_nullable &= !column.is_not_null;
    }
    for name in &own.cluster_by {
        let column = name.parts.first().map_or("", String::as_str);
        index_in(&definition, column).map_err(|error| error.at(name.position.clone()))?;
    }
    definition.partition_by(&Vec::from_iter(own.partitioned_by.iter().map(|c| c.name.clone())))?;
    if continued.is_some_and(|old| old.partition_columns != definition.partition_columns) {
        return Err(Error::invalid("the partition columns change only in a full refresh")
            .condition("CANNOT_UPDATE_PARTITION_COLUMNS")
            .hint(dataset.way_out()));
    }
    definition.comment = own.comment.clone();
    // As in Spark, properties that are no longer declared stay: another tool may have set them.
    definition.properties = continued.map(|old| old.properties.clone()).unwrap_or_default();
    definition.properties.remove(CLUSTERING);
    definition.properties.extend(own.properties.iter().cloned());
    if !own.cluster_by.is_empty() {
        let paths = Vec::from_iter(own.cluster_by.iter().map(|name| &name.parts));
        definition.properties.insert(CLUSTERING.into(), serde_json::json!(paths).to_string());
    }
    definition.check().map(|()| definition)
}

fn index_in(definition: &Definition, name: &str) -> Result<usize> {
    definition.index_of(name).ok_or_else(|| {
        let error = Error::invalid(format!("the table has no column `{name}`"))
            .condition("COLUMN_NOT_DEFINED_IN_TABLE");
        match closest(name, definition.columns.iter().map(|own| own.name.as_str())) {
            Some(meant) => error.hint(format!("did you mean `{meant}`?")),
            None => error,
        }
    })
}

/// Columns declared with types are all the table has. Without types, they only add comments.
fn as_declared(dataset: &Dataset, inferred: Vec<Field>) -> Result<Vec<Field>> {
    let own = &dataset.definition;
    let typed = |own: &ColumnDefinition| Some(Field::new(&own.name, own.data_type.clone()?));
    let mut declared = Vec::from_iter(own.columns.iter().filter_map(typed));
    if declared.is_empty() {
        return Ok(inferred);
    }
    declared.extend(own.partitioned_by.iter().filter_map(typed));
    check_unique(&declared)?;
    let has_history = dataset.keeps_history();
    let bounds = &inferred[inferred.len().saturating_sub(if has_history { 2 } else { 0 })..];
    let declared = merge(&declared, bounds);
    let fitting = declared.and_then(|declared| {
        let merged = merge(&declared, &inferred)?;
        match merged.iter().enumerate().find(|(index, own)| declared.get(*index) != Some(own)) {
            Some((_, Field { name, data_type })) => {
                Err(format!("the query gives `{name}` as {data_type}"))
            }
            None => Ok(declared),
        }
    });
    fitting.map_err(|clash| {
        Error::invalid(format!("the declared columns do not fit the query: {clash}"))
            .condition("USER_SPECIFIED_AND_INFERRED_SCHEMA_NOT_COMPATIBLE")
            .hint("cast the query's columns to the declared types, or leave the list out")
    })
}

fn is_named(field: &Field, name: &str) -> bool {
    field.name.to_lowercase() == name.to_lowercase()
}

fn check_unique(fields: &[Field]) -> Result<()> {
    let mut seen = HashSet::new();
    match fields.iter().find(|field| !seen.insert(field.name.to_lowercase())) {
        Some(field) => Err(Error::invalid(format!("there are two columns named `{}`", field.name))
            .condition("COLUMN_ALREADY_EXISTS")
            .hint("rename one with AS")),
        None => Ok(()),
    }
}

/// `first`, and then what only `second` has. The error says which column clashes.
fn merge(first: &[Field], second: &[Field]) -> Result<Vec<Field>, String> {
    let mut merged = first.to_vec();
    for field in second {
        match merged.iter_mut().find(|own| is_named(own, &field.name)) {
            Some(own) => {
                own.data_type = merge_types(&own.data_type, &field.data_type)
                    .ok_or_else(|| clash(own, &field.data_type))?;
            }
            None => merged.push(field.clone()),
        }
    }
    Ok(merged)
}

fn clash(field: &Field, other: &Type) -> String {
    format!("`{}` is both {} and {other}", field.name, field.data_type)
}

fn merge_types(first: &Type, second: &Type) -> Option<Type> {
    Some(match (first, second) {
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        (Type::Decimal(a, scale), Type::Decimal(b, other)) if scale == other => {
            Type::Decimal(*a.max(b), *scale)
        }
        (Type::Array(a), Type::Array(b)) => Type::array(merge_types(a, b)?),
        (Type::Map(a, x), Type::Map(b, y)) => Type::map(merge_types(a, b)?, merge_types(x, y)?),
        (Type::Struct(a), Type::Struct(b)) => Type::structure(merge(a, b).ok()?),
        _ => (first == second).then(|| first.clone())?,
    })
}

/// Other readers of Delta do not widen the decimals of files that were written before.
fn check_kept(old: &[Field], new: &[Field]) -> Result<(), String> {
    fn is_kept(old: &Type, new: &Type) -> bool {
        match (old, new) {
            (Type::Array(a), Type::Array(b)) => is_kept(a, b),
            (Type::Map(a, x), Type::Map(b, y)) => is_kept(a, b) && is_kept(x, y),
            (Type::Struct(a), Type::Struct(b)) => check_kept(a, b).is_ok(),
            _ => old == new,
        }
    }
    let changed = old.iter().zip(new).find(|(a, b)| !is_kept(&a.data_type, &b.data_type));
    changed.map_or(Ok(()), |(old, new)| Err(clash(old, &new.data_type)))
}
