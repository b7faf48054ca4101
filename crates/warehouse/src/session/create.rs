//! `CREATE DATABASE` and `CREATE TABLE`

use std::path::{Path, PathBuf};

use penstock_core::{Error, Result, is_url};
use penstock_delta::{Commit, Definition, Remove, Snapshot, is_table};
use penstock_spark_values::{Column, Field};
use penstock_sql_connectors::JdbcTable;
use penstock_sql_syntax::ast::{CreateTable, Name, Properties, TableDefinition};

use super::scope::Scope;
use super::{Session, delta_path};
use crate::tables::format_named;
use crate::{
    Database, DatabaseTable, FilesTable, Stored, TableName, absolute_location, database_of,
    definition_of, refuse_unsupported,
};

impl Session {
    pub(super) fn create_database(
        &self,
        name: &Name,
        if_not_exists: bool,
        comment: &Option<String>,
        properties: &Properties,
    ) -> Result<()> {
        let properties = properties.iter().cloned().collect();
        let database = Database { comment: comment.clone(), properties };
        if self.warehouse.create_database(&database_of(name)?, &database)? || if_not_exists {
            return Ok(());
        }
        let error = Error::invalid(format!("the database {name} exists already"));
        Err(error.condition("SCHEMA_ALREADY_EXISTS").hint("write IF NOT EXISTS"))
    }

    pub(super) fn create_table(&self, create: &CreateTable) -> Result<()> {
        let clauses = &create.definition;
        check_clauses(clauses)?;
        if let Some(path) = delta_path(&create.name) {
            return self.create_delta(create, Path::new(&absolute_location(path)?));
        }
        let name = self.table_name(&create.name)?;
        self.warehouse.require_database(name.database())?;
        let (stored, exists) = (self.warehouse.stored(&name)?, self.warehouse.has_entry(&name)?);
        if exists && (!create.or_replace || matches!(stored, Some(Stored::View(_)))) {
            return if create.if_not_exists { Ok(()) } else { Err(already_exists(&name)) };
        }
        let cannot_replace = || {
            Error::unsupported(format!("replacing {name} by a table in another place"))
                .hint("drop it first")
        };
        let entry = match (location_of(clauses)?.0, stored) {
            (_, None) if exists && is_jdbc(clauses) => return Err(cannot_replace()),
            _ if is_jdbc(clauses) && create.query.is_some() => {
                return Err(Error::unsupported("writing a table USING jdbc"));
            }
            _ if is_jdbc(clauses) => Stored::Jdbc(database_table(clauses)?),
            (None, None) => return self.create_delta(create, &self.warehouse.table_path(&name)),
            (None, Some(Stored::Delta { location })) => {
                return self.create_delta(create, &location);
            }
            (None, Some(_)) => return Err(cannot_replace()),
            (Some(_), None) if exists => return Err(cannot_replace()),
            (Some(location), _) => self.external_table(create, location, &name)?,
        };
        let is_stored = self.warehouse.store(&name, &entry, create.or_replace)?;
        if is_stored || create.if_not_exists { Ok(()) } else { Err(already_exists(&name)) }
    }

    fn external_table(
        &self,
        create: &CreateTable,
        location: String,
        name: &TableName,
    ) -> Result<Stored> {
        let clauses = &create.definition;
        if create.query.is_some() && !is_delta(clauses) {
            let error =
                Error::unsupported("writing a table at a LOCATION in a format other than Delta");
            return Err(error.hint("write USING delta"));
        }
        if let Some(table) = self.files_table(clauses, &location)? {
            return Ok(Stored::Files(table));
        }
        let location = PathBuf::from(location);
        if location == self.warehouse.table_path(name) {
            let error = Error::invalid(format!("that LOCATION is where a managed {name} belongs"));
            return Err(error.hint("leave it out"));
        }
        let replaces_rows =
            create.query.is_some() || (create.or_replace && !clauses.columns.is_empty());
        match Snapshot::open(&location)? {
            Some(snapshot) if !replaces_rows => check_same(clauses, &snapshot)?,
            _ => self.create_delta(create, &location)?,
        }
        Ok(Stored::Delta { location })
    }

    /// The table that `clauses` declare over the files at `location`, unless it is a Delta table.
    pub(super) fn files_table(
        &self,
        clauses: &TableDefinition,
        location: &str,
    ) -> Result<Option<FilesTable>> {
        let Some(format) = clauses.format.as_deref().filter(|_| !is_delta(clauses)) else {
            return Ok(None);
        };
        let mut table = FilesTable {
            location: location.to_owned(),
            format: format_named(format)?,
            options: location_of(clauses)?.1.into_iter().collect(),
            definition: Definition::default(),
        };
        if !clauses.columns.is_empty() {
            table.definition = definition_of(clauses, Vec::new())?;
        }
        let listed = table.list(&[], &self.settings)?;
        if listed.files.is_empty() && !is_url(Path::new(location)) && !Path::new(location).exists()
        {
            let warning =
                Error::warning(format!("{location} does not exist, so the table is empty"));
            self.run.report(&warning.at(self.position.clone()));
        }
        // The table keeps the columns that it has now, in the order in which a scan gives them.
        let declared = definition_of(clauses, listed.fields.clone())?;
        let keys = listed.fields.iter().skip(listed.fields.len() - listed.partition_columns);
        let column = |field: &Field| match declared.index_of(&field.name) {
            Some(index) => declared.columns[index].clone(),
            None => field.clone().into(),
        };
        table.definition = Definition {
            columns: listed.fields.iter().map(column).collect(),
            partition_columns: keys.map(|key| column(key).name).collect(),
            ..declared.clone()
        };
        table.list(&[], &self.settings)?.table(&self.settings)?;
        Ok(Some(table))
    }

