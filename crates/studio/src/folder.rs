//! The project's files, and the bounds of its folder.

use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use penstock_control::{Refusal, Result};
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::Studio;

const MOST_ENTRIES: usize = 100_000;
const MOST_DATA_FILES: usize = 1000;

#[derive(Clone, Copy, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Pipeline,
    Workflow,
    Sql,
    /// A `spark-pipeline.yml`.
    Spec,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "hpl" => Some(Self::Pipeline),
            "hwf" => Some(Self::Workflow),
            "sql" => Some(Self::Sql),
            "yml" | "yaml" if path.file_stem()? == "spark-pipeline" => Some(Self::Spec),
            _ => None,
        }
    }
}

#[derive(JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    name: String,
    pub files: Vec<ProjectFile>,
    /// The first of the other files, by name alone.
    data_files: Vec<String>,
    environment: Option<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct ProjectFile {
    pub path: String,
    kind: FileKind,
    /// It changes when the file does.
    stamp: String,
}

/// A definition within the project.
pub struct Place {
    pub path: PathBuf,
    pub kind: FileKind,
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_listed(entry: &DirEntry) -> bool {
    let is_table = || entry.file_type().is_dir() && entry.path().join("_delta_log").exists();
    entry.depth() == 0
        || !(is_hidden(entry.file_name()) || entry.file_name() == "node_modules" || is_table())
}

impl Studio {
    pub(crate) fn project(&self) -> Result<Project> {
        let root = &self.configuration.root;
        let (mut files, mut data_files) = (Vec::new(), Vec::new());
        let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_listed);
        for (count, entry) in entries.flatten().enumerate() {
            if count == MOST_ENTRIES {
                let message =
                    format!("the folder has over {MOST_ENTRIES} entries; open a smaller one");
                return Err(Refusal::new(413, "too_large", message));
            }
            let path = entry.path().strip_prefix(root).ok().and_then(Path::to_str);
            let Some(path) = path.filter(|_| !entry.file_type().is_dir()).map(str::to_owned) else {
                continue;
            };
            match self.existing(&path) {
                Ok(place) => {
                    files.push(ProjectFile { stamp: stamp(&place.path), kind: place.kind, path })
                }
                Err(_) if data_files.len() < MOST_DATA_FILES => data_files.push(path),
                Err(_) => {}
            }
        }
        let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Project { name, files, data_files, environment: self.configuration.environment.clone() })
    }

    /// A place for a definition, which no link leads out of the project.
    pub(crate) fn place(&self, name: &str) -> Result<Place> {
        let (root, relative) = (&self.configuration.root, Path::new(name));
        let is_plain = |part| matches!(part, Component::Normal(own) if !is_hidden(own));
        if !relative.components().all(is_plain) || name.contains('\0') {
            return Err(Refusal::invalid("path", "it must be a plain path within the project"));
        }
        let wrong = || Refusal::invalid("path", "it is no .hpl, .hwf, .sql or spark-pipeline.yml");
        let (kind, path) = (FileKind::of(relative).ok_or_else(wrong)?, root.join(relative));
        let real = path.ancestors().find_map(|own| own.canonicalize().ok());
        match real.filter(|real| real.starts_with(root)) {
            None => Err(Refusal::new(403, "outside_project", "a link leads out of the project")),
            // A link can give any file the name of a definition.
            Some(real) if real.is_file() && FileKind::of(&real).is_none() => Err(wrong()),
            Some(_) => Ok(Place { path, kind }),
        }
    }

    pub(crate) fn existing(&self, name: &str) -> Result<Place> {
        Some(self.place(name)?)
            .filter(|own| own.path.is_file())
            .ok_or(Refusal::missing("file", name))
    }
}

fn stamp(path: &Path) -> String {
    let facts = || {
        let file = path.metadata().ok()?;
        let time = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(format!("{}-{}", time.as_nanos(), file.len()))
    };
    facts().unwrap_or_default()
}
