//! Decides which project and which environment a command means.

use std::path::{Path, PathBuf};

use penstock_core::{Error, Result, quoted};

use super::config::{EnvironmentEntry, HOP_CONFIG, PROJECT_CONFIG, ProjectEntry, Registry};
use crate::paths::{absolute, file_url};
use crate::{Variables, local_path};

/// Where an environment's file is looked for, if `hop-config.json` does not name it.
const ENVIRONMENT_FOLDERS: [&str; 5] = [".", "config", "env", "envs", "environments"];

/// A project on disk.
#[derive(Clone)]
pub(super) struct Site {
    pub name: String,
    pub home: PathBuf,
    /// The project's configuration file, which need not exist.
    pub config: PathBuf,
}

impl Site {
    pub fn in_folder(home: &Path) -> Self {
        let name = home.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, home: home.to_owned(), config: home.join(PROJECT_CONFIG) }
    }

    /// The nearest project that holds `folder`.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().map(Self::in_folder).find(|site| site.config.is_file())
    }

    fn at_path(path: &Path) -> Option<Self> {
        if path.is_file() {
            return Some(Self { config: path.to_owned(), ..Self::in_folder(path.parent()?) });
        }
        path.is_dir().then(|| Self::in_folder(path))
    }
}

pub(super) struct Locator<'a> {
    pub registry: &'a Registry,
    /// The folder of `hop-config.json`.
    pub config_folder: &'a Path,
    pub variables: &'a Variables,
    /// The folder that the command is about.
    pub folder: &'a Path,
}

impl Locator<'_> {
    /// The project that is named, or else the environment's, the one that holds the target, or the
    /// default one. Failing all these, the target's folder stands in for a project.
    pub fn project(&self, name: Option<&str>, environment: Option<&str>) -> Result<Site> {
        let listed = environment.and_then(|name| self.registry.environment(name));
        let implied = listed.map(|entry| entry.project_name.as_str()).filter(|n| !n.is_empty());
        if let Some(name) = name.or(implied) {
            return self.named_project(name);
        }
        let default = self.registered(&self.registry.default_project);
        let around = default.clone().filter(|site| self.folder.starts_with(&site.home));
        let site = around.or_else(|| self.enclosing()).or(default);
        Ok(site.unwrap_or_else(|| Site::in_folder(self.folder)))
    }

    fn named_project(&self, name: &str) -> Result<Site> {
        let enclosing = || {
            // A checked-out project often lists itself under a folder of another machine.
            let listed = self.registry.project(name).is_some();
            let site = Site::around(self.folder)?;
            let is_it =
                site.name.eq_ignore_ascii_case(name) || listed && site.home == self.config_folder;
            is_it.then(|| Site { name: name.to_owned(), ..site })
        };
        let by_path = || Site::at_path(&absolute(Path::new(name)));
        self.registered(name).or_else(enclosing).or_else(by_path).ok_or_else(|| {
            let Some(entry) = self.registry.project(name) else {
                let known = self.registry.project_configurations.iter();
                return unknown("project", name, known.map(|entry| entry.project_name.as_str()));
            };
            let (name, home) = (quoted(name), quoted(&entry.project_home));
            Error::invalid(format!("the folder {home} of the project {name} does not exist"))
                .hint(format!("correct its projectHome in {HOP_CONFIG}"))
        })
    }

    /// The innermost project that holds the target, under its registered name if it has one.
    fn enclosing(&self) -> Option<Site> {
        let entries = self.registry.project_configurations.iter().rev();
        let registered = entries.filter_map(|entry| self.site(entry));
        let sites = Site::around(self.folder).into_iter().chain(registered);
        let enclosing = sites.filter(|site| self.folder.starts_with(&site.home));
        enclosing.max_by_key(|site| site.home.components().count())
    }

    fn registered(&self, name: &str) -> Option<Site> {
        self.site(self.registry.project(name)?)
    }

    fn site(&self, entry: &ProjectEntry) -> Option<Site> {
        let home = self.variables.resolve(&entry.project_home);
        // Hop starts in its own folder, which by default holds the configuration folder.
        let bases = [Path::new("."), self.config_folder, self.config_folder.parent()?];
        let mut homes = bases.into_iter().filter_map(|base| path_from(base, &home).ok());
        let home = homes.find(|home| home.is_dir())?;
        let file = self.variables.resolve(&entry.config_filename);
        let config = path_from(&home, if file.is_empty() { PROJECT_CONFIG } else { &file }).ok()?;
        Some(Site { name: entry.project_name.clone(), home, config })
    }

    /// A registered project, or else one in a folder of that name beside `child`.
    pub fn parent(&self, child: &Site, name: &str) -> Option<Site> {
        self.registered(name).or_else(|| {
            let sibling = Site::in_folder(&child.home.parent()?.join(name));
            (sibling.home != child.home && sibling.config.is_file()).then_some(sibling)
        })
    }

    /// The environment that is named, or else the default one if it is this project's.
    pub fn environment(&self, name: Option<&str>, site: &Site) -> Result<Option<EnvironmentEntry>> {
        let Some(name) = name else {
            let default = self.registry.environment(&self.registry.default_environment);
            return Ok(default
                .filter(|e| e.project_name.eq_ignore_ascii_case(&site.name))
                .cloned());
        };
        if let Some(entry) = self.registry.environment(name) {
            return Ok(Some(entry.clone()));
        }
        let file = environment_file(name, site).ok_or_else(|| {
            let known = self.registry.lifecycle_environments.iter();
            unknown("environment", name, known.map(|entry| entry.name.as_str()))
        })?;
        let name = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
        let suffixes = [".json", "-config", "-env"];
        let name = suffixes.iter().fold(&*name, |name, end| name.strip_suffix(end).unwrap_or(name));
        Ok(Some(EnvironmentEntry {
            name: name.to_owned(),
            project_name: site.name.clone(),
            configuration_files: vec![file_url(&file)],
        }))
    }
}

fn environment_file(name: &str, site: &Site) -> Option<PathBuf> {
    let files = [
        format!("{name}-env-config.json"),
        format!("{name}-config.json"),
        format!("{name}-env.json"),
        format!("env-{name}.json"),
        format!("{}-{name}-config.json", site.name),
        format!("{name}.json"),
    ];
    let folders = ENVIRONMENT_FOLDERS.iter().map(|folder| site.home.join(folder));
    let guesses = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
    let mut paths = [PathBuf::from(name), site.home.join(name)].into_iter().chain(guesses);
    paths.find(|path| path.is_file()).map(|path| absolute(&path))
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let hint = format!(
        "give its path, or set HOP_CONFIG_FOLDER to the folder whose {HOP_CONFIG} lists it"
    );
    Error::invalid(format!("there is no {what} named {}", quoted(name)))
        .hint(hint)
        .suggest(name, known)
}

/// As [`local_path`], but a relative name starts from `base`.
pub(super) fn path_from(base: &Path, name: &str) -> Result<PathBuf> {
    if name.is_empty() || name.contains(':') {
        return local_path(name);
    }
    Ok(absolute(&base.join(name.replace('\\', "/"))))
}
