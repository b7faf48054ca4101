//! Reads and writes entities by their keys.

use penstock_control::{
    Catalog, CatalogVersion, Decision, Job, Operation, Package, Pipeline, Refusal, Result,
    Template, TemplateVersion, Time, Token, Version,
};
use rusqlite::{Connection, ErrorCode, Params, Row, ffi, params, params_from_iter};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

const USUAL_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

pub trait Entity: Serialize + DeserializeOwned {
    const TABLE: &str;
    const NOUN: &str;

    fn id(&self) -> Uuid;
}

macro_rules! entities {
    ($($entity:ty: $table:literal $noun:literal,)*) => {
        $(impl Entity for $entity {
            const TABLE: &str = $table;
            const NOUN: &str = $noun;

            fn id(&self) -> Uuid {
                self.id
            }
        })*
    };
}

entities! {
    Package: "packages" "package",
    Template: "templates" "template",
    TemplateVersion: "template_versions" "template version",
    Pipeline: "pipelines" "pipeline",
    Version: "versions" "version",
    Catalog: "catalogs" "catalog",
    CatalogVersion: "catalog_versions" "catalog version",
    Job: "jobs" "job",
    Operation: "operations" "operation",
    Decision: "decisions" "decision",
    Token: "tokens" "token",
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<i64>,
    /// From 1 to 1,000; by default 100.
    pub limit: Option<u32>,
}

/// Newest first.
#[derive(JsonSchema, Serialize)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<i64>,
}

pub struct Records<'a> {
    pub(crate) connection: &'a Connection,
    pub now: Time,
}

pub(crate) fn refusal(cause: rusqlite::Error) -> Refusal {
    match cause.sqlite_error_code() {
        None | Some(ErrorCode::ConstraintViolation | ErrorCode::Unknown) => {
            Refusal::internal(cause)
        }
        Some(_) => Refusal::storage(cause),
    }
}

/// As the database's `at` columns count.
pub(crate) fn seconds(time: Time) -> f64 {
    time.timestamp_millis() as f64 / 1000.0
}

impl Records<'_> {
    pub fn get<T: Entity>(&self, id: impl ToString) -> Result<T> {
        let id = id.to_string();
        self.find("id = ?", [&id])?.ok_or_else(|| Refusal::missing(T::NOUN, id))
    }

    /// By name or by id.
    pub fn named<T: Entity>(&self, key: &str) -> Result<T> {
        self.find("name = ?1 OR id = ?1", [key])?.ok_or_else(|| Refusal::missing(T::NOUN, key))
    }

    /// By number or by id, under one parent.
    pub fn numbered<T: Entity>(&self, parent: impl ToString, key: impl ToString) -> Result<T> {
        let key = key.to_string();
        let column = if key.parse::<u64>().is_ok() { "number" } else { "id" };
        let found = self.find(&format!("parent = ? AND {column} = ?"), [&parent.to_string(), &key]);
        found?.ok_or_else(|| Refusal::missing(T::NOUN, key))
    }

    /// `filters` are columns, each with the value that it must have.
    pub fn page<T: Entity>(&self, filters: &[(&str, String)], paging: Paging) -> Result<Page<T>> {
        let limit = paging.limit.unwrap_or(USUAL_PAGE);
        Refusal::unless_within("limit", limit, 1..=LARGEST_PAGE)?;
        let tests =
            String::from_iter(filters.iter().map(|(column, _)| format!("{column} = ? AND ")));
        let query = format!(
            "SELECT seq, body FROM {} WHERE {tests} seq < ? ORDER BY seq DESC LIMIT ?",
            T::TABLE
        );
        let bounds = [paging.cursor.unwrap_or(i64::MAX), i64::from(limit) + 1];
        let values = filters.iter().map(|(_, value)| value.clone().into());
        let values = values.chain(bounds.map(rusqlite::types::Value::from));
        let mut rows: Vec<(i64, String)> =
            self.rows(&query, params_from_iter(values), |row| row.try_into())?;
        let has_more = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let items = rows.iter().map(|(_, body)| Ok(serde_json::from_str(body)?));
        let next = rows.last().filter(|_| has_more).map(|(seq, _)| *seq);
        Ok(Page { items: items.collect::<Result<_>>()?, next })
    }

    pub fn every<T: Entity>(&self) -> Result<Vec<T>> {
        self.all("true ORDER BY seq", [])
    }

    pub fn put<T: Entity>(&self, entity: &T) -> Result<()> {
        let (id, body) = (entity.id().to_string(), serde_json::to_string(entity)?);
        if self.execute(&format!("UPDATE {} SET body = ? WHERE id = ?", T::TABLE), [&body, &id])?
            == 0
        {
            self.execute(
                &format!("INSERT INTO {} (body, id) VALUES (?, ?)", T::TABLE),
                [body, id],
            )?;
        }
        Ok(())
    }

    /// Adds an entity whose name must be its own.
    pub fn add_named<T: Entity>(&self, name: &str, entity: T) -> Result<T> {
        if self.find::<T>("name = ?", [name])?.is_some() {
            let message = format!("there already is a {} '{name}'", T::NOUN);
            return Err(Refusal::conflict("name_taken", message).at("name"));
        }
        self.put(&entity).map(|()| entity)
    }

    /// Is refused while something else refers to the entity.
    pub fn delete<T: Entity>(&self, entity: &T) -> Result<()> {
        let statement = format!("DELETE FROM {} WHERE id = ?", T::TABLE);
        match self.connection.execute(&statement, [entity.id().to_string()]) {
            Err(rusqlite::Error::SqliteFailure(cause, _))
                if cause.extended_code == ffi::SQLITE_CONSTRAINT_FOREIGNKEY =>
            {
                let message = format!("a version refers to this {}; delete that first", T::NOUN);
                Err(Refusal::conflict("in_use", message))
            }
            outcome => outcome.map(drop).map_err(refusal),
        }
    }

    pub(crate) fn next_number(&self, parent: Uuid) -> Result<u64> {
        let query = "INSERT INTO numbers VALUES (?, 1)
                     ON CONFLICT DO UPDATE SET number = number + 1 RETURNING number";
        Ok(self.rows(query, params![parent.to_string()], |row| row.get(0))?.pop().unwrap_or(1))
    }

    pub(crate) fn find<T: Entity>(&self, test: &str, values: impl Params) -> Result<Option<T>> {
        Ok(self.all(&format!("{test} LIMIT 1"), values)?.pop())
    }

    pub(crate) fn all<T: Entity>(&self, test: &str, values: impl Params) -> Result<Vec<T>> {
        let query = format!("SELECT body FROM {} WHERE {test}", T::TABLE);
        let bodies: Vec<String> = self.rows(&query, values, |row| row.get(0))?;
        bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }

    pub(crate) fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(query).map_err(refusal)?;
        statement.query_map(values, read).and_then(Iterator::collect).map_err(refusal)
    }

    pub(crate) fn execute(&self, statement: &str, values: impl Params) -> Result<usize> {
        let prepared = self.connection.prepare_cached(statement);
        prepared.and_then(|mut own| own.execute(values)).map_err(refusal)
    }
}
