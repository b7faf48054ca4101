//! Reports counters twice: in full for Flink and Spark, and by short ids for Prism.

use std::collections::BTreeMap;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::proto::MonitoringInfo;

/// A metric's id is its place in the list.
#[derive(Default)]
pub struct ShortIds(Mutex<Vec<MonitoringInfo>>);

impl ShortIds {
    pub fn shorten(&self, metrics: &[MonitoringInfo]) -> BTreeMap<String, Vec<u8>> {
        let mut known = self.0.lock();
        let shorten = |metric: &MonitoringInfo| {
            let id = known.iter().position(|it| it.labels == metric.labels).unwrap_or_else(|| {
                known.push(MonitoringInfo { payload: Bytes::new(), ..metric.clone() });
                known.len() - 1
            });
            (id.to_string(), metric.payload.to_vec())
        };
        metrics.iter().map(shorten).collect()
    }

    pub fn describe(&self, ids: Vec<String>) -> BTreeMap<String, MonitoringInfo> {
        let known = self.0.lock();
        let describe =
            |id: String| Some((id.clone(), known.get(id.parse::<usize>().ok()?)?.clone()));
        ids.into_iter().filter_map(describe).collect()
    }
}
