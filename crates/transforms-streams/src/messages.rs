//! Messages as rows, and the settings that reach their servers.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, Float64Array, Int64Array, StringViewArray, TimestampMillisecondArray,
};
use arrow::compute::cast;
use penstock_core::{Batch, Error, Failure, Failures, Locator, Position, Result};
use penstock_feeds::kafka::Cluster;
use penstock_feeds::{Message, mqtt};
use penstock_hop_model::{Element, password};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Field, Schema, ValueType, binaries, integers, strings};
use schemars::JsonSchema;
use serde::Deserialize;

/// The columns of [`batch`], in order.
#[derive(Clone, Copy)]
pub enum Part {
    Key,
    Value,
    Topic,
    Partition,
    Offset,
    Time,
    Headers,
}

pub fn batch(messages: &[Message]) -> Batch {
    let all = || messages.iter();
    let header = |(name, value): &(String, Option<Vec<u8>>)| {
        let value = value.as_deref().map(String::from_utf8_lossy);
        serde_json::json!({"name": name, "value": value})
    };
    let columns: Vec<ArrayRef> =
        vec![
            Arc::new(BinaryViewArray::from_iter(all().map(|own| own.key.as_deref()))),
            Arc::new(BinaryViewArray::from_iter(all().map(|own| own.value.as_deref()))),
            Arc::new(StringViewArray::from_iter_values(all().map(|own| &*own.topic))),
            Arc::new(Int64Array::from_iter_values(all().map(|own| own.partition.into()))),
            Arc::new(Int64Array::from_iter_values(all().map(|own| own.offset))),
            Arc::new(Int64Array::from_iter_values(all().map(|own| own.millis))),
            Arc::new(StringViewArray::from_iter_values(all().map(|own| {
                serde_json::Value::from_iter(own.headers.iter().map(header)).to_string()
            }))),
        ];
    Batch::new(columns, messages.len())
}

struct Places(StringViewArray, Int64Array, Int64Array);

impl Locator for Places {
    fn locate(&self, row: usize) -> Position {
        Message::place(self.0.value(row), self.1.value(row), self.2.value(row))
    }
}

/// The fields that a transform makes of messages.
#[derive(Clone)]
pub struct Decoding(pub Vec<(Part, Field)>);

impl Decoding {
    /// Leaves out the parts without a name.
    pub fn new<'a>(
        cx: &PlanContext,
        parts: impl IntoIterator<Item = (Part, &'a str, ValueType)>,
    ) -> Self {
        Self(
            parts
                .into_iter()
                .filter(|own| !own.1.is_empty())
                .map(|(part, name, kind)| {
                    (part, Field::new(cx.resolve(name), kind).with_origin(cx.name()))
                })
                .collect(),
        )
    }

    pub fn schema(&self) -> Schema {
        self.0.iter().map(|(_, field)| field.clone()).collect()
    }

    pub fn rows(&self, messages: &Batch, failures: &mut Failures) -> Result<Batch> {
        let column = |part: Part| messages.column(part as usize);
        let places = Places(
            strings(column(Part::Topic))?.clone(),
            integers(column(Part::Partition))?.clone(),
            integers(column(Part::Offset))?.clone(),
        );
        let decode = |(part, field): &(Part, Field)| match part {
            Part::Key | Part::Value => decoded(column(*part), field, failures),
            Part::Time if field.kind == ValueType::Date => Ok(cast(
                &TimestampMillisecondArray::from_iter(integers(column(*part))?),
                &field.data_type(),
            )?),
            _ => Ok(column(*part).clone()),
        };
        Ok(Batch::new(self.0.iter().map(decode).collect::<Result<_>>()?, messages.len())
            .located(Arc::new(places)))
    }
}

