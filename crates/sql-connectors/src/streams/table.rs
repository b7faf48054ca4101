//! What was polled of a stream, as a table.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use penstock_core::{Batch, Batches, Error, NodeContext, Result, Source, Splits, splits_of};
use penstock_feeds::kafka::Start;
use penstock_feeds::{Polled, Progress};
use penstock_spark_values::Field;
use penstock_sql_plan::{ScanRequest, Table};
use serde::{Deserialize, Serialize};

use super::Stream;

/// They are encoded only to travel to a cluster's workers.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Rows(pub Arc<[Batch]>);

impl Serialize for Rows {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let texts =
            self.0.iter().map(|own| own.encode().map(|bytes| BASE64_STANDARD.encode(bytes)));
        texts.collect::<Result<Vec<_>>>().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl TryFrom<Vec<String>> for Rows {
    type Error = Error;

    fn try_from(texts: Vec<String>) -> Result<Self> {
        texts
            .iter()
            .map(|own| Batch::decode(BASE64_STANDARD.decode(own).map_err(Error::internal)?))
            .collect::<Result<_>>()
            .map(Self)
    }
}

impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Rows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} batches", self.0.len())
    }
}

impl Table for Stream {
    fn name(&self) -> String {
        format!("{:?}", self.kind).to_lowercase()
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimated_rows(&self) -> u64 {
        self.rows.as_ref().map_or(super::USUAL_BATCH, |own| own.0.iter().map(Batch::len).sum())
            as u64
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        Ok(Box::new(Scan {
            stream: self.clone(),
            columns: request.columns.iter().map(|(at, _)| *at).collect(),
        }))
    }
}

struct Scan {
    stream: Stream,
    columns: Vec<usize>,
}

impl Source for Scan {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        let Self { stream, columns } = *self;
        let batches: Batches = match &stream.rows {
            Some(rows) => Box::new(Vec::from_iter(rows.0.iter().cloned().map(Ok)).into_iter()),
            None if stream.kind != super::Kind::Kafka => {
                return Err(Error::unsupported(
                    "reading this stream other than into a streaming table",
                ));
            }
            None => {
                let (mut feed, mut from) =
                    (stream.open_kafka(Start::Earliest)?, Some(Progress::new()));
                let polls = std::iter::from_fn(move || {
                    match feed.poll(&from.take()?, super::USUAL_BATCH) {
                        Ok(Polled { items, progress, lag }) => {
                            from = (lag > 0).then_some(progress);
                            Some(Vec::from_iter(items.into_iter().map(Ok)))
                        }
                        Err(error) => Some(vec![Err(error)]),
                    }
                });
                Box::new(polls.flatten())
            }
        };
        Ok(splits_of(batches.map(move |own| Ok(own?.project(&columns)))))
    }
}
