//! What pipeline files and workflow files have in common.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Error, Position, Result};

use crate::paths::{absolute, file_url};
use crate::{Element, Variables};

/// A parsed file whose root tag is the expected one.
pub(crate) struct Definition {
    pub path: PathBuf,
    pub file: Arc<str>,
    pub root: Element,
}

impl Definition {
    /// `kind` is the root tag: `pipeline` or `workflow`.
    pub fn parse(text: &str, path: &Path, kind: &str) -> Result<Self> {
        let path = absolute(path);
        let file = shown_name(&path);
        let start = text.trim_start_matches('\u{feff}').trim_start();
        if !start.starts_with('<') {
            let found = if start.is_empty() { "empty" } else { "not XML" };
            let message = format!("this is not a Hop {kind}: the file is {found}");
            return Err(Error::invalid(message).at(Position::file(file)));
        }
        let root = Element::parse(text, file.clone())?;
        if !root.is(kind) {
            return Err(wrong_root(&root, kind).at(root.position()));
        }
        Ok(Self { path, file, root })
    }

    /// The name under `header`, or that of the file where the two are kept in step.
    pub fn name(&self, header: Option<&Element>) -> String {
        let own = header.filter(|header| header.flag("name_sync_with_filename") != Some(true));
        match own.and_then(|header| header.text("name")) {
            Some(name) => name.to_owned(),
            None => self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }
}

/// A path for messages: relative to the working directory, if it lies within it.
fn shown_name(path: &Path) -> Arc<str> {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let relative = here.and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(path).to_string_lossy().into()
}

fn wrong_root(root: &Element, kind: &str) -> Error {
    match root.name() {
        found @ ("transformation" | "job") => {
            Error::unsupported(format!("this is a Kettle {found}, not a Hop {kind}"))
                .hint("convert it with Hop's hop-import, then run the file that it writes")
        }
        found @ ("pipeline" | "workflow") => {
            Error::invalid(format!("this is a Hop {found}, but a {kind} is needed here"))
        }
        found => Error::invalid(format!("this is not a Hop {kind}: its first tag is <{found}>")),
    }
}

/// The text at `path`, or an empty string.
pub(crate) fn string(element: &Element, path: &str) -> String {
    element.text(path).unwrap_or_default().to_owned()
}

/// Sets the variables that hold a file's base name and, as a URL, its folder.
pub(crate) fn set_file_variables(path: &Path, name: &str, folder: &str, variables: &mut Variables) {
    let url = file_url(path.parent().unwrap_or(path));
    variables.set(name, path.file_name().unwrap_or_default().to_string_lossy());
    variables.set(folder, &url);
    variables.set("Internal.Entry.Current.Folder", &url);
}

/// The document of `root`, with `entries` in place of the tags at `path`.
pub(crate) fn save<'a>(
    root: &Element,
    path: &str,
    mut entries: impl Iterator<Item = &'a Element>,
) -> String {
    let mut root = root.clone();
    if root.child(path).is_some() {
        root.children_mut(path).zip(&mut entries).for_each(|(old, new)| *old = new.clone());
    }
    root.to_document()
}

/// The names of a file's transforms or actions, which hops may write in another letter case.
pub(crate) struct Spellings<'a> {
    exact: HashSet<&'a str>,
    by_lower_case: HashMap<String, &'a str>,
}

impl<'a> Spellings<'a> {
    pub fn new(names: impl DoubleEndedIterator<Item = &'a str> + Clone) -> Self {
        let by_lower_case = names.clone().rev().map(|name| (name.to_lowercase(), name)).collect();
        Self { exact: names.collect(), by_lower_case }
    }

    /// The name at `path`, as its owner spells it.
    pub fn at(&self, element: &Element, path: &str) -> String {
        let written = element.text(path).unwrap_or_default();
        let known =
            self.exact.get(written).or_else(|| self.by_lower_case.get(&written.to_lowercase()));
        known.map_or(written, |name| name).to_owned()
    }
}
