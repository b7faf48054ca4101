//! The layouts of `hop-config.json`, `project-config.json` and environment files.

use serde::Deserialize;

pub(super) const HOP_CONFIG: &str = "hop-config.json";
pub(super) const PROJECT_CONFIG: &str = "project-config.json";

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Variable {
    name: String,
    value: Option<String>,
}

/// The variables that have a name and a value.
pub(super) fn pairs(variables: Vec<Variable>) -> impl Iterator<Item = (String, String)> {
    let named = variables.into_iter().filter(|variable| !variable.name.is_empty());
    named.filter_map(|variable| Some((variable.name, variable.value?)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Nested {
    variables: Vec<Variable>,
}

/// Any of the three files: each uses some of these members.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ConfigFile {
    variables: Vec<Variable>,
    config: Nested,
    pub projects_config: Registry,
    pub parent_project_name: String,
    pub metadata_base_folder: String,
    pub unit_tests_base_path: String,
    pub data_sets_csv_folder: String,
}

impl ConfigFile {
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        pairs([&self.variables[..], &self.config.variables].concat())
    }
}

/// The projects and environments that `hop-config.json` knows.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Registry {
    pub default_project: String,
    pub default_environment: String,
    pub project_configurations: Vec<ProjectEntry>,
    pub lifecycle_environments: Vec<EnvironmentEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ProjectEntry {
    pub project_name: String,
    pub project_home: String,
    pub config_filename: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EnvironmentEntry {
    pub name: String,
    pub project_name: String,
    pub configuration_files: Vec<String>,
}

impl Registry {
    pub fn project(&self, name: &str) -> Option<&ProjectEntry> {
        self.project_configurations
            .iter()
            .find(|entry| entry.project_name.eq_ignore_ascii_case(name))
    }

    pub fn environment(&self, name: &str) -> Option<&EnvironmentEntry> {
        self.lifecycle_environments.iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
    }
}