    fn create_delta(&self, create: &CreateTable, location: &Path) -> Result<()> {
        let (clauses, base) = (&create.definition, Snapshot::open(location)?);
        if base.is_some() && !create.or_replace {
            return if create.if_not_exists {
                Ok(())
            } else {
                Err(already_exists(&location.display()))
            };
        }
        let is_typed = clauses.partitioned_by.iter().any(|key| key.data_type.is_some());
        if create.query.is_some() && (is_typed || !clauses.columns.is_empty()) {
            let error =
                Error::invalid("a table takes its columns from a list or a query, not both");
            return Err(error.hint("name and cast the columns in the query"));
        }
        if !clauses.cluster_by.is_empty() || !location_of(clauses)?.1.is_empty() {
            let warning = Error::warning("CLUSTER BY and OPTIONS have no effect on a Delta table");
            self.run.report(&warning.at(self.position.clone()));
        }
        let scope = Scope::new(self);
        let plan = create.query.as_ref().map(|query| self.analyse(&scope, query)).transpose()?;
        let columns = plan.as_ref().map(|plan| plan.columns()).unwrap_or_default();
        let definition = definition_of(clauses, columns.iter().map(Column::field).collect())?;
        definition.check()?;
        let operation = match (create.or_replace, plan.is_some()) {
            (false, false) => "CREATE TABLE",
            (false, true) => "CREATE TABLE AS SELECT",
            (true, false) => "CREATE OR REPLACE TABLE",
            (true, true) => "CREATE OR REPLACE TABLE AS SELECT",
        };
        let add = plan.map(|plan| self.write(plan, location, &definition)).transpose()?;
        let (definition, add) = (Some(definition), Vec::from_iter(add));
        let commit =
            Commit { operation, definition, remove: Remove::All, add, ..Commit::default() };
        match commit.apply(location, base.as_ref()) {
            Err(_) if create.if_not_exists && is_table(location)? => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}

pub fn is_jdbc(clauses: &TableDefinition) -> bool {
    let names = ["jdbc", "org.apache.spark.sql.jdbc"];
    clauses.format.as_ref().is_some_and(|format| names.contains(&&*format.to_lowercase()))
}

pub fn database_table(clauses: &TableDefinition) -> Result<DatabaseTable> {
    if !clauses.columns.is_empty() {
        return Err(Error::invalid("a table USING jdbc takes its columns from the database")
            .hint("leave the list out"));
    }
    let source = JdbcTable::describe(&clauses.options)?;
    Ok(DatabaseTable { definition: definition_of(clauses, source.fields.clone())?, source })
}

fn is_delta(clauses: &TableDefinition) -> bool {
    clauses.format.as_ref().is_none_or(|format| format.eq_ignore_ascii_case("delta"))
}

pub fn check_clauses(clauses: &TableDefinition) -> Result<()> {
    refuse_unsupported(clauses)?;
    match clauses.expectations.first() {
        Some(own) => {
            Err(Error::unsupported("expectations outside a pipeline").at(own.name.position.clone()))
        }
        None => Ok(()),
    }
}

/// What `LOCATION` or the option `path` names, and the other options.
pub fn location_of(clauses: &TableDefinition) -> Result<(Option<String>, Properties)> {
    let (paths, options): (Properties, _) =
        clauses.options.iter().cloned().partition(|(key, _)| key.eq_ignore_ascii_case("path"));
    let mut named = paths.iter().map(|path| &path.1).chain(&clauses.location);
    match (named.next(), named.next()) {
        (location, None) => Ok((location.map(|own| absolute_location(own)).transpose()?, options)),
        _ => Err(Error::invalid("give LOCATION or the option path, not both")),
    }
}

/// What is declared of a table that is there already must be so.
fn check_same(clauses: &TableDefinition, snapshot: &Snapshot) -> Result<()> {
    let found = snapshot.definition();
    let declared = definition_of(clauses, found.fields())?;
    let is_set = |(key, value)| found.properties.get(key) == Some(value);
    let (condition, what) = if declared.fields() != found.fields() {
        ("DELTA_CREATE_TABLE_SCHEME_MISMATCH", "columns")
    } else if !clauses.partitioned_by.is_empty()
        && declared.partition_columns != found.partition_columns
    {
        ("DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING", "partition columns")
    } else if !declared.properties.iter().all(is_set) {
        ("DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY", "properties")
    } else {
        return Ok(());
    };
    let message = format!("the Delta table at {} has other {what}", snapshot.location().display());
    Err(Error::invalid(message).condition(condition).hint("leave them out to take its own"))
}

pub fn already_exists(name: &impl std::fmt::Display) -> Error {
    let error = Error::invalid(format!("{name} exists already"));
    error
        .condition("TABLE_OR_VIEW_ALREADY_EXISTS")
        .hint("drop it, or write OR REPLACE or IF NOT EXISTS")
}
