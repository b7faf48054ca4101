//! A file that was listed, and the names by which Hop shows it. All spell `%` as `%25`.

use std::fmt;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use penstock_core::{Result, is_url};
use penstock_hop_model::file_url;
use penstock_storage::{Kind, Metadata, find};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedFile {
    /// Absolute, or the URL of an object.
    pub path: PathBuf,
    /// If `path` is a zip archive that was looked into, the file's path within it.
    pub member: Option<String>,
    /// What a store has said about `path`, so that it is not asked again for each fact.
    known: Option<Metadata>,
}

impl From<PathBuf> for ListedFile {
    fn from(path: PathBuf) -> Self {
        Self::new(path, None)
    }
}

impl ListedFile {
    pub fn new(path: PathBuf, member: Option<String>) -> Self {
        Self { path, member, known: None }
    }

    pub(super) fn found(path: PathBuf, metadata: Metadata) -> Self {
        Self { known: is_url(&path).then_some(metadata), ..path.into() }
    }

    /// That of `path`, or `None` if nothing is there.
    pub fn metadata(&self) -> Result<Option<Metadata>> {
        self.known.map_or_else(|| find(&self.path), |known| Ok(Some(known)))
    }

    pub fn full_name(&self) -> String {
        match self.member {
            Some(_) => self.uri(),
            None => self.path.to_string_lossy().replace('%', "%25"),
        }
    }

    pub fn short_name(&self) -> String {
        match &self.member {
            Some(member) => member.rsplit('/').next().unwrap_or_default().replace('%', "%25"),
            None => self.path.file_name().unwrap_or_default().to_string_lossy().replace('%', "%25"),
        }
    }

    /// Empty if there is none. A leading dot starts no extension.
    pub fn extension(&self) -> String {
        let name = self.short_name();
        let parts = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty());
        parts.unwrap_or_default().1.to_owned()
    }

    /// The folder that holds it.
    pub fn parent(&self) -> Self {
        match &self.member {
            None => {
                let folder = self.path.parent().filter(|up| is_url(up) == is_url(&self.path));
                folder.unwrap_or(&self.path).to_owned().into()
            }
            Some(member) => {
                let folder = member.rsplit_once('/').unwrap_or_default().0;
                Self::new(self.path.clone(), Some(folder.to_owned()))
            }
        }
    }

    pub fn uri(&self) -> String {
        let url = file_url(&self.path).replace(' ', "%20").replace('#', "%23");
        match &self.member {
            Some(member) => format!("zip:{url}!/{}", member.replace('%', "%25")),
            None => url,
        }
    }

    pub fn root_uri(&self) -> String {
        match self.member {
            Some(_) => Self::new(self.path.clone(), Some(String::new())).uri(),
            None if is_url(&self.path) => self.uri().split_inclusive('/').take(3).collect(),
            None => "file:///".to_owned(),
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.member.is_none() && self.short_name().starts_with('.')
    }

    pub fn is_folder(&self) -> bool {
        let is_listed = || matches!(self.metadata(), Ok(Some(found)) if found.kind == Kind::Folder);
        self.member.as_ref().map_or_else(is_listed, String::is_empty)
    }

    /// Milliseconds since 1970. A member of an archive has the time of the archive.
    pub fn modified(&self) -> Option<i64> {
        let time = self.metadata().ok()??.modified?;
        Some(match time.duration_since(UNIX_EPOCH) {
            Ok(since) => since.as_millis() as i64,
            Err(before) => -(before.duration().as_millis() as i64),
        })
    }
}

/// For messages.
impl fmt::Display for ListedFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.member.as_deref() {
            None | Some("") => write!(out, "{}", self.path.display()),
            Some(member) => write!(out, "{}!/{member}", self.path.display()),
        }
    }
}
