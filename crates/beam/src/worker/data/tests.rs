use std::sync::Arc;
use std::time::Duration;

use penstock_core::Error;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::inbound::REMEMBERED_IDS;
use super::*;
use crate::worker::link::Listener;

const NEVER: Duration = Duration::from_secs(3600);

fn rows() -> StreamId {
    StreamId::elements("t")
}

fn timers() -> StreamId {
    StreamId { transform: "t".into(), timer_family: Some("f".into()) }
}

fn piece(stream: StreamId, bytes: &'static str) -> Chunk {
    Chunk { stream, bytes: bytes.into(), is_last: false }
}

fn end(stream: StreamId) -> Chunk {
    Chunk { stream, bytes: Bytes::new(), is_last: true }
}

fn message<const N: usize>(chunks: [(&str, Chunk); N]) -> Elements {
    let mut message = Elements::default();
    chunks.into_iter().for_each(|(id, chunk)| chunk.add_to(&mut message, id));
    message
}

fn aggregator(bytes: usize, interval: Duration) -> (Aggregator, UnboundedReceiver<Elements>) {
    let (sender, sent) = unbounded_channel();
    (Aggregator::new("1", [rows(), timers()], sender, FlushLimits { bytes, interval }), sent)
}

#[tokio::test]
async fn data_may_come_before_its_receiver_and_mixed_with_that_of_others() {
    let inbound = Arc::new(Inbound::default());
    let mut first = inbound.register("1").unwrap();
    inbound.receive(message([
        ("2", piece(rows(), "early")),
        ("1", piece(rows(), "a")),
        ("1", piece(timers(), "b")),
    ]));
    let mut second = inbound.register("2").unwrap();
    inbound.receive(message([("2", end(rows()))]));
    assert_eq!(second.next().await.unwrap(), piece(rows(), "early"));
    assert_eq!(second.next().await.unwrap(), end(rows()));
    assert_eq!(first.next().await.unwrap(), piece(rows(), "a"));
    assert_eq!(first.next().await.unwrap(), piece(timers(), "b"));
}

#[test]
fn an_id_has_one_receiver_until_it_unregisters() {
    let inbound = Arc::new(Inbound::default());
    let receiver = inbound.register("1").unwrap();
    assert!(inbound.register("1").is_err());
    receiver.unregister();
    assert!(inbound.register("1").is_ok());
}

#[tokio::test]
async fn a_failed_receiver_poisons_its_id_and_no_other() {
    let inbound = Arc::new(Inbound::default());
    let mut healthy = inbound.register("2").unwrap();
    drop(inbound.register("1").unwrap());
    let late = Bytes::from(b"late".to_vec());
    let chunk = Chunk { stream: rows(), bytes: late.clone(), is_last: false };
    inbound.receive(message([("1", chunk), ("2", piece(rows(), "a"))]));
    assert!(late.is_unique(), "the late data is still held");
    assert!(inbound.register("1").is_err());
    assert_eq!(healthy.next().await.unwrap(), piece(rows(), "a"));
}

#[test]
fn only_the_latest_poisoned_ids_are_remembered() {
    let inbound = Arc::new(Inbound::default());
    (0..=REMEMBERED_IDS).for_each(|id| inbound.poison(&id.to_string()));
    assert!(inbound.register("1").is_err());
    assert!(inbound.register("0").is_ok());
}

#[tokio::test]
async fn a_lost_stream_fails_present_and_future_receivers() {
    let inbound = Arc::new(Inbound::default());
    let mut receiver = inbound.register("1").unwrap();
    inbound.close(Error::failed("gone"));
    assert_eq!(receiver.next().await.unwrap_err().message, "gone");
    assert_eq!(inbound.register("2").err().unwrap().message, "gone");
}

#[tokio::test]
async fn the_element_that_passes_the_size_flushes_data_and_timers_uncut() {
    let (output, mut sent) = aggregator(4, NEVER);
    output.write(&rows(), b"ab").unwrap();
    output.write(&timers(), b"cd").unwrap();
    assert!(sent.is_empty());
    output.write(&rows(), b"efg").unwrap();
    let flushed = message([("1", piece(rows(), "abefg")), ("1", piece(timers(), "cd"))]);
    assert!(sent.try_recv().unwrap() == flushed);
}

#[tokio::test]
async fn time_flushes_and_rules_out_embedding() {
    let (output, mut sent) = aggregator(100, Duration::from_millis(5));
    output.write(&rows(), b"a").unwrap();
    assert!(sent.recv().await.unwrap() == message([("1", piece(rows(), "a"))]));
    assert!(output.finish(true).unwrap().is_none());
    assert!(sent.recv().await.unwrap() == message([("1", end(rows())), ("1", end(timers()))]));
    assert!(sent.recv().await.is_none());
}

#[tokio::test]
async fn every_stream_ends_once_in_the_response_if_allowed_or_else_on_the_stream() {
    let all = message([("1", piece(rows(), "a")), ("1", end(rows())), ("1", end(timers()))]);
    for may_embed in [true, false] {
        let (output, mut sent) = aggregator(100, NEVER);
        output.write(&rows(), b"a").unwrap();
        assert!(output.finish(may_embed).unwrap() == may_embed.then(|| all.clone()));
        assert!(sent.recv().await == (!may_embed).then(|| all.clone()));
        assert!(sent.recv().await.is_none());
    }
}

#[tokio::test]
async fn a_failed_bundle_ends_no_stream() {
    let (output, mut sent) = aggregator(100, NEVER);
    output.write(&rows(), b"a").unwrap();
    assert!(output.write(&StreamId::elements("other"), b"a").is_err());
    drop(output);
    assert!(sent.recv().await.is_none());
}

#[tokio::test]
async fn a_bundle_without_outputs_embeds_and_sends_nothing() {
    let (sender, mut sent) = unbounded_channel();
    let output = Aggregator::new("1", [], sender, FlushLimits::default());
    assert!(output.finish(true).unwrap().is_none());
    assert!(sent.recv().await.is_none());
}
