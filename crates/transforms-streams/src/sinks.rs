//! Kafka producer, Beam Kafka produce and Beam MQTT output

use std::sync::Arc;

use penstock_core::{
    Batch, Batches, Emitter, Error, Operator, Result, Task, WriteMode, blocking, inputs,
};
use penstock_feeds::kafka::{self, Cluster};
use penstock_feeds::{Message, Outlet, mqtt};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{Column, PlanContext, Step, StreamStep, Transform};
use penstock_hop_values::{Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::messages::{KafkaOption, MqttSettings, cluster, upgrade_options};

/// Sends a message for each row, and passes the rows on.
///
/// # Differences from Hop
///
/// - A message that Kafka does not take fails the run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KafkaProducer {
    /// The servers.
    #[serde(rename = "directBootstrapServers")]
    #[schemars(extend("inject" = "DIRECT_BOOTSTRAP_SERVERS"))]
    servers: String,
    /// The client's name.
    #[serde(rename = "clientId")]
    #[schemars(extend("inject" = "CLIENT_ID"))]
    client: String,
    /// The topic.
    #[serde(rename = "topic")]
    #[schemars(extend("inject" = "TOPIC"))]
    topic: String,
    /// Takes it from a field.
    #[serde(rename = "topicInField")]
    #[schemars(extend("inject" = "TOPIC_IN_FIELD"))]
    is_topic_in_field: bool,
    /// That field.
    #[serde(rename = "topicField")]
    #[schemars(extend("inject" = "TOPIC_FIELD"))]
    topic_field: String,
    /// The field with the key.
    #[serde(rename = "keyField")]
    #[schemars(extend("inject" = "KEY_FIELD"))]
    key_field: String,
    /// The field with the message: a String, a Binary, or a number as eight bytes.
    #[serde(rename = "messageField")]
    #[schemars(extend("inject" = "MESSAGE_FIELD"))]
    message_field: String,
    /// The field with the headers, as a JSON array of objects with `name` and `value`.
    #[serde(rename = "headersField")]
    #[schemars(extend("inject" = "HEADERS_FIELD"))]
    headers_field: String,
    /// The client's properties.
    #[serde(rename = "options/option")]
    options: Vec<KafkaOption>,
}

impl Transform for KafkaProducer {
    fn upgrade(element: &mut Element) {
        upgrade_options(element);
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let server = Server::Kafka(cluster(
            cx,
            &self.servers,
            &self.options,
            &[("client.id", &self.client)],
        )?);
        let topics = self.is_topic_in_field.then(|| text(cx, &self.topic_field)).transpose()?;
        let columns = [
            optional(cx, &self.key_field)?,
            Some(cx.main().column(&cx.resolve(&self.message_field))?),
            topics,
            optional(cx, &self.headers_field)?,
        ];
        Sending::step(cx, server, &self.topic, columns)
    }
}

/// Sends a message for each row. In a stream, a reader of committed messages sees each once.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamKafkaProduce {
    /// The servers.
    #[serde(rename = "bootstrap_servers")]
    #[schemars(extend("inject" = "bootstrap_servers"))]
    bootstrap_servers: String,
    /// The topic.
    #[serde(rename = "topic")]
    #[schemars(extend("inject" = "topic"))]
    topic: String,
    /// The field with the key.
    #[serde(rename = "key_field")]
    #[schemars(extend("inject" = "key_field"))]
    key_field: String,
    /// The field with the message.
    #[serde(rename = "message_field")]
    #[schemars(extend("inject" = "message_field"))]
    message_field: String,
    /// The client's properties.
    #[serde(rename = "config_options/config_option")]
    options: Vec<KafkaOption>,
}

impl Transform for BeamKafkaProduce {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let server = Server::Kafka(cluster(cx, &self.bootstrap_servers, &self.options, &[])?);
        Sending::step(
            cx,
            server,
            &self.topic,
            [optional(cx, &self.key_field)?, Some(text(cx, &self.message_field)?), None, None],
        )
    }
}

/// Publishes a message for each row, at least once.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamMqttOutput {
    #[serde(rename = ".")]
    mqtt: MqttSettings,
    /// The broker keeps the last message for new subscribers.
    #[serde(rename = "retained")]
    #[schemars(extend("inject" = "retained"))]
    retained: bool,
}

impl Transform for BeamMqttOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let kind = if self.mqtt.payload_type.eq_ignore_ascii_case("binary") {
            ValueType::Binary
        } else {
            ValueType::String
        };
        let values =
            cx.main().column(&cx.resolve(&self.mqtt.payload_field))?.as_type(cx.rules(), kind)?;
        Sending::step(
            cx,
            Server::Mqtt(self.mqtt.broker(cx)?, self.retained),
            &self.mqtt.topic,
            [None, Some(values), None, None],
        )
    }
}

fn text(cx: &PlanContext, name: &str) -> Result<Column> {
    cx.main().column(&cx.resolve(name))?.as_type(cx.rules(), ValueType::String)
}

fn optional(cx: &PlanContext, name: &str) -> Result<Option<Column>> {
    (!name.is_empty()).then(|| text(cx, name)).transpose()
}

enum Server {
    Kafka(Cluster),
    /// With whether messages are retained.
    Mqtt(mqtt::Broker, bool),
}

