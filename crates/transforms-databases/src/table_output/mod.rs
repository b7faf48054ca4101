//! Table output

mod bulk_loader;
mod structure;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use penstock_core::{Error, Result, blocking};
use penstock_databases::{Connection, Datum, Rows};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::bulk_loader::BulkLoader;
use self::structure::Structure;
use crate::bound::{Bound, Sent};
use crate::session::Session;
use crate::table::Named;
use crate::writer::{Commits, Write, Writing, Written};

/// Inserts rows into a table, and passes them on.
///
/// # Differences from Hop
///
/// - With `ignore_errors` on PostgreSQL, only the bad rows are left out. Hop loses good ones too.
/// - A batch with a bad row is tried again in parts, which leaves gaps in a serial column.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableOutput {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("inject" = "TARGET_SCHEMA"))]
    schema: String,
    /// The table.
    #[schemars(extend("inject" = "TARGET_TABLE"))]
    table: String,
    /// After a failure, whole multiples of this many rows stay. With 0, none do.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// Empties the table first.
    #[schemars(extend("inject" = "TRUNCATE_TABLE"))]
    truncate: bool,
    /// But only if there are rows.
    #[schemars(extend("inject" = "ONLY_WHEN_HAVE_ROWS"))]
    only_when_have_rows: bool,
    /// Leaves out the rows that the database refuses.
    #[schemars(extend("inject" = "IGNORE_INSERT_ERRORS"))]
    ignore_errors: bool,
    /// Has no effect, as all rows are written by the batch.
    #[schemars(extend("inject" = "USE_BATCH_UPDATE"))]
    use_batch: bool,
    /// Adds a date to the table's name.
    #[schemars(extend("inject" = "PARTITION_OVER_TABLES"))]
    partitioning_enabled: bool,
    /// The field with that date.
    #[schemars(extend("inject" = "PARTITIONING_FIELD"))]
    partitioning_field: String,
    /// Adds `_yyyyMMdd`.
    partitioning_daily: bool,
    /// Adds `_yyyyMM`.
    partitioning_monthly: bool,
    /// Each row names its table.
    #[schemars(extend("inject" = "TABLE_NAME_DEFINED_IN_FIELD"))]
    tablename_in_field: bool,
    /// The field that does.
    #[schemars(extend("inject" = "TABLE_NAME_FIELD"))]
    tablename_field: String,
    /// That field is stored too.
    #[schemars(extend("inject" = "STORE_TABLE_NAME"))]
    tablename_in_table: bool,
    /// Adds the key that the database generates.
    #[schemars(extend("inject" = "return_keys"))]
    return_keys: bool,
    /// The new field for that key.
    #[schemars(extend("inject" = "RETURN_AUTO_GENERATED_KEY"))]
    return_field: String,
    /// Stores the listed fields, in place of all.
    #[schemars(extend("inject" = "AUTO_GENERATED_KEY_FIELD"))]
    specify_fields: bool,
    /// The fields and their columns.
    #[serde(rename = "fields/field")]
    fields: Vec<Mapped>,
    #[serde(rename = ".")]
    structure: Structure,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Mapped {
    /// The table's column.
    #[schemars(extend("inject" = "DATABASE_FIELDNAME"))]
    column_name: String,
    /// The input's field.
    #[schemars(extend("inject" = "STREAM_FIELDNAME"))]
    stream_name: String,
}

impl Transform for TableOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (session, mut sent) = (Session::of(cx, &self.connection)?, Sent::default());
        let columns = self.columns(cx, &mut sent)?;
        let is_dated =
            self.partitioning_enabled && (self.partitioning_daily || self.partitioning_monthly);
        let routing = match (self.tablename_in_field, is_dated) {
            (true, _) => Routing::Named(sent.add(&cx.main(), &cx.resolve(&self.tablename_field))?),
            (_, true) => {
                let field = sent.add(&cx.main(), &cx.resolve(&self.partitioning_field))?;
                Routing::Dated(field, if self.partitioning_daily { "%Y%m%d" } else { "%Y%m" })
            }
            _ => Routing::Fixed,
        };
        let named = Named::new(|text| cx.resolve(text), &self.schema, &self.table);
        let is_fixed = matches!(routing, Routing::Fixed);
        let inserting = Inserting {
            routing,
            returns_keys: self.return_keys,
            truncates: [
                self.truncate && is_fixed && !self.only_when_have_rows,
                self.truncate && is_fixed,
            ],
            structure: (self.structure.is_kept() && is_fixed)
                .then(|| (self.structure.clone(), cx.input().to_vec())),
            ..Inserting::new(
                cx,
                &session,
                if self.tablename_in_field { named } else { named.require_name()? },
                columns,
            )
        };
        let mut writing = Writing::new(
            cx,
            session,
            sent,
            Commits::of(cx, &self.commit, Commits::AtEnd)?,
            inserting,
        );
        writing.ignores_errors = self.ignore_errors;
        let key = Some(cx.resolve(&self.return_field))
            .filter(|name| self.return_keys && !name.is_empty());
        writing.added.extend(key.map(|name| Field::new(name, ValueType::Integer)));
        Ok(writing.step(cx))
    }
}

