//! Where the rows of `CREATE SINK` go.

use std::sync::Arc;

use chrono::DateTime;
use penstock_core::{Batch, Error, Result, is_interrupted};
use penstock_databases::{Cells, Connection, Datum, Kind, Rows};
use penstock_feeds::{Message, Outlet, kafka, mqtt, unavailable_if_lost};
use penstock_masks::Decimal;
use penstock_spark_values::{Field, Type, Value, Zone};

use crate::Options;

#[derive(Clone)]
pub struct Sink {
    format: String,
    options: Options,
}

enum Target {
    Kafka(Box<kafka::Writer>),
    Mqtt(mqtt::Writer),
    Database(Connection),
}

/// Sends numbered steps. A target that has transactions remembers the last.
pub struct Delivery {
    target: Target,
    name: String,
    /// The topic or the table.
    subject: Arc<str>,
    pub last_step: Option<i64>,
}

impl Sink {
    pub fn new(format: &str, pairs: &[(String, String)]) -> Result<Self> {
        let format = format.to_lowercase();
        let options = match &*format {
            "kafka" => Options::new(pairs, "bootstrapServers topic kafka.")
                .and_then(|own| own.require("topic").and(own.kafka()).map(|_| own)),
            "mqtt" => Options::new(pairs, "url topic qos user password retained")
                .and_then(|own| own.require("topic").and(own.mqtt()).map(|_| own)),
            "jdbc" => {
                Options::new(pairs, "url dbtable user password ssl sslmode sslrootcert driver")
                    .and_then(|own| own.require("dbtable").and(own.address()).map(|_| own))
            }
            _ => Err(Error::unsupported(format!("a sink USING {format}"))
                .hint("use kafka, mqtt or jdbc; a streaming table is a Delta table already")),
        };
        Ok(Self { format, options: options? })
    }

    pub fn check(&self, fields: &[Field]) -> Result<()> {
        let is_message = self.format != "jdbc";
        let fits = |own: &Field| match is_message {
            true => {
                ["key", "value", "topic"].contains(&&*own.name.to_lowercase())
                    && matches!(own.data_type, Type::String | Type::Binary)
            }
            false => kind_of(&own.data_type).is_some(),
        };
        match fields.iter().find(|own| !fits(own)) {
            Some(own) if is_message => Err(Error::invalid(format!(
                "a message has no {} of type {}",
                own.name, own.data_type
            ))
            .hint("select value, and maybe key and topic, as STRING or BINARY")),
            Some(own) => Err(Error::unsupported(format!(
                "writing the {} column {} to a database",
                own.data_type, own.name
            ))),
            None if is_message
                && !fields.iter().any(|own| own.name.eq_ignore_ascii_case("value")) =>
            {
                Err(Error::invalid("a message needs a column value"))
            }
            None => Ok(()),
        }
    }

    pub fn open(&self, name: &str) -> Result<Delivery> {
        let subject = self.options.get("topic").or(self.options.get("dbtable")).unwrap_or_default();
        let mut target = match &*self.format {
            "kafka" => Target::Kafka(Box::new(kafka::Writer::transactional(
                self.options.kafka()?,
                name,
                subject,
            )?)),
            "mqtt" => Target::Mqtt(mqtt::Writer::new(
                &self.options.mqtt()?,
                self.options.get("retained") == Some("true"),
            )?),
            _ => Target::Database(
                Connection::open(&self.options.address()?, Arc::new(is_interrupted))
                    .map_err(unavailable_if_lost)?,
            ),
        };
        let last_step = match &mut target {
            Target::Kafka(writer) => writer.last_committed(),
            Target::Mqtt(_) => None,
            Target::Database(connection) => {
                connection.last_step(name).map_err(unavailable_if_lost)?
            }
        };
        Ok(Delivery { target, name: name.to_owned(), subject: subject.into(), last_step })
    }
}

impl Delivery {
    pub fn begin(&mut self) -> Result<()> {
        match &mut self.target {
            Target::Kafka(writer) => writer.begin(),
            Target::Mqtt(_) => Ok(()),
            Target::Database(connection) => connection.begin().map_err(unavailable_if_lost),
        }
    }

