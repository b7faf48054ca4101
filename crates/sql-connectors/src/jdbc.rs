//! A table `USING jdbc`.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use penstock_core::{
    Batch, Batches, Error, NodeContext, Output, Result, Source, Split, Splits, blocking,
    is_interrupted,
};
use penstock_databases::{Address, Connection, Row};
use penstock_spark_values::{Field, Settings, Zone};
use penstock_sql_plan::{ScanRequest, Table};
use serde::{Deserialize, Serialize};

use crate::Options;
use crate::values::{arrays, field_of};

/// Those after `sslrootcert` tune how Spark reads, and have no effect.
const OPTIONS: &str = "url dbtable query user password sessionInitStatement ssl sslmode sslrootcert \
    driver fetchsize numPartitions partitionColumn lowerBound upperBound pushDownPredicate";
/// The database is not asked, so that plans are the same everywhere.
const ASSUMED_ROWS: u64 = 1_000_000;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct JdbcTable {
    pub options: Options,
    pub fields: Vec<Field>,
}

impl JdbcTable {
    pub fn describe(options: &[(String, String)]) -> Result<Self> {
        let mut table = Self { options: Options::new(options, OPTIONS)?, fields: Vec::new() };
        let (address, from) = (table.options.address()?, table.from()?);
        let columns = Connection::open(&address, Arc::new(is_interrupted))?
            .describe(&format!("SELECT * FROM {from}"), &[]);
        table.fields =
            columns.map_err(|error| error.context(&address))?.iter().map(field_of).collect();
        Ok(table)
    }

    fn from(&self) -> Result<String> {
        match (self.options.get("dbtable"), self.options.get("query")) {
            (Some(table), None) => Ok(table.to_owned()),
            (None, Some(query)) => Ok(format!("({query}\n) penstock_query")),
            _ => Err(Error::invalid("give one of the options dbtable and query")),
        }
    }

    pub fn table(self, settings: &Settings) -> Result<Arc<dyn Table>> {
        Ok(Arc::new(Located { address: self.options.address()?, table: self, zone: settings.zone }))
    }
}

struct Located {
    table: JdbcTable,
    address: Address,
    zone: Zone,
}

impl Table for Located {
    fn name(&self) -> String {
        format!("jdbc.`{}`", self.address)
    }

    fn fields(&self) -> &[Field] {
        &self.table.fields
    }

    fn estimated_rows(&self) -> u64 {
        ASSUMED_ROWS
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        let fields =
            Vec::from_iter(request.columns.iter().map(|(at, _)| self.table.fields[*at].clone()));
        let names = Vec::from_iter(fields.iter().map(|own| self.address.dialect.quote(&own.name)));
        let sql = format!(
            "SELECT {} FROM {}",
            if names.is_empty() { "1".to_owned() } else { names.join(", ") },
            self.table.from()?
        );
        let greeting = self.table.options.get("sessionInitStatement").map(str::to_owned);
        Ok(Box::new(Query {
            address: self.address.clone(),
            greeting,
            sql,
            fields: fields.into(),
            zone: self.zone,
        }))
    }
}

struct Query {
    address: Address,
    greeting: Option<String>,
    sql: String,
    fields: Arc<[Field]>,
    zone: Zone,
}

impl Source for Query {
    fn splits(self: Box<Self>, _: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let (Self { address, greeting, sql, fields, zone }, run, (sender, receiver)) =
            (*self, cx.run().clone(), sync_channel(2));
        let fetch = move || {
            let done = Connection::open(&address, Arc::new(move || run.is_over())).and_then(
                |mut connection| {
                    greeting.iter().try_for_each(|own| connection.script(own).map(drop))?;
                    connection
                        .query(&sql, &[], &mut |_, rows| Ok(sender.send(Ok(rows)).is_ok()))
                        .map_err(|error| error.context(&address))
                },
            );
            done.err().map(|error| sender.send(Err(error)));
        };
        std::thread::Builder::new().spawn(fetch).map_err(Error::internal)?;
        let split = move |rows: Vec<Row>| -> Split {
            let fields = fields.clone();
            Box::new(move |out: &mut Output<'_>| {
                out.emit(Batch::new(arrays(&fields, &rows, zone)?, rows.len()))
            })
        };
        Ok(Box::new(std::iter::from_fn(move || {
            blocking(|| receiver.recv().ok()).map(|rows| rows.map(&split))
        })))
    }
}
