//! Sends messages, by themselves or in numbered transactions.

use std::time::Duration;

use parking_lot::Mutex;
use penstock_core::{Error, Result, is_interrupted};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer, ProducerContext};
use rdkafka::types::RDKafkaErrorCode;
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use super::Cluster;
use crate::{Message, Outlet};

const PATIENCE: Duration = Duration::from_secs(30);
const GLANCE: Duration = Duration::from_millis(2);

#[derive(Default)]
struct FirstFailure(Mutex<Option<KafkaError>>);

impl ClientContext for FirstFailure {}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((cause, _)) = result {
            self.0.lock().get_or_insert_with(|| cause.clone());
        }
    }
}

/// The number of the last transaction is the offset of a consumer group, which commits with it.
struct Ledger {
    group: BaseConsumer,
    topic: String,
    last: Option<i64>,
}

pub struct Writer {
    cluster: Cluster,
    producer: BaseProducer<FirstFailure>,
    ledger: Option<Ledger>,
}

impl Writer {
    pub fn new(cluster: Cluster) -> Result<Self> {
        Self::with(cluster, &[])
    }

    fn with(cluster: Cluster, fixed: &[(&str, &str)]) -> Result<Self> {
        // Keys go to the partitions that Java's client chooses.
        let usual = [
            ("partitioner", "murmur2_random"),
            ("message.timeout.ms", "30000"),
            (
                "enable.idempotence",
                if cluster.property("acks").is_some_and(|own| own == "0" || own == "1") {
                    "false"
                } else {
                    "true"
                },
            ),
        ];
        let producer = cluster
            .config(&usual, fixed)
            .create_with_context(FirstFailure::default())
            .map_err(|cause| cluster.fault(cause))?;
        Ok(Self { cluster, producer, ledger: None })
    }

    /// Ends what an earlier writer of this `name` left open.
    pub fn transactional(cluster: Cluster, name: &str, topic: &str) -> Result<Self> {
        let mut writer = Self::with(cluster, &[("transactional.id", name)])?;
        let open = || {
            writer.producer.init_transactions(PATIENCE)?;
            writer.producer.client().fetch_metadata(Some(topic), PATIENCE)?;
            let group: BaseConsumer = writer
                .cluster
                .config(&[], &[("group.id", name), ("enable.auto.commit", "false")])
                .create()?;
            let mut asked = TopicPartitionList::new();
            asked.add_partition(topic, 0);
            let last = group
                .committed_offsets(asked, PATIENCE)?
                .elements()
                .first()
                .and_then(|own| own.offset().to_raw());
            Ok(Ledger { group, topic: topic.to_owned(), last: last.filter(|own| *own >= 0) })
        };
        writer.ledger = Some(open().map_err(|cause| writer.cluster.fault(cause))?);
        Ok(writer)
    }

    pub fn last_committed(&self) -> Option<i64> {
        self.ledger.as_ref()?.last
    }

    /// Later transactions leave their numbers at this topic, which must exist by then.
    pub fn count_on(&mut self, topic: &str) {
        if let Some(ledger) = &mut self.ledger {
            ledger.topic = topic.to_owned();
        }
    }

    pub fn begin(&mut self) -> Result<()> {
        self.producer.begin_transaction().map_err(|cause| self.cluster.fault(cause))
    }

    pub fn commit(&mut self, number: i64) -> Result<()> {
        self.flush()?;
        let (Some(group), Some(ledger)) =
            (self.ledger.as_ref().and_then(|own| own.group.group_metadata()), &mut self.ledger)
        else {
            return Err(Error::internal("a writer without transactions commits"));
        };
        let mut offsets = TopicPartitionList::new();
        (offsets.add_partition_offset(&ledger.topic, 0, Offset::Offset(number)))
            .and_then(|()| self.producer.send_offsets_to_transaction(&offsets, &group, PATIENCE))
            .and_then(|()| self.producer.commit_transaction(PATIENCE))
            .map_err(|cause| self.cluster.fault(cause))?;
        ledger.last = Some(number);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        self.producer.poll(GLANCE);
        match self.producer.context().0.lock().take() {
            Some(cause) => Err(self.cluster.fault(cause)),
            None if is_interrupted() => Err(Error::cancelled()),
            None => Ok(()),
        }
    }
}

impl Outlet for Writer {
    fn send(&mut self, message: &Message) -> Result<()> {
        let add = |all: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
            all.insert(Header { key, value: value.as_deref() })
        };
        let headers = (!message.headers.is_empty())
            .then(|| message.headers.iter().fold(OwnedHeaders::new(), add));
        let mut record = BaseRecord {
            key: message.key.as_deref(),
            payload: message.value.as_deref(),
            headers,
            ..BaseRecord::to(&message.topic)
        };
        loop {
            match self.producer.send(record) {
                Ok(()) => return Ok(()),
                Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), again)) => {
                    record = self.wait().map(|()| again)?
                }
                Err((cause, _)) => return Err(self.cluster.fault(cause)),
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        while self.producer.in_flight_count() > 0 {
            self.wait()?;
        }
        Ok(())
    }
}
