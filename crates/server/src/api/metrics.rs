//! The server's state, for Prometheus.

use std::sync::atomic::AtomicU64;

use penstock_control::{Job, Refusal, Result, Version};
use penstock_rest::Prometheus;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::Server;

type Labels = Vec<(&'static str, String)>;

pub fn gather(server: &Server) -> Result<Prometheus> {
    let mut registry = Registry::with_prefix("penstock");
    let (jobs, versions, live, usage) = server.read(|records| {
        let counts = (records.count_by_state::<Job>()?, records.count_by_state::<Version>()?);
        Ok((counts.0, counts.1, records.live_jobs()?, records.usage()?))
    })?;
    let mut gauge = |name: &str, help: &str, values: Vec<(Labels, f64)>| {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        values.iter().for_each(|(labels, value)| _ = family.get_or_create(labels).set(*value));
        registry.register(name, help, family);
    };
    let by_state = |counts: Vec<(String, i64)>| {
        Vec::from_iter(
            counts.into_iter().map(|(state, count)| (vec![("state", state)], count as f64)),
        )
    };
    gauge("jobs", "Jobs that are kept, by state", by_state(jobs));
    gauge("versions", "Pipeline versions, by state", by_state(versions));
    let handles = server.handles.lock().clone();
    let taken: u32 = handles.values().map(|handle| handle.units).sum();
    let units = [("taken", taken), ("free", server.configuration.units.saturating_sub(taken))];
    gauge(
        "units",
        "Units of capacity",
        by_state(units.map(|(state, own)| (state.to_owned(), own.into())).into()),
    );
    let streams = live
        .iter()
        .filter_map(|job| Some((job.pipeline.clone(), handles.get(&job.id)?.sample()?.stream?)));
    let streams = Vec::from_iter(streams);
    let each = |value: fn(&penstock_control::protocol::StreamMetrics) -> Option<f64>| {
        Vec::from_iter(
            streams
                .iter()
                .filter_map(|(name, own)| Some((vec![("pipeline", name.clone())], value(own)?))),
        )
    };
    gauge(
        "stream_batch_seconds",
        "How long the last micro-batch took",
        each(|own| Some(own.last_batch_seconds)),
    );
    gauge(
        "stream_quiet_seconds",
        "Time since a stream last got on",
        each(|own| Some(own.quiet_seconds)),
    );
    gauge(
        "stream_state_bytes",
        "The size of a stream's state",
        each(|own| Some(own.state_bytes as f64)),
    );
    gauge(
        "stream_late_rows",
        "Rows that came behind the watermark",
        each(|own| Some(own.late_rows as f64)),
    );
    gauge(
        "stream_watermark_seconds",
        "The watermark, since 1970",
        each(|own| Some(own.watermark?.timestamp() as f64)),
    );
    let lags = streams.iter().flat_map(|(name, own)| {
        // The encoder writes a label as it stands.
        let plain = |source: &str| source.replace(['"', '\\', '\n'], "_");
        own.lag.iter().map(move |(source, lag)| {
            (vec![("pipeline", name.clone()), ("source", plain(source))], *lag as f64)
        })
    });
    gauge("stream_lag", "What waits at a stream's source", lags.collect());
    let mut counter = |name: &str, help: &str, value: fn(&penstock_control::Usage) -> f64| {
        let family = Family::<Labels, Counter<f64, AtomicU64>>::default();
        for own in &usage {
            family
                .get_or_create(&vec![("billing_tag", own.billing_tag.clone())])
                .inc_by(value(own));
        }
        registry.register(name, help, family);
    };
    counter("jobs_started", "Jobs, by billing tag", |own| own.jobs as f64);
    counter("cpu_seconds", "CPU time of jobs, by billing tag", |own| own.cpu_seconds);
    counter("rows_read", "Rows that jobs read, by billing tag", |own| own.rows_read as f64);
    counter("rows_written", "Rows that jobs wrote, by billing tag", |own| own.rows_written as f64);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(Refusal::internal)?;
    Ok(Prometheus(text))
}
