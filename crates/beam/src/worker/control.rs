//! Takes a runner's instructions and answers them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use penstock_core::{Error, Result};
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinSet;

use super::data::Inbound;
use super::graph::Graph;
use super::link::{Link, Links};
use super::log::Log;
use super::metrics::ShortIds;
use super::state::State;
use super::stream::Processes;
use super::{Boot, ERROR_MARK, bundle};
use crate::grpc::Connection;
use crate::proto::{
    ApiServiceDescriptor, GetProcessBundleDescriptorRequest, GetProvisionInfoResponse,
    InstructionRequest, InstructionResponse, MonitoringInfosMetadataResponse,
    ProcessBundleDescriptor, ProvisionInfo, Severity, method, urn,
};

/// Java's runners log errors unless they are the ones to close the streams; Python's never do.
const LINGER: Duration = Duration::from_secs(1);

pub struct Worker {
    pub id: String,
    /// Whether a bundle's output may travel in its response.
    pub may_embed: bool,
    pub data: Links<Inbound>,
    pub state: Links<State>,
    pub short_ids: ShortIds,
    pub streams: Processes,
    control: Connection,
    log: Option<Link<Log>>,
    graphs: Mutex<HashMap<String, Arc<Graph>>>,
}

impl Worker {
    pub async fn connect(boot: Boot) -> Result<Self> {
        // Prism's quotes are meant for a shell, but it starts none.
        let id = boot.id.trim_matches('\'');
        let open = async |address: &str| {
            let connection = Connection::open(address, Some(id)).await;
            connection
                .map_err(|error| error.context(format!("cannot reach the runner at {address}")))
        };
        let mut info = ProvisionInfo::default();
        if let Some(address) = &boot.provision_endpoint {
            let response: GetProvisionInfoResponse =
                open(address).await?.call(method::PROVISION, ()).await?;
            info = response.info.unwrap_or_default();
        }
        let control = boot.control_endpoint.or(ApiServiceDescriptor::url_of(info.control_endpoint));
        let control =
            control.ok_or_else(|| Error::invalid("the runner names no control service"))?;
        let logging = boot.logging_endpoint.or(ApiServiceDescriptor::url_of(info.logging_endpoint));
        Ok(Self {
            id: id.to_owned(),
            may_embed: info.runner_capabilities.iter().any(|it| it == urn::RESPONSE_EMBEDDING),
            data: Links::default(),
            state: Links::default(),
            short_ids: ShortIds::default(),
            streams: Processes::default(),
            control: open(&control).await?,
            log: logging.map(|address| Link::open(&address, id)),
            graphs: Mutex::default(),
        })
    }

    /// Its end, or dropping it, cancels the bundles that still run and closes every stream.
    pub async fn serve(self) -> Result<()> {
        let worker = Arc::new(self);
        let (responses, outgoing) = unbounded_channel();
        let mut requests = worker.control.converse(method::CONTROL, outgoing).await?;
        let mut running = JoinSet::new();
        // Some runners hang up with an error even when all went well.
        while let Ok(Some(request)) = requests.next().await {
            let (worker, responses) = (worker.clone(), responses.clone());
            running.spawn(async move { responses.send(worker.answer(request).await).ok() });
            while running.try_join_next().is_some() {}
        }
        drop((running, requests));
        let closed = async { tokio::join!(worker.data.closed(), worker.state.closed()) };
        tokio::time::timeout(LINGER, closed).await.ok();
        Ok(())
    }

    pub fn note(&self, instruction_id: &str, message: String) {
        if let Some(log) = &self.log {
            log.write(Severity::Info, instruction_id, message);
        }
    }

    async fn answer(&self, request: InstructionRequest) -> InstructionResponse {
        let instruction_id = request.instruction_id.clone();
        let response = self.carry_out(request).await.unwrap_or_else(|error| {
            // The bundle may have failed before it had a receiver.
            self.data.all().iter().for_each(|link| link.listener.poison(&instruction_id));
            let words = Vec::from_iter(error.message.split_whitespace());
            let error = format!("{ERROR_MARK}{}", words.join(" "));
            if let Some(log) = &self.log {
                log.write(Severity::Error, &instruction_id, error.clone());
            }
            InstructionResponse { error, ..InstructionResponse::default() }
        });
        InstructionResponse { instruction_id, ..response }
    }

    async fn carry_out(&self, request: InstructionRequest) -> Result<InstructionResponse> {
        // A task can be neither measured nor split. An error here would make Prism commit early.
        let mut response = InstructionResponse {
            process_bundle_progress: request.process_bundle_progress,
            process_bundle_split: request.process_bundle_split,
            finalize_bundle: request.finalize_bundle,
            harness_monitoring_infos: request.harness_monitoring_infos,
            sample_data: request.sample_data,
            ..InstructionResponse::default()
        };
        if let Some(wanted) = request.process_bundle {
            let graph = self.graph(wanted.process_bundle_descriptor_id).await?;
            let processed = bundle::process(self, &request.instruction_id, &graph).await?;
            response.process_bundle = Some(processed);
        } else if let Some(wanted) = request.monitoring_infos {
            let monitoring_info = self.short_ids.describe(wanted.monitoring_info_id);
            response.monitoring_infos = Some(MonitoringInfosMetadataResponse { monitoring_info });
        } else if let Some(given) = request.register {
            given.process_bundle_descriptor.iter().try_for_each(|it| self.learn(it).map(drop))?;
            response.register = Some(());
        } else if response == InstructionResponse::default() {
            return Err(Error::unsupported("the runner sent an instruction of an unknown kind"));
        }
        Ok(response)
    }

    async fn graph(&self, process_bundle_descriptor_id: String) -> Result<Arc<Graph>> {
        if let Some(known) = self.graphs.lock().get(&process_bundle_descriptor_id) {
            return Ok(known.clone());
        }
        let request = GetProcessBundleDescriptorRequest { process_bundle_descriptor_id };
        self.learn(&self.control.call(method::DESCRIPTOR, request).await?)
    }

    fn learn(&self, descriptor: &ProcessBundleDescriptor) -> Result<Arc<Graph>> {
        let graph = Arc::new(Graph::new(descriptor)?);
        self.graphs.lock().insert(descriptor.id.clone(), graph.clone());
        Ok(graph)
    }
}
