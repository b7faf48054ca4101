//! MySQL and MariaDB.

use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta, Timelike};
use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError, OptsBuilder, SslOpts, Value};
use penstock_core::{Error, Result};

use crate::driver::{Driver, ROWS_AT_ONCE, Waiter, in_full, lost};
use crate::{
    Address, Cells, Column, Datum, Dialect, Interrupt, Kind, Param, Row, Security, Take, Tls, lexer,
};

const BINARY_CHARSET: u16 = 63;
const QUERIES_AT_ONCE: usize = 100;
/// The server is going down, or has ended the session.
const LOST_CODES: [u16; 3] = [1053, 1927, 4031];

struct MySql {
    /// It is only taken to be closed.
    connection: Option<Conn>,
    waiter: Waiter,
    tiny_is_boolean: bool,
    zero_date_is_null: bool,
}

fn fault(error: mysql_async::Error) -> Error {
    match error {
        mysql_async::Error::Server(own) if !LOST_CODES.contains(&own.code) => {
            Error::bad_value(own.message)
        }
        mysql_async::Error::Driver(own @ DriverError::StmtParamsMismatch { .. }) => {
            Error::bad_value(own)
        }
        other => lost(in_full(&other)),
    }
}

pub(crate) fn open(address: &Address, interrupt: Interrupt) -> Result<Box<dyn Driver>> {
    let (tls, waiter, (host, port)) =
        (Tls::of(address)?, Waiter::new(interrupt)?, address.server());
    let plain = (OptsBuilder::default().ip_or_hostname(host).tcp_port(port).prefer_socket(false))
        .user(Some(&address.user))
        .pass(Some(address.password.expose()))
        .db_name(Some(&address.database).filter(|name| !name.is_empty()))
        .client_found_rows(true)
        .init(Vec::from_iter(address.option("sessionvariables").map(|own| format!("SET {own}"))));
    let encrypted = (SslOpts::default()
        .with_danger_accept_invalid_certs(tls.security < Security::Signed))
    .with_danger_skip_domain_validation(tls.security < Security::Verified)
    .with_disable_built_in_roots(tls.authority.is_some())
    .with_root_certs(tls.authority.into_iter().map(Into::into).collect());
    let connection = waiter.connect(address, async {
        match Conn::new(
            plain.clone().ssl_opts((tls.security > Security::Plain).then_some(encrypted)),
        )
        .await
        {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
                if tls.security == Security::Preferred =>
            {
                Conn::new(plain).await
            }
            other => other,
        }
        .map_err(fault)
    })?;
    Ok(Box::new(MySql {
        connection: Some(connection),
        waiter,
        tiny_is_boolean: address.flag("tinyint1isbit") != Some(false),
        zero_date_is_null: address
            .option("zerodatetimebehavior")
            .is_some_and(|own| own.to_lowercase().ends_with("null")),
    }))
}

impl Drop for MySql {
    /// The driver needs a runtime to let go of a connection.
    fn drop(&mut self) {
        let _context = self.waiter.runtime.enter();
        self.connection = None;
    }
}

impl MySql {
    fn parts(&mut self) -> Result<(&mut Conn, &Waiter)> {
        Ok((self.connection.as_mut().ok_or_else(Error::cancelled)?, &self.waiter))
    }
}

