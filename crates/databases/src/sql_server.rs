//! Microsoft SQL Server.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use futures::{StreamExt, TryStreamExt};
use penstock_core::{Error, Result};
use tiberius::numeric::Numeric;
use tiberius::{
    AuthMethod, Client, ColumnData, Config, EncryptionLevel, FromSql, Query, QueryItem,
};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use crate::driver::{Driver, ROWS_AT_ONCE, Waiter, lost};
use crate::{
    Address, Column, Datum, Dialect, Interrupt, Kind, Param, Row, Security, Take, Tls, lexer,
};

/// From this class on, the server ends the session.
const FATAL_CLASS: u8 = 20;

struct SqlServer {
    client: Client<Compat<TcpStream>>,
    waiter: Waiter,
}

fn fault(error: tiberius::error::Error) -> Error {
    match error {
        tiberius::error::Error::Server(own) if own.class() < FATAL_CLASS => {
            Error::bad_value(own.message())
        }
        other => lost(other),
    }
}

pub(crate) fn open(address: &Address, interrupt: Interrupt) -> Result<Box<dyn Driver>> {
    let is_own_login = address
        .option("authentication")
        .is_none_or(|own| ["sqlpassword", "notspecified"].contains(&&*own.to_lowercase()));
    if address.flag("integratedsecurity") == Some(true) || !is_own_login {
        return Err(Error::unsupported(
            "a login to SQL Server other than by user and password is not implemented",
        ));
    }
    if address.option("instancename").is_some() && address.port.is_none() {
        return Err(Error::unsupported(
            "finding an instance of SQL Server by name is not implemented",
        )
        .hint("give its port"));
    }
    let (tls, waiter, mut config, (host, port)) =
        (Tls::of(address)?, Waiter::new(interrupt)?, Config::new(), address.server());
    config.host(host);
    config.port(port);
    config.database(&address.database);
    config.application_name("penstock");
    config.command_timeout(None);
    config.authentication(AuthMethod::sql_server(&address.user, address.password.expose()));
    config.encryption(if tls.security == Security::Plain {
        EncryptionLevel::Off
    } else {
        EncryptionLevel::Required
    });
    match tls.authority {
        _ if tls.security < Security::Signed => config.trust_cert(),
        Some(path) => config.trust_cert_ca(path.display()),
        None => {}
    }
    let client = waiter.connect(address, async {
        let socket = TcpStream::connect((host, port)).await.map_err(lost)?;
        socket.set_nodelay(true).map_err(lost)?;
        Client::connect(config, socket.compat_write()).await.map_err(fault)
    })?;
    Ok(Box::new(SqlServer { client, waiter }))
}

fn numbered(sql: &str) -> String {
    lexer::replace_marks(Dialect::SqlServer, sql, |index| format!("@P{}", index + 1))
}

fn bound<'a>(sql: &str, params: &'a [Param]) -> Result<Query<'a>> {
    let mut query = Query::new(numbered(sql));
    for Param { kind, value } in params {
        match (value, kind) {
            (Datum::Null, Kind::Binary) => query.bind(None::<&[u8]>),
            (Datum::Null, _) => query.bind(None::<&str>),
            (Datum::Boolean(own), _) => query.bind(*own),
            (Datum::Integer(own), _) => query.bind(*own),
            (Datum::Float(own), _) => query.bind(*own),
            (Datum::Text(own), _) => query.bind(&**own),
            (Datum::Bytes(own), _) => query.bind(&**own),
            (Datum::Moment(own, _), _) => query.bind(*own),
            (Datum::Decimal(own), _) => {
                let scale = own.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                let digits = own
                    .replace('.', "")
                    .parse::<i128>()
                    .ok()
                    .filter(|own| scale < 38 && own.abs() < 10i128.pow(38));
                let digits =
                    digits.ok_or_else(|| Error::bad_value(format!("{own} has over 38 digits")))?;
                query.bind(Numeric::new_with_scale(digits, scale as u8));
            }
        }
    }
    Ok(query)
}

