//! Kafka consumer

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_core::{
    Batch, Batches, Code, Emitter, Error, Failure, Failures, Operator, Output, Place, Result, Run,
    RunState, Stateful, Task, blocking,
};
use penstock_feeds::kafka::{Cluster, Member};
use penstock_feeds::{Message, is_unavailable};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{
    Host, Launch, Override, Pipeline, Plan, PlanContext, Purpose, Step, Transform,
};
use penstock_hop_values::{Schema, ValueType};
use penstock_transforms_compose::child;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::messages::{
    self, Decoding, KafkaOption, Part, attribute, cluster, kind_named, upgrade_options,
};
use crate::sources::limit;

const WAIT: Duration = Duration::from_millis(100);

/// Reads Kafka topics as a member of a group, and runs a pipeline on each batch of messages. The
/// offsets are committed after it, so each message is handled at least once.
///
/// # Differences from Hop
///
/// - The pipeline starts afresh for each batch, and its files appear when that batch ends.
/// - With an error hop, a batch of any size that fails goes there whole.
///
/// # Limits
///
/// - Files that are written after this transform appear only when the run ends. Write them in the pipeline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KafkaConsumer {
    /// The servers.
    #[serde(rename = "directBootstrapServers")]
    #[schemars(extend("inject" = "DIRECT_BOOTSTRAP_SERVERS"))]
    servers: String,
    /// The topics.
    #[serde(rename = "topic")]
    #[schemars(extend("inject" = "TOPICS"))]
    topics: Vec<String>,
    /// The group.
    #[serde(rename = "consumerGroup")]
    #[schemars(extend("inject" = "consumerGroup"))]
    group: String,
    /// The pipeline, whose Injector gets the messages.
    #[serde(rename = "pipelinePath")]
    #[schemars(extend("inject" = "pipelinePath"))]
    pipeline: String,
    /// Its transform whose rows this one gives.
    #[serde(rename = "subTransform")]
    #[schemars(extend("inject" = "subTransform"))]
    exit: String,
    /// The most messages of a batch.
    #[serde(rename = "batchSize")]
    #[schemars(extend("inject" = "numMessages"))]
    batch_size: String,
    /// Has no effect: a batch holds what has arrived.
    #[serde(rename = "batchDuration")]
    #[schemars(extend("inject" = "duration"))]
    batch_duration: String,
    /// Has no effect.
    #[serde(rename = "AUTO_COMMIT")]
    #[schemars(extend("inject" = "AUTO_COMMIT"))]
    auto_commit: bool,
    /// Ends when no message comes.
    #[serde(rename = "stopWhenIdle")]
    #[schemars(extend("inject" = "STOP_WHEN_IDLE"))]
    stops_when_idle: bool,
    /// For this many milliseconds.
    #[serde(rename = "maxIdleTimeMs")]
    #[schemars(extend("inject" = "MAX_IDLE_TIME_MS"))]
    idle_time: String,
    /// Ends after this many milliseconds.
    #[serde(rename = "maxConsumeDurationMs")]
    #[schemars(extend("inject" = "MAX_CONSUME_DURATION_MS"))]
    most_time: String,
    /// The field with the key.
    #[serde(rename = "keyField/outputName")]
    #[schemars(extend("inject" = "KEY.OUTPUT_NAME"))]
    key: Option<String>,
    /// `String`, `Integer`, `Number` or `Binary`.
    #[serde(rename = "keyField/type")]
    #[schemars(extend("inject" = "KEY.TYPE"))]
    key_type: String,
    /// The field with the message.
    #[serde(rename = "messageField/outputName")]
    #[schemars(extend("inject" = "MESSAGE.OUTPUT_NAME"))]
    message: Option<String>,
    /// Its type.
    #[serde(rename = "messageField/type")]
    #[schemars(extend("inject" = "MESSAGE.TYPE"))]
    message_type: String,
    /// The field with the topic.
    #[serde(rename = "topicField/outputName")]
    #[schemars(extend("inject" = "TOPIC.OUTPUT_NAME"))]
    topic: Option<String>,
    /// The field with the partition.
    #[serde(rename = "partitionField/outputName")]
    #[schemars(extend("inject" = "PARTITION.OUTPUT_NAME"))]
    partition: Option<String>,
    /// The field with the offset.
    #[serde(rename = "offsetField/outputName")]
    #[schemars(extend("inject" = "OFFSET.OUTPUT_NAME"))]
    offset: Option<String>,
    /// The field with the time, in milliseconds since 1970.
    #[serde(rename = "timestampField/outputName")]
    #[schemars(extend("inject" = "TIMESTAMP.OUTPUT_NAME"))]
    timestamp: Option<String>,
    /// The field with the headers, as JSON.
    #[serde(rename = "headersField/outputName")]
    #[schemars(extend("inject" = "HEADERS.OUTPUT_NAME"))]
    headers: String,
    /// Has no effect.
    #[serde(rename = "executionInformationLocation")]
    #[schemars(extend("inject" = "executionInformationLocation"))]
    information_location: String,
    /// Has no effect.
    #[serde(rename = "executionDataProfile")]
    #[schemars(extend("inject" = "executionDataProfile"))]
    data_profile: String,
    /// The client's properties.
    #[serde(rename = "options/option")]
    options: Vec<KafkaOption>,
}

