//! PostgreSQL. Values are sent as text and received in binary.

mod decode;
mod encode;

use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{SinkExt, StreamExt, TryStreamExt};
use penstock_core::{Code, Error, Result};
use penstock_masks::Zone;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::Severity;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config, SimpleQueryMessage, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::encode::Text;
use crate::bulk::insert_sql;
use crate::driver::{Driver, ROWS_AT_ONCE, Waiter, in_full, lost};
use crate::{
    Address, Cells, Change, Column, Dialect, Interrupt, Kind, Param, Row, Security, Take, Tls,
    lexer,
};

const DIALECT: Dialect = Dialect::Postgres;
const MOST_PREPARED: usize = 256;
/// The server works on one part of a `COPY` while the next is written.
const COPY_BYTES: usize = 32 << 10;
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);

struct Postgres {
    client: Client,
    waiter: Waiter,
    tls: MakeRustlsConnect,
    /// The type of a String, which `stringtype=unspecified` leaves to the server.
    text_type: Type,
    prepared: HashMap<(String, Vec<Kind>), Prepared>,
}

#[derive(Clone)]
struct Prepared {
    statement: Statement,
    columns: Vec<Column>,
}

fn fault(error: tokio_postgres::Error) -> Error {
    let Some(own) = error.as_db_error() else { return lost(in_full(&error)) };
    let text = own
        .detail()
        .map_or(own.message().to_owned(), |detail| format!("{}: {detail}", own.message()));
    match own.parsed_severity() {
        Some(Severity::Fatal | Severity::Panic) => lost(text),
        _ => Error::bad_value(text),
    }
}

pub(crate) fn open(address: &Address, interrupt: Interrupt) -> Result<Box<dyn Driver>> {
    let (tls, waiter, mut config) = (Tls::of(address)?, Waiter::new(interrupt)?, Config::new());
    let (host, port) = address.server();
    config
        .host(host)
        .port(port)
        .dbname(&address.database)
        .user(&address.user)
        .password(address.password.expose());
    config.application_name(address.option("applicationname").unwrap_or("penstock"));
    config.keepalives_idle(Duration::from_secs(60)).ssl_mode(match tls.security {
        Security::Plain => SslMode::Disable,
        Security::Preferred => SslMode::Prefer,
        _ => SslMode::Require,
    });
    let zone = zone_name(address.zone);
    let path = address
        .option("currentschema")
        .map(|own| format!(" -c search_path={}", own.replace(' ', "\\ ")));
    config.options(format!(
        "-c TimeZone={zone}{} {}",
        path.unwrap_or_default(),
        address.option("options").unwrap_or("")
    ));
    let tls = MakeRustlsConnect::new(tls.client()?);
    let (client, connection) =
        waiter.connect(address, async { config.connect(tls.clone()).await.map_err(fault) })?;
    waiter.runtime.spawn(connection);
    let text_type = if address.option("stringtype") == Some("unspecified") {
        encode::inferred()
    } else {
        Type::VARCHAR
    };
    Ok(Box::new(Postgres { client, waiter, tls, text_type, prepared: HashMap::new() }))
}

fn zone_name(zone: Zone) -> String {
    let minutes = zone.offset_at(0) / 60_000;
    // In a zone's name, the sign of an offset is reversed.
    let (sign, minutes) = (if minutes > 0 { '-' } else { '+' }, minutes.abs());
    let by_offset = || format!("UTC{sign}{:02}:{:02}", minutes / 60, minutes % 60);
    zone.name().map_or_else(by_offset, str::to_owned)
}

impl Postgres {
    fn wait<T>(
        &self,
        work: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        self.waiter.wait(async { work.await.map_err(fault) }).inspect_err(|error| {
            if error.code == Code::Cancelled {
                let (token, tls) = (self.client.cancel_token(), self.tls.clone());
                self.waiter.runtime.block_on(async {
                    tokio::time::timeout(CANCEL_PATIENCE, token.cancel_query(tls)).await.ok()
                });
            }
        })
    }

