//! Catalogs, their versions, and the versions that a job reads.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Time;

/// A folder with one Delta table for each layer.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub id: Uuid,
    pub name: String,
    pub location: String,
    pub layers: BTreeMap<String, LayerKind>,
    /// The name of the one pipeline that writes it, or `external`.
    pub writer: String,
    pub latest_version: Option<u64>,
    pub created_at: Time,
}

impl Catalog {
    pub const EXTERNAL: &str = "external";

    pub fn is_external(&self) -> bool {
        self.writer == Self::EXTERNAL
    }
}

#[derive(Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NewCatalog {
    pub name: String,
    /// An absolute path on the server. By default, a folder under the server's own.
    pub location: Option<String>,
    /// Layers that are not listed are versioned, or streams if a stream job appends to them.
    #[serde(default)]
    pub layers: BTreeMap<String, LayerKind>,
    /// A pipeline's name; by default `external`.
    pub writer: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LayerKind {
    Versioned,
    Stream,
    Volatile,
}

/// A Delta table at one version.
#[derive(Clone, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Layer {
    pub kind: LayerKind,
    pub table_id: String,
    pub version: u64,
}

pub type Layers = BTreeMap<String, Layer>;

#[derive(Clone, Debug, Deserialize, Eq, JsonSchema, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Dependency {
    pub catalog: String,
    pub version: u64,
    pub direct: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CatalogVersion {
    pub id: Uuid,
    pub catalog: String,
    pub number: u64,
    /// Volatile layers are not in it.
    pub layers: Layers,
    /// How far a stream has read each stream layer, by `input.layer`.
    pub offsets: Layers,
    pub dependencies: Vec<Dependency>,
    /// What the job read under each input id.
    pub inputs: BTreeMap<String, Dependency>,
    pub job_id: Option<Uuid>,
    /// The pipeline version that published it.
    pub version_id: Option<Uuid>,
    pub created_at: Time,
}

impl CatalogVersion {
    /// A stream follows stream layers past any one version, so those alone bind it to none.
    pub fn binds_a_stream(&self) -> bool {
        self.layers.values().any(|layer| layer.kind == LayerKind::Versioned)
    }

    /// Itself, and then all that it was built from.
    pub fn lineage(&self) -> impl Iterator<Item = Dependency> {
        let own = Dependency { catalog: self.catalog.clone(), version: self.number, direct: true };
        let indirect = self.dependencies.iter().map(|d| Dependency { direct: false, ..d.clone() });
        std::iter::once(own).chain(indirect)
    }

    /// The version of `catalog` that was processed under the input `id`.
    pub fn processed(&self, id: &str, catalog: &str) -> Option<u64> {
        self.inputs.get(id).filter(|input| input.catalog == catalog).map(|input| input.version)
    }
}

/// What `pipeline-job.conf` holds.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CatalogVersions {
    pub output_catalog: OutputVersion,
    pub input_catalogs: BTreeMap<String, InputVersion>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct OutputVersion {
    /// If given, it must be the output's latest version.
    pub base_version: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct InputVersion {
    pub processing_type: ProcessingType,
    pub since_version: Option<u64>,
    pub version: u64,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProcessingType {
    Reprocess,
    Changes,
    NoChanges,
}

impl CatalogVersions {
    /// Such as `clean 12, geo 8`.
    pub fn input_set(&self) -> String {
        let each = self.input_catalogs.iter().map(|(id, input)| format!("{id} {}", input.version));
        Vec::from_iter(each).join(", ")
    }

    /// Such as `clean changes 11 → 12, geo reprocess 8`.
    pub fn describe(&self) -> String {
        let each = self.input_catalogs.iter().map(|(id, input)| {
            let since = input.since_version.map_or(String::new(), |since| format!("{since} → "));
            format!("{id} {} {since}{}", crate::word(input.processing_type), input.version)
        });
        Vec::from_iter(each).join(", ")
    }
}

/// A catalog's tables as they were found on the disk.
#[derive(Clone, Default)]
pub struct Observation {
    /// The catalog's latest version at that time.
    pub base: Option<u64>,
    pub layers: Layers,
    /// Whether rows or layers differ from that version's.
    pub has_changed: bool,
    /// Whether any of the difference is a job's.
    pub has_job_commits: bool,
}
