//! Reads `pipeline-config.conf` and `pipeline-job.conf`, so that the server evaluates no HOCON.

use std::collections::BTreeMap;
use std::path::Path;

use penstock_control::{CatalogVersions, InputVersion, OutputVersion, ProcessingType};
use penstock_core::{Error, Position, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub const CONFIG_FILE: &str = "pipeline-config.conf";

#[derive(Deserialize)]
struct File<T> {
    pipeline: T,
}

#[derive(Deserialize)]
struct ConfigSection {
    config: PipelineConfig,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PipelineConfig {
    pub billing_tag: Option<String>,
    pub output_catalog: CatalogName,
    #[serde(default)]
    pub input_catalogs: BTreeMap<String, CatalogName>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogName {
    hrn: String,
}

impl CatalogName {
    pub fn name(&self) -> String {
        self.hrn.rsplit(':').next().unwrap_or_default().to_owned()
    }
}

#[derive(Deserialize)]
struct JobSection {
    job: Job,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Job {
    catalog_versions: Versions,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Versions {
    output_catalog: Output,
    input_catalogs: BTreeMap<String, Input>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Output {
    /// HERE writes -1 for a catalog without a version.
    base_version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Input {
    processing_type: ProcessingType,
    since_version: Option<u64>,
    version: u64,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    path.metadata().map_err(|cause| Error::io("read", path, cause))?;
    let file: Result<File<T>, _> = hocon::from_file(path);
    file.map(|file| file.pipeline)
        .map_err(|cause| Error::invalid(cause).at(Position::file(path.to_string_lossy())))
}

pub fn pipeline_config(path: &Path) -> Result<PipelineConfig> {
    read(path).map(|ConfigSection { config }| config)
}

pub fn pipeline_job(path: &Path) -> Result<CatalogVersions> {
    let Versions { output_catalog, input_catalogs } =
        read::<JobSection>(path)?.job.catalog_versions;
    let input = |(id, Input { processing_type, since_version, version })| {
        (id, InputVersion { processing_type, since_version, version })
    };
    let base_version = output_catalog.base_version.and_then(|number| number.try_into().ok());
    Ok(CatalogVersions {
        output_catalog: OutputVersion { base_version },
        input_catalogs: input_catalogs.into_iter().map(input).collect(),
    })
}