    fn prepare(&mut self, sql: &str, kinds: &[Kind]) -> Result<Prepared> {
        let key = (sql.to_owned(), kinds.to_vec());
        if let Some(known) = self.prepared.get(&key) {
            return Ok(known.clone());
        }
        let types =
            Vec::from_iter(kinds.iter().map(|kind| encode::type_of(*kind, &self.text_type)));
        let prepared = self.prepare_typed(
            &lexer::replace_marks(DIALECT, sql, |index| format!("${}", index + 1)),
            &types,
        )?;
        if self.prepared.len() >= MOST_PREPARED {
            self.prepared.clear();
        }
        Ok(self.prepared.entry(key).or_insert(prepared).clone())
    }

    /// Columns of types that are not decoded here are cast to text by the server.
    fn prepare_typed(&self, sql: &str, types: &[Type]) -> Result<Prepared> {
        let mut statement = self.wait(self.client.prepare_typed(sql, types))?;
        let columns = Vec::from_iter(statement.columns().iter().map(decode::column));
        let names = Vec::from_iter((0..columns.len()).map(|index| format!("c{index}")));
        let readable = statement
            .columns()
            .iter()
            .zip(&names)
            .map(|(own, name)| decode::readable(own.type_(), name));
        let readable = Vec::from_iter(readable);
        if readable != names {
            let (query, names) = (lexer::as_subquery(DIALECT, sql), names.join(", "));
            let sql = format!(
                "WITH penstock ({names}) AS ({query}) SELECT {} FROM penstock",
                readable.join(", ")
            );
            statement = self.wait(self.client.prepare_typed(&sql, types))?;
        }
        Ok(Prepared { statement, columns })
    }

    fn stream(&self, prepared: &Prepared, values: Vec<Text>, take: Take) -> Result<()> {
        if values.len() != prepared.statement.params().len() {
            let (marks, given) = (prepared.statement.params().len(), values.len());
            return Err(Error::bad_value(format!(
                "the statement takes {marks} values, and got {given}"
            )));
        }
        let mut stream = pin!(self.wait(self.client.query_raw(&prepared.statement, values))?);
        loop {
            let found: Vec<_> = self.wait(stream.as_mut().take(ROWS_AT_ONCE).try_collect())?;
            let rows = found.iter().map(decode::row).collect::<Result<_>>()?;
            if !take(&prepared.columns, rows)? || found.len() < ROWS_AT_ONCE {
                return Ok(());
            }
        }
    }

    /// Runs `sql`, whose `{rows}` has a row for each of the cells', with the types that the values
    /// have in the statement `single`.
    fn over_arrays(
        &mut self,
        single: &str,
        cells: Cells,
        sql: impl FnOnce(&str) -> String,
    ) -> Result<Vec<Row>> {
        let types = self.prepare(single, &cells.kinds())?.statement.params().to_vec();
        // Hidden in a subquery, an array seems short, so the planner looks rows up by their index.
        let array = |(index, own): (usize, &Type)| {
            format!(
                "(SELECT ${}::{}.{}[])",
                index + 1,
                DIALECT.quote(own.schema()),
                DIALECT.quote(own.name())
            )
        };
        let arrays = Vec::from_iter(types.iter().enumerate().map(array)).join(", ");
        let names = String::from_iter((0..types.len()).map(|index| format!("penstock_{index}, ")));
        let rows =
            format!("unnest({arrays}) WITH ORDINALITY AS penstock_rows ({names}penstock_row)");
        let sql = lexer::replace_marks(DIALECT, &sql(&rows), |index| {
            format!("penstock_rows.penstock_{index}")
        });
        // It is planned anew each time, as the table may have grown.
        let (prepared, mut all) =
            (self.prepare_typed(&sql, &vec![Type::TEXT; types.len()])?, Vec::new());
        let values = cells.columns.iter().map(|&column| encode::array(cells, column)).collect();
        self.stream(&prepared, values, &mut |_, rows| {
            all.extend(rows);
            Ok(true)
        })?;
        Ok(all)
    }

