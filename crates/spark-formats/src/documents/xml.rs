//! The rows of an XML file.

use std::io::Read;

use indexmap::IndexMap;
use penstock_core::Result;
use penstock_documents::json::Json;
use penstock_documents::xml::{Events, Kind, NodeId, Tree};

use super::{VALUE_TAG, Visit};
use crate::Options;

pub fn read(bytes: impl Read, options: &Options, visit: Visit) -> Result<()> {
    let (tag, value_tag) = (options.text("rowTag", ""), options.text("valueTag", VALUE_TAG));
    let prefix =
        (!options.flag("excludeAttribute", false)?).then(|| options.text("attributePrefix", "_"));
    Tree::default().read(Tree::ROOT, &mut Events::of_bytes(bytes), false, |tree, element| {
        if tree.ancestors(element).all(|own| tree.nodes[own].name != tag) {
            if tree.nodes[element].name == tag {
                let names = |own: NodeId| {
                    Vec::from_iter(
                        tree.nodes[own].children.iter().map(|&child| &tree.nodes[child].name),
                    )
                };
                for mut names in tree.subtree(element).map(names) {
                    names.sort_by_cached_key(|own| own.to_lowercase());
                    if let Some([one, other]) = names.windows(2).find(|own| {
                        own[0] != own[1] && own[0].to_lowercase() == own[1].to_lowercase()
                    }) {
                        return Err(penstock_core::Error::bad_value(format!(
                            "the elements {one} and {other} would be one column"
                        )));
                    }
                }
                let row = value(tree, element, prefix.as_deref(), &value_tag);
                visit(if let Json::Object(_) = row {
                    row
                } else {
                    Json::Object(vec![((&*value_tag).into(), row)])
                })?;
            }
            tree.prune(element);
        }
        Ok(true)
    })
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