fn datum(data: ColumnData<'static>) -> tiberius::Result<Datum<'static>> {
    let local = |time: NaiveDateTime| Datum::Moment(time, None);
    let found = match data {
        ColumnData::U8(own) => own.map(|own| Datum::Integer(own.into())),
        ColumnData::I16(own) => own.map(|own| Datum::Integer(own.into())),
        ColumnData::I32(own) => own.map(|own| Datum::Integer(own.into())),
        ColumnData::I64(own) => own.map(Datum::Integer),
        ColumnData::F32(own) => own.map(|own| Datum::Float(own.into())),
        ColumnData::F64(own) => own.map(Datum::Float),
        ColumnData::Bit(own) => own.map(Datum::Boolean),
        ColumnData::String(own) => own.map(Datum::Text),
        ColumnData::Guid(own) => own.map(|own| Datum::Text(own.to_string().to_uppercase().into())),
        ColumnData::Binary(own) => own.map(Datum::Bytes),
        ColumnData::Xml(own) => own.map(|own| Datum::Text(own.to_string().into())),
        ColumnData::Numeric(own) => (own
            .and_then(|own| penstock_masks::Decimal::new(own.value(), own.scale().into()).ok()))
        .map(|own| Datum::Decimal(own.to_plain_string().into())),
        ColumnData::Date(_) => NaiveDate::from_sql(&data)?.map(|own| local(own.into())),
        ColumnData::Time(_) => {
            NaiveTime::from_sql(&data)?.map(|own| local(NaiveDate::default().and_time(own)))
        }
        ColumnData::DateTimeOffset(_) => {
            DateTime::<Utc>::from_sql(&data)?.map(|own| Datum::Moment(own.naive_utc(), Some(0)))
        }
        _ => NaiveDateTime::from_sql(&data)?.map(local),
    };
    Ok(found.unwrap_or(Datum::Null))
}

/// `declaration` is such as `nvarchar(20)` or `decimal(9,2)`.
fn column(name: String, declaration: &str) -> Column {
    let (type_name, sizes) = declaration.split_once('(').unwrap_or((declaration, ""));
    let (first, second) =
        sizes.trim_end_matches(')').split_once(',').unwrap_or((sizes.trim_end_matches(')'), ""));
    let (kind, length, scale) = match type_name {
        "bit" => (Kind::Boolean, None, None),
        "tinyint" => (Kind::Integer, Some(3), None),
        "smallint" => (Kind::Integer, Some(5), None),
        "int" => (Kind::Integer, Some(10), None),
        "bigint" => (Kind::Integer, Some(19), None),
        "real" | "float" => (Kind::Float, None, None),
        "decimal" | "numeric" => (Kind::Decimal, first.parse().ok(), second.parse().ok()),
        "money" | "smallmoney" => (Kind::Decimal, Some(19), Some(4)),
        "date" => (Kind::Date, None, None),
        "time" => (Kind::Time, None, None),
        "datetime" | "datetime2" | "smalldatetime" => (Kind::Timestamp, None, None),
        "datetimeoffset" => (Kind::Instant, None, None),
        "binary" | "varbinary" | "image" | "timestamp" => (Kind::Binary, None, None),
        _ => (Kind::Text, first.parse().ok(), None),
    };
    Column { name, kind, type_name: type_name.to_owned(), length, scale }
}

/// A result says less of its columns than a description does.
fn rough_column(own: &tiberius::Column) -> Column {
    use tiberius::ColumnType::*;
    let declaration = match own.column_type() {
        Bit | Bitn => "bit",
        Int1 | Int2 | Int4 | Int8 | Intn => "bigint",
        Float4 | Float8 | Floatn => "float",
        Decimaln | Numericn | Money | Money4 => "decimal",
        Daten => "date",
        Timen => "time",
        Datetime | Datetime2 | Datetime4 | Datetimen => "datetime2",
        DatetimeOffsetn => "datetimeoffset",
        BigBinary | BigVarBin | Image => "varbinary",
        _ => "nvarchar",
    };
    column(own.name().to_owned(), declaration)
}

impl Driver for SqlServer {
    fn waiter(&mut self) -> &mut Waiter {
        &mut self.waiter
    }

    fn describe(&mut self, sql: &str, kinds: &[Kind]) -> Result<Vec<Column>> {
        let declaration = |(index, kind): (usize, &Kind)| {
            let name = match kind {
                Kind::Boolean => "bit",
                Kind::Integer => "bigint",
                Kind::Float => "float",
                Kind::Decimal => "decimal(38, 10)",
                Kind::Binary => "varbinary(max)",
                Kind::Date | Kind::Time | Kind::Timestamp | Kind::Instant => "datetime2",
                _ => "nvarchar(4000)",
            };
            format!("@P{} {name}", index + 1)
        };
        let params =
            [numbered(sql), Vec::from_iter(kinds.iter().enumerate().map(declaration)).join(", ")]
                .map(Param::text);
        let query = "SELECT name, system_type_name, error_message FROM sys.dm_exec_describe_first_result_set(?, ?, 0)";
        let mut columns = Vec::new();
        self.query(query, &params, &mut |_, rows| {
            for row in rows {
                match &row[..] {
                    [name, declaration, Datum::Null] => {
                        columns.push(column(name.to_text(), &declaration.to_text()))
                    }
                    other => {
                        return Err(Error::bad_value(String::from_iter(
                            other.iter().map(Datum::to_text),
                        )));
                    }
                }
            }
            Ok(true)
        })?;
        Ok(columns)
    }

    fn query(&mut self, sql: &str, params: &[Param], take: Take) -> Result<()> {
        let (query, Self { client, waiter }) = (bound(sql, params)?, self);
        let mut stream = waiter.wait(async { query.query(client).await.map_err(fault) })?;
        let columns = waiter.wait(async { stream.columns().await.map_err(fault) })?;
        let (columns, mut stream) = (
            Vec::from_iter(columns.unwrap_or_default().iter().map(rough_column)),
            stream.into_row_stream(),
        );
        loop {
            let found: Vec<_> = waiter.wait(async {
                (&mut stream).take(ROWS_AT_ONCE).try_collect().await.map_err(fault)
            })?;
            let is_last = found.len() < ROWS_AT_ONCE;
            let first_result = found.into_iter().filter(|row| row.result_index() == 0);
            let rows: tiberius::Result<Vec<Row>> =
                first_result.map(|row| row.into_iter().map(datum).collect()).collect();
            if !take(&columns, rows.map_err(Error::bad_value)?)? || is_last {
                return Ok(());
            }
        }
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        let (query, Self { client, waiter }) = (bound(sql, params)?, self);
        waiter.wait(async { query.execute(client).await.map(|own| own.total()).map_err(fault) })
    }

    /// A batch of its own, unlike a prepared one, may begin transactions and make temporary tables.
    fn script(&mut self, sql: &str) -> Result<u64> {
        if ["INSERT", "UPDATE", "DELETE"].contains(&&*lexer::first_word(Dialect::SqlServer, sql)) {
            return self.execute(sql, &[]);
        }
        let Self { client, waiter } = self;
        waiter.wait(async {
            let count = |count, item| async move {
                Ok(count + u64::from(matches!(item, QueryItem::Row(_))))
            };
            client.simple_query(sql).await.map_err(fault)?.try_fold(0, count).await.map_err(fault)
        })
    }
}
