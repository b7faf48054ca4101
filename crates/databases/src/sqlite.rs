//! SQLite, in this process.

use std::time::Duration;

use penstock_core::{Error, Result, blocking};

use rusqlite::types::{ToSqlOutput, Value, ValueRef};
use rusqlite::{Batch, ErrorCode, OpenFlags, Statement, params_from_iter};

use crate::driver::{Driver, ROWS_AT_ONCE, Waiter, lost};
use crate::{Address, Column, Datum, Interrupt, Kind, Param, Row, Take};

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
/// How many rows are looked at for the type of a computed column.
const SAMPLED_ROWS: usize = 1000;

struct Sqlite {
    connection: rusqlite::Connection,
    waiter: Waiter,
}

fn fault(error: rusqlite::Error) -> Error {
    use ErrorCode::{
        CannotOpen, DatabaseBusy, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly,
        SystemIoFailure,
    };
    match error.sqlite_error_code() {
        Some(
            CannotOpen | DatabaseBusy | DatabaseCorrupt | DiskFull | NotADatabase | ReadOnly
            | SystemIoFailure,
        ) => lost(error),
        _ => Error::bad_value(error),
    }
}

pub(crate) fn open(address: &Address, interrupt: Interrupt) -> Result<Box<dyn Driver>> {
    let mut flags = OpenFlags::default();
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, address.may_create);
    let connection =
        rusqlite::Connection::open_with_flags(&address.database, flags).map_err(fault)?;
    // The JDBC driver leaves foreign keys unchecked unless it is asked.
    let checks_keys = address.flag("foreign_keys") == Some(true);
    connection.pragma_update(None, "foreign_keys", checks_keys).map_err(fault)?;
    connection.busy_timeout(LOCK_PATIENCE).map_err(fault)?;
    Ok(Box::new(Sqlite { connection, waiter: Waiter::new(interrupt)? }))
}

fn value<'a>(param: &'a Param) -> ToSqlOutput<'a> {
    match &param.value {
        Datum::Null => ToSqlOutput::Owned(Value::Null),
        Datum::Boolean(own) => (*own).into(),
        Datum::Integer(own) => (*own).into(),
        Datum::Float(own) => (*own).into(),
        Datum::Decimal(own) | Datum::Text(own) => (&**own).into(),
        Datum::Bytes(own) => (&**own).into(),
        Datum::Moment(own, _) if param.kind == Kind::Date => own.format("%F").to_string().into(),
        Datum::Moment(own, _) if own.and_utc().timestamp_subsec_nanos() == 0 => {
            own.format("%F %T.000").to_string().into()
        }
        other => other.to_text().into(),
    }
}

/// By SQLite's rules of affinity, and the names that drivers add to those.
fn declared(name: &str, declaration: &str) -> Option<Column> {
    let declaration = declaration.to_lowercase();
    // A declared length limits nothing.
    let type_name = declaration.split('(').next().unwrap_or_default();
    let has = |parts: &[&str]| parts.iter().any(|part| type_name.contains(part));
    let (kind, length) = match type_name.trim() {
        "" => return None,
        "date" => (Kind::Date, None),
        "time" => (Kind::Time, None),
        _ if has(&["datetime", "timestamp"]) => (Kind::Timestamp, None),
        _ if has(&["bool"]) => (Kind::Boolean, None),
        _ if has(&["int"]) => (Kind::Integer, Some(if has(&["big", "8"]) { 19 } else { 10 })),
        _ if has(&["blob", "binary"]) => (Kind::Binary, None),
        _ if has(&["real", "floa", "doub", "num", "dec"]) => (Kind::Float, None),
        _ => (Kind::Text, None),
    };
    Some(Column {
        name: name.to_owned(),
        kind,
        type_name: type_name.trim().to_owned(),
        length,
        scale: None,
    })
}

