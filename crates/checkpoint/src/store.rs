//! The checkpoints of one flow: `<generation>/<batch>/checkpoint.json`, and beside them the state.

use std::collections::BTreeSet;
use std::path::PathBuf;

use penstock_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Checkpoint, Marker, StateWriter, folders, state};

/// Raise it with any change that an older penstock would misread.
const FORMAT: u32 = 1;
const CURRENT: &str = "current.json";
const CHECKPOINT: &str = "checkpoint.json";
/// Tells whose a generation is, so that two sinks can share a folder.
const SINK: &str = "sink.txt";

/// A first batch may have made its generation's, its flow's and its table's, in a fourth.
const NEW_FOLDERS: usize = 4;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize)]
struct Stored<'a, T> {
    format: u32,
    #[serde(flatten)]
    checkpoint: &'a T,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Store {
    /// On disk or in an object store.
    pub folder: PathBuf,
    /// Where the sink is.
    pub sink: String,
    /// Tells the user how to start the flow again.
    pub way_out: String,
}

impl Store {
    pub fn generation_folder(&self, generation: i64) -> PathBuf {
        self.folder.join(generation.to_string())
    }

    /// For a stream whose sinks hold no marker: what [`Self::set_current`] last stored.
    pub fn current(&self) -> Result<Option<Marker>> {
        let path = self.folder.join(CURRENT);
        let damaged = |cause| {
            Error::new(Code::Io, format!("{} is damaged: {cause}", path.display()))
                .hint(&self.way_out)
        };
        folders::read(&path)?
            .map(|bytes| serde_json::from_slice(&bytes).map_err(damaged))
            .transpose()
    }

    /// The folder must be local.
    pub fn set_current(&self, marker: Marker) -> Result<()> {
        let (path, draft) = (self.folder.join(CURRENT), self.batch_folder(marker).join(CURRENT));
        folders::write(&draft, &serde_json::to_vec(&marker).map_err(Error::internal)?)?;
        folders::make_durable(&draft, 0)?;
        std::fs::rename(&draft, &path).map_err(|cause| Error::io("write", &path, cause))?;
        folders::make_durable(&self.folder, 0)
    }

    fn batch_folder(&self, marker: Marker) -> PathBuf {
        self.generation_folder(marker.generation).join(marker.batch.to_string())
    }

    /// The checkpoint that the sink names. Only a newer format has the code `Unsupported`.
    pub fn load<D: DeserializeOwned, O: DeserializeOwned>(
        &self,
        marker: Marker,
    ) -> Result<Checkpoint<D, O>> {
        let path = self.batch_folder(marker).join(CHECKPOINT);
        let unusable = |problem: String| {
            Error::new(Code::Io, format!("the checkpoint {} {problem}", path.display()))
                .hint(format!("restore it, or {}", self.way_out))
        };
        let bytes = folders::read(&path)?.ok_or_else(|| unusable("is missing".into()))?;
        let damaged = |cause: serde_json::Error| unusable(format!("is damaged: {cause}"));
        let Header { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format > FORMAT {
            let message = format!(
                "the checkpoint {} has format {format}, and this penstock reads up to {FORMAT}",
                path.display()
            );
            let hint = format!("use a newer penstock, or {}", self.way_out);
            return Err(Error::unsupported(message).hint(hint));
        }
        let checkpoint: Checkpoint<D, O> = serde_json::from_slice(&bytes).map_err(damaged)?;
        for file in checkpoint.state.values().flatten() {
            let path = state::path_of(&self.generation_folder(marker.generation), &file.name);
            if penstock_storage::find(&path)?.is_none_or(|found| found.size != file.bytes) {
                return Err(unusable(format!("has lost its state in {}", path.display())));
            }
        }
        Ok(checkpoint)
    }

    /// Call it before a batch writes anything.
    pub fn prepare(&self, marker: Marker) -> Result<()> {
        folders::renew(&self.batch_folder(marker))?;
        let path = self.generation_folder(marker.generation).join(SINK);
        match folders::read(&path)? {
            Some(_) => Ok(()),
            None => {
                folders::write(&path, self.sink.as_bytes())?;
                folders::make_durable(&path, NEW_FOLDERS)
            }
        }
    }

    /// For rows that the batch `marker` keeps for `operator`, whose name must suit a folder.
    pub fn state_writer(&self, marker: Marker, operator: &str) -> StateWriter {
        let name = state::name_of(marker, operator);
        StateWriter::new(self.generation_folder(marker.generation), name)
    }

    pub fn save<D: Serialize, O: Serialize>(
        &self,
        marker: Marker,
        checkpoint: &Checkpoint<D, O>,
    ) -> Result<()> {
        let bytes = serde_json::to_vec(&Stored { format: FORMAT, checkpoint });
        let path = self.batch_folder(marker).join(CHECKPOINT);
        folders::write(&path, &bytes.map_err(Error::internal)?)?;
        folders::make_durable(&path, 2)
    }

    /// Once the sink has committed `marker`: removes all that its checkpoint does not need.
    pub fn keep_only<D, O>(&self, marker: Marker, checkpoint: &Checkpoint<D, O>) -> Result<()> {
        let (batch, own) = (marker.batch.to_string(), self.generation_folder(marker.generation));
        let files = checkpoint.state.values().flatten().map(|file| file.name.as_str());
        let needed = BTreeSet::from_iter(files.chain([batch.as_str()]));
        for name in folders::names_in(&own)? {
            if name.starts_with(|first: char| first.is_ascii_digit()) && !needed.contains(&*name) {
                folders::remove(&own.join(name))?;
            }
        }
        let generations = folders::names_in(&self.folder)?;
        for generation in generations.iter().filter_map(|name| name.parse().ok()) {
            let folder = self.generation_folder(generation);
            if folder != own && folders::read(&folder.join(SINK))? == Some(self.sink.clone().into())
            {
                folders::remove(&folder)?;
            }
        }
        Ok(())
    }
}