struct Sending {
    server: Server,
    topic: Arc<str>,
    /// The key, the value, the topic and the headers.
    columns: [Option<Column>; 4],
    step: Option<StreamStep>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: Option<String>,
}

impl Sending {
    fn step(
        cx: &PlanContext,
        server: Server,
        topic: &str,
        columns: [Option<Column>; 4],
    ) -> Result<Step> {
        let sending = Self {
            server,
            topic: cx.resolve(topic).into(),
            columns,
            step: cx.execution().step.clone(),
        };
        Ok(Step::new(cx.input().clone(), Task::operator(sending)).with_effects())
    }

    fn messages(&self, batch: &Batch) -> Result<Vec<Message>> {
        let arrays = self
            .columns
            .iter()
            .map(|own| {
                own.as_ref()
                    .map(|own| own.values(batch).map(|array| (array, own.field().kind)))
                    .transpose()
            })
            .collect::<Result<Vec<_>>>()?;
        let message = |row: usize| {
            let bytes = |at: usize| match arrays[at]
                .as_ref()
                .map_or(Ok(Value::Null), |(array, kind)| Value::at(array, *kind, row))?
            {
                Value::Null => Ok(None),
                Value::String(own) => Ok(Some(own.into_bytes())),
                Value::Binary(own) => Ok(Some(own)),
                Value::Integer(own) => Ok(Some(own.to_be_bytes().into())),
                Value::Number(own) => Ok(Some(own.to_be_bytes().into())),
                other => Err(Error::bad_value(format!("a {} cannot be a message", other.kind()))),
            };
            let topic: Arc<str> = if arrays[2].is_some() {
                String::from_utf8_lossy(&bytes(2)?.unwrap_or_default()).into()
            } else {
                self.topic.clone()
            };
            let headers = bytes(3)?
                .filter(|own| !own.trim_ascii().is_empty())
                .map(|own| serde_json::from_slice::<Vec<Header>>(&own))
                .transpose();
            let headers = headers.map_err(|cause| {
                Error::bad_value(format!(
                    "the headers are no JSON array of names and values: {cause}"
                ))
            })?;
            if topic.is_empty() {
                return Err(Error::bad_value("a row has no topic"));
            }
            let headers = headers
                .into_iter()
                .flatten()
                .map(|own| (own.name, own.value.map(String::into_bytes)))
                .collect();
            Ok(Message {
                key: bytes(0)?.filter(|own| !own.is_empty()),
                value: bytes(1)?,
                headers,
                topic,
                ..Message::default()
            })
        };
        (0..batch.len())
            .map(|row| message(row).map_err(|error| error.in_data(batch.position(row))))
            .collect()
    }

    fn send_all(
        &self,
        input: Batches,
        mut outlet: Option<&mut dyn Outlet>,
        out: &mut Emitter,
    ) -> Result<()> {
        for batch in input {
            let batch = batch?;
            if let Some(outlet) = &mut outlet {
                let messages = self.messages(&batch)?;
                blocking(|| {
                    messages
                        .iter()
                        .try_for_each(|own| outlet.send(own))
                        .and_then(|()| outlet.flush())
                })?;
                out.cx().counters().output.add(batch.len());
            }
            out.emit(batch)?;
        }
        Ok(())
    }
}

impl Operator for Sending {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut input] = inputs(all)?;
        let Some(first) = input.next().transpose()? else { return Ok(()) };
        let (topic, input) = (
            self.messages(&first.slice(0, 1))?.remove(0).topic,
            Box::new([Ok(first)].into_iter().chain(input)),
        );
        let (cluster, step) = match (&self.server, self.step.clone()) {
            (Server::Mqtt(broker, retains), _) => {
                return self.send_all(input, Some(&mut mqtt::Writer::new(broker, *retains)?), out);
            }
            (Server::Kafka(cluster), None) => {
                return self.send_all(input, Some(&mut kafka::Writer::new(cluster.clone())?), out);
            }
            (Server::Kafka(cluster), Some(step)) => (cluster, step),
        };
        // Writers of one name would shut each other out.
        let name = match out.cx().owner().copy {
            0 => format!("penstock-{}-{}", step.stream, out.cx().owner().name),
            copy => format!("penstock-{}.{copy}-{}", step.stream, out.cx().owner().name),
        };
        let ledger = if self.topic.is_empty() { &topic } else { &self.topic };
        let mut writer: kafka::Writer = step.take(&name).map_or_else(
            || blocking(|| kafka::Writer::transactional(cluster.clone(), &name, ledger)),
            Ok,
        )?;
        if writer.last_committed() >= Some(step.number) {
            return self.send_all(input, None, out);
        }
        // A repeat of this run has the same first row, and so looks for its number there.
        writer.count_on(ledger);
        writer.begin()?;
        self.send_all(input, Some(&mut writer), out)?;
        // It commits with the run's files, when all else has succeeded.
        let key = std::path::PathBuf::from(format!("kafka://{name}"));
        let commit = move |_| writer.commit(step.number).map(|()| step.keep(&name, writer));
        out.cx().run().files().open_for_upload(&key, WriteMode::Replace, Box::new(commit)).map(drop)
    }
}
