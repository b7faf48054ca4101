//! Kafka, through librdkafka.

mod fetcher;
mod group;
mod reader;
mod writer;

use std::collections::BTreeMap;

use penstock_core::{Error, Result, Secret};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaErrorCode as Kind;
use rdkafka::{ClientConfig, config::RDKafkaLogLevel};

pub use self::group::Member;
pub use self::reader::{Reader, Start};
pub use self::writer::Writer;
use crate::unavailable;

/// These tune Java's client alone, or are ours to set.
const IGNORED: [&str; 11] = [
    "max.poll.records",
    "key.deserializer",
    "value.deserializer",
    "key.serializer",
    "value.serializer",
    "buffer.memory",
    "max.block.ms",
    "fetch.max.wait.ms",
    "enable.auto.commit",
    "ssl.truststore.type",
    "ssl.truststore.password",
];

/// A client's properties, under Java's names or librdkafka's.
#[derive(Clone)]
pub struct Cluster {
    servers: String,
    properties: BTreeMap<String, String>,
}

impl Cluster {
    pub fn new(servers: &str, options: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        if servers.trim().is_empty() {
            return Err(Error::invalid("no Kafka server is given"));
        }
        let mut properties = BTreeMap::new();
        for (name, value) in options
            .into_iter()
            .filter(|(name, value)| !value.is_empty() && !IGNORED.contains(&name.as_str()))
        {
            let mut set = |name: &str, value: &str| {
                let _masked = name.contains("password").then(|| Secret::new(value));
                properties.insert(name.to_owned(), value.to_owned());
            };
            let quoted = |key: &str| {
                value
                    .split_once(key)
                    .and_then(|(_, rest)| rest.split('"').nth(1))
                    .unwrap_or_default()
            };
            match name.as_str() {
                "sasl.jaas.config" => ["username", "password"]
                    .iter()
                    .for_each(|key| set(&format!("sasl.{key}"), quoted(&format!("{key}=")))),
                "ssl.truststore.location"
                    if !value.ends_with(".jks") && !value.ends_with(".p12") =>
                {
                    set("ssl.ca.location", &value)
                }
                "ssl.truststore.location" => {
                    return Err(Error::unsupported("Java's trust stores")
                        .hint("name a PEM file of certificates"));
                }
                name => set(name, &value),
            }
        }
        Ok(Self { servers: servers.trim().to_owned(), properties })
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    /// The user's properties come after `usual`, and before `fixed`.
    fn config(&self, usual: &[(&str, &str)], fixed: &[(&str, &str)]) -> ClientConfig {
        let own = self.properties.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", &self.servers)
            .set("reconnect.backoff.max.ms", "1000")
            .set_log_level(RDKafkaLogLevel::Emerg);
        usual
            .iter()
            .copied()
            .chain(own)
            .chain(fixed.iter().copied())
            .for_each(|(name, value)| _ = config.set(name, value));
        config
    }

    fn fault(&self, cause: KafkaError) -> Error {
        let text = format!("Kafka at {}: {cause}", self.servers);
        match (cause.rdkafka_error_code(), &cause) {
            // Its own message would show the value.
            (_, KafkaError::ClientConfig(_, _, name, _)) => Error::invalid(format!(
                "the Kafka property {name} is unknown, or cannot have its value"
            )),
            (_, KafkaError::ClientCreation(_)) => Error::invalid(text),
            (Some(Kind::AutoOffsetReset | Kind::OffsetOutOfRange), _) => {
                Error::failed(format!("messages were deleted before they were read; {text}"))
                    .condition(LOST)
            }
            (
                Some(
                    Kind::Authentication
                    | Kind::SaslAuthenticationFailed
                    | Kind::SSL
                    | Kind::TopicAuthorizationFailed
                    | Kind::GroupAuthorizationFailed
                    | Kind::ClusterAuthorizationFailed
                    | Kind::TransactionalIdAuthorizationFailed
                    | Kind::MessageSizeTooLarge
                    | Kind::InvalidTopic
                    | Kind::InvalidRecord,
                ),
                _,
            ) => Error::failed(text),
            _ => unavailable(text),
        }
    }
}

const LOST: &str = "KAFKA_DATA_LOSS";