/// Numbers are eight bytes, the highest first.
fn decoded(column: &ArrayRef, field: &Field, failures: &mut Failures) -> Result<ArrayRef> {
    let bytes = binaries(column)?;
    let eight = || bytes.iter().map(|own| <[u8; 8]>::try_from(own?).ok());
    let values: ArrayRef = match field.kind {
        ValueType::Integer => {
            Arc::new(Int64Array::from_iter(eight().map(|own| own.map(i64::from_be_bytes))))
        }
        ValueType::Number => {
            Arc::new(Float64Array::from_iter(eight().map(|own| own.map(f64::from_be_bytes))))
        }
        ValueType::Binary => column.clone(),
        _ => {
            Arc::new(StringViewArray::from_iter(bytes.iter().map(|own| str::from_utf8(own?).ok())))
        }
    };
    for row in (0..column.len()).filter(|&row| values.is_null(row) && column.is_valid(row)) {
        failures.push(
            Failure::new(row, format!("the bytes of {} are no {}", field.name, field.kind))
                .field(&field.name),
        );
    }
    Ok(values)
}

pub fn kind_named(name: &str) -> Result<ValueType> {
    match ValueType::parse(name).map(|own| own.or(ValueType::String)) {
        Some(
            kind @ (ValueType::String | ValueType::Integer | ValueType::Number | ValueType::Binary),
        ) => Ok(kind),
        _ => Err(Error::unsupported(format!("messages of the type {name}"))),
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KafkaOption {
    /// The name of a property of Kafka's client.
    #[serde(alias = "parameter")]
    #[serde(rename = "property")]
    #[schemars(extend("inject" = "property"))]
    property: String,
    /// Its value.
    #[serde(rename = "value")]
    #[schemars(extend("inject" = "value"))]
    value: String,
}

pub fn cluster(
    cx: &PlanContext,
    servers: &str,
    options: &[KafkaOption],
    more: &[(&str, &str)],
) -> Result<Cluster> {
    let option = |own: &KafkaOption| {
        Ok((
            cx.resolve(own.property.trim()),
            if own.property.contains("password") {
                password(cx.variables(), &own.value)?.expose().to_owned()
            } else {
                cx.resolve(own.value.trim())
            },
        ))
    };
    let more = more.iter().map(|(name, value)| ((*name).to_owned(), cx.resolve(value)));
    Cluster::new(
        &cx.resolve(servers),
        more.chain(options.iter().map(option).collect::<Result<Vec<_>>>()?),
    )
}

/// Older files keep the options in attributes.
pub fn upgrade_options(element: &mut Element) {
    for old in element.remove("advancedConfig/option") {
        let mut option = Element::new("option");
        ["property", "value"].iter().for_each(|name| option.set(name, attribute(&old, name)));
        element.ensure("options").push(option);
    }
}

pub fn attribute(element: &Element, name: &str) -> String {
    let tree =
        penstock_documents::xml::Tree::parse(element.to_xml().trim_start()).unwrap_or_default();
    tree.nodes.into_iter().find(|own| own.name == name).map(|own| own.value).unwrap_or_default()
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MqttSettings {
    /// `tcp://host:port` or `ssl://host:port`.
    #[serde(rename = "server_uri")]
    #[schemars(extend("inject" = "server_uri"))]
    server_uri: String,
    /// The user.
    #[serde(rename = "username")]
    #[schemars(extend("inject" = "username"))]
    username: String,
    /// The password.
    #[serde(rename = "password")]
    #[schemars(extend("inject" = "password"))]
    password: String,
    /// The quality of service, from 0 to 2; 1 by default. Hop has no such setting.
    #[serde(rename = "qos")]
    #[schemars(extend("inject" = "qos"))]
    qos: Option<u8>,
    /// The topic.
    #[serde(rename = "topic")]
    #[schemars(extend("inject" = "topic"))]
    pub topic: String,
    /// The start of the client's name.
    #[serde(rename = "client_id")]
    #[schemars(extend("inject" = "client_id"))]
    pub client_id: String,
    /// The field with the message.
    #[serde(rename = "payload_field")]
    #[schemars(extend("inject" = "payload_field"))]
    pub payload_field: String,
    /// `String` or `Binary`.
    #[serde(rename = "payload_type")]
    #[schemars(extend("inject" = "payload_type"))]
    pub payload_type: String,
}

impl MqttSettings {
    pub fn broker(&self, cx: &PlanContext) -> Result<mqtt::Broker> {
        Ok(mqtt::Broker {
            uri: cx.resolve(&self.server_uri),
            user: cx.resolve(&self.username),
            password: password(cx.variables(), &self.password)?,
            quality: self.qos.unwrap_or(1),
        })
    }
}