impl Transform for KafkaConsumer {
    fn upgrade(element: &mut Element) {
        upgrade_options(element);
        for old in element.remove("OutputField") {
            let field = format!("{}Field", attribute(&old, "kafkaName"));
            element.set(&format!("{field}/outputName"), old.value());
            element.set(&format!("{field}/type"), attribute(&old, "type"));
        }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let parts = [
            (Part::Key, self.key.as_deref().unwrap_or("Key"), kind_named(&self.key_type)?),
            (
                Part::Value,
                self.message.as_deref().unwrap_or("Message"),
                kind_named(&self.message_type)?,
            ),
            (Part::Topic, self.topic.as_deref().unwrap_or("Topic"), ValueType::String),
            (Part::Partition, self.partition.as_deref().unwrap_or("Partition"), ValueType::Integer),
            (Part::Offset, self.offset.as_deref().unwrap_or("Offset"), ValueType::Integer),
            (Part::Time, self.timestamp.as_deref().unwrap_or("Timestamp"), ValueType::Integer),
            (Part::Headers, &self.headers, ValueType::String),
        ];
        let (decoding, path) = (Decoding::new(cx, parts), cx.path(&self.pipeline)?);
        let pipeline = cx.host().pipeline(&path)?;
        let entry = pipeline
            .file
            .transforms
            .iter()
            .find(|own| own.plugin == "Injector")
            .ok_or_else(|| Error::invalid("the pipeline has no Injector"))?
            .name
            .clone();
        let mut launch = child::launch(cx, "");
        child::apply_defaults(&pipeline.file.parameters, &mut launch.variables, |_| false);
        let handler = Handler {
            host: cx.host().clone(),
            pipeline,
            launch,
            entry,
            exit: cx.resolve(&self.exit),
            fields: decoding.schema(),
        };
        let look = || handler.plan(Vec::new(), Arc::default(), Purpose::Check).ok();
        let plan = child::look_ahead(look).ok_or_else(|| {
            Error::invalid("the pipeline cannot be planned, or lacks the transform to read from")
        })?;
        plan.refusals().find(|own| own.code == Code::Unsupported).cloned().map_or(Ok(()), Err)?;
        let output = plan.schema_of(&handler.exit).map_or_else(Schema::new, |own| {
            Schema::verbatim(own.iter().map(|field| field.clone().with_fresh_id()).collect())
        });
        let consuming = Consuming {
            cluster: cluster(cx, &self.servers, &self.options, &[])?,
            group: if self.group.is_empty() {
                "Apache Hop".to_owned()
            } else {
                cx.resolve(&self.group)
            },
            topics: self.topics.iter().map(|own| cx.resolve(own)).collect(),
            most: limit(cx, &self.batch_size)?.unwrap_or(1000) as usize,
            idle_time: self
                .stops_when_idle
                .then(|| limit(cx, &self.idle_time))
                .transpose()?
                .map(|own| Duration::from_millis(own.unwrap_or(500))),
            most_time: limit(cx, &self.most_time)?.map(Duration::from_millis),
            has_error_hop: cx.has_error_hop(),
            decoding,
            handler,
        };
        let rejects = consuming.decoding.schema();
        Ok(Step::new(output, Task::operator(consuming))
            .rejecting(rejects)
            .with_effects()
            .placed(Place::Endless))
    }
}

