//! A member of a consumer group, whose offsets Kafka keeps.

use std::time::Duration;

use penstock_core::Result;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::message::{BorrowedMessage, Headers, Message as _};

use super::Cluster;
use crate::{MOST_BYTES, Message};

pub struct Member {
    cluster: Cluster,
    consumer: BaseConsumer,
}

impl Member {
    pub fn join(cluster: Cluster, group: &str, topics: &[String]) -> Result<Self> {
        let usual = [("allow.auto.create.topics", "true"), ("fetch.queue.backoff.ms", "10")];
        let consumer: BaseConsumer = cluster
            .config(&usual, &[("group.id", group), ("enable.auto.commit", "false")])
            .create()
            .map_err(|cause| cluster.fault(cause))?;
        consumer
            .subscribe(&Vec::from_iter(topics.iter().map(String::as_str)))
            .map_err(|cause| cluster.fault(cause))?;
        Ok(Self { cluster, consumer })
    }

    pub fn has_partitions(&self) -> bool {
        self.consumer.assignment().is_ok_and(|own| own.count() > 0)
    }

    /// Adds the messages that are there, and waits up to `wait` for a first one.
    pub fn poll(&self, most: usize, wait: Duration, messages: &mut Vec<Message>) -> Result<()> {
        let mut bytes = 0;
        while messages.len() < most
            && bytes < MOST_BYTES
            && let Some(message) =
                self.consumer.poll(if messages.is_empty() { wait } else { Duration::ZERO })
        {
            let message = owned(&message.map_err(|cause| self.cluster.fault(cause))?);
            bytes += message.value.as_ref().map_or(0, Vec::len);
            messages.push(message);
        }
        Ok(())
    }

    /// Commits all that has been polled.
    pub fn commit(&self) -> Result<()> {
        self.consumer
            .commit_consumer_state(CommitMode::Sync)
            .map_err(|cause| self.cluster.fault(cause))
    }
}

fn owned(message: &BorrowedMessage) -> Message {
    let headers = message
        .headers()
        .map(|all| all.iter().map(|own| (own.key.to_owned(), own.value.map(Vec::from))).collect());
    Message {
        key: message.key().map(Vec::from),
        value: message.payload().map(Vec::from),
        headers: headers.unwrap_or_default(),
        topic: message.topic().into(),
        partition: message.partition(),
        offset: message.offset(),
        millis: message.timestamp().to_millis().unwrap_or(-1),
    }
}
