//! How a runner comes by its workers.

use std::path::PathBuf;
use std::str::FromStr;

use penstock_core::{Error, Result};
use prost::Message;

use crate::parse_address;
use crate::proto::{
    ApiServiceDescriptor, DockerPayload, Environment, ExternalPayload, ProcessPayload, urn,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkerEnvironment {
    /// The runner starts penstock at this path, or at the path that it has on this machine.
    Process(Option<PathBuf>),
    /// The runner asks the pool at this address, as seen from each of its machines.
    External(String),
    /// The runner starts a container from this image.
    Docker(String),
}

impl Default for WorkerEnvironment {
    fn default() -> Self {
        Self::Process(None)
    }
}

impl FromStr for WorkerEnvironment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':').unwrap_or((text, "")) {
            ("process", "") => Ok(Self::Process(None)),
            ("process", path) => Ok(Self::Process(Some(path.into()))),
            ("external", address) => parse_address(address).map(Self::External),
            ("docker", image) if !image.is_empty() => Ok(Self::Docker(image.to_owned())),
            _ => Err("expected process, process:PATH, external:ADDRESS or docker:IMAGE".to_owned()),
        }
    }
}

impl WorkerEnvironment {
    pub(crate) fn to_proto(&self) -> Result<Environment> {
        let (kind, payload) = match self {
            Self::Process(path) => {
                let path = path.clone().map_or_else(std::env::current_exe, Ok);
                let path = path.map_err(|cause| Error::io("find", "this program", cause))?;
                let command = path.to_string_lossy().into_owned();
                (urn::PROCESS, ProcessPayload { command }.encode_to_vec())
            }
            Self::External(address) => {
                let endpoint = Some(ApiServiceDescriptor { url: address.clone() });
                (urn::EXTERNAL, ExternalPayload { endpoint }.encode_to_vec())
            }
            Self::Docker(image) => {
                (urn::DOCKER, DockerPayload { container_image: image.clone() }.encode_to_vec())
            }
        };
        let capabilities = urn::CODERS.into_iter().chain([urn::MULTI_CORE]).map(str::to_owned);
        Ok(Environment {
            urn: kind.to_owned(),
            payload: payload.into(),
            capabilities: capabilities.collect(),
        })
    }

    /// What to look at when a job fails outside any task.
    pub(crate) fn advice(&self) -> String {
        match self {
            Self::Process(_) => {
                "each machine of the cluster needs penstock at the path of --worker process:PATH, \
                 by default the path that it has here"
                    .to_owned()
            }
            Self::External(address) => {
                format!("each machine of the cluster needs `penstock worker --pool {address}`")
            }
            Self::Docker(image) => {
                format!("each machine of the cluster needs Docker and the image {image}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::WorkerEnvironment::{self, Docker, External, Process};

    #[test]
    fn reads_the_three_kinds() {
        let read = str::parse::<WorkerEnvironment>;
        assert_eq!(read("process"), Ok(Process(None)));
        assert_eq!(read("process:/opt/a:b"), Ok(Process(Some("/opt/a:b".into()))));
        assert_eq!(read("external:localhost:50000"), Ok(External("localhost:50000".into())));
        assert_eq!(read("docker:penstock:0.1"), Ok(Docker("penstock:0.1".into())));
        for text in ["", "thread", "external", "external:localhost", "docker:"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