struct Handler {
    host: Arc<Host>,
    pipeline: Arc<Pipeline>,
    launch: Launch,
    entry: String,
    exit: String,
    fields: Schema,
}

impl Handler {
    fn plan(
        &self,
        rows: Vec<Batch>,
        results: Arc<Mutex<Vec<Batch>>>,
        purpose: Purpose,
    ) -> Result<Plan> {
        let fields = self.fields.clone();
        let inject: Override =
            Arc::new(move |_| Ok(Step::new(fields.clone(), Task::rows(rows.clone()))));
        let collect: Override = Arc::new(move |cx| {
            cx.main().read_all();
            Ok(Step::new(Schema::new(), Task::stateful(Collector(results.clone()))))
        });
        let taps = Vec::from_iter((!self.exit.is_empty()).then(|| (self.exit.clone(), collect)));
        Plan::new(
            &self.host,
            &self.pipeline,
            Launch {
                replacements: vec![(self.entry.clone(), inject)],
                taps,
                purpose,
                ..child::refreshed(&self.launch)
            },
        )
    }

    fn run(&self, rows: Batch, run: &Arc<Run>) -> Result<Vec<Batch>> {
        let results = Arc::new(Mutex::default());
        let finished =
            self.plan(vec![rows], results.clone(), Purpose::Run)?.run(&child::start(run)?);
        finished.error.map_or_else(|| Ok(std::mem::take(&mut *results.lock())), Err)
    }
}

/// Keeps its rows, in order.
pub struct Collector(pub Arc<Mutex<Vec<Batch>>>);

impl Stateful for Collector {
    fn push(&mut self, batch: Batch, _: &mut Output<'_>) -> Result<()> {
        self.0.lock().push(batch);
        Ok(())
    }
}

struct Consuming {
    cluster: Cluster,
    group: String,
    topics: Vec<String>,
    most: usize,
    idle_time: Option<Duration>,
    most_time: Option<Duration>,
    has_error_hop: bool,
    decoding: Decoding,
    handler: Handler,
}

impl Operator for Consuming {
    fn run(self: Box<Self>, _: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let (member, cx) =
            (Member::join(self.cluster.clone(), &self.group, &self.topics)?, out.cx().clone());
        let (started, mut busy) = (Instant::now(), Instant::now());
        // The client reconnects by itself.
        let bear = |done: Result<()>| match done {
            Err(error) if is_unavailable(&error) => {
                cx.warn(Error::warning(&error.message));
                Ok(())
            }
            other => other,
        };
        while cx.run().state() < RunState::Draining
            && self.most_time.is_none_or(|own| started.elapsed() < own)
            && self.idle_time.is_none_or(|own| busy.elapsed() < own)
        {
            let mut messages = Vec::new();
            bear(blocking(|| member.poll(self.most, WAIT, &mut messages)))?;
            if !messages.is_empty() {
                self.handle(&messages, out)?;
                bear(blocking(|| member.commit()))?;
            }
            if !messages.is_empty() || !member.has_partitions() {
                busy = Instant::now();
            }
        }
        cx.run().check()
    }
}

impl Consuming {
    fn handle(&self, messages: &[Message], out: &mut Emitter) -> Result<()> {
        let mut failures = Failures::new();
        let rows = self.decoding.rows(&messages::batch(messages), &mut failures)?;
        out.cx().counters().input.add(rows.len());
        if !self.has_error_hop {
            failures.check(&rows)?;
        }
        match blocking(|| {
            self.handler.run(rows.filter(&failures.survivors(rows.len()))?, out.cx().run())
        }) {
            Ok(results) => results.into_iter().try_for_each(|own| out.emit(own))?,
            Err(error) if !self.has_error_hop || error.code == Code::Cancelled => {
                return Err(error);
            }
            Err(error) => (0..rows.len())
                .for_each(|row| failures.push(Failure::new(row, &error.message).code("KAFKA001"))),
        }
        if failures.is_empty() { Ok(()) } else { out.defer(move |out| out.reject(&rows, failures)) }
    }
}
