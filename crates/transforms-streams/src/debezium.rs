//! Beam Debezium input

use std::collections::BTreeMap;
use std::time::Duration;

use penstock_core::{Error, Result};
use penstock_databases::{Address, Datum, Dialect};
use penstock_documents::json::{Json, Style};
use penstock_feeds::postgres::{Capture, Change, Column, Reader, Values};
use penstock_feeds::{Feed, Message, Polled, Progress};
use penstock_hop_model::password;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use penstock_hop_values::text::sort_as_hash_map;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::messages::{Decoding, Part};
use crate::sources::{Opener, limit, source_step};

/// Debezium's names for what is done here too.
const PROPERTIES: [&str; 10] = [
    "database.dbname",
    "database.sslmode",
    "database.sslrootcert",
    "plugin.name",
    "topic.prefix",
    "slot.name",
    "publication.name",
    "table.include.list",
    "snapshot.mode",
    "tombstones.on.delete",
];

/// Gives a JSON event for each row of a PostgreSQL database, and then for each change.
/// [Streams](streams.md) says how such a pipeline runs.
///
/// # Differences from Hop
///
/// - It goes on where it stopped.
/// - A delete is followed by no empty event, and the connector's `version` is null.
/// - `table.include.list` holds names, not regular expressions.
/// - An array, an interval or a time of day is PostgreSQL's text of it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamDebeziumInput {
    /// `PostgreSQL`.
    #[serde(rename = "connector")]
    #[schemars(extend("inject" = "connector"))]
    connector: String,
    /// The server.
    #[serde(rename = "hostname")]
    #[schemars(extend("inject" = "hostname"))]
    hostname: String,
    /// Its port.
    #[serde(rename = "port")]
    #[schemars(extend("inject" = "port"))]
    port: String,
    /// A user that may replicate.
    #[serde(rename = "username")]
    #[schemars(extend("inject" = "username"))]
    username: String,
    /// The password.
    #[serde(rename = "password")]
    #[schemars(extend("inject" = "password"))]
    password: String,
    /// A JSON object with `database.dbname`, and maybe `topic.prefix`, `table.include.list`,
    /// `slot.name`, `publication.name`, `snapshot.mode`, `database.sslmode` and
    /// `database.sslrootcert`.
    #[serde(rename = "connector_properties")]
    #[schemars(extend("inject" = "connector_properties"))]
    connector_properties: String,
    /// The field with the event.
    #[serde(rename = "json_field")]
    #[schemars(extend("inject" = "json_field"))]
    json_field: String,
    /// Ends after about this many events.
    #[serde(rename = "max_records")]
    #[schemars(extend("inject" = "max_records"))]
    max_records: String,
    /// Ends after this many milliseconds.
    #[serde(rename = "max_time_ms")]
    #[schemars(extend("inject" = "max_time_ms"))]
    max_time_ms: String,
}

impl Transform for BeamDebeziumInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if !["", "postgresql"].contains(&&*self.connector.to_lowercase()) {
            return Err(Error::unsupported(format!("the Debezium connector {}", self.connector)));
        }
        let properties: BTreeMap<String, String> =
            serde_json::from_str(&cx.resolve(&self.connector_properties)).map_err(|_| {
                Error::invalid("the connector's properties must be a JSON object of texts")
            })?;
        if let Some(name) = properties.keys().find(|own| !PROPERTIES.contains(&own.as_str())) {
            return Err(Error::unsupported(format!("the Debezium property {name}")));
        }
        let (get, mut address) =
            (|name: &str| properties.get(name).cloned(), Address::new(Dialect::Postgres));
        (address.host, address.user, address.password) = (
            cx.resolve(&self.hostname),
            cx.resolve(&self.username),
            password(cx.variables(), &self.password)?,
        );
        address.set_port(&cx.resolve(&self.port))?;
        address.database = get("database.dbname")
            .ok_or_else(|| Error::invalid("the property database.dbname is missing"))?;
        ["sslmode", "sslrootcert"].iter().for_each(|name| {
            address.set(name, &get(&format!("database.{name}")).unwrap_or_default())
        });
        let takes_snapshot = match get("snapshot.mode").as_deref() {
            None | Some("initial") => true,
            Some("never" | "no_data") => false,
            Some(other) => return Err(Error::unsupported(format!("the snapshot mode {other}"))),
        };
        let tables = Vec::from_iter(
            get("table.include.list")
                .iter()
                .flat_map(|own| own.split(','))
                .map(|own| own.trim().replace('\\', "")),
        );
        let (slot, publication, prefix) =
            (get("slot.name"), get("publication.name"), get("topic.prefix").unwrap_or_default());
        let open = move |name: &str| {
            let [slot, publication] =
                [slot, publication].map(|own| own.unwrap_or_else(|| format!("penstock_{name}")));
            let database = address.database.clone();
            Ok(Box::new(Events {
                reader: Reader::new(Capture { address, slot, publication, tables, takes_snapshot }),
                prefix,
                database,
            }) as Box<dyn Feed<Message>>)
        };
        let opener = Opener {
            open: Box::new(open),
            most_messages: limit(cx, &self.max_records)?,
            most_time: limit(cx, &self.max_time_ms)?.map(Duration::from_millis),
        };
        source_step(
            cx,
            Decoding::new(
                cx,
                [(
                    Part::Value,
                    if self.json_field.is_empty() { "event" } else { &self.json_field },
                    ValueType::String,
                )],
            ),
            opener,
        )
    }
}

