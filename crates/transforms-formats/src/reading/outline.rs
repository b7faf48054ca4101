//! Finds what a path that matches nothing was likely meant to match.

use std::borrow::Cow;
use std::collections::HashSet;

use penstock_core::{Error, quoted};
use penstock_documents::json::{Json, Path};
use penstock_documents::xml::{Kind, NodeId, Tree, local_name};
use penstock_files::text::rows::comparable;

/// A sample is enough, and keeps a large document cheap.
const MOST_ENTRIES: usize = 2000;
const MOST_ITEMS: usize = 5;

/// The places of a document's first values.
#[derive(Default)]
pub struct Outline(Vec<Entry>);

#[derive(Clone, Default)]
struct Entry {
    /// As a user would write it.
    path: String,
    names: Vec<String>,
    has_elements: bool,
}

impl Entry {
    fn below(&self, separator: &str, name: &str) -> Self {
        let names = self.names.iter().cloned().chain([name.to_owned()]).collect();
        Self { path: format!("{}{separator}{name}", self.path), names, has_elements: false }
    }
}

impl Outline {
    pub fn of_json(json: &Json) -> Self {
        let mut outline = Self::default();
        outline.add_json(json, &Entry { path: "$".into(), ..Entry::default() });
        outline
    }

    fn add_json(&mut self, json: &Json, at: &Entry) {
        match json {
            Json::Array(items) => {
                let step = if at.names.is_empty() { ".[*]" } else { "[*]" };
                let within = Entry { path: at.path.clone() + step, ..at.clone() };
                items.iter().take(MOST_ITEMS).for_each(|item| self.add_json(item, &within));
            }
            Json::Object(members) => {
                for (name, value) in members.iter().filter(|(_, value)| *value != Json::Null) {
                    if self.0.len() >= MOST_ENTRIES {
                        return;
                    }
                    let entry = at.below(".", name);
                    self.0.push(entry.clone());
                    self.add_json(value, &entry);
                }
            }
            _ => {}
        }
    }

    /// What is below the first of `nodes`.
    pub fn of_xml(tree: &Tree, nodes: &[NodeId]) -> Self {
        let mut outline = Self::default();
        for &node in nodes.iter().take(MOST_ITEMS) {
            outline.add_xml(tree, node, &Entry::default());
        }
        outline
    }

    fn add_xml(&mut self, tree: &Tree, node: NodeId, at: &Entry) {
        let is_element = |&own: &NodeId| tree.nodes[own].kind == Kind::Element;
        let separator = if at.names.is_empty() && node != Tree::ROOT { "" } else { "/" };
        let elements = tree.nodes[node].children.iter().copied().filter(is_element);
        for child in tree.nodes[node].attributes.iter().copied().chain(elements) {
            if self.0.len() >= MOST_ENTRIES {
                return;
            }
            let (own, sign) = (&tree.nodes[child], if is_element(&child) { "" } else { "@" });
            let entry = at.below(separator, &format!("{sign}{}", own.name));
            self.0
                .push(Entry { has_elements: own.children.iter().any(is_element), ..entry.clone() });
            self.add_xml(tree, child, &entry);
        }
    }

    /// Each of `paths` comes as it is written, as it is read, and with its matches in `json`.
    pub fn doubt_json<'a, 'j: 'a>(
        json: &Json,
        paths: impl ExactSizeIterator<Item = (&'a str, &'a Path, &'a [Cow<'a, Json<'j>>])>,
    ) -> Option<Error> {
        let count = paths.len();
        let empty = Vec::from_iter(paths.filter(|own| own.2.iter().all(|own| **own == Json::Null)));
        let outline = (!empty.is_empty()).then(|| Self::of_json(json))?;
        empty.iter().find_map(|(text, path, _)| outline.near_json(text, path, empty.len() == count))
    }

    /// With `is_lost`, no other path finds anything either, so the values may lie deeper.
    pub fn near_json(&self, text: &str, path: &Path, is_lost: bool) -> Option<Error> {
        let names = path.names();
        let entry = self.near(&names, is_lost || path.descends())?;
        let is_spelled_so = entry.names[entry.names.len() - names.len()..] == names[..];
        (!is_spelled_so || (is_lost && !path.is_selective() && entry.path != text))
            .then(|| warning(text, entry))
    }

    pub fn near_xml_field(&self, path: &str) -> Option<Error> {
        let names = plain_names(path).filter(|_| !path.starts_with('/'))?;
        let is_optional = self.0.iter().any(|own| own.names == names);
        self.near(&names, false).filter(|_| !is_optional).map(|own| warning(path, own))
    }

    /// Failing a like name, an element that repeats as rows do.
    pub fn near_xml_rows(&self, path: &str) -> Option<Error> {
        let names = plain_names(path)?;
        let repeated = || {
            let mut seen = HashSet::new();
            self.0.iter().find(|own| own.has_elements && !seen.insert(&own.path))
        };
        // Rows that merely lack these parts are in order.
        let leads_there = |own: &&Entry| own.names.iter().zip(&names).all(|(a, b)| a == b);
        let found = self.near(&names, true);
        found.or_else(|| repeated().filter(|own| !leads_there(own))).map(|own| warning(path, own))
    }

    /// The same names but for case, punctuation and prefixes.
    fn near(&self, names: &[&str], may_be_deeper: bool) -> Option<&Entry> {
        let key = |name: &str| comparable(local_name(name));
        let keys = Vec::from_iter(names.iter().map(|name| key(name)));
        self.0.iter().filter(|_| !keys.is_empty()).find(|entry| {
            (entry.names.len() == keys.len() || (may_be_deeper && entry.names.len() > keys.len()))
                && entry.names.iter().rev().zip(keys.iter().rev()).all(|(own, k)| key(own) == *k)
        })
    }
}

/// Those of an XPath that has nothing but names.
fn plain_names(path: &str) -> Option<Vec<&str>> {
    let names = Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | ".")));
    let is_plain = !path.contains(['[', '(', '*', '|', ' ']) && !path.contains("..");
    (is_plain && !path.contains("::") && !names.is_empty()).then_some(names)
}

fn warning(path: &str, entry: &Entry) -> Error {
    let (path, likely) = (quoted(path), quoted(&entry.path));
    Error::warning(format!("the path {path} finds nothing, but the document has {likely}"))
        .hint("a path must have each level, and each name in its letter case and with its prefix")
}
