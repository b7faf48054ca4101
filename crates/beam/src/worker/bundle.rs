//! Runs one bundle: its elements one after another, as it stands for one of the runner's slots.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use penstock_cluster::{TaskCounter, execute_task};
use penstock_core::{Error, Result};
use tokio::sync::oneshot;

use super::control::Worker;
use super::data::{Aggregator, FlushLimits, StreamId};
use super::graph::{Graph, Port, Step};
use crate::coder::{Context, Stamp, Value};
use crate::counter;
use crate::do_fn::DoFn;
use crate::proto::{DelayedBundleApplication, IterableSideInput, ProcessBundleResponse};

pub async fn process(worker: &Worker, id: &str, graph: &Graph) -> Result<ProcessBundleResponse> {
    let data = worker.data.to(&graph.data_address, &worker.id);
    let mut receiver = data.listener.register(id)?;
    let sinks = graph.sinks.iter().map(|sink| StreamId::elements(&sink.id));
    let output = Aggregator::new(id, sinks, data.sender.clone(), FlushLimits::default());
    let mut bundle = Bundle {
        worker,
        id,
        graph,
        output,
        awaited: BTreeMap::new(),
        counters: BTreeMap::new(),
        residuals: Vec::new(),
    };

    let unread = |source: &Port| (StreamId::elements(&source.id), Bytes::new());
    let mut open: BTreeMap<_, _> = graph.sources.iter().map(unread).collect();
    while !open.is_empty() {
        let chunk = receiver.next().await?;
        let source = graph.sources.iter().find(|source| source.id == chunk.stream.transform);
        let (source, rest) = source.zip(open.remove(&chunk.stream)).ok_or_else(malformed)?;
        let mut bytes = Bytes::from([rest, chunk.bytes].concat());
        for element in source.coder.decode_stream(&mut bytes) {
            bundle.push(&source.collection, element).await?;
        }
        if !chunk.is_last {
            open.insert(chunk.stream, bytes);
        } else if !bytes.is_empty() {
            return Err(malformed());
        }
    }
    receiver.unregister();
    bundle.finish()
}

struct Bundle<'a> {
    worker: &'a Worker,
    id: &'a str,
    graph: &'a Graph,
    output: Aggregator,
    /// The side inputs of each step, read when its first task comes.
    awaited: BTreeMap<&'a str, Arc<[Bytes]>>,
    /// By step, transform and name.
    counters: BTreeMap<(&'a str, String, String), u64>,
    residuals: Vec<DelayedBundleApplication>,
}

impl<'a> Bundle<'a> {
    async fn push(&mut self, collection: &'a str, element: Value) -> Result<()> {
        let Value::Windowed(stamp, value) = element else { return Err(malformed()) };
        let graph = self.graph;
        let mut pending = VecDeque::from([(collection, stamp, *value)]);
        while let Some((collection, stamp, value)) = pending.pop_front() {
            for sink in graph.sinks.iter().filter(|sink| sink.collection == collection) {
                let element = Value::Windowed(stamp.clone(), value.clone().into());
                let mut encoded = Vec::new();
                sink.coder.encode(&element, Context::Nested, &mut encoded)?;
                self.output.write(&StreamId::elements(&sink.id), &encoded)?;
            }
            for step in graph.steps.iter().filter(|step| step.input == collection) {
                let results = self.apply(step, &stamp, &value).await?;
                if let Some(output) = &step.output {
                    pending.extend(
                        results.into_iter().map(|(stamp, value)| (output.as_str(), stamp, value)),
                    );
                }
            }
        }
        Ok(())
    }

    async fn apply(
        &mut self,
        step: &'a Step,
        stamp: &Stamp,
        value: &Value,
    ) -> Result<Vec<(Stamp, Value)>> {
        let streams = &self.worker.streams;
        match &step.function {
            DoFn::ReadStream(payload) => {
                let polled = streams.read(self.graph, step, payload, stamp, value).await?;
                self.residuals.extend(polled.rest);
                Ok(polled.outputs)
            }
            DoFn::FireWindow(payload) => {
                streams.fire(step, payload, stamp, value).await.map(|()| Vec::new())
            }
            _ => Ok(self
                .apply_bounded(step, value)
                .await?
                .into_iter()
                .map(|own| (stamp.clone(), own))
                .collect()),
        }
    }

    async fn apply_bounded(&mut self, step: &'a Step, value: &Value) -> Result<Vec<Value>> {
        let numbered = |task: u64| Value::pair(Value::Integer(task as i64), Value::Integer(0));
        match (&step.function, value) {
            (DoFn::NumberTasks(count), _) => Ok((0..*count).map(numbered).collect()),
            (DoFn::Ungroup, Value::Pair(key, group)) => {
                let Value::List(values) = &**group else { return Err(malformed()) };
                Ok(values.iter().map(|it| Value::Pair(key.clone(), it.clone().into())).collect())
            }
            (DoFn::RunTask(payload), Value::Bytes(_)) => self.run_task(step, payload, 0).await,
            (DoFn::RunTask(payload), Value::Pair(key, _)) => {
                let Value::Integer(task @ 0..) = **key else { return Err(malformed()) };
                self.run_task(step, payload, task as usize).await
            }
            _ => Err(malformed()),
        }
    }

    async fn run_task(
        &mut self,
        step: &'a Step,
        payload: &Bytes,
        task: usize,
    ) -> Result<Vec<Value>> {
        let (inputs, payload) = (self.side_inputs(step).await?, payload.clone());
        self.worker.note(self.id, format!("running task {task} of '{}'", step.name));
        // A bundle that is dropped drops the receiver, which cancels the task.
        let (sender, receiver) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            let inputs = Vec::from_iter(inputs.iter().map(Bytes::as_ref));
            let result = execute_task(&payload, task, &inputs, &|| sender.is_closed());
            sender.send(result).ok();
        });
        let result = receiver.await.map_err(Error::internal)??;
        for TaskCounter { transform, name, value } in result.counters {
            *self.counters.entry((&step.id, transform, name)).or_default() += value;
        }
        Ok(vec![Value::Bytes(result.output.into())])
    }

    async fn side_inputs(&mut self, step: &'a Step) -> Result<Arc<[Bytes]>> {
        if let Some(known) = self.awaited.get(step.id.as_str()) {
            return Ok(known.clone());
        }
        let mut outputs = Vec::new();
        for (tag, coder) in &step.side_inputs {
            let state = self.worker.state.to(&self.graph.state_address, &self.worker.id);
            let key =
                IterableSideInput { transform_id: step.id.clone(), side_input_id: tag.clone() };
            let mut encoded = state.side_input(self.id, key).await?;
            while !encoded.is_empty() {
                let Some(Value::Bytes(output)) = coder.decode(&mut encoded, Context::Nested) else {
                    return Err(malformed());
                };
                outputs.push(output);
            }
        }
        Ok(self.awaited.entry(&step.id).or_insert(outputs.into()).clone())
    }

    fn finish(self) -> Result<ProcessBundleResponse> {
        let counted = self.counters.into_iter().filter(|&(_, value)| value > 0);
        let metrics = Vec::from_iter(counted.map(|((step, transform, name), value)| {
            counter::to_metric(step, &TaskCounter { transform, name, value })
        }));
        Ok(ProcessBundleResponse {
            elements: self.output.finish(self.worker.may_embed)?,
            monitoring_data: self.worker.short_ids.shorten(&metrics),
            monitoring_infos: metrics,
            residual_roots: self.residuals,
        })
    }
}

pub fn malformed() -> Error {
    Error::invalid("the runner sent data that does not fit the pipeline")
}
