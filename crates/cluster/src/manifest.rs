//! What the submitter leaves in the exchange for every task.

use penstock_core::{Dataflow, Error, LogLevel, Result};
use serde::{Deserialize, Serialize};

use crate::cut::Cut;
use crate::exchange::Exchange;

const NAME: &str = "manifest";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Deserialize, Serialize)]
pub struct Manifest {
    version: String,
    fingerprint: u32,
    /// It may hold secrets, which is why it does not travel through the runner.
    pub definition: String,
    pub cut: Cut,
    pub level: LogLevel,
    pub threads: Option<usize>,
    pub memory: Option<usize>,
}

impl Manifest {
    pub fn new(dataflow: &Dataflow, cut: Cut, level: LogLevel) -> Result<Self> {
        let definition = dataflow.definition.as_ref();
        Ok(Self {
            version: VERSION.to_owned(),
            fingerprint: fingerprint(dataflow),
            definition: definition.ok_or_else(|| Error::internal("no definition"))?.freeze()?,
            cut,
            level,
            threads: None,
            memory: None,
        })
    }

    pub fn save(&self, exchange: &Exchange) -> Result<()> {
        exchange.put_new(NAME, &serde_json::to_vec(self).map_err(Error::internal)?).map(drop)
    }

    pub fn load(exchange: &Exchange) -> Result<Self> {
        let bytes = exchange.get(NAME)?.ok_or_else(|| {
            unseen(exchange).hint("give --exchange a folder or a bucket that the workers share")
        })?;
        let manifest = serde_json::from_slice::<Self>(&bytes).ok();
        manifest.filter(|manifest| manifest.version == VERSION).ok_or_else(other_version)
    }

    pub fn check(&self, dataflow: &Dataflow) -> Result<()> {
        if fingerprint(dataflow) == self.fingerprint {
            return Ok(());
        }
        Err(Error::failed("a worker planned the pipeline differently from this machine")
            .hint("the workers must see the pipeline's data files under the same names"))
    }
}

pub fn unseen(exchange: &Exchange) -> Error {
    Error::failed(format!("a worker cannot see the exchange folder {}", exchange.location()))
}

pub fn other_version() -> Error {
    Error::failed("a worker runs another version of penstock than the submitter")
}

fn fingerprint(dataflow: &Dataflow) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for node in &dataflow.nodes {
        let shape = (&node.owner.name, node.owner.copy, node.role, &node.inputs, &node.after);
        hasher.update(format!("{shape:?}").as_bytes());
    }
    dataflow.definition.iter().for_each(|own| hasher.update(own.fingerprint().as_bytes()));
    hasher.finalize()
}
