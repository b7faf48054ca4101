//! Finds the data files at a location.

mod glob;
mod partitions;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use penstock_core::{Code, Error, Result, is_url};
use penstock_files::saved::is_litter;
use penstock_spark_values::Settings;
use penstock_storage::{Kind, Metadata, Object};
use regex::Regex;

pub use self::partitions::{Partitioning, partition_value};
use crate::doubts::explained;
use crate::times::TimeReader;
use crate::{ListedFile, Options};

/// Deeper folders are taken for links that lead in a circle.
const MOST_DEPTH: usize = 32;

#[derive(Default)]
pub struct Listing {
    files: Vec<Found>,
    has_partitions: bool,
    /// Whether files in folders that are not partitions are read.
    is_recursive: bool,
    /// About files that are left out, though they were likely meant.
    pub doubts: Vec<Error>,
}

struct Found {
    file: ListedFile,
    /// How many bytes of the path name the folder below which partitions are looked for.
    base: usize,
    /// Whether it is below the folder that was asked for, not in it.
    is_nested: bool,
}

impl Listing {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|found| found.file.path.as_str())
    }
}

pub fn passed_over(file: &str) -> Error {
    Error::warning(format!("{file} is not read, as it is outside the table's own folders"))
        .hint("move it, or set recursiveFileLookup to true")
}

/// Files without a byte are left out.
pub fn list(
    location: &str,
    options: &Options,
    is_recursive: bool,
    settings: &Settings,
) -> Result<Listing> {
    let base_path = options.get("basePath").map(resolve).transpose()?;
    let (mut files, mut doubts) = (Vec::new(), Vec::new());
    for (root, metadata) in roots(location, &mut doubts)? {
        if metadata.kind == Kind::File && is_hidden(&name(&root)) && doubts.is_empty() {
            let message = format!("{} is not read, as its name marks it as hidden", root.display());
            doubts.push(Error::warning(message).hint("rename it, without a _ or a . at the start"));
        }
        let folder = match metadata.kind {
            Kind::Folder => root.as_path(),
            _ => root.parent().unwrap_or(&root),
        };
        let base = base_path.as_deref().unwrap_or(folder);
        if !root.starts_with(base) {
            return Err(options.invalid("basePath", &format!("a folder above {}", root.display())));
        }
        let base = base.as_os_str().len();
        walk(root, metadata, 0, &mut |file, depth| {
            files.push(Found { file, base, is_nested: depth > 1 });
        })?;
    }
    files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
    if let Some(filter) = options.get("pathGlobFilter").map(glob::compile).transpose()? {
        let others = files.extract_if(.., |own| !filter.is_match(&name(own.file.path.as_ref())));
        let others = Vec::from_iter(others.map(|found| PathBuf::from(found.file.path)));
        doubts.extend(doubt_letter_case(&filter, &others));
    }
    let time = |name: &str| {
        let Some(text) = options.get(name) else { return Ok(None) };
        let time = TimeReader::plain(options, settings)?.timestamp(text);
        time.map(Some).ok_or_else(|| options.invalid(name, "a time such as 2025-01-31T08:00:00"))
    };
    let (after, before) = (time("modifiedAfter")?, time("modifiedBefore")?);
    files.retain(|Found { file, .. }| {
        after.is_none_or(|time| file.modified > time)
            && before.is_none_or(|time| file.modified < time)
    });
    let ignores_folders = options.flag("recursiveFileLookup", false)?;
    let is_recursive = options.flag("recursiveFileLookup", is_recursive)?;
    Ok(Listing { files, has_partitions: !ignores_folders, is_recursive, doubts })
}

/// An absolute path or a URL, without a `/` at its end.
fn resolve(location: &str) -> Result<PathBuf> {
    let local = location.strip_prefix("file://").or(location.strip_prefix("file:"));
    if local.is_none() && is_url(location.as_ref()) {
        return Ok(location.trim_end_matches('/').into());
    }
    let path = std::path::absolute(local.unwrap_or(location));
    Ok(path.map_err(|cause| Error::io("read", location, cause))?.components().collect())
}

