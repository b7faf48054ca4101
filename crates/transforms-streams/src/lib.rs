//! Hop's transforms on Kafka, MQTT, a database's changes and event time, and the loop that runs them.

mod consumer;
mod debezium;
mod messages;
mod sinks;
mod sources;
mod stream;
mod window;

use penstock_hop_pipeline::Plugin;

pub use stream::{ClusterWorker, HopStreams, Report, Stream};

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<consumer::KafkaConsumer>(&["KafkaConsumer"]),
        Plugin::new::<debezium::BeamDebeziumInput>(&["BeamDebeziumInput"]),
        Plugin::new::<sinks::BeamKafkaProduce>(&["BeamKafkaProduce"]),
        Plugin::new::<sinks::BeamMqttOutput>(&["BeamMqttOutput"]),
        Plugin::new::<sinks::KafkaProducer>(&["KafkaProducerOutput"]),
        Plugin::new::<sources::BeamKafkaConsume>(&["BeamKafkaConsume"]),
        Plugin::new::<sources::BeamMqttInput>(&["BeamMqttInput"]),
        Plugin::new::<window::BeamTimestamp>(&["BeamTimestamp"]),
        Plugin::new::<window::BeamWindow>(&["BeamWindow"]),
    ]
}
