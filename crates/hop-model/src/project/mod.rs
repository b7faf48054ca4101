//! A Hop project: its variables, its metadata and its files.

mod cache;
mod config;
mod frozen;
mod json;
mod locate;
mod open;
mod run_configuration;
mod system;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Error, Result, quoted};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{PipelineFile, Unresolved, Variables, WorkflowFile};
use cache::FileCache;
pub use frozen::FrozenProject;
pub use open::ProjectOptions;
pub use run_configuration::RunConfiguration;

const MAX_PARTITIONS: usize = 10_000;

pub struct Project {
    home: PathBuf,
    variables: Variables,
    /// The project's own first, then its parents'.
    metadata_folders: Vec<PathBuf>,
    warnings: Vec<Error>,
    pipelines: FileCache<PipelineFile>,
    workflows: FileCache<WorkflowFile>,
    documents: FileCache<serde_json::Value>,
    /// On a worker: the files as the submitter read them, in place of those on disk.
    frozen: Option<frozen::Texts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PartitionSchema {
    dynamically_defined: bool,
    number_of_partitions: String,
    #[serde(rename = "partitionIDs")]
    partition_ids: Vec<String>,
}

impl Project {
    /// The variables with which a run starts.
    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// What was amiss in the configuration, but does not stop Hop either.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The file that holds a metadata object, in this project or else in a parent.
    pub fn metadata_path(&self, kind: &str, name: &str) -> Option<PathBuf> {
        if name.contains(['/', '\\']) {
            return None;
        }
        let paths =
            self.metadata_folders.iter().map(|at| at.join(kind).join(format!("{name}.json")));
        paths.into_iter().find(|path| self.has_file(path))
    }

    /// Reads `metadata/KIND/NAME.json`. A null counts as absent, and numbers and Booleans may be
    /// written as text or the other way round.
    pub fn metadata<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<Option<T>> {
        let Some(path) = self.metadata_path(kind, name) else { return Ok(None) };
        let document = self.load(&self.documents, &path, json::parse)?;
        json::convert(&document, &path).map(Some)
    }

    /// As [`Self::metadata`], for an object that must exist.
    pub fn required_metadata<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<T> {
        self.metadata(kind, name)?.ok_or_else(|| self.missing_metadata(kind, name))
    }

    /// The names of the objects of one kind, sorted.
    pub fn metadata_names(&self, kind: &str) -> Vec<String> {
        let folders =
            self.metadata_folders.iter().filter_map(|at| fs::read_dir(at.join(kind)).ok());
        let files = folders.flatten().flatten().map(|entry| entry.file_name());
        let mut names: Vec<_> = files
            .filter_map(|file| Some(file.to_str()?.strip_suffix(".json")?.to_owned()))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// The error for an object that [`Self::metadata`] does not find.
    pub fn missing_metadata(&self, kind: &str, name: &str) -> Error {
        let what = kind.replace('-', " ");
        let error = Error::invalid(format!("the project has no {what} named {}", quoted(name)));
        let names = self.metadata_names(kind);
        let hint = match names.is_empty() {
            true => format!("add metadata/{kind}/{name}.json"),
            false => format!("it has: {}", names.join(", ")),
        };
        error.hint(hint).suggest(name, names.iter().map(String::as_str))
    }

    /// Loads a pipeline, or reuses it if its file has not changed.
    pub fn pipeline(&self, path: &Path) -> Result<Arc<PipelineFile>> {
        self.load(&self.pipelines, path, PipelineFile::parse)
    }

    /// Loads a workflow, or reuses it if its file has not changed.
    pub fn workflow(&self, path: &Path) -> Result<Arc<WorkflowFile>> {
        self.load(&self.workflows, path, WorkflowFile::parse)
    }

    /// The ids of the partitions of a partition schema. There is at least one.
    pub fn partitions(&self, schema_name: &str, variables: &Variables) -> Result<Vec<String>> {
        let name = variables.resolve(schema_name);
        let schema: PartitionSchema = self.required_metadata("partition", &name)?;
        let written = variables.resolve(&schema.number_of_partitions);
        let count = if schema.dynamically_defined {
            written.trim().parse().unwrap_or(0)
        } else {
            schema.partition_ids.len()
        };
        if !(1..=MAX_PARTITIONS).contains(&count) {
            let found =
                if schema.dynamically_defined { quoted(&written) } else { count.to_string() };
            return Err(Error::invalid(format!(
                "the partition schema {} needs 1 to {MAX_PARTITIONS} partitions, not {found}",
                quoted(&name)
            )));
        }
        Ok(if schema.dynamically_defined {
            (1..=count).map(|number| format!("Partition-{number}")).collect()
        } else {
            schema.partition_ids
        })
    }

    /// Fails if `text` calls one of the project's variable resolvers. A `#{...}` that names none is
    /// ordinary text, as in Hop.
    pub fn refuse_resolvers(&self, text: &str, variables: &Variables) -> Result<()> {
        for reference in variables.unresolved(text) {
            if let Unresolved::Resolver(name) = reference
                && self.metadata_path("variable-resolver", &name).is_some()
            {
                return Err(Error::unsupported(format!("the variable resolver {}", quoted(&name)))
                    .hint("pass the value in a variable instead"));
            }
        }
        Ok(())
    }
}
