//! Reads `pipeline-config.conf` and `pipeline-job.conf`, so that the server evaluates no HOCON.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use penstock_control::{CatalogVersions, InputVersion, OutputVersion, ProcessingType, Refusal};
use penstock_core::{Error, Position, Result, quoted};
use penstock_files::saved::read_text;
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
    let invalid =
        |cause: &dyn Display| Error::invalid(cause).at(Position::file(path.to_string_lossy()));
    let folder = path.parent().unwrap_or(path).to_owned();
    let options = hocon::ParseOptions::defaults().with_base_dir(folder);
    let config = hocon::parse_string_with_options(&read_text(path)?, options);
    let file = config.map_err(|cause| invalid(&cause))?.deserialize::<File<T>>();
    file.map(|file| file.pipeline).map_err(|cause| invalid(&cause))
}

pub fn pipeline_config(path: &Path) -> Result<PipelineConfig> {
    let ConfigSection { config } = read(path)?;
    let catalogs = config.input_catalogs.values().chain([&config.output_catalog]);
    let names = catalogs.map(|own| ("hrn", own.name(), 1..=64));
    for (key, name, length) in
        names.chain(config.billing_tag.clone().map(|own| ("billing-tag", own, 4..=16)))
    {
        Refusal::unless_name(key, &name, length).map_err(|refusal| {
            let error = Error::invalid(format!("{key} {}: {}", quoted(&name), refusal.message))
                .at(Position::file(path.to_string_lossy()));
            match name.contains(['\'', '‘', '’', '“', '”']) {
                true => error.hint("only straight double quotes enclose a value"),
                false => error,
            }
        })?;
    }
    Ok(config)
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
