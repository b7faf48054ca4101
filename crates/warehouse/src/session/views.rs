//! `CREATE VIEW`

use std::collections::HashSet;
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_delta::Definition;
use penstock_spark_values::Column;
use penstock_sql_analysis::Catalog;
use penstock_sql_syntax::ast::{CreateView, TableDefinition};

use super::Session;
use super::create::{already_exists, check_clauses, database_table, is_jdbc, location_of};
use super::scope::{Defining, Scope, Source, TemporaryView, delta_request};
use crate::{Stored, StoredView};

impl Session {
    pub(super) fn create_view(&mut self, create: &CreateView) -> Result<()> {
        check_clauses(&create.definition)?;
        if create.is_temporary {
            self.create_temporary_view(create)
        } else {
            self.store_view(create)
        }
    }

    fn store_view(&self, create: &CreateView) -> Result<()> {
        let name = self.table_name(&create.name)?;
        self.warehouse.require_database(name.database())?;
        if self.warehouse.has_entry(&name)? {
            match (create.or_replace, self.warehouse.stored(&name)?) {
                _ if create.if_not_exists => return Ok(()),
                (false, _) => return Err(already_exists(&name)),
                (true, Some(Stored::View(_))) => {}
                (true, _) => {
                    let error = Error::invalid(format!("{name} is a table, not a view"));
                    return Err(error.condition("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE"));
                }
            }
        }
        let query = create.query.as_ref().ok_or_else(|| Error::invalid("a view needs a query"))?;
        let scope = Scope::new(self).defining(Defining::Stored(name.clone()));
        let columns = self.analyse(&scope, query)?.columns();
        let view = StoredView {
            query_columns: columns.iter().map(|column| column.name.to_string()).collect(),
            ..StoredView::new(&query.text, &self.settings, describe(&create.definition, &columns)?)
        };
        let is_stored = self.warehouse.store(&name, &Stored::View(view), create.or_replace)?;
        if is_stored || create.if_not_exists { Ok(()) } else { Err(already_exists(&name)) }
    }

    fn create_temporary_view(&mut self, create: &CreateView) -> Result<()> {
        let (name, clauses) = (&create.name, &create.definition);
        if name.parts.len() > 1 {
            let error =
                Error::invalid(format!("a temporary view is in no database, but {name} is"));
            return Err(error.condition("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS"));
        }
        if self.temporary_view(name).is_some() && !create.or_replace {
            let error = Error::invalid(format!("the temporary view {name} exists already"));
            let error = error.condition("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS");
            return if create.if_not_exists { Ok(()) } else { Err(error.hint("write OR REPLACE")) };
        }
        let key = name.last().to_lowercase();
        let scope = Scope::new(self).defining(Defining::Temporary(key.clone()));
        let view = match &create.query {
            Some(query) => TemporaryView {
                definition: describe(clauses, &self.analyse(&scope, query)?.columns())?,
                source: Source::Query {
                    query: Arc::new(query.clone()),
                    settings: self.settings.clone(),
                },
            },
            None => self.view_of_files(clauses, &scope)?,
        };
        self.temporary_views.insert(key, view);
        Ok(())
    }

    fn view_of_files(&self, clauses: &TableDefinition, scope: &Scope<'_>) -> Result<TemporaryView> {
        if is_jdbc(clauses) {
            let table = database_table(clauses)?;
            return Ok(TemporaryView {
                definition: table.definition,
                source: Source::Jdbc(table.source),
            });
        }
        let (path, options) = location_of(clauses)?;
        let path =
            path.ok_or_else(|| Error::invalid("a view of files needs OPTIONS (path '...')"))?;
        if let Some(table) = self.files_table(clauses, &path)? {
            return Ok(TemporaryView {
                definition: table.definition.clone(),
                source: Source::Files(table),
            });
        }
        let table = scope.files(&delta_request(&path, &options, &self.settings, &self.position))?;
        let definition = Definition::of(table.fields().to_vec());
        Ok(TemporaryView { definition, source: Source::Delta { path, options } })
    }
}

/// The query's columns under the names and comments that the view gives them.
fn describe(clauses: &TableDefinition, columns: &[Column]) -> Result<Definition> {
    let (declared, found) = (clauses.columns.len(), columns.len());
    if declared != 0 && declared != found {
        let kind = if declared > found { "NOT_ENOUGH" } else { "TOO_MANY" };
        return Err(Error::invalid(format!(
            "the view names {declared} columns, and its query has {found}"
        ))
        .condition(&format!("CREATE_VIEW_COLUMN_ARITY_MISMATCH.{kind}_DATA_COLUMNS")));
    }
    let mut definition = Definition::of(columns.iter().map(Column::field));
    for (column, own) in definition.columns.iter_mut().zip(&clauses.columns) {
        (column.name, column.comment) = (own.name.clone(), own.comment.clone());
    }
    let mut seen = HashSet::new();
    if let Some(twice) = definition.columns.iter().find(|own| !seen.insert(own.name.to_lowercase()))
    {
        let error = Error::invalid(format!("there are two columns named `{}`", twice.name));
        return Err(error.condition("COLUMN_ALREADY_EXISTS").hint("rename one of them"));
    }
    definition.comment.clone_from(&clauses.comment);
    definition.properties = clauses.properties.iter().cloned().collect();
    Ok(definition)
}