impl TableOutput {
    fn columns(&self, cx: &PlanContext, sent: &mut Sent) -> Result<Vec<String>> {
        let left_out = (self.tablename_in_field && !self.tablename_in_table)
            .then(|| cx.resolve(&self.tablename_field));
        let pairs: Vec<(&String, &String)> = match self.specify_fields {
            true => self.fields.iter().map(|own| (&own.column_name, &own.stream_name)).collect(),
            false => cx.input().iter().map(|own| (&own.name, &own.name)).collect(),
        };
        let is_left_out = |field: &str| {
            !self.specify_fields
                && left_out.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(field))
        };
        let pairs = pairs.into_iter().filter(|(_, field)| !is_left_out(field));
        pairs.map(|(column, field)| sent.add(&cx.main(), field).map(|_| column.clone())).collect()
    }
}

enum Routing {
    Fixed,
    Named(usize),
    Dated(usize, &'static str),
}

struct Target {
    table: String,
    columns: Vec<String>,
    /// The table's first column, which holds the generated key on PostgreSQL.
    first: String,
}

struct Inserting {
    session: Session,
    named: Named,
    /// Of the first fields that are sent.
    columns: Vec<String>,
    routing: Routing,
    returns_keys: bool,
    /// Without rows, and with them.
    truncates: [bool; 2],
    /// Whether the truncation stays even if no row does.
    truncates_for_good: bool,
    structure: Option<(Structure, Vec<Field>)>,
    /// Whichever copy comes first makes the table ready for all.
    readiness: Arc<OnceLock<Result<()>>>,
    targets: HashMap<String, Target>,
}

impl Inserting {
    fn new(cx: &PlanContext, session: &Session, named: Named, columns: Vec<String>) -> Self {
        Self {
            session: session.clone(),
            named,
            columns,
            routing: Routing::Fixed,
            returns_keys: false,
            truncates: [false; 2],
            truncates_for_good: cx.lane().copies > 1,
            structure: None,
            readiness: cx.execution().shared(cx.name(), OnceLock::new),
            targets: HashMap::new(),
        }
    }

    fn make_ready(&self, connection: &mut Connection, has_rows: bool) -> Result<()> {
        let profile = &self.session.profile;
        if let Some((structure, fields)) = self.structure.as_ref().filter(|_| has_rows) {
            structure
                .apply(profile, connection, &self.named, fields)
                .and_then(|()| self.session.commit(connection))?;
        }
        if self.truncates[usize::from(has_rows)] {
            let table = self.named.open(profile, connection)?.quoted;
            connection
                .begin()
                .and_then(|()| connection.script(&profile.dialect().truncate(&table)))?;
        }
        if self.truncates_for_good { self.session.commit(connection) } else { Ok(()) }
    }

    fn table_of(&self, bound: &Bound, row: usize) -> Result<String> {
        match self.routing {
            Routing::Fixed => Ok(self.named.table.clone()),
            Routing::Named(field) => Ok(bound.datum(row, field).to_text()),
            Routing::Dated(field, pattern) => match bound.datum(row, field) {
                Datum::Moment(time, _) => {
                    Ok(format!("{}_{}", self.named.table, time.format(pattern)))
                }
                _ => Err(Error::failed("the field that picks the table holds no date")),
            },
        }
    }

    fn target(&mut self, connection: &mut Connection, name: String) -> Result<&Target> {
        if !self.targets.contains_key(&name) {
            let table = Named { table: name.clone(), ..self.named.clone() }
                .open(&self.session.profile, connection);
            let table = table.map_err(|error| Error::failed(&error.message))?;
            let first = table
                .columns
                .first()
                .map(|own| connection.dialect.quote(&own.name))
                .unwrap_or_default();
            self.targets.insert(
                name.clone(),
                Target { columns: table.quote_all(&self.columns)?, table: table.quoted, first },
            );
        }
        Ok(&self.targets[&name])
    }
}

impl Write for Inserting {
    const CODE: &str = "TOP001";

    fn start(&mut self, connection: &mut Connection, has_rows: bool) -> Result<()> {
        if !has_rows && !self.truncates[0] {
            return Ok(());
        }
        blocking(|| self.readiness.get_or_init(|| self.make_ready(connection, has_rows)).clone())
    }

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let (mut written, fields) = (
            Written { inserted: rows.len(), ..Written::default() },
            Vec::from_iter(0..self.columns.len()),
        );
        if self.returns_keys {
            for &row in rows {
                let target = self.target(connection, self.table_of(bound, row)?)?;
                let key = connection.insert_for_key(
                    &target.table,
                    &target.columns,
                    &bound.params(row, &fields),
                    &target.first,
                )?;
                written.added.push(vec![Datum::Integer(key)]);
            }
            return Ok(written);
        }
        let mut parts = indexmap::IndexMap::<_, Vec<usize>>::new();
        match self.routing {
            Routing::Fixed => drop(parts.insert(self.named.table.clone(), rows.to_vec())),
            _ => rows.iter().try_for_each(|&row| {
                self.table_of(bound, row).map(|own| parts.entry(own).or_default().push(row))
            })?,
        }
        for (name, rows) in parts {
            let target = self.target(connection, name)?;
            connection.insert(&target.table, &target.columns, bound.cells(&rows, &fields))?;
        }
        Ok(written)
    }
}
