//! The named choices of an engine.

use std::collections::BTreeMap;

use penstock_core::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Project;
use super::config::{Variable, pairs};

const LOCAL_NAME: &str = "local";
const LOCAL_ENGINE: &str = "Local";

#[derive(Clone, PartialEq, Eq)]
pub struct RunConfiguration {
    pub name: String,
    /// The engine's plugin id, such as `Local` or `BeamDirectPipelineEngine`.
    pub engine: String,
    /// As written, with any references unresolved.
    pub variables: Vec<(String, String)>,
    /// The engine's own settings.
    pub options: Map<String, Value>,
}

impl RunConfiguration {
    /// Whether pipelines mean what they do on Hop's Beam engine, wherever they run.
    pub fn is_beam(&self) -> bool {
        self.engine.starts_with("Beam")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    default_selection: bool,
    configuration_variables: Vec<Variable>,
    engine_run_configuration: BTreeMap<String, Map<String, Value>>,
}

impl Stored {
    fn named(self, name: &str) -> RunConfiguration {
        let engine = self.engine_run_configuration.into_iter().next();
        let (engine, options) = engine.unwrap_or_else(|| (LOCAL_ENGINE.to_owned(), Map::new()));
        let variables = pairs(self.configuration_variables).collect();
        RunConfiguration { name: name.to_owned(), engine, variables, options }
    }
}

impl Project {
    /// Without a name, the one marked as the default, or else `local`, which needs no file.
    pub fn pipeline_run_configuration(&self, name: Option<&str>) -> Result<RunConfiguration> {
        self.run_configuration("pipeline-run-configuration", name)
    }

    /// Without a name, the one marked as the default, or else `local`, which needs no file.
    pub fn workflow_run_configuration(&self, name: Option<&str>) -> Result<RunConfiguration> {
        self.run_configuration("workflow-run-configuration", name)
    }

    fn run_configuration(&self, kind: &str, name: Option<&str>) -> Result<RunConfiguration> {
        let name = match name.filter(|name| !name.is_empty()) {
            Some(name) => name.to_owned(),
            None => self.default_run_configuration(kind)?,
        };
        match self.metadata::<Stored>(kind, &name)? {
            Some(stored) => Ok(stored.named(&name)),
            None if name.eq_ignore_ascii_case(LOCAL_NAME) => Ok(Stored::default().named(&name)),
            None => Err(self.missing_metadata(kind, &name)),
        }
    }

    fn default_run_configuration(&self, kind: &str) -> Result<String> {
        for name in self.metadata_names(kind) {
            if self.metadata::<Stored>(kind, &name)?.is_some_and(|stored| stored.default_selection)
            {
                return Ok(name);
            }
        }
        Ok(LOCAL_NAME.to_owned())
    }
}
