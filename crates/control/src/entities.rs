//! Packages, templates and pipelines.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{ClusterConfiguration, Refusal, Result, Time, runtime_configuration};

const LONGEST_TEXT: usize = 2048;
const MOST_INPUTS: usize = 64;

/// A ZIP of a project.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    pub id: Uuid,
    pub file_name: String,
    pub size: u64,
    pub sha256: String,
    pub created_at: Time,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub created_at: Time,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NewTemplate {
    pub name: String,
    #[serde(default)]
    pub description: String,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TemplatePatch {
    pub description: String,
}

impl NewTemplate {
    pub fn create(self, id: Uuid, now: Time) -> Result<Template> {
        Refusal::unless_name("name", &self.name, 1..=64)?;
        let blank = Template { id, name: self.name, description: String::new(), created_at: now };
        TemplatePatch { description: self.description }.apply(blank)
    }
}

impl TemplatePatch {
    pub fn apply(self, template: Template) -> Result<Template> {
        Refusal::unless_length("description", &self.description, 0..=LONGEST_TEXT)?;
        Ok(Template { description: self.description, ..template })
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Batch,
    Stream,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TemplateVersion {
    pub id: Uuid,
    pub template_id: Uuid,
    pub number: u64,
    pub created_at: Time,
    pub settings: NewTemplateVersion,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NewTemplateVersion {
    pub package_id: Uuid,
    /// A `.hpl`, a `.hwf` or a `spark-pipeline.yml` in the package.
    pub entry: String,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub input_ids: BTreeSet<String>,
    /// Java properties text.
    #[serde(default)]
    pub default_runtime_configuration: String,
    pub minimum_cluster: Option<ClusterConfiguration>,
}

impl NewTemplateVersion {
    pub fn check(&self) -> Result<()> {
        Refusal::unless_length("entry", &self.entry, 1..=LONGEST_TEXT)?;
        let entry = self.entry.to_ascii_lowercase();
        if ![".hpl", ".hwf", ".yml", ".yaml"].iter().any(|end| entry.ends_with(end)) {
            let message = "it must be a .hpl, a .hwf or a spark-pipeline.yml";
            return Err(Refusal::invalid("entry", message));
        }
        if self.input_ids.len() > MOST_INPUTS {
            return Err(Refusal::invalid("inputIds", format!("there are over {MOST_INPUTS}")));
        }
        let mut databases = BTreeSet::from(["default", "output"].map(str::to_owned));
        for id in &self.input_ids {
            Refusal::unless_name("inputIds", id, 1..=64)?;
            if !databases.insert(crate::protocol::database_of(id)) {
                let message = format!("'{id}' reads like 'default', 'output' or another id");
                return Err(Refusal::invalid("inputIds", message));
            }
        }
        let defaults = &self.default_runtime_configuration;
        runtime_configuration::parse("defaultRuntimeConfiguration", defaults)?;
        self.minimum_cluster.iter().try_for_each(|own| own.check("minimumCluster", self.mode))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pipeline {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub contact: String,
    pub created_at: Time,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NewPipeline {
    pub name: String,
    pub description: Option<String>,
    pub contact: Option<String>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PipelinePatch {
    pub description: Option<String>,
    pub contact: Option<String>,
}

impl NewPipeline {
    pub fn create(self, id: Uuid, now: Time) -> Result<Pipeline> {
        Refusal::unless_name("name", &self.name, 3..=64)?;
        let (description, contact) = Default::default();
        let blank = Pipeline { id, name: self.name, description, contact, created_at: now };
        PipelinePatch { description: self.description, contact: self.contact }.apply(blank)
    }
}

impl PipelinePatch {
    pub fn apply(self, mut pipeline: Pipeline) -> Result<Pipeline> {
        pipeline.description = self.description.unwrap_or(pipeline.description);
        pipeline.contact = self.contact.unwrap_or(pipeline.contact);
        Refusal::unless_length("description", &pipeline.description, 0..=LONGEST_TEXT)?;
        Refusal::unless_length("contact", &pipeline.contact, 0..=256)?;
        Ok(pipeline)
    }
}
