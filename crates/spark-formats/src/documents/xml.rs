//! The rows of an XML file.

use std::io::Read;

use indexmap::IndexMap;
use penstock_core::{Error, Position, Result, quoted};
use penstock_documents::json::Json;
use penstock_documents::xml::{Events, Kind, NodeId, Tree, local_name};
use penstock_files::text::rows::comparable;

use super::{Documents, VALUE_TAG, Visit, names};
use crate::Doubts;

/// The elements that come before the first row, among which the row's may be if there is none.
#[derive(Default)]
struct Candidates(IndexMap<String, usize>);

impl Candidates {
    const MOST: usize = 1000;

    /// Counts those that hold others, as rows do.
    fn note(&mut self, name: &str, holds_elements: bool) {
        if let Some(count) = self.0.get_mut(name) {
            *count += usize::from(holds_elements);
        } else if self.0.len() < Self::MOST {
            self.0.insert(name.to_owned(), holds_elements.into());
        }
    }

    fn doubt(&self, tag: &str) -> Option<Error> {
        let key = comparable(local_name(tag));
        let alike = self.0.keys().find(|name| comparable(local_name(name)) == key);
        let likely = alike.or_else(|| Some(self.0.iter().rfind(|(_, count)| **count > 1)?.0))?;
        let message =
            format!("no element is named {}, but there is {}", quoted(tag), quoted(likely));
        Some(
            Error::warning(message)
                .hint("set rowTag to the name in its letter case, with its prefix"),
        )
    }
}

pub fn observe_codes(record: &Json, file: &str, doubts: &mut Doubts) {
    for (name, value) in members(record) {
        if let Json::Text(text) = value {
            doubts.observe(name, text, file);
        }
    }
}

fn members<'a>(record: &'a Json) -> impl Iterator<Item = (&'a str, &'a Json<'a>)> {
    let members = if let Json::Object(members) = record { &members[..] } else { &[] };
    members.iter().map(|(name, value)| (&**name, value))
}

pub fn read(
    bytes: impl Read,
    table: &Documents,
    path: &str,
    doubts: &mut Vec<Error>,
    visit: Visit,
) -> Result<()> {
    let (options, mut candidates, mut doubt) = (&table.options, Some(Candidates::default()), None);
    let (tag, value_tag) = (options.text("rowTag", ""), options.text("valueTag", VALUE_TAG));
    let prefix =
        (!options.flag("excludeAttribute", false)?).then(|| options.text("attributePrefix", "_"));
    let mut last_parent = Tree::ROOT;
    Tree::default().read(Tree::ROOT, &mut Events::of_bytes(bytes), false, |tree, element| {
        if tree.ancestors(element).all(|own| tree.nodes[own].name != tag) {
            if tree.nodes[element].name == tag {
                refuse_clashing_names(tree, element)?;
                let row = value(tree, element, prefix.as_deref(), &value_tag);
                let row = if let Json::Object(_) = row {
                    row
                } else {
                    Json::Object(vec![((&*value_tag).into(), row)])
                };
                if candidates.take().is_some() {
                    let names = Vec::from_iter(members(&row).map(|(name, _)| name));
                    doubt = names::doubt(&names, &table.expected, false);
                }
                visit(row)?;
            } else if let Some(candidates) = &mut candidates {
                // Its elements are pruned by now, and the last of them was closed just before it.
                let node = &tree.nodes[element];
                candidates.note(&node.name, last_parent == element);
                last_parent = node.parent;
            }
            tree.prune(element);
        }
        Ok(true)
    })?;
    let doubt = doubt.or_else(|| candidates?.doubt(&tag));
    doubts.extend(doubt.map(|own| own.in_data(Some(Position::file(path)))));
    Ok(())
}

/// Columns are found in any letter case, so siblings must differ in more than that.
fn refuse_clashing_names(tree: &Tree, row: NodeId) -> Result<()> {
    for parent in tree.subtree(row) {
        let children = tree.nodes[parent].children.iter();
        let mut names = Vec::from_iter(children.map(|&child| &tree.nodes[child].name));
        names.sort_by_cached_key(|own| own.to_lowercase());
        let clash = names
            .windows(2)
            .find(|own| own[0] != own[1] && own[0].to_lowercase() == own[1].to_lowercase());
        if let Some([one, other]) = clash {
            let message = format!("the elements {one} and {other} would be one column");
            return Err(Error::bad_value(message));
        }
    }
    Ok(())
}

fn value(tree: &Tree, element: NodeId, prefix: Option<&str>, value_tag: &str) -> Json<'static> {
    let (node, mut members, mut text) =
        (&tree.nodes[element], IndexMap::<String, Vec<Json>>::new(), String::new());
    for (own, prefix) in node.attributes.iter().filter_map(|&own| Some((&tree.nodes[own], prefix?)))
    {
        members.insert(format!("{prefix}{}", own.name), vec![Json::Text(own.value.clone().into())]);
    }
    for &child in &node.children {
        match tree.nodes[child].kind {
            Kind::Element => members
                .entry(tree.nodes[child].name.clone())
                .or_default()
                .push(value(tree, child, prefix, value_tag)),
            Kind::Text | Kind::CData => text += &tree.nodes[child].value,
            _ => {}
        }
    }
    let text = (!text.trim().is_empty()).then(|| Json::Text(text.trim().to_owned().into()));
    if members.is_empty() {
        return text.unwrap_or_default();
    }
    members.extend(text.map(|own| (value_tag.to_owned(), vec![own])));
    Json::Object(
        members
            .into_iter()
            .map(|(name, mut all)| {
                (name.into(), if all.len() == 1 { all.remove(0) } else { Json::Array(all) })
            })
            .collect(),
    )
}
