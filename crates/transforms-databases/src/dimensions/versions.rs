//! Finds, adds and changes the versions in a slowly changing dimension.

use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_databases::{Cells, Connection, Datum, Dialect, Kind, Param, Row, Rows};

use super::{KeySource, now};
use crate::bound::Bound;
use crate::keys::{Conditions, runs};
use crate::profile::Profile;
use crate::table::{Named, Table, assignments};
use crate::values::is_same;
use crate::writer::{Write, Written};

/// Stands among the sent fields for the date of the row.
const DATE: usize = usize::MAX;

pub struct Attribute {
    pub column: String,
    pub treatment: Treatment,
}

/// The numbers are those of the fields that are sent.
#[derive(Clone, Copy)]
pub enum Treatment {
    Returned,
    Versioned(usize),
    Overwritten(usize),
    /// Overwritten in every version.
    Punched(usize),
    Stamped {
        on_insert: bool,
        on_update: bool,
    },
    LastVersion,
}

/// When a new version starts.
pub enum Start {
    Usual,
    Now,
    Fixed(Param<'static>),
    Field(usize),
}

pub struct Versions {
    pub profile: Arc<Profile>,
    pub named: Named,
    pub table: Option<Table>,
    /// The technical key, the version, and a version's start and end.
    pub columns: [String; 4],
    pub keys: Conditions,
    pub attributes: Vec<Attribute>,
    pub source: KeySource,
    pub updates: bool,
    pub date: Option<usize>,
    pub started: Param<'static>,
    pub start: Start,
    pub earliest: Param<'static>,
    pub latest: Param<'static>,
    pub unknown_key: i64,
    pub adds_unknown_row: bool,
}

/// The rows with their dates.
struct Dated<'a>(&'a Bound, &'a Versions);

impl Rows for Dated<'_> {
    fn kind(&self, column: usize) -> Kind {
        if column == DATE { Kind::Timestamp } else { self.0.kind(column) }
    }

    fn datum(&self, row: usize, column: usize) -> Datum<'_> {
        match (column, self.1.date) {
            (DATE, None) => self.1.started.value.clone(),
            (DATE, Some(field)) | (field, _) => self.0.datum(row, field),
        }
    }
}

type Values<'a> = Vec<(String, Param<'a>)>;

/// What is done for one row.
struct Step<'a> {
    own: &'a Versions,
    table: &'a Table,
    bound: &'a Bound,
    row: usize,
}

impl<'a> Step<'a> {
    fn field(&self, field: usize) -> Param<'a> {
        Param { kind: self.bound.kind(field), value: self.bound.datum(self.row, field) }
    }

    fn flag(&self, is_set: bool) -> Param<'a> {
        match self.own.profile.has_booleans {
            true => Param { kind: Kind::Boolean, value: Datum::Boolean(is_set) },
            false => Param::text(if is_set { "Y" } else { "N" }),
        }
    }

    fn values(&self, pick: impl Fn(Treatment) -> Option<Param<'a>>) -> Result<Values<'a>> {
        let picked = self.own.attributes.iter().filter_map(|own| Some((own, pick(own.treatment)?)));
        picked.map(|(own, value)| Ok((self.table.quote(&own.column)?, value))).collect()
    }

    fn stamp(&self, treatment: Treatment) -> Option<Param<'a>> {
        matches!(treatment, Treatment::Stamped { on_update: true, .. })
            .then(|| now(&self.own.profile))
    }

    fn update(
        &self,
        connection: &mut Connection,
        values: Values,
        condition: &str,
        key: Vec<Param>,
    ) -> Result<()> {
        let (columns, params): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let sql =
            format!("UPDATE {} SET {} WHERE {condition}", self.table.quoted, assignments(&columns));
        connection.execute(&sql, &[params, key].concat()).map(drop)
    }

    /// `last` is the number of the version that it follows.
    fn add_version(
        &self,
        connection: &mut Connection,
        source: &mut KeySource,
        last: Option<i64>,
    ) -> Result<i64> {
        let (own, table) = (self.own, self.table);
        let (key, names) =
            (self.bound.params(self.row, &own.keys.fields()), table.quote_all(&own.columns)?);
        let start = match (&own.start, last) {
            (Start::Usual, None) => own.earliest.clone(),
            (Start::Usual, Some(_)) => {
                own.date.map_or(own.started.clone(), |field| self.field(field))
            }
            (Start::Now, _) => now(&own.profile),
            (Start::Fixed(time), _) => time.clone(),
            (Start::Field(field), _) => self.field(*field),
        };
        let mut values = self.values(|treatment| match treatment {
            Treatment::Versioned(field)
            | Treatment::Overwritten(field)
            | Treatment::Punched(field) => Some(self.field(field)),
            Treatment::Stamped { on_insert, .. } => on_insert.then(|| now(&own.profile)),
            Treatment::LastVersion => Some(self.flag(true)),
            Treatment::Returned => None,
        })?;
        values.extend(
            table.quote_all(own.keys.0.iter().map(|key| &key.column))?.into_iter().zip(key.clone()),
        );
        values.extend(names[1..].iter().cloned().zip([
            Param::integer(last.unwrap_or(0) + 1),
            start.clone(),
            own.latest.clone(),
        ]));
        let technical_key = source.insert(connection, &table.quoted, &names[0], values)?;
        if let Some(last) = last {
            let mut closing = self.values(|own| {
                matches!(own, Treatment::LastVersion).then(|| self.flag(false)).or(self.stamp(own))
            })?;
            // A version must end somewhere, even where versions start with null.
            let end = if start.value == Datum::Null {
                own.date.map_or(own.started.clone(), |field| self.field(field))
            } else {
                start
            };
            closing.push((names[3].clone(), end));
            let condition =
                format!("{} AND {} = ? AND {} <> ?", own.keys.sql(table)?, names[1], names[0]);
            self.update(
                connection,
                closing,
                &condition,
                [key, vec![Param::integer(last), Param::integer(technical_key)]].concat(),
            )?;
        }
        Ok(technical_key)
    }

    /// `stored` has the technical key, the attributes and the version.
    fn keep(
        &self,
        connection: &mut Connection,
        source: &mut KeySource,
        stored: &Row,
        written: &mut Written,
    ) -> Result<i64> {
        let (mut is_new, mut has_changed, mut punches) = (false, false, false);
        for (attribute, old) in self.own.attributes.iter().zip(&stored[1..]) {
            if let Treatment::Versioned(field)
            | Treatment::Overwritten(field)
            | Treatment::Punched(field) = attribute.treatment
                && !is_same(&self.field(field).value, old, self.bound.zone)
            {
                has_changed = true;
                is_new |= matches!(attribute.treatment, Treatment::Versioned(_));
                punches |= matches!(attribute.treatment, Treatment::Punched(_));
            }
        }
        let mut key = stored[0].as_integer().unwrap_or_default();
        if is_new {
            key = self.add_version(
                connection,
                source,
                Some(stored.last().and_then(Datum::as_integer).unwrap_or(0)),
            )?;
            written.inserted += 1;
        } else if has_changed {
            let values = self.values(|treatment| match treatment {
                Treatment::Versioned(field)
                | Treatment::Overwritten(field)
                | Treatment::Punched(field) => Some(self.field(field)),
                other => self.stamp(other),
            })?;
            self.update(
                connection,
                values,
                &format!("{} = ?", self.table.quote(&self.own.columns[0])?),
                vec![Param::integer(key)],
            )?;
            written.updated += 1;
        }
        if punches {
            let values = self.values(|own| {
                if let Treatment::Punched(field) = own {
                    Some(self.field(field))
                } else {
                    self.stamp(own)
                }
            })?;
            self.update(
                connection,
                values,
                &self.own.keys.sql(self.table)?,
                self.bound.params(self.row, &self.own.keys.fields()),
            )?;
        }
        Ok(key)
    }
}

