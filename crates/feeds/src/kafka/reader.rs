//! Reads all partitions of some topics, from offsets that the caller keeps.

use std::time::{Duration, Instant};

use penstock_core::{Error, Result, is_interrupted};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{Offset, TopicPartitionList};

use super::fetcher::Fetcher;
use super::{Cluster, LOST};
use crate::{Feed, MOST_BYTES, Message, PATIENCE, Polled, Progress, is_unavailable, unavailable};

const GLANCE: Duration = Duration::from_millis(10);
const MOST_RESERVED: usize = 1 << 19;
/// How often it looks for new partitions.
const SURVEY_INTERVAL: Duration = Duration::from_secs(5);

/// Where a first poll begins in a partition for which the group has no offset.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Earliest,
    Latest,
}

pub struct Reader {
    cluster: Cluster,
    topics: Vec<String>,
    start: Start,
    /// Asks for offsets, which would wait behind the fetches.
    scout: BaseConsumer,
    /// It stands at `reached`.
    fetcher: Option<Fetcher>,
    reached: Progress,
    partitions: TopicPartitionList,
    surveyed: Option<Instant>,
}

fn key(topic: &str, partition: i32) -> String {
    format!("{topic}:{partition}")
}

fn progress_of(list: &TopicPartitionList) -> Progress {
    let known = list.elements().into_iter().filter_map(|own| {
        Some((key(own.topic(), own.partition()), own.offset().to_raw().filter(|own| *own >= 0)?))
    });
    known.collect()
}

fn list_of(progress: &Progress) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    let parts = progress.iter().filter_map(|(key, offset)| {
        key.rsplit_once(':').and_then(|(topic, own)| Some((topic, own.parse().ok()?, *offset)))
    });
    parts.for_each(|(topic, partition, offset)| {
        drop(list.add_partition_offset(topic, partition, Offset::Offset(offset)))
    });
    list
}

fn client(cluster: &Cluster) -> Result<BaseConsumer> {
    let usual = [
        ("group.id", "penstock"),
        ("fetch.wait.max.ms", "100"),
        ("fetch.queue.backoff.ms", "5"),
        ("queued.min.messages", "50000"),
    ];
    let fixed = [
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("auto.offset.reset", "error"),
    ];
    cluster.config(&usual, &fixed).create().map_err(|cause| cluster.fault(cause))
}

impl Reader {
    /// With the property `group.id`, it starts at that group's offsets and keeps them current.
    pub fn new(cluster: Cluster, topics: Vec<String>, start: Start) -> Result<Self> {
        Ok(Self {
            scout: client(&cluster)?,
            cluster,
            topics,
            start,
            fetcher: None,
            reached: Progress::new(),
            partitions: TopicPartitionList::new(),
            surveyed: None,
        })
    }

    /// A request only times out. What the client has heard meanwhile says why.
    fn fault(&self, cause: KafkaError) -> Error {
        std::iter::from_fn(|| self.scout.poll(GLANCE)?.err())
            .take(100)
            .map(|own| self.cluster.fault(own))
            .find(|own| !is_unavailable(own))
            .unwrap_or_else(|| self.cluster.fault(cause))
    }

