//! Gathers a project's variables and metadata folders, in Hop's order.

use std::path::{Path, PathBuf};

use penstock_core::{Error, Position, Result, quoted};

use super::cache::FileCache;
use super::config::{ConfigFile, EnvironmentEntry, HOP_CONFIG};
use super::locate::{Locator, Site, path_from};
use super::system::system_variables;
use super::{Project, json};
use crate::paths::absolute;
use crate::{Variables, local_path};

const CONFIG_FOLDER: &str = "HOP_CONFIG_FOLDER";
const METADATA_FOLDER: &str = "HOP_METADATA_FOLDER";
/// Hop's editor makes this project the parent of every new one, and it is rarely shipped with them.
const STOCK_PARENT: &str = "default";

#[derive(Clone, Default)]
pub struct ProjectOptions {
    /// The file or folder that the command is about; by default, the working directory.
    pub target: Option<PathBuf>,
    /// A project's name, folder or configuration file.
    pub project: Option<String>,
    /// An environment's name or file.
    pub environment: Option<String>,
    /// What Hop calls system properties.
    pub properties: Vec<(String, String)>,
}

impl Project {
    /// Finds the project and reads its configuration.
    ///
    /// `hop-config.json` is read from `HOP_CONFIG_FOLDER`, or else from the project that holds the
    /// target. Later variables win: those of the process, the properties, `hop-config.json`, parent
    /// projects, the environment's files, the project's own.
    pub fn open(options: &ProjectOptions) -> Result<Self> {
        let folder = target_folder(options.target.as_deref());
        let properties = options.properties.iter().filter(|(_, value)| !value.is_empty());
        let mut variables = system_variables();
        variables.extend(properties.clone().cloned());
        let config_folder = config_folder(&variables, options, &folder)?;
        variables.set(CONFIG_FOLDER, config_folder.to_string_lossy());
        let hop_config = read_if_present(&config_folder.join(HOP_CONFIG))?.unwrap_or_default();
        variables.extend(hop_config.variables());

        let locator = Locator {
            registry: &hop_config.projects_config,
            config_folder: &config_folder,
            variables: &variables,
            folder: &folder,
        };
        let environment = options.environment.as_deref().filter(|name| !name.is_empty());
        let named = options.project.as_deref().filter(|name| !name.is_empty());
        let site = locator.project(named, environment)?;
        let environment = locator.environment(environment, &site)?;

        let mut project = Self::empty(site.home.clone(), variables.clone());
        let lineage = project.lineage(site, &locator)?;
        for (generation, (site, config)) in lineage.iter().enumerate().rev() {
            if let Some((parent, _)) = lineage.get(generation + 1) {
                project.variables.set("PARENT_PROJECT_NAME", &parent.name);
                project.variables.set("PARENT_PROJECT_HOME", parent.home.to_string_lossy());
            }
            project.enter(site, environment.as_ref().filter(|_| generation == 0))?;
            project.configure(site, config.as_ref())?;
        }
        project.follow_metadata_variable()?;
        properties.for_each(|(name, value)| project.warn_if_overridden(name, value));
        Ok(project)
    }

    pub(super) fn empty(home: PathBuf, variables: Variables) -> Self {
        Self {
            home,
            variables,
            metadata_folders: Vec::new(),
            warnings: Vec::new(),
            pipelines: FileCache::default(),
            workflows: FileCache::default(),
            documents: FileCache::default(),
            frozen: None,
        }
    }

    /// The project and its ancestors, nearest first.
    fn lineage(
        &mut self,
        site: Site,
        locator: &Locator,
    ) -> Result<Vec<(Site, Option<ConfigFile>)>> {
        let mut lineage: Vec<(Site, _)> = Vec::new();
        let mut next = Some(site);
        while let Some(site) = next {
            let position = Position::file(site.config.to_string_lossy());
            if lineage.iter().any(|(child, _)| child.config == site.config) {
                let names = lineage.iter().map(|(child, _)| child.name.as_str());
                let chain = names.chain([site.name.as_str()]).collect::<Vec<_>>().join(" > ");
                let message = format!("a project is its own ancestor: {chain}");
                return Err(Error::invalid(message).hint("change parentProjectName").at(position));
            }
            let config = read_if_present(&site.config)?;
            let parent = config.as_ref().map_or("", |config| &config.parent_project_name);
            let parent = self.variables.resolve(parent);
            next = if parent.is_empty() { None } else { locator.parent(&site, &parent) };
            if next.is_none() && !["", STOCK_PARENT].contains(&parent.as_str()) {
                let message = format!("the parent project {} is not found", quoted(&parent));
                let hint = format!("set {CONFIG_FOLDER} to the folder whose {HOP_CONFIG} lists it");
                self.warnings.push(Error::warning(message).hint(hint).at(position));
            }
            lineage.push((site, config));
        }
        Ok(lineage)
    }

