//! Beam Kafka consume and Beam MQTT input

use std::time::Duration;

use penstock_core::{
    Batch, Batches, Error, Failures, NodeContext, Output, Result, Source, Split, Splits, Task,
};
use penstock_feeds::kafka::{self, Start};
use penstock_feeds::{Feed, Message, ReadAhead, mqtt};
use penstock_hop_pipeline::{PlanContext, Purpose, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::messages::{Decoding, KafkaOption, MqttSettings, Part, cluster, kind_named};
use crate::stream::Shape;

/// Takes a message's time to the window, which drops the field.
pub const MESSAGE_TIME: &str = "penstock_message_time";

/// It gets a name for the server that stays until the stream is started afresh.
type Open = Box<dyn FnOnce(&str) -> Result<Box<dyn Feed<Message>>> + Send>;

/// What a source leaves for the stream that reads it.
pub struct Opener {
    pub open: Open,
    pub most_messages: Option<u64>,
    pub most_time: Option<Duration>,
}

pub fn limit(cx: &PlanContext, text: &str) -> Result<Option<u64>> {
    match cx.resolve(text).trim() {
        "" => Ok(None),
        text => text
            .parse()
            .map(|own| Some(own).filter(|own| *own > 0))
            .map_err(|_| Error::invalid(format!("{text:?} is no limit"))),
    }
}

/// The rows that the stream has polled for this run.
pub fn source_step(cx: &PlanContext, decoding: Decoding, opener: Opener) -> Result<Step> {
    cx.require_beam_source()?;
    let batches = match &cx.execution().step {
        Some(step) => step.take(cx.name()).unwrap_or_else(|| {
            step.keep(cx.name(), opener);
            Vec::new()
        }),
        None => require_stream(cx).map(|()| Vec::new())?,
    };
    let output = decoding.schema();
    Ok(Step::new(output.clone(), Task::source(Arrived { batches, decoding })).rejecting(output))
}

/// Outside a stream, such a transform can only be checked.
pub fn require_stream(cx: &PlanContext) -> Result<()> {
    Shape::of(&cx.execution().file)?.map(|shape| shape.runner(cx.execution())).transpose()?;
    match cx.execution().purpose == Purpose::Check && cx.execution().callers.is_empty() {
        true => Ok(()),
        false => Err(Error::unsupported(
            "a stream or a window in a preview, a test, or a pipeline that another pipeline calls",
        )
        .hint("run the pipeline by itself, or from a workflow")),
    }
}

struct Arrived {
    batches: Vec<Batch>,
    decoding: Decoding,
}

impl Source for Arrived {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        let Self { batches, decoding } = *self;
        Ok(Box::new(batches.into_iter().map(move |messages| {
            let decoding = decoding.clone();
            Ok(Box::new(move |out: &mut Output<'_>| {
                let mut failures = Failures::new();
                let rows = decoding.rows(&messages, &mut failures)?;
                out.cx().counters().input.add(rows.len());
                out.emit_checked(&rows, rows.clone(), failures)
            }) as Split)
        })))
    }
}

/// Reads Kafka topics without end. [Streams](streams.md) says how such a pipeline runs.
///
/// # Limits
///
/// - Avro messages and schema registries are not implemented.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamKafkaConsume {
    /// The servers.
    #[serde(rename = "bootstrap_servers")]
    #[schemars(extend("inject" = "bootstrap_servers"))]
    bootstrap_servers: String,
    /// The topics, with commas between them.
    #[serde(rename = "topics")]
    #[schemars(extend("inject" = "topics"))]
    topics: String,
    /// The group at whose offsets a new stream starts. They are kept current.
    #[serde(rename = "group_id")]
    #[schemars(extend("inject" = "group_id"))]
    group_id: String,
    /// The field with the key.
    #[serde(rename = "key_field")]
    #[schemars(extend("inject" = "key_field"))]
    key_field: String,
    /// The field with the message.
    #[serde(rename = "message_field")]
    #[schemars(extend("inject" = "message_field"))]
    message_field: String,
    /// `String` or `Binary`.
    #[serde(rename = "message_type")]
    #[schemars(extend("inject" = "message_type"))]
    message_type: String,
    /// Windows go by the message's time.
    #[serde(rename = "use_create_time")]
    #[schemars(extend("inject" = "use_create_time"))]
    use_create_time: bool,
    /// The same.
    #[serde(rename = "use_log_append_time")]
    #[schemars(extend("inject" = "use_log_append_time"))]
    use_log_append_time: bool,
    /// Skips the messages of transactions that have not committed.
    #[serde(rename = "restrict_to_committed")]
    #[schemars(extend("inject" = "restrict_to_committed"))]
    restrict_to_committed: bool,
    /// The client's properties.
    #[serde(rename = "config_options/config_option")]
    options: Vec<KafkaOption>,
}

impl Transform for BeamKafkaConsume {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let isolation =
            if self.restrict_to_committed { "read_committed" } else { "read_uncommitted" };
        let cluster = cluster(
            cx,
            &self.bootstrap_servers,
            &self.options,
            &[("group.id", &self.group_id), ("isolation.level", isolation)],
        )?;
        let start = if cluster.property("auto.offset.reset") == Some("earliest") {
            Start::Earliest
        } else {
            Start::Latest
        };
        let topics =
            Vec::from_iter(cx.resolve(&self.topics).split(',').map(|own| own.trim().to_owned()));
        let is_timed = (self.use_create_time || self.use_log_append_time)
            && cx.execution().file.transforms.iter().any(|own| own.plugin == "BeamWindow");
        let parts = [
            (Part::Key, &*self.key_field, ValueType::String),
            (Part::Value, &self.message_field, kind_named(&self.message_type)?),
            (Part::Time, if is_timed { MESSAGE_TIME } else { "" }, ValueType::Date),
        ];
        let open: Open = Box::new(move |_| {
            Ok(Box::new(ReadAhead::new(Box::new(kafka::Reader::new(cluster, topics, start)?))))
        });
        source_step(
            cx,
            Decoding::new(cx, parts),
            Opener { open, most_messages: None, most_time: None },
        )
    }
}

/// Reads an MQTT topic, which may have wildcards. [Streams](streams.md) says how such a pipeline runs.
///
/// # Differences from Hop
///
/// - The client keeps its name, so the broker holds its messages while it is away.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeamMqttInput {
    #[serde(rename = ".")]
    mqtt: MqttSettings,
    /// Ends after this many messages; 0 for never.
    #[serde(rename = "max_num_records")]
    #[schemars(extend("inject" = "max_num_records"))]
    max_num_records: String,
    /// Ends after this many seconds; 0 for never.
    #[serde(rename = "max_read_time")]
    #[schemars(extend("inject" = "max_read_time"))]
    max_read_time: String,
}

impl Transform for BeamMqttInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (broker, topic, client) =
            (self.mqtt.broker(cx)?, cx.resolve(&self.mqtt.topic), cx.resolve(&self.mqtt.client_id));
        let open: Open =
            Box::new(move |name| Ok(Box::new(mqtt::Reader::new(broker, client + name, topic))));
        let opener = Opener {
            open,
            most_messages: limit(cx, &self.max_num_records)?,
            most_time: limit(cx, &self.max_read_time)?.map(Duration::from_secs),
        };
        let field =
            if self.mqtt.payload_field.is_empty() { "message" } else { &self.mqtt.payload_field };
        source_step(
            cx,
            Decoding::new(cx, [(Part::Value, field, kind_named(&self.mqtt.payload_type)?)]),
            opener,
        )
    }
}