    pub fn send(&mut self, batch: &Batch, fields: &[Field], zone: Zone) -> Result<()> {
        let columns = Vec::from_iter(
            batch
                .columns()
                .iter()
                .zip(fields)
                .map(|(own, field)| Value::all(own, &field.data_type)),
        );
        let outlet: &mut dyn Outlet = match &mut self.target {
            Target::Kafka(writer) => &mut **writer,
            Target::Mqtt(writer) => writer,
            Target::Database(connection) => {
                let names =
                    Vec::from_iter(fields.iter().map(|own| connection.dialect.quote(&own.name)));
                let cells = Cells {
                    of: &Sent { fields, columns, zone },
                    rows: &Vec::from_iter(0..batch.len()),
                    columns: &Vec::from_iter(0..fields.len()),
                };
                return connection
                    .insert(&self.subject, &names, cells)
                    .map_err(unavailable_if_lost);
            }
        };
        let [keys, values, topics] = ["key", "value", "topic"].map(|name| {
            fields.iter().position(|own| own.name.eq_ignore_ascii_case(name)).map(|at| &columns[at])
        });
        (0..batch.len()).try_for_each(|row| {
            let bytes = |column: Option<&Vec<Value>>| {
                column
                    .and_then(|own| own[row].as_bytes().or(own[row].as_str().map(str::as_bytes)))
                    .map(Vec::from)
            };
            let topic = topics
                .and_then(|own| own[row].as_str())
                .map_or_else(|| self.subject.clone(), Arc::from);
            outlet.send(&Message {
                key: bytes(keys),
                value: bytes(values),
                topic,
                ..Message::default()
            })
        })
    }

    pub fn commit(&mut self, step: i64) -> Result<()> {
        match &mut self.target {
            Target::Kafka(writer) => writer.commit(step),
            Target::Mqtt(writer) => writer.flush(),
            Target::Database(connection) => connection
                .record_step(&self.name, step)
                .and_then(|()| connection.commit())
                .map_err(unavailable_if_lost),
        }
        .map(|()| self.last_step = Some(step))
    }
}

fn kind_of(data_type: &Type) -> Option<Kind> {
    Some(match data_type {
        Type::Boolean => Kind::Boolean,
        Type::Decimal(..) => Kind::Decimal,
        Type::String => Kind::Text,
        Type::Binary => Kind::Binary,
        Type::Date | Type::Timestamp | Type::TimestampNtz => Kind::Timestamp,
        own if own.is_integral() => Kind::Integer,
        own if own.is_floating() => Kind::Float,
        _ => return None,
    })
}

struct Sent<'a> {
    fields: &'a [Field],
    columns: Vec<Vec<Value>>,
    zone: Zone,
}

impl Rows for Sent<'_> {
    fn kind(&self, column: usize) -> Kind {
        kind_of(&self.fields[column].data_type).unwrap_or(Kind::Text)
    }

    fn datum(&self, row: usize, column: usize) -> Datum<'_> {
        let moment = |micros: i64, offset| {
            Datum::Moment(
                DateTime::from_timestamp_micros(micros)
                    .map_or(chrono::NaiveDateTime::MAX, |own| own.naive_utc()),
                offset,
            )
        };
        match (&self.columns[column][row], &self.fields[column].data_type) {
            (Value::Boolean(own), _) => Datum::Boolean(*own),
            (Value::Integer(days), Type::Date) => moment(days.saturating_mul(86_400_000_000), None),
            (Value::Integer(micros), Type::TimestampNtz) => moment(*micros, None),
            (Value::Integer(micros), Type::Timestamp) => {
                moment(self.zone.to_local(*micros), Some(self.zone.offset_at(*micros)))
            }
            (Value::Integer(own), _) => Datum::Integer(*own),
            (Value::Double(own), _) => Datum::Float(*own),
            (Value::Decimal(own), Type::Decimal(_, scale)) => Decimal::new(*own, (*scale).into())
                .map_or(Datum::Null, |own| Datum::Decimal(own.to_string().into())),
            (Value::String(own), _) => Datum::Text(own.into()),
            (Value::Binary(own), _) => Datum::Bytes(own.into()),
            _ => Datum::Null,
        }
    }
}