    /// Names the project and reads its environment, whose files may lie under `PROJECT_HOME`.
    fn enter(&mut self, site: &Site, environment: Option<&EnvironmentEntry>) -> Result<()> {
        self.variables.set("HOP_PROJECT_NAME", &site.name);
        self.variables.set("HOP_ENVIRONMENT_NAME", environment.map_or("", |entry| &entry.name));
        self.variables.set("PROJECT_HOME", site.home.to_string_lossy());
        for name in environment.iter().flat_map(|entry| &entry.configuration_files) {
            let path = path_from(&site.home, &self.variables.try_resolve(name)?)?;
            match read_if_present(&path)? {
                Some(config) => self.variables.extend(config.variables()),
                None => self.warnings.push(Error::warning(format!(
                    "the environment's file {} does not exist, so its variables are not set",
                    path.display()
                ))),
            }
        }
        Ok(())
    }

    fn configure(&mut self, site: &Site, config: Option<&ConfigFile>) -> Result<()> {
        let blank = ConfigFile::default();
        let given = config.unwrap_or(&blank);
        let folders = [
            (METADATA_FOLDER, &given.metadata_base_folder, "metadata"),
            ("HOP_UNIT_TESTS_FOLDER", &given.unit_tests_base_path, "."),
            ("HOP_DATASETS_FOLDER", &given.data_sets_csv_folder, "datasets"),
        ];
        for (name, setting, default) in folders {
            if config.is_none() && self.variables.get(name).is_some() {
                continue;
            }
            let setting = if setting.is_empty() { default } else { setting };
            let folder = path_from(&site.home, &self.variables.try_resolve(setting)?)?;
            self.variables.set(name, folder.to_string_lossy());
            if name == METADATA_FOLDER {
                self.metadata_folders.insert(0, folder);
                self.variables.set(name, self.metadata_list());
            }
        }
        self.variables.extend(given.variables());
        Ok(())
    }

    /// The metadata folders as Hop lists them: with commas, and the one that wins last.
    fn metadata_list(&self) -> String {
        let folders = self.metadata_folders.iter().rev().map(|folder| folder.to_string_lossy());
        folders.collect::<Vec<_>>().join(",")
    }

    /// Takes the metadata folders from their variable, if the user has set that directly.
    fn follow_metadata_variable(&mut self) -> Result<()> {
        let list = self.variables.try_resolve(self.variables.get(METADATA_FOLDER).unwrap_or(""))?;
        if list != self.metadata_list() {
            let names = list.rsplit(',').map(str::trim).filter(|name| !name.is_empty());
            self.metadata_folders = names.map(local_path).collect::<Result<_>>()?;
        }
        Ok(())
    }

    fn warn_if_overridden(&mut self, name: &str, value: &str) {
        if name != CONFIG_FOLDER && self.variables.get(name) != Some(value) {
            let message = format!("the project's configuration overrides the property {name}");
            self.warnings.push(Error::warning(message).hint("pass it with -p, which wins"));
        }
    }
}

fn target_folder(target: Option<&Path>) -> PathBuf {
    let target = absolute(target.unwrap_or(Path::new(".")));
    match target.parent() {
        Some(parent) if !target.is_dir() => parent.to_owned(),
        _ => target,
    }
}

fn config_folder(
    variables: &Variables,
    options: &ProjectOptions,
    folder: &Path,
) -> Result<PathBuf> {
    if let Some(name) = variables.get(CONFIG_FOLDER).filter(|name| !name.is_empty()) {
        return local_path(name);
    }
    let named = options.project.as_deref().map(Path::new).filter(|path| path.exists());
    let folder = named.map_or_else(|| folder.to_owned(), |path| target_folder(Some(path)));
    Ok(Site::around(&folder).map_or(folder, |site| site.home))
}

fn read_if_present(path: &Path) -> Result<Option<ConfigFile>> {
    path.exists().then(|| json::read(path)).transpose()
}
