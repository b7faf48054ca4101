//! From the clauses of a `CREATE` statement to a table's definition.

use penstock_core::{Error, Result};
use penstock_delta::{Definition, Length, TableColumn};
use penstock_spark_values::Field;
use penstock_sql_syntax::ast::{self, ColumnDefinition, TableDefinition};

/// Fails on the first clause that the parser read and did not keep.
pub fn refuse_unsupported(clauses: &TableDefinition) -> Result<()> {
    match clauses.unsupported.first() {
        Some((clause, position)) => Err(Error::unsupported(clause).at(position.clone())),
        None => Ok(()),
    }
}

/// It has the declared columns or, if there are none, `inferred`.
pub fn definition_of(clauses: &TableDefinition, inferred: Vec<Field>) -> Result<Definition> {
    let mut definition = Definition::of(inferred);
    if !clauses.columns.is_empty() {
        definition.columns = clauses.columns.iter().map(column_of).collect::<Result<_>>()?;
    }
    for key in clauses.partitioned_by.iter().filter(|key| key.data_type.is_some()) {
        definition.columns.push(column_of(key)?);
    }
    let keys = Vec::from_iter(clauses.partitioned_by.iter().map(|key| key.name.clone()));
    definition.partition_by(&keys)?;
    definition.comment.clone_from(&clauses.comment);
    definition.properties = clauses.properties.iter().cloned().collect();
    Ok(definition)
}

fn column_of(column: &ColumnDefinition) -> Result<TableColumn> {
    let untyped = || {
        let error = Error::invalid(format!("the column `{}` needs a type", column.name));
        error.condition("PARSE_SYNTAX_ERROR").at(column.position.clone())
    };
    Ok(TableColumn {
        name: column.name.clone(),
        data_type: column.data_type.clone().ok_or_else(untyped)?,
        is_nullable: !column.is_not_null,
        comment: column.comment.clone(),
        length: column.length.map(|length| match length {
            ast::Length::Char(count) => Length::Char(count),
            ast::Length::Varchar(count) => Length::Varchar(count),
        }),
    })
}