/// What `location` names or, if it is a glob, matches.
fn roots(location: &str, doubts: &mut Vec<Error>) -> Result<Vec<(PathBuf, Metadata)>> {
    let path = resolve(location)?;
    let text = path.to_string_lossy();
    let mut found = Vec::from_iter(existing(path.clone())?);
    if found.is_empty() && glob::is_glob(&text) {
        let names: Vec<&str> = text.split('/').collect();
        let (fixed, rest) = names.split_at(names.iter().take_while(|n| !glob::is_glob(n)).count());
        found.extend(existing((fixed.join("/") + "/").into())?);
        for part in rest {
            let pattern = glob::compile(part)?;
            let (mut matches, mut others) = (Vec::new(), Vec::new());
            for (folder, _) in found.iter().filter(|(_, own)| own.kind == Kind::Folder) {
                for (child, metadata) in children(folder)? {
                    let name = name(&child);
                    if is_litter(&name) || (is_hidden(&name) && !part.starts_with(['_', '.'])) {
                        continue;
                    }
                    match pattern.is_match(&name) {
                        true => matches.push((child, metadata)),
                        false => others.push(child),
                    }
                }
            }
            doubts.extend(doubt_letter_case(&pattern, &others));
            found = matches;
        }
    }
    if found.is_empty() {
        let error = Error::new(Code::MissingFile, format!("there is nothing at {text}"));
        let doubt = doubts.pop().or_else(|| doubt_backslash(&path));
        return Err(explained(error.condition("PATH_NOT_FOUND"), doubt.as_ref()));
    }
    Ok(found)
}

/// `others` do not match `pattern`, though on Windows they might.
fn doubt_letter_case(pattern: &Regex, others: &[PathBuf]) -> Option<Error> {
    let any_case = others.first().and_then(|_| Regex::new(&format!("(?i){pattern}")).ok())?;
    let file = others.iter().filter(|path| any_case.is_match(&name(path))).min()?.display();
    let message = format!("{file} is not read, as the pattern has another letter case");
    Some(Error::warning(message).hint("rename it, or allow both, as in *.{csv,CSV}"))
}

/// A string's `in\a.csv` arrives as `ina.csv`, and `in\new.csv` with a line feed.
fn doubt_backslash(missing: &Path) -> Option<Error> {
    let (parent, last) = (missing.parent()?, name(missing));
    let mut starts = last.char_indices().skip(1).map(|(end, _)| &last[..end]);
    let is_mangled = missing
        .to_string_lossy()
        .contains(|own: char| own == '\\' || own.is_control())
        || matches!(last.as_bytes(), [_, b':', ..])
        || (!is_url(missing) && starts.any(|start| start != "." && parent.join(start).is_dir()));
    let doubt = Error::warning("a backslash in a string is an escape");
    is_mangled.then(|| doubt.hint("if the path has any, write / between its folders"))
}

fn existing(path: PathBuf) -> Result<Option<(PathBuf, Metadata)>> {
    Ok(penstock_storage::find(&path)?.map(|metadata| (path, metadata)))
}

fn children(folder: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let failed = |cause| Error::io("list", folder, cause);
    if is_url(folder) {
        return Object::at(folder).and_then(|folder| folder.children()).map_err(failed);
    }
    let entries = folder.read_dir().map_err(failed)?;
    entries
        .filter_map(|entry| entry.map_err(failed).and_then(|own| existing(own.path())).transpose())
        .collect()
}

fn walk(
    path: PathBuf,
    metadata: Metadata,
    depth: usize,
    visit: &mut dyn FnMut(ListedFile, usize),
) -> Result<()> {
    match metadata.kind {
        Kind::File if depth > 0 && is_litter(&name(&path)) => {}
        Kind::Folder if depth > MOST_DEPTH => {
            let path = path.display();
            return Err(Error::limit(format!("{path} is more than {MOST_DEPTH} folders deep")));
        }
        Kind::Folder if depth == 0 || !is_hidden(&name(&path)) => {
            for (child, metadata) in children(&path)? {
                walk(child, metadata, depth + 1, visit)?;
            }
        }
        Kind::File if metadata.size > 0 && !is_hidden(&name(&path)) => {
            let since = metadata.modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let modified = since.map_or(0, |since| since.as_micros() as i64);
            let path = path.into_os_string().into_string().map_err(|path| {
                Error::invalid(format!("the name of {} is not UTF-8", path.display()))
            })?;
            visit(ListedFile { path, size: metadata.size, modified, partition: Vec::new() }, depth);
        }
        _ => {}
    }
    Ok(())
}

fn name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
        || (name.starts_with('_') && !name.contains('='))
        || name.ends_with("._COPYING_")
}
