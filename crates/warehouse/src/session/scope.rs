//! The names that one statement sees: temporary views, and then the warehouse.

use std::sync::Arc;

use penstock_core::{Error, Position, Result};
use penstock_delta::Definition;
use penstock_spark_values::Settings;
use penstock_sql_analysis::{Answer, Catalog, FilesRequest, RelationRequest, View};
use penstock_sql_connectors::JdbcTable;
use penstock_sql_plan::Table;
use penstock_sql_syntax::ast::{Properties, Query};

use super::Session;
use crate::{Contents, FilesTable, TableName, Tables};

pub struct TemporaryView {
    pub definition: Definition,
    pub source: Source,
}

pub enum Source {
    Query { query: Arc<Query>, settings: Settings },
    Files(FilesTable),
    Jdbc(JdbcTable),
    Delta { path: String, options: Properties },
}

/// The view that is being defined.
pub enum Defining {
    Temporary(String),
    Stored(TableName),
}

pub struct Scope<'a> {
    session: &'a Session,
    tables: Tables,
    defining: Option<Defining>,
}

impl<'a> Scope<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, tables: Tables::new(session.warehouse.clone()), defining: None }
    }

    pub fn defining(self, view: Defining) -> Self {
        Self { defining: Some(view), ..self }
    }

    fn check_reference(&self, request: &RelationRequest<'_>, is_temporary: bool) -> Result<()> {
        let name = request.name;
        let is_itself = match &self.defining {
            None => false,
            Some(Defining::Temporary(own)) => is_temporary && *own == name.last().to_lowercase(),
            Some(Defining::Stored(own)) if is_temporary => {
                let message =
                    format!("the stored view {own} cannot read the temporary view {name}");
                return Err(Error::invalid(message).condition("INVALID_TEMP_OBJ_REFERENCE"));
            }
            Some(Defining::Stored(own)) => {
                let is_own =
                    TableName::resolve(&name.parts, &request.settings.database).as_ref() == Ok(own);
                is_own && self.session.warehouse.has_entry(own)?
            }
        };
        match is_itself {
            true => Err(Error::invalid(format!("the view {name} would read itself"))
                .condition("RECURSIVE_VIEW")),
            false => Ok(()),
        }
    }
}

impl TemporaryView {
    fn answer(&self, request: &RelationRequest<'_>, scope: &Scope<'_>) -> Result<Answer> {
        if request.as_of.is_some() {
            let message = format!("{} is a view, so it has no earlier versions", request.name);
            return Err(Error::invalid(message).condition("UNSUPPORTED_FEATURE.TIME_TRAVEL"));
        }
        let (name, now) = (request.name.parts.clone(), request.settings);
        let table = match &self.source {
            Source::Files(files) => {
                Contents::Files(files.list(request.options, now)?).table(now)?
            }
            Source::Jdbc(table) => table.clone().table(now)?,
            Source::Delta { path, options } => {
                scope.files(&delta_request(path, options, now, &request.name.position))?
            }
            Source::Query { query, settings } => {
                let (query, mut settings) = (query.clone(), settings.clone());
                settings.now = now.now;
                let columns = self.definition.columns.iter().map(|own| own.name.clone()).collect();
                let view = View { name, query, settings, columns, is_temporary: true };
                return Ok(Answer::View(Box::new(view)));
            }
        };
        Ok(Answer::Table { name, table })
    }
}

pub fn delta_request<'a>(
    path: &'a str,
    options: &'a [(String, String)],
    settings: &'a Settings,
    position: &'a Position,
) -> FilesRequest<'a> {
    let format = Some("delta");
    FilesRequest { format, path, options, settings, is_streaming: false, as_of: None, position }
}

impl Catalog for Scope<'_> {
    fn relation(&self, request: &RelationRequest<'_>) -> Result<Answer> {
        let view =
            self.session.temporary_view(request.name).filter(|_| request.sees_temporary_views);
        self.check_reference(request, view.is_some())?;
        if let Some(view) = view {
            return view.answer(request, self);
        }
        let mut answer = self.tables.relation(request)?;
        if let Answer::Missing(similar) = &mut answer {
            similar.extend(self.session.temporary_views.keys().cloned());
        }
        Ok(answer)
    }

    fn files(&self, request: &FilesRequest<'_>) -> Result<Arc<dyn Table>> {
        self.tables.files(request)
    }
}
