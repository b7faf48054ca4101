//! The transforms that find a table's rows by keys, and change them.

mod delete;
mod insert_update;
mod synchronize;
mod update;

use penstock_core::{Error, Result};
use penstock_databases::{Change, Connection, Row, Rows};
use penstock_hop_pipeline::PlanContext;

pub use self::delete::Delete;
pub use self::insert_update::InsertUpdate;
pub use self::synchronize::Synchronize;
pub use self::update::Update;
use crate::bound::{Bound, Sent};
use crate::keys::{Condition, Conditions, runs};
use crate::session::Session;
use crate::table::{Named, Table, assignments};
use crate::values::is_same;
use crate::writer::{Commits, Write, Writing};

/// The conditions and the columns to set, as the settings give them.
#[derive(Default)]
struct Mapping {
    sent: Sent,
    conditions: Conditions,
    /// Each column with the index of its field.
    inserted: Vec<(String, usize)>,
    updated: Vec<(String, usize)>,
    key_names: Vec<String>,
}

impl Mapping {
    fn key(
        &mut self,
        cx: &PlanContext,
        column: &str,
        operator: &str,
        names: [&str; 2],
    ) -> Result<()> {
        self.conditions.0.push(Condition::new(cx, &mut self.sent, column, operator, names)?);
        self.key_names
            .extend(names.first().filter(|name| !name.is_empty()).map(|name| name.to_string()));
        Ok(())
    }

    fn value(
        &mut self,
        cx: &PlanContext,
        column: &str,
        field: &str,
        is_updated: bool,
    ) -> Result<()> {
        let pair = (
            column.to_owned(),
            self.sent.add(&cx.main(), if field.is_empty() { column } else { field })?,
        );
        self.updated.extend(is_updated.then(|| pair.clone()));
        self.inserted.push(pair);
        Ok(())
    }

    fn require_keys(self) -> Result<Self> {
        if self.conditions.0.is_empty() {
            Err(Error::invalid("no key is listed"))
        } else {
            Ok(self)
        }
    }

    fn statements(&self, table: Table, connection: &Connection) -> Result<Statements> {
        let (condition, key_fields) = (self.conditions.sql(&table)?, self.conditions.fields());
        let columns =
            |pairs: &[(String, usize)]| table.quote_all(pairs.iter().map(|(column, _)| column));
        let fields =
            |pairs: &[(String, usize)]| Vec::from_iter(pairs.iter().map(|(_, field)| *field));
        let (updated, name) = (columns(&self.updated)?, &table.quoted);
        let shown = if updated.is_empty() { "1".to_owned() } else { updated.join(", ") };
        let change =
            |assignments| Change { table: name.clone(), assignments, condition: condition.clone() };
        Ok(Statements {
            select: connection
                .dialect
                .select_first(1, &format!("{shown} FROM {name} WHERE {condition}")),
            update: change(Some(assignments(&updated))),
            delete: change(None),
            inserted_columns: columns(&self.inserted)?,
            inserted_fields: fields(&self.inserted),
            updated_fields: fields(&self.updated),
            parting_fields: self.conditions.parting_fields(&self.sent, &self.inserted),
            key_fields,
        })
    }
}

struct Statements {
    /// Gives the columns that are updated.
    select: String,
    update: Change,
    delete: Change,
    inserted_columns: Vec<String>,
    inserted_fields: Vec<usize>,
    updated_fields: Vec<usize>,
    key_fields: Vec<usize>,
    parting_fields: Vec<usize>,
}

/// The rows of a run, by what the table holds for them.
#[derive(Default)]
struct Found {
    missing: Vec<usize>,
    changed: Vec<usize>,
}

impl Statements {
    fn runs<'a>(&self, bound: &Bound, rows: &'a [usize]) -> Vec<&'a [usize]> {
        runs(bound, rows, &self.parting_fields)
    }

    fn look_up(&self, connection: &mut Connection, bound: &Bound, run: &[usize]) -> Result<Found> {
        let (stored, mut found) = (
            connection.query_each(&self.select, bound.cells(run, &self.key_fields), Some(1))?,
            Found::default(),
        );
        for (&row, stored) in run.iter().zip(stored) {
            let is_equal = |stored: &Row| {
                self.updated_fields
                    .iter()
                    .zip(stored)
                    .all(|(&field, own)| is_same(&bound.datum(row, field), own, bound.zone))
            };
            match stored.first().map(is_equal) {
                None => found.missing.push(row),
                Some(false) => found.changed.push(row),
                Some(true) => {}
            }
        }
        Ok(found)
    }

    fn insert(&self, connection: &mut Connection, bound: &Bound, rows: &[usize]) -> Result<usize> {
        let cells = bound.cells(rows, &self.inserted_fields);
        connection.insert(&self.update.table, &self.inserted_columns, cells).map(|()| rows.len())
    }

    fn update(&self, connection: &mut Connection, bound: &Bound, rows: &[usize]) -> Result<usize> {
        let (fields, rows) = (
            [&self.updated_fields[..], &self.key_fields].concat(),
            if self.updated_fields.is_empty() { &[] } else { rows },
        );
        connection.change(&self.update, bound.cells(rows, &fields)).map(|()| rows.len())
    }

    fn delete(&self, connection: &mut Connection, bound: &Bound, rows: &[usize]) -> Result<usize> {
        let rows = if self.key_fields.is_empty() { &rows[..rows.len().min(1)] } else { rows };
        connection.change(&self.delete, bound.cells(rows, &self.key_fields)).map(|()| rows.len())
    }

    fn missing(&self, bound: &Bound, row: usize) -> String {
        let key = self
            .key_fields
            .iter()
            .map(|&field| penstock_core::quoted(&bound.datum(row, field).to_text()));
        format!("{} has no row with the key {}", self.update.table, Vec::from_iter(key).join(", "))
    }
}

/// A table that is opened at the first row.
struct Target {
    session: Session,
    named: Named,
    mapping: Mapping,
    statements: Option<Statements>,
}

impl Target {
    fn new(
        cx: &PlanContext,
        connection: &str,
        schema: &str,
        table: &str,
        mapping: Mapping,
    ) -> Result<Self> {
        let named = Named::new(|text| cx.resolve(text), schema, table);
        Ok(Self {
            session: Session::of(cx, connection)?,
            named,
            mapping: mapping.require_keys()?,
            statements: None,
        })
    }

    fn statements(&mut self, connection: &mut Connection) -> Result<&Statements> {
        match &mut self.statements {
            Some(known) => Ok(known),
            none => {
                // A missing table is no fault of one row.
                let table = self
                    .named
                    .open(&self.session.profile, connection)
                    .map_err(|e| Error::failed(&e.message))?;
                Ok(none.insert(self.mapping.statements(table, connection)?))
            }
        }
    }

    fn writing<W: Write>(
        self,
        cx: &PlanContext,
        commit: &str,
        write: impl FnOnce(Self) -> W,
    ) -> Result<Writing<W>> {
        let commits = Commits::of(cx, commit, Commits::Every(1))?;
        Ok(Writing::new(cx, self.session.clone(), self.mapping.sent.clone(), commits, write(self)))
    }
}
