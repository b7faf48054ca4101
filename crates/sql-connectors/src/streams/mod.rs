//! `read_kafka`, `read_mqtt` and `read_postgres_changes`.

mod changes;
mod messages;
mod table;

use std::sync::Arc;

use penstock_core::{BATCH_ROWS, Batch, Error, Result};
use penstock_feeds::kafka::{self, Start};
use penstock_feeds::{Feed, Polled, Progress, ReadAhead, mqtt, postgres};
use penstock_spark_values::{Field, Zone};
use serde::{Deserialize, Serialize};

pub use self::table::Rows;
use crate::Options;

const USUAL_BATCH: usize = 500_000;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
enum Kind {
    Kafka,
    Mqtt,
    Postgres,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Stream {
    kind: Kind,
    options: Options,
    fields: Vec<Field>,
    /// What is to be read of it. A table without them reads all that a topic holds.
    pub rows: Option<Rows>,
}

impl Stream {
    /// Names what is read, and stays when an address or a password changes.
    /// `None` for another function.
    pub fn key(function: &str, options: &[(String, String)]) -> Option<String> {
        let (_, subject) = [
            ("read_kafka", "subscribe"),
            ("read_mqtt", "topic"),
            ("read_postgres_changes", "table"),
        ]
        .into_iter()
        .find(|(own, _)| *own == function)?;
        let subject = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(subject));
        Some(format!("{function}({})", subject.map_or("", |(_, value)| value)))
    }

    pub fn describe(
        function: &str,
        pairs: &[(String, String)],
        is_streaming: bool,
    ) -> Result<Self> {
        let (kind, known) = match function {
            "read_kafka" => (
                Kind::Kafka,
                "bootstrapServers subscribe startingOffsets maxOffsetsPerTrigger \
                 includeHeaders kafka.",
            ),
            "read_mqtt" => {
                (Kind::Mqtt, "url topic qos user password clientId maxOffsetsPerTrigger")
            }
            _ => (
                Kind::Postgres,
                "url table user password ssl sslmode sslrootcert slot publication snapshot \
                 maxOffsetsPerTrigger",
            ),
        };
        if !is_streaming && kind != Kind::Kafka {
            return Err(Error::invalid(format!("{function} can only be read as a stream"))
                .hint("write STREAM before it"));
        }
        let options = Options::new(pairs, known)?;
        let fields = match kind {
            Kind::Kafka => options.require("subscribe").and(options.kafka()).map(|_| {
                messages::fields(
                    options
                        .get("includeHeaders")
                        .is_some_and(|own| own.eq_ignore_ascii_case("true")),
                )
            })?,
            Kind::Mqtt => {
                options.require("topic").and(options.mqtt()).map(|_| messages::fields(false))?
            }
            Kind::Postgres => changes::fields(&options)?,
        };
        let stream = Self { kind, options, fields, rows: None };
        stream.start().and(stream.batch_size()).map(|_| stream)
    }

    fn start(&self) -> Result<Option<Start>> {
        self.options
            .get("startingOffsets")
            .map(|own| match &*own.to_lowercase() {
                "earliest" => Ok(Start::Earliest),
                "latest" => Ok(Start::Latest),
                _ => Err(Error::unsupported("startingOffsets other than earliest and latest")),
            })
            .transpose()
    }

    pub fn batch_size(&self) -> Result<usize> {
        let given = self
            .options
            .get("maxOffsetsPerTrigger")
            .map(|own| own.parse().ok().filter(|own| *own > 0));
        given
            .unwrap_or(Some(USUAL_BATCH))
            .ok_or_else(|| Error::invalid("maxOffsetsPerTrigger must be a number above 0"))
    }

    /// `reader` names this reader to the server, with letters and digits.
    /// Each item is a batch of rows.
    pub fn open(&self, reader: &str, zone: Zone) -> Result<Box<dyn Feed<Batch>>> {
        let (options, fields) = (&self.options, self.fields.clone());
        let name = |option: &str| {
            options.get(option).map_or_else(|| format!("penstock_{reader}"), str::to_owned)
        };
        Ok(match self.kind {
            Kind::Kafka => self.open_kafka(Start::Latest)?,
            Kind::Mqtt => Batched::boxed(
                mqtt::Reader::new(
                    options.mqtt()?,
                    name("clientId"),
                    options.require("topic")?.to_owned(),
                ),
                move |own| messages::batch(own, &fields),
            ),
            Kind::Postgres => {
                let takes_snapshot =
                    !options.get("snapshot").is_some_and(|own| own.eq_ignore_ascii_case("false"));
                let capture = postgres::Capture {
                    address: options.address()?,
                    slot: name("slot"),
                    publication: name("publication"),
                    tables: vec![options.require("table")?.to_owned()],
                    takes_snapshot,
                };
                let keys = changes::key_of(options)?;
                Batched::boxed(postgres::Reader::new(capture), move |own| {
                    changes::batch(own, &fields, &keys, zone)
                })
            }
        })
    }

    fn open_kafka(&self, usual: Start) -> Result<Box<dyn Feed<Batch>>> {
        let (topics, fields) = (
            self.options
                .require("subscribe")?
                .split(',')
                .map(|own| own.trim().to_owned())
                .collect(),
            self.fields.clone(),
        );
        let reader =
            kafka::Reader::new(self.options.kafka()?, topics, self.start()?.unwrap_or(usual))?;
        Ok(Box::new(ReadAhead::new(Batched::boxed(reader, move |own| {
            messages::batch(own, &fields)
        }))))
    }
}

type Convert<T> = Arc<dyn Fn(&[T]) -> Result<Batch> + Send + Sync>;

struct Batched<T> {
    feed: Box<dyn Feed<T>>,
    convert: Convert<T>,
}

impl<T: 'static> Batched<T> {
    fn boxed(
        feed: impl Feed<T> + 'static,
        convert: impl Fn(&[T]) -> Result<Batch> + Send + Sync + 'static,
    ) -> Box<dyn Feed<Batch>> {
        Box::new(Self { feed: Box::new(feed), convert: Arc::new(convert) })
    }
}

impl<T> Feed<Batch> for Batched<T> {
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<Batch>> {
        let Polled { items, progress, lag } = self.feed.poll(from, most)?;
        Ok(Polled {
            items: items.chunks(BATCH_ROWS).map(&*self.convert).collect::<Result<_>>()?,
            progress,
            lag,
        })
    }

    fn confirm(&mut self, reached: &Progress) -> Result<()> {
        self.feed.confirm(reached)
    }

    fn has_news(&mut self) -> Result<bool> {
        self.feed.has_news()
    }
}