struct Events {
    reader: Reader,
    prefix: String,
    database: String,
}

fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json<'a>)>) -> Json<'a> {
    Json::Object(members.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

/// By the number of the column's type: a date is its days, and a timestamp its microseconds.
fn value_of<'a>(column: &Column, text: &'a str) -> Json<'a> {
    match (
        column.type_id,
        Some(text)
            .filter(|_| [1082, 1114, 1184].contains(&column.type_id))
            .and_then(Datum::moment_in),
    ) {
        (16, _) => Json::Boolean(text == "t"),
        (20 | 21 | 23 | 26 | 1700, _) => Json::Number(text.into()),
        (700 | 701, _) => text.parse().map_or(Json::Null, Json::double),
        (17, _) => Json::Array(
            hex::decode(text.trim_start_matches("\\x"))
                .unwrap_or_default()
                .into_iter()
                .map(|own| Json::number(own as i8))
                .collect(),
        ),
        (1082, Some(Datum::Moment(time, _))) => {
            Json::number(time.and_utc().timestamp().div_euclid(86_400))
        }
        (1114, Some(Datum::Moment(time, _))) => Json::number(time.and_utc().timestamp_micros()),
        (_, Some(Datum::Moment(time, _))) => {
            Json::Text(time.format("%FT%T%.6fZ").to_string().into())
        }
        _ => Json::Text(text.into()),
    }
}

impl Events {
    fn message(&self, change: &Change) -> Message {
        fn row<'a>(columns: &'a [Column], values: Option<&'a Values>) -> Json<'a> {
            let Some(values) = values else { return Json::Null };
            let mut fields = Vec::from_iter(columns.iter().zip(values).map(|(column, own)| {
                (&*column.name, own.as_deref().map_or(Json::Null, |text| value_of(column, text)))
            }));
            sort_as_hash_map(&mut fields, |own| own.0);
            object([("fields", object(fields))])
        }
        let table = &change.table;
        let facts = [
            ("connector", Some("postgresql")),
            ("version", None),
            ("name", Some(&self.prefix)),
            ("database", Some(&self.database)),
            ("schema", Some(&table.schema)),
            ("table", Some(&table.name)),
        ];
        let metadata = object(facts.map(|(name, own): (_, Option<&str>)| {
            (name, own.map_or(Json::Null, |text| Json::Text(text.into())))
        }));
        let event = object([
            ("metadata", metadata),
            ("before", row(&table.columns, change.before.as_ref())),
            ("after", row(&table.columns, change.after.as_ref())),
        ]);
        Message {
            value: Some(event.spelled(Style::Compact).into()),
            topic: table.name.as_str().into(),
            offset: change.sequence,
            ..Message::default()
        }
    }
}

impl Feed<Message> for Events {
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<Message>> {
        let Polled { items, progress, lag } = self.reader.poll(from, most)?;
        Ok(Polled { items: items.iter().map(|own| self.message(own)).collect(), progress, lag })
    }

    fn confirm(&mut self, reached: &Progress) -> Result<()> {
        self.reader.confirm(reached)
    }

    fn has_news(&mut self) -> Result<bool> {
        self.reader.has_news()
    }
}