    fn load(&mut self, table: &str, columns: &[String], cells: Cells) -> Result<()> {
        let list = columns.join(", ");
        let targets = self.prepare(&format!("SELECT {list} FROM {table}"), &[])?.columns;
        let takes_text = self.text_type != Type::VARCHAR;
        if !cells
            .kinds()
            .iter()
            .zip(&targets)
            .all(|(kind, own)| encode::copies_as_is(*kind, own, takes_text))
        {
            let marks = vec!["?"; columns.len()].join(", ");
            let sql =
                |rows: &str| format!("INSERT INTO {table} ({list}) SELECT {marks} FROM {rows}");
            return self.over_arrays(&insert_sql(table, columns, 1), cells, sql).map(drop);
        }
        self.wait(async {
            let mut sink = pin!(
                self.client
                    .copy_in::<_, Bytes>(&format!("COPY {table} ({list}) FROM STDIN"))
                    .await?
            );
            let mut rows = cells.rows.iter().peekable();
            while rows.peek().is_some() {
                let mut part = Vec::with_capacity(COPY_BYTES * 2);
                while let Some(&row) = rows.next_if(|_| part.len() < COPY_BYTES) {
                    encode::line(cells, row, &mut part);
                }
                sink.send(part.into()).await?;
                tokio::task::yield_now().await;
            }
            sink.finish().await.map(drop)
        })
    }
}

fn kinds(params: &[Param]) -> Vec<Kind> {
    params.iter().map(|param| param.kind).collect()
}

impl Driver for Postgres {
    fn waiter(&mut self) -> &mut Waiter {
        &mut self.waiter
    }

    fn describe(&mut self, sql: &str, kinds: &[Kind]) -> Result<Vec<Column>> {
        self.prepare(sql, kinds).map(|own| own.columns)
    }

    fn query(&mut self, sql: &str, params: &[Param], take: Take) -> Result<()> {
        let prepared = self.prepare(sql, &kinds(params))?;
        self.stream(&prepared, params.iter().map(|own| Text::of(&own.value)).collect(), take)
    }

    fn execute(&mut self, sql: &str, params: &[Param]) -> Result<u64> {
        let statement = self.prepare(sql, &kinds(params))?.statement;
        if params.len() != statement.params().len() {
            return Err(Error::bad_value(format!(
                "the statement takes {} values",
                statement.params().len()
            )));
        }
        self.wait(
            self.client.execute_raw(&statement, params.iter().map(|own| Text::of(&own.value))),
        )
    }

    fn script(&mut self, sql: &str) -> Result<u64> {
        // What was prepared may describe tables as they were.
        let capitals = sql.to_uppercase();
        if ["ALTER", "CREATE", "DROP"].iter().any(|word| capitals.contains(word)) {
            self.prepared.clear();
        }
        self.wait(async {
            let messages = self.client.simple_query_raw(sql).await?;
            let first = |count: Option<u64>, message| async move {
                Ok(if let SimpleQueryMessage::CommandComplete(own) = message {
                    count.or(Some(own))
                } else {
                    count
                })
            };
            messages.try_fold(None, first).await.map(Option::unwrap_or_default)
        })
    }

    fn insert_all(&mut self, table: &str, columns: &[String], cells: Cells) -> Option<Result<()>> {
        Some(self.load(table, columns, cells))
    }

    fn change_all(&mut self, change: &Change, cells: Cells) -> Option<Result<()>> {
        Some(self.over_arrays(&change.sql(), cells, |rows| change.joined_with(rows)).map(drop))
    }

    fn query_all(
        &mut self,
        sql: &str,
        cells: Cells,
        limit: Option<usize>,
    ) -> Option<Result<Vec<Row>>> {
        let (query, limit) = (
            lexer::as_subquery(DIALECT, sql),
            limit.map_or("OFFSET 0".into(), |own| format!("LIMIT {own}")),
        );
        let each = |rows: &str| {
            format!(
                "SELECT penstock_row, found.* FROM {rows}, LATERAL (SELECT * FROM ({query}) q {limit}) found"
            )
        };
        (lexer::first_word(DIALECT, sql) == "SELECT").then(|| self.over_arrays(sql, cells, each))
    }
}