fn column(own: &mysql_async::Column, tiny_is_boolean: bool) -> Column {
    use ColumnType::*;
    let (length, is_unsigned) =
        (own.column_length(), own.flags().contains(ColumnFlags::UNSIGNED_FLAG));
    let scale = i32::from(own.decimals());
    let (kind, length) = match own.column_type() {
        MYSQL_TYPE_TINY if length == 1 && tiny_is_boolean => (Kind::Boolean, None),
        MYSQL_TYPE_BIT if length == 1 => (Kind::Boolean, None),
        MYSQL_TYPE_TINY => (Kind::Integer, Some(3)),
        MYSQL_TYPE_SHORT | MYSQL_TYPE_YEAR => (Kind::Integer, Some(5)),
        MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG if !is_unsigned => (Kind::Integer, Some(10)),
        MYSQL_TYPE_LONGLONG if is_unsigned => (Kind::Decimal, Some(20)),
        MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG => (Kind::Integer, Some(19)),
        MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => (Kind::Float, None),
        // Its length counts the point and the sign.
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => (
            Kind::Decimal,
            Some(length.saturating_sub(u32::from(scale > 0) + u32::from(!is_unsigned))),
        ),
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => (Kind::Date, None),
        MYSQL_TYPE_TIME => (Kind::Time, None),
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => (Kind::Timestamp, None),
        MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => (Kind::Text, None),
        _ if own.character_set() == BINARY_CHARSET => (Kind::Binary, None),
        MYSQL_TYPE_STRING | MYSQL_TYPE_VAR_STRING | MYSQL_TYPE_VARCHAR => {
            (Kind::Text, Some(length / 4))
        }
        _ => (Kind::Text, None),
    };
    let type_name =
        format!("{:?}", own.column_type()).trim_start_matches("MYSQL_TYPE_").to_lowercase();
    Column {
        name: own.name_str().into_owned(),
        kind,
        type_name,
        length,
        scale: (kind == Kind::Decimal).then_some(scale),
    }
}

fn value(param: &Param) -> Value {
    match &param.value {
        Datum::Null => Value::NULL,
        Datum::Boolean(own) => Value::Int((*own).into()),
        Datum::Integer(own) => Value::Int(*own),
        Datum::Float(own) => Value::Double(*own),
        Datum::Decimal(own) | Datum::Text(own) => Value::Bytes(own.as_bytes().to_vec()),
        Datum::Bytes(own) => Value::Bytes(own.to_vec()),
        Datum::Moment(own, _) => {
            let [month, day, hour, minute, second] =
                [own.month(), own.day(), own.hour(), own.minute(), own.second()]
                    .map(|part| part as u8);
            Value::Date(
                own.year() as u16,
                month,
                day,
                hour,
                minute,
                second,
                own.nanosecond() / 1000,
            )
        }
    }
}

/// The server would compare a decimal that is sent as text in floating point.
fn typed(sql: &str, params: &[Param]) -> String {
    if params.iter().all(|own| own.kind != Kind::Decimal)
        || lexer::first_word(Dialect::MySql, sql) == "INSERT"
    {
        return sql.to_owned();
    }
    lexer::replace_marks(Dialect::MySql, sql, |index| {
        match params.get(index).map(|own| &own.value) {
            Some(Datum::Decimal(own)) => format!(
                "CAST(? AS DECIMAL(65, {}))",
                own.split_once('.').map_or(0, |own| own.1.len().min(30))
            ),
            _ => "?".to_owned(),
        }
    })
}

fn datum(value: Value, column: &Column, zero_date_is_null: bool) -> Result<Datum<'static>> {
    let span = |days: u32, hours: u8, minutes: u8, seconds: u8, micros: u32| {
        let seconds = ((i64::from(days) * 24 + i64::from(hours)) * 60 + i64::from(minutes)) * 60
            + i64::from(seconds);
        TimeDelta::microseconds(seconds * 1_000_000 + i64::from(micros))
    };
    Ok(match (value, column.kind) {
        (Value::NULL, _) => Datum::Null,
        (Value::Int(own), _) => Datum::Integer(own),
        (Value::UInt(own), _) => {
            own.try_into().map_or(Datum::Decimal(own.to_string().into()), Datum::Integer)
        }
        (Value::Float(own), _) => Datum::Float(own.to_string().parse().unwrap_or(own.into())),
        (Value::Double(own), _) => Datum::Float(own),
        (Value::Bytes(own), Kind::Boolean) => Datum::Boolean(own != [0]),
        (Value::Bytes(own), Kind::Binary) => Datum::Bytes(own.into()),
        (Value::Bytes(own), Kind::Decimal) => {
            Datum::Decimal(String::from_utf8_lossy(&own).into_owned().into())
        }
        (Value::Bytes(own), _) => Datum::Text(String::from_utf8_lossy(&own).into_owned().into()),
        (Value::Time(is_negative, days, hours, minutes, seconds, micros), _) => {
            let since = span(days, hours, minutes, seconds, micros);
            Datum::Moment(NaiveDateTime::default() + if is_negative { -since } else { since }, None)
        }
        (Value::Date(year, month, day, hours, minutes, seconds, micros), _) => {
            match NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()) {
                Some(date) => Datum::Moment(
                    NaiveDateTime::from(date) + span(0, hours, minutes, seconds, micros),
                    None,
                ),
                None if zero_date_is_null => Datum::Null,
                None => {
                    return Err(Error::bad_value(format!("the column {:?} has a zero date", column.name))
                        .hint("the connection option zeroDateTimeBehavior=CONVERT_TO_NULL reads it as null"));
                }
            }
        }
    })
}

