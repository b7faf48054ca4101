//! The steps of a pipeline without end, which a process of the stream carries out.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use parking_lot::Mutex;
use penstock_cluster::StreamProcess;
use penstock_core::{Error, FiredPane, Result, WindowPiece};

use super::bundle::malformed;
use super::graph::{Graph, Step};
use crate::coder::{Context, Stamp, Value};
use crate::proto::{BundleApplication, DelayedBundleApplication, urn};
use crate::translate::{MAIN_INPUT, OUTPUT};

/// Between two polls of sources that have been caught up with.
const PAUSE: Duration = Duration::from_millis(100);
/// The last of the year 9999, beyond which a protobuf holds no time.
const LAST_MILLISECOND: u64 = 253_402_300_799_999;

/// The idle processes of each step. They keep their connections from call to call.
#[derive(Default)]
pub struct Processes(Mutex<HashMap<String, Vec<StreamProcess>>>);

#[derive(Default)]
pub struct Polled {
    pub outputs: Vec<(Stamp, Value)>,
    /// Has the runner call again.
    pub rest: Option<DelayedBundleApplication>,
}

impl Processes {
    pub async fn read(
        &self,
        graph: &Graph,
        step: &Step,
        payload: &Bytes,
        stamp: &Stamp,
        value: &Value,
    ) -> Result<Polled> {
        let passed = |value| Ok(Polled { outputs: vec![(stamp.clone(), value)], rest: None });
        let (element, place, size) = match (step.kind.as_str(), value) {
            (urn::PAIR_WITH_RESTRICTION, _) => {
                return passed(Value::pair(value.clone(), Value::Bytes(Bytes::new())));
            }
            (urn::SIZE_RESTRICTIONS, _) => {
                return passed(Value::pair(value.clone(), Value::Double(1f64.to_bits())));
            }
            (urn::PROCESS_RESTRICTIONS, Value::Pair(pair, size)) => match &**pair {
                Value::Pair(element, place) => (element, text(place)?, size),
                _ => return Err(malformed()),
            },
            _ => return Err(Error::unsupported("this runner cannot stream")),
        };
        let reading = self.call(step, payload, move |process| process.read(place)).await?;
        let rest = Value::Pair(
            Value::Pair(element.clone(), Value::Bytes(reading.place.into()).into()).into(),
            size.clone(),
        );
        let source =
            graph.sources.iter().find(|own| own.collection == step.input).ok_or_else(malformed)?;
        let mut encoded = Vec::new();
        source.coder.encode(
            &Value::Windowed(stamp.clone(), rest.into()),
            Context::Whole,
            &mut encoded,
        )?;
        let watermark = reading.watermark.and_then(|own| u64::try_from(own).ok());
        let watermark = watermark
            .map(|own| SystemTime::UNIX_EPOCH + Duration::from_millis(own.min(LAST_MILLISECOND)));
        let application = BundleApplication {
            transform_id: step.id.clone(),
            input_id: MAIN_INPUT.to_owned(),
            element: encoded.into(),
            output_watermarks: watermark
                .map(|own| (OUTPUT.to_owned(), own.into()))
                .into_iter()
                .collect(),
        };
        let output = |WindowPiece { key, bounds: (start, end), rows }| {
            let windows = Value::List(vec![Value::Interval(start, end)]).into();
            let stamp = Stamp { milliseconds: end - 1, windows, pane: stamp.pane.clone() };
            (stamp, Value::pair(Value::Bytes(key.into()), Value::Bytes(rows.into())))
        };
        let requested_time_delay = PAUSE.try_into().ok().filter(|_| !reading.is_behind);
        Ok(Polled {
            outputs: reading.pieces.into_iter().map(output).collect(),
            rest: Some(DelayedBundleApplication {
                application: Some(application),
                requested_time_delay,
            }),
        })
    }

    pub async fn fire(
        &self,
        step: &Step,
        payload: &Bytes,
        stamp: &Stamp,
        value: &Value,
    ) -> Result<()> {
        let (Value::List(windows), Value::Pair(key, pieces)) = (&*stamp.windows, value) else {
            return Err(malformed());
        };
        let (&[Value::Interval(start, end)], Value::List(pieces)) = (&windows[..], &**pieces)
        else {
            return Err(malformed());
        };
        let rows = pieces.iter().map(text).collect::<Result<_>>()?;
        let pane =
            FiredPane { key: text(key)?, bounds: (start, end), index: stamp.pane_index(), rows };
        self.call(step, payload, move |process| process.fire(pane)).await
    }

    async fn call<T: Send + 'static>(
        &self,
        step: &Step,
        payload: &Bytes,
        work: impl FnOnce(&mut StreamProcess) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (idle, payload) = (self.0.lock().get_mut(&step.id).and_then(Vec::pop), payload.clone());
        let called = tokio::task::spawn_blocking(move || {
            let mut process = idle.map_or_else(|| StreamProcess::start(&payload), Ok)?;
            work(&mut process).map(|answer| (process, answer))
        });
        let (process, answer) = called.await.map_err(Error::internal)??;
        self.0.lock().entry(step.id.clone()).or_default().push(process);
        Ok(answer)
    }
}

fn text(value: &Value) -> Result<String> {
    let Value::Bytes(bytes) = value else { return Err(malformed()) };
    String::from_utf8(bytes.to_vec()).map_err(|_| malformed())
}
