//! The list of files and folders, with masks, that many transforms and actions have.

mod entry;
mod listed;

use std::fs::File;
use std::path::Path;

use penstock_core::{Code, Error, Result, Run, is_url};
use penstock_hop_model::data_path;
use penstock_storage::{Kind, Object, exists, find};
use schemars::JsonSchema;
use serde::Deserialize;
use walkdir::WalkDir;

pub use self::entry::{FileEntry, Masks, upgrade};
pub use self::listed::ListedFile;

/// What is listed from a folder.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Kinds {
    #[serde(rename = "all_files")]
    Both,
    #[serde(rename = "only_folders")]
    Folders,
    #[default]
    #[serde(rename = "only_files", other)]
    Files,
}

impl Kinds {
    fn include(self, is_folder: bool) -> bool {
        self == Self::Both || (self == Self::Folders) == is_folder
    }
}

/// What a number of [`FileEntry`] found. A file that two entries find is there twice.
#[derive(Default)]
pub struct FileList {
    pub files: Vec<ListedFile>,
    /// Required entries that do not exist.
    pub missing: Vec<ListedFile>,
    /// Required entries that cannot be read, and required folders in which nothing matches.
    pub inaccessible: Vec<ListedFile>,
    /// For the caller to report.
    pub warnings: Vec<Error>,
}

impl FileList {
    /// Adds what a [resolved](FileEntry::resolved) entry finds on disk or in an object store, with
    /// the files that `run` has written there.
    pub fn add(&mut self, entry: &FileEntry, kinds: Kinds, run: Option<&Run>) -> Result<()> {
        if entry.name.is_empty() {
            return Ok(());
        }
        let path = data_path(&entry.name)?;
        run.map(|run| run.files().settle(&path)).transpose()?;
        let Some(metadata) = find(&path)? else {
            self.missing.extend(entry.required.then(|| path.into()));
            return Ok(());
        };
        if metadata.kind == Kind::Folder {
            let found = match self.masks_of(entry) {
                Some(masks) if is_url(&path) => {
                    walk_store(&path, entry.subfolders, &masks, kinds, run)?
                }
                Some(masks) => self.walk(&path, entry.subfolders, &masks, kinds, run)?,
                None => Vec::new(),
            };
            self.add_contents(entry, ListedFile::found(path, metadata), found);
        } else if !is_url(&path) && metadata.kind == Kind::File && File::open(&path).is_err() {
            if !entry.required {
                self.warnings.push(Error::warning(format!("cannot read {}", path.display())));
            }
            self.inaccessible.extend(entry.required.then(|| path.into()));
        } else {
            self.files.push(ListedFile::found(path, metadata));
        }
        Ok(())
    }

    /// As in Hop, an entry whose mask is no regular expression finds nothing.
    pub fn masks_of(&mut self, entry: &FileEntry) -> Option<Masks> {
        let masks = Masks::new(&entry.mask, &entry.exclude_mask);
        masks.map_err(|error| self.warnings.push(error.with_code(Code::Warning))).ok()
    }

    /// Adds what matched in a folder or an archive. As in Hop, that sorts all found so far.
    pub fn add_contents(&mut self, entry: &FileEntry, folder: ListedFile, found: Vec<ListedFile>) {
        if found.is_empty() && entry.required {
            self.inaccessible.push(folder);
        }
        self.files.extend(found);
        self.files.sort_by_cached_key(|file| Vec::from_iter(file.uri().encode_utf16()));
    }

    /// Fails if a required entry gave nothing.
    pub fn require_all(&self) -> Result<()> {
        let (file, problem) = match (self.missing.first(), self.inaccessible.first()) {
            (Some(file), _) => (file, "does not exist"),
            (_, Some(file)) if file.is_folder() => (file, "holds nothing that matches"),
            (_, Some(file)) => (file, "cannot be read"),
            (None, None) => return Ok(()),
        };
        Err(Error::new(Code::MissingFile, format!("{file} is required, but {problem}")))
    }

    fn walk(
        &mut self,
        folder: &Path,
        is_deep: bool,
        masks: &Masks,
        kinds: Kinds,
        run: Option<&Run>,
    ) -> Result<Vec<ListedFile>> {
        let depth = if is_deep { usize::MAX } else { 1 };
        let mut found = Vec::new();
        for item in WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth) {
            run.map(Run::check).transpose()?;
            match item {
                Ok(item) => {
                    let is_wanted = kinds.include(item.file_type().is_dir());
                    let name = item.file_name().to_string_lossy();
                    if is_wanted && !is_draft(&name) && masks.accept(&name)? {
                        found.push(item.into_path().into());
                    }
                }
                // A link to nothing, or a file that has gone since the folder was read.
                Err(cause) if cause.path().is_some_and(|path| exists(path) == Ok(false)) => {}
                Err(cause) if cause.depth() == 0 => {
                    return Err(Error::io("list", folder, cause.into()));
                }
                Err(cause) => self.warnings.push(Error::warning(format!("not listed: {cause}"))),
            }
        }
        Ok(found)
    }
}

/// An output file that a run is still writing, or that a killed one left.
fn is_draft(name: &str) -> bool {
    name.starts_with(".penstock-") && name.ends_with(".tmp")
}

fn walk_store(
    folder: &Path,
    is_deep: bool,
    masks: &Masks,
    kinds: Kinds,
    run: Option<&Run>,
) -> Result<Vec<ListedFile>> {
    let (mut folders, mut found) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        run.map(Run::check).transpose()?;
        let children = Object::at(&folder).and_then(|folder| folder.children());
        for (path, metadata) in children.map_err(|cause| Error::io("list", &folder, cause))? {
            let is_folder = metadata.kind == Kind::Folder;
            folders.extend((is_deep && is_folder).then(|| path.clone()));
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if kinds.include(is_folder) && masks.accept(&name)? {
                found.push(ListedFile::found(path, metadata));
            }
        }
    }
    Ok(found)
}