impl Driver for MySql {
    fn waiter(&mut self) -> &mut Waiter {
        &mut self.waiter
    }

    fn describe(&mut self, sql: &str, _: &[Kind]) -> Result<Vec<Column>> {
        let (connection, waiter) = self.parts()?;
        let statement = waiter.wait(async { connection.prep(sql).await.map_err(fault) })?;
        Ok(statement.columns().iter().map(|own| column(own, self.tiny_is_boolean)).collect())
    }

    fn query(&mut self, sql: &str, params: &[Param], take: Take) -> Result<()> {
        let (tiny_is_boolean, zero_date_is_null) = (self.tiny_is_boolean, self.zero_date_is_null);
        let ((connection, waiter), values) =
            (self.parts()?, Vec::from_iter(params.iter().map(value)));
        let mut result = waiter.wait(async {
            connection.exec_iter(typed(sql, params), values).await.map_err(fault)
        })?;
        let columns =
            Vec::from_iter(result.columns_ref().iter().map(|own| column(own, tiny_is_boolean)));
        loop {
            let rows = waiter.wait(async {
                let mut rows = Vec::new();
                while rows.len() < ROWS_AT_ONCE
                    && let Some(row) = result.next().await.map_err(fault)?
                {
                    let values = row.unwrap_raw().into_iter().flatten().zip(&columns);
                    rows.push(
                        values
                            .map(|(own, column)| datum(own, column, zero_date_is_null))
                            .collect::<Result<Row>>()?,
                    );
                }
                Ok(rows)
            })?;
            let is_last = rows.len() < ROWS_AT_ONCE;
            if !take(&columns, rows)? || is_last {
                return Ok(());
            }
        }
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        let ((connection, waiter), values) =
            (self.parts()?, Vec::from_iter(params.iter().map(value)));
        waiter.wait(async {
            connection.exec_drop(typed(sql, params), values).await.map_err(fault)
        })?;
        Ok(connection.affected_rows())
    }

    fn script(&mut self, sql: &str) -> Result<u64> {
        let (connection, waiter) = self.parts()?;
        waiter.wait(async {
            let mut result = connection.query_iter(sql).await.map_err(fault)?;
            let changed = result.affected_rows();
            let count =
                result.reduce(0, |count, _: mysql_async::Row| count + 1).await.map_err(fault)?;
            result.drop_result().await.map_err(fault).map(|()| changed.max(count))
        })
    }

    /// Only for a lookup of columns, as the server drops the order of a subquery without a limit.
    fn query_all(
        &mut self,
        sql: &str,
        cells: Cells,
        limit: Option<usize>,
    ) -> Option<Result<Vec<Row>>> {
        let rest = sql
            .strip_prefix("SELECT ")
            .filter(|own| limit.is_some() && own.starts_with('`') && own.ends_with(" LIMIT 1"))?;
        let mut all = Vec::new();
        for (part, rows) in cells.rows.chunks(QUERIES_AT_ONCE).enumerate() {
            let position =
                |index: usize| Param::integer((part * QUERIES_AT_ONCE + index + 1) as i64);
            let params = rows
                .iter()
                .enumerate()
                .flat_map(|(index, &row)| [vec![position(index)], cells.params(row)].concat());
            let union = vec![format!("(SELECT ?, {rest})"); rows.len()].join(" UNION ALL ");
            let read = self.query(&union, &Vec::from_iter(params), &mut |_, rows| {
                all.extend(rows);
                Ok(true)
            });
            if let Err(error) = read {
                return Some(Err(error));
            }
        }
        Some(Ok(all))
    }
}