impl Versions {
    fn select(&self, table: &Table, dialect: Dialect) -> Result<String> {
        let [key, version, from, to] = &self.columns;
        let attributes = self.attributes.iter().map(|own| &own.column);
        let shown = table
            .quote_all([key].into_iter().chain(attributes).chain(self.updates.then_some(version)))?
            .join(", ");
        let (from, to, keys) = (table.quote(from)?, table.quote(to)?, self.keys.sql(table)?);
        let is_open =
            matches!(&self.start, Start::Fixed(Param { value: Datum::Null, .. }) | Start::Field(_));
        let has_begun = if is_open {
            format!("({from} IS NULL OR {from} <= ?)")
        } else {
            format!("{from} <= ?")
        };
        Ok(dialect.select_first(
            1,
            &format!("{shown} FROM {} WHERE {keys} AND {has_begun} AND {to} > ?", table.quoted),
        ))
    }
}

impl Write for Versions {
    const CODE: &str = "ISU001";

    fn start(&mut self, connection: &mut Connection, has_rows: bool) -> Result<()> {
        let Some(table) =
            has_rows.then(|| self.named.open(&self.profile, connection)).transpose()?
        else {
            return Ok(());
        };
        if self.adds_unknown_row {
            let (names, key) =
                (table.quote_all(&self.columns[..2])?, Param::integer(self.unknown_key));
            let count = format!("SELECT COUNT(*) FROM {} WHERE {} = ?", table.quoted, names[0]);
            if connection.integer(&count, std::slice::from_ref(&key))? == Some(0) {
                // SQL Server takes no value for a column that it generates.
                let skipped = usize::from(
                    connection.dialect == Dialect::SqlServer
                        && matches!(self.source, KeySource::Generated),
                );
                connection.insert_row(
                    &table.quoted,
                    &names[skipped..],
                    &[key, Param::integer(1)][skipped..],
                )?;
            }
        }
        self.table = Some(table);
        Ok(())
    }

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let (table, mut source, mut written) = (
            self.table.as_ref().ok_or_else(Error::cancelled)?,
            self.source.clone(),
            Written::default(),
        );
        let (sql, key_fields) = (self.select(table, connection.dialect)?, self.keys.fields());
        let (dated, sent) = (Dated(bound, self), [&key_fields[..], &[DATE; 2]].concat());
        if rows.iter().any(|&row| dated.datum(row, DATE) == Datum::Null) {
            return Err(Error::bad_value("the date is null"));
        }
        for run in if self.updates { runs(bound, rows, &key_fields) } else { vec![rows] } {
            let found = connection.query_each(
                &sql,
                Cells { of: &dated, rows: run, columns: &sent },
                Some(1),
            )?;
            for (&row, mut stored) in run.iter().zip(found) {
                let step = Step { own: self, table, bound, row };
                let added = match (stored.pop(), self.updates) {
                    (stored, false) => stored.unwrap_or(vec![Datum::Integer(self.unknown_key)]),
                    (Some(stored), true) => vec![Datum::Integer(step.keep(
                        connection,
                        &mut source,
                        &stored,
                        &mut written,
                    )?)],
                    (None, true) => {
                        written.inserted += 1;
                        vec![Datum::Integer(step.add_version(connection, &mut source, None)?)]
                    }
                };
                written.added.push(added);
            }
        }
        self.source = source;
        Ok(written)
    }
}