    fn survey(&mut self) -> Result<()> {
        let mut partitions = TopicPartitionList::new();
        for name in &self.topics {
            for topic in self
                .scout
                .fetch_metadata(Some(name), PATIENCE)
                .map_err(|cause| self.fault(cause))?
                .topics()
            {
                match topic.error() {
                    Some(RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
                        if self.reached.is_empty() =>
                    {
                        return Err(Error::failed(format!(
                            "Kafka at {} has no topic {name}",
                            self.cluster.servers
                        )));
                    }
                    Some(kind) => {
                        return Err(self.fault(KafkaError::MetadataFetch(kind.into())));
                    }
                    None => topic
                        .partitions()
                        .iter()
                        .for_each(|own| _ = partitions.add_partition(name, own.id())),
                }
            }
        }
        (self.partitions, self.surveyed) = (partitions, Some(Instant::now()));
        Ok(())
    }

    fn offsets_at(&mut self, end: Offset) -> Result<Progress> {
        if self.surveyed.is_none_or(|own| own.elapsed() > SURVEY_INTERVAL) {
            self.survey()?;
        }
        let mut asked = self.partitions.clone();
        let found = asked
            .set_all_offsets(end)
            .and_then(|()| self.scout.offsets_for_times(asked, PATIENCE))
            .map_err(|cause| self.fault(cause))?;
        found
            .elements()
            .iter()
            .try_for_each(|own| own.error())
            .map_err(|cause| self.fault(cause))?;
        Ok(progress_of(&found))
    }

    fn seek(&mut self, from: &Progress, ends: &Progress) -> Result<Fetcher> {
        let firsts = self.offsets_at(Offset::Beginning)?;
        let mut starts = if from.is_empty() && self.start == Start::Latest {
            ends.clone()
        } else {
            firsts.clone()
        };
        if from.is_empty() && self.cluster.property("group.id").is_some() {
            let committed = self
                .scout
                .committed_offsets(self.partitions.clone(), PATIENCE)
                .map_err(|cause| self.fault(cause))?;
            starts.extend(progress_of(&committed));
        }
        starts.extend(
            from.iter()
                .filter(|(key, _)| firsts.contains_key(*key))
                .map(|(key, own)| (key.clone(), *own)),
        );
        if let Some((key, offset)) = starts.iter().find(|(key, own)| Some(*own) < firsts.get(*key))
        {
            let message = format!(
                "the messages of {key} from offset {offset} to {} \
                 were deleted before they were read",
                firsts[key]
            );
            return Err(Error::failed(message)
                .condition(LOST)
                .hint("start the stream afresh, and keep messages longer"));
        }
        let fetcher = Fetcher::new(client(&self.cluster)?, &list_of(&starts));
        self.reached = starts;
        fetcher.map_err(|cause| self.cluster.fault(cause))
    }

    fn lag(&self, ends: &Progress) -> u64 {
        ends.iter()
            .map(|(key, end)| (end - self.reached.get(key).unwrap_or(&0)).max(0) as u64)
            .sum()
    }
}

impl Feed<Message> for Reader {
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<Message>> {
        let kept = self.fetcher.take().filter(|_| self.reached == *from);
        self.reached.clone_from(from);
        let ends = self.offsets_at(Offset::End)?;
        if let Some((key, offset)) =
            from.iter().find(|(key, own)| ends.get(*key).is_some_and(|end| end < own))
        {
            let message = format!("{key} ends before offset {offset}, which was read already");
            return Err(Error::failed(message)
                .condition(LOST)
                .hint("if the topic was created again, start the stream afresh"));
        }
        let mut fetcher = match kept.filter(|_| ends.keys().eq(from.keys())) {
            Some(fetcher) => fetcher,
            None => self.seek(from, &ends)?,
        };
        let mut items = Vec::with_capacity(most.min(MOST_RESERVED).min(self.lag(&ends) as usize));
        let (mut bytes, mut heard) = (0, Instant::now());
        while let lag @ 1.. = self.lag(&ends) as usize
            && items.len() < most
            && bytes < MOST_BYTES
        {
            let before = items.len();
            fetcher
                .take(lag.min(most - before), GLANCE, &mut items)
                .map_err(|cause| self.cluster.fault(cause))?;
            bytes += items[before..].iter().flat_map(|own| &own.value).map(Vec::len).sum::<usize>();
            // The position also passes over the marks that end transactions.
            self.reached.extend(progress_of(
                &fetcher.consumer.position().map_err(|cause| self.cluster.fault(cause))?,
            ));
            if items.len() > before {
                heard = Instant::now();
            } else if heard.elapsed() > PATIENCE {
                return Err(unavailable(format!(
                    "Kafka at {} sends no messages",
                    self.cluster.servers
                )));
            } else if is_interrupted() {
                return Err(Error::cancelled());
            }
        }
        self.fetcher = Some(fetcher);
        Ok(Polled { items, progress: self.reached.clone(), lag: self.lag(&ends) })
    }

    fn confirm(&mut self, reached: &Progress) -> Result<()> {
        match (&self.fetcher, self.cluster.property("group.id")) {
            (Some(fetcher), Some(_)) => fetcher
                .consumer
                .commit(&list_of(reached), CommitMode::Async)
                .map_err(|cause| self.cluster.fault(cause)),
            _ => Ok(()),
        }
    }

    fn has_news(&mut self) -> Result<bool> {
        self.offsets_at(Offset::End).map(|ends| self.lag(&ends) > 0)
    }
}
