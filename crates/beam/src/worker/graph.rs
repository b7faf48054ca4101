//! The transforms that a runner has fused into one kind of bundle.

use penstock_core::{Error, Result};
use prost::Message;

use crate::coder::Coder;
use crate::do_fn::DoFn;
use crate::proto::{
    ApiServiceDescriptor, PTransform, ParDoPayload, ProcessBundleDescriptor, RemoteGrpcPort, urn,
};

#[derive(Default)]
pub struct Graph {
    pub sources: Vec<Port>,
    pub steps: Vec<Step>,
    pub sinks: Vec<Port>,
    pub data_address: String,
    pub state_address: String,
}

pub struct Port {
    pub id: String,
    pub collection: String,
    pub coder: Coder,
}

pub struct Step {
    pub id: String,
    pub name: String,
    pub function: DoFn,
    /// A runner makes three kinds of step of a splittable function.
    pub kind: String,
    pub input: String,
    pub side_inputs: Vec<(String, Coder)>,
    /// A runner may drop an output that nothing reads.
    pub output: Option<String>,
}

impl Graph {
    pub fn new(descriptor: &ProcessBundleDescriptor) -> Result<Self> {
        let state = ApiServiceDescriptor::url_of(descriptor.state_api_service_descriptor.clone());
        let mut graph = Self { state_address: state.unwrap_or_default(), ..Self::default() };
        for (id, transform) in &descriptor.transforms {
            let spec = transform.spec.clone().unwrap_or_default();
            let (ports, collections) = match spec.urn.as_str() {
                urn::SOURCE => (&mut graph.sources, &transform.outputs),
                urn::SINK => (&mut graph.sinks, &transform.inputs),
                urn::PAR_DO
                | urn::PAIR_WITH_RESTRICTION
                | urn::SIZE_RESTRICTIONS
                | urn::PROCESS_RESTRICTIONS => {
                    let payload = ParDoPayload::decode(spec.payload).map_err(Error::invalid)?;
                    graph.steps.push(Step::new(id, transform, payload, descriptor)?);
                    continue;
                }
                other => return Err(Error::unsupported(format!("the runner asks for {other}"))),
            };
            let port = RemoteGrpcPort::decode(spec.payload).map_err(Error::invalid)?;
            let address = port.api_service_descriptor.unwrap_or_default().url;
            if !graph.data_address.is_empty() && graph.data_address != address {
                return Err(Error::unsupported("the runner gives one bundle two data services"));
            }
            graph.data_address = address;
            ports.push(Port {
                id: id.clone(),
                collection: collections.values().next().ok_or_else(|| unconnected(id))?.clone(),
                coder: Coder::new(&port.coder_id, &descriptor.coders)?,
            });
        }
        Ok(graph)
    }
}

impl Step {
    fn new(
        id: &str,
        transform: &PTransform,
        payload: ParDoPayload,
        descriptor: &ProcessBundleDescriptor,
    ) -> Result<Self> {
        let (side, main): (Vec<_>, Vec<_>) =
            transform.inputs.iter().partition(|(tag, _)| payload.side_inputs.contains_key(*tag));
        let side_input = |(tag, collection): (&String, &String)| {
            let collection = descriptor.pcollections.get(collection);
            let coder = &collection.ok_or_else(|| unconnected(id))?.coder_id;
            Ok((tag.clone(), Coder::new(coder, &descriptor.coders)?))
        };
        Ok(Self {
            id: id.to_owned(),
            name: transform.unique_name.clone(),
            function: DoFn::from_proto(payload.do_fn.unwrap_or_default())?,
            kind: transform.spec.as_ref().map(|spec| spec.urn.clone()).unwrap_or_default(),
            input: main.first().ok_or_else(|| unconnected(id))?.1.clone(),
            side_inputs: side.into_iter().map(side_input).collect::<Result<_>>()?,
            output: transform.outputs.values().next().cloned(),
        })
    }
}

fn unconnected(id: &str) -> Error {
    Error::invalid(format!("the runner left '{id}' unconnected"))
}