/// A computed column has the type of its values.
fn columns(declarations: &[(String, String)], rows: &[Row]) -> Vec<Column> {
    let column = |(index, (name, declaration)): (usize, &(String, String))| {
        let has = |test: fn(&Datum) -> bool| rows.iter().any(|row| test(&row[index]));
        let natural = || match () {
            () if has(|own| matches!(own, Datum::Text(_))) => "text",
            () if has(|own| matches!(own, Datum::Bytes(_))) => "blob",
            () if has(|own| matches!(own, Datum::Float(_))) => "real",
            () if has(|own| matches!(own, Datum::Integer(_))) => "integer",
            () => "text",
        };
        declared(name, declaration).or_else(|| declared(name, natural()))
    };
    declarations.iter().enumerate().filter_map(column).collect()
}

fn declarations(statement: &Statement) -> Vec<(String, String)> {
    statement
        .columns()
        .map(|own| (own.name().to_owned(), own.decl_type().unwrap_or("").to_owned()))
        .collect()
}

fn read(rows: &mut rusqlite::Rows<'_>, width: usize, at_most: usize) -> rusqlite::Result<Vec<Row>> {
    let datum = |value: ValueRef| match value {
        ValueRef::Null => Datum::Null,
        ValueRef::Integer(own) => Datum::Integer(own),
        ValueRef::Real(own) => Datum::Float(own),
        ValueRef::Text(own) => Datum::Text(String::from_utf8_lossy(own).into_owned().into()),
        ValueRef::Blob(own) => Datum::Bytes(own.to_vec().into()),
    };
    let mut all = Vec::new();
    while all.len() < at_most {
        let Some(row) = rows.next()? else { break };
        all.push(
            (0..width)
                .map(|index| row.get_ref(index).map(datum))
                .collect::<rusqlite::Result<_>>()?,
        );
    }
    Ok(all)
}

impl Driver for Sqlite {
    fn waiter(&mut self) -> &mut Waiter {
        &mut self.waiter
    }

    fn describe(&mut self, sql: &str, _: &[Kind]) -> Result<Vec<Column>> {
        let mut statement = self.connection.prepare(sql).map_err(fault)?;
        let all = declarations(&statement);
        let samples =
            statement.readonly() && all.iter().any(|(_, declaration)| declaration.is_empty());
        let rows = samples.then(|| read(&mut statement.raw_query(), all.len(), SAMPLED_ROWS));
        Ok(columns(&all, &rows.transpose().map_err(fault)?.unwrap_or_default()))
    }

    fn query(&mut self, sql: &str, params: &[Param], take: Take) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql).map_err(fault)?;
        let all = declarations(&statement);
        let mut rows =
            statement.query(params_from_iter(params.iter().map(value))).map_err(fault)?;
        loop {
            let part = read(&mut rows, all.len(), ROWS_AT_ONCE).map_err(fault)?;
            let is_last = part.len() < ROWS_AT_ONCE;
            if !take(&columns(&all, &part), part)? || is_last {
                return Ok(());
            } else if (self.waiter.interrupt)() {
                return Err(Error::cancelled());
            }
        }
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        let mut statement = self.connection.prepare_cached(sql).map_err(fault)?;
        Ok(statement.execute(params_from_iter(params.iter().map(value))).map_err(fault)? as u64)
    }

    fn script(&mut self, sql: &str) -> Result<u64> {
        use rusqlite::fallible_iterator::FallibleIterator;
        let connection = &self.connection;
        let run = |mut statement: Statement| {
            let (before, rows) =
                (connection.total_changes(), statement.raw_query().map(|_| Ok(())).count()?);
            Ok(if connection.total_changes() == before {
                rows as u64
            } else {
                connection.changes()
            })
        };
        // It may wait for another connection's lock.
        let counts: Vec<u64> =
            blocking(|| Batch::new(connection, sql).map(run).collect()).map_err(fault)?;
        Ok(counts.first().copied().unwrap_or(0))
    }
}
