//! The counters of a pipeline's transforms, as Beam's user metrics.

use penstock_cluster::TaskCounter;
use prost::encoding::{decode_varint, encode_varint};

use crate::proto::{MonitoringInfo, urn};

/// `step` is the id of the Beam transform that ran the task.
pub fn to_metric(step: &str, counter: &TaskCounter) -> MonitoringInfo {
    let labels = [("PTRANSFORM", step), ("NAMESPACE", &counter.transform), ("NAME", &counter.name)];
    let mut payload = Vec::new();
    encode_varint(counter.value, &mut payload);
    MonitoringInfo {
        urn: urn::USER_COUNTER.to_owned(),
        r#type: urn::SUM.to_owned(),
        payload: payload.into(),
        labels: labels.map(|(label, value)| (label.to_owned(), value.to_owned())).into(),
    }
}

pub fn from_metric(mut metric: MonitoringInfo) -> Option<TaskCounter> {
    (metric.urn == urn::USER_COUNTER).then_some(())?;
    Some(TaskCounter {
        transform: metric.labels.remove("NAMESPACE")?,
        name: metric.labels.remove("NAME")?,
        value: decode_varint(&mut metric.payload).ok()?,
    })
}
