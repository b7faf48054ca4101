//! The tree of nodes from which the advanced output makes a document.

use penstock_core::{Error, Result, quoted};
use penstock_documents::xml::{Event, Events, Style, check_name, is_declaration, local_name};
use penstock_hop_values::text::java_trim;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::writing::Values;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "XmlNode")]
pub struct Node {
    /// Its name.
    pub name: String,
    /// The default namespace from here on.
    pub namespace: String,
    /// `Element`, `Attribute`, or `DocumentFragment` for a field that holds XML.
    pub kind: Kind,
    /// The incoming field with its value.
    pub mapped_field: String,
    /// The text of a null.
    pub default_value: String,
    /// The field's mask.
    pub format: String,
    /// The decimal symbol.
    pub decimal: String,
    /// The grouping symbol.
    pub group: String,
    /// The currency symbol.
    pub currency: String,
    /// It is written without a value too.
    pub force_create: bool,
    /// It is written for each row. One element must be.
    #[serde(rename = "loop")]
    pub is_loop: bool,
    /// This ancestor of the loop starts again when its field changes.
    pub group_by: bool,
    /// The fragment's first element loses its tags.
    #[serde(rename = "strip_outer_fragment_element")]
    strips: bool,
    /// The nodes within it.
    #[serde(rename = "children/node")]
    pub children: Vec<Node>,
    /// Where its field is among those that are read.
    #[serde(skip)]
    pub column: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[schemars(rename = "XmlNodeKind")]
pub enum Kind {
    #[default]
    Element,
    Attribute,
    DocumentFragment,
}

impl Node {
    /// Checks each node, parents first, and lets `visit` change it.
    pub fn prepare(&mut self, visit: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.kind != Kind::DocumentFragment {
            check_name(&self.name)?;
        }
        if self.kind != Kind::Element && (self.is_loop || !self.children.is_empty()) {
            return Err(Error::invalid(format!("{} must be an element", quoted(&self.name))));
        }
        if self.group_by && self.mapped_field.is_empty() {
            return Err(Error::invalid(format!("{} has no field to group by", quoted(&self.name))));
        }
        visit(self)?;
        self.children.iter_mut().try_for_each(|own| own.prepare(visit))
    }

    pub fn loops(&self) -> usize {
        usize::from(self.is_loop) + self.children.iter().map(Self::loops).sum::<usize>()
    }

    /// The nodes from this one down to the loop.
    pub fn spine(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |own| own.children.iter().find(|child| child.loops() > 0))
    }
}

#[derive(Clone, Copy)]
pub struct Manners {
    pub trims: bool,
    pub empty_elements: bool,
    pub null_attributes: bool,
    pub unmapped_attributes: bool,
}

/// One row's values.
pub struct Row<'a> {
    pub manners: Manners,
    pub columns: &'a [Values],
    pub row: usize,
}

impl Row<'_> {
    pub fn value(&self, node: &Node) -> Option<&str> {
        self.columns[node.column?].text(self.row)
    }

    fn text<'n>(&'n self, node: &'n Node) -> Option<&'n str> {
        let text = self
            .value(node)
            .filter(|_| !node.group_by)
            .or(Some(&*node.default_value).filter(|own| !own.is_empty()));
        text.map(|own| if self.manners.trims { java_trim(own) } else { own })
    }

    /// The start tag, the text, and the children that do not lead to the loop.
    pub fn open(&self, node: &Node, out: &mut String) -> Result<()> {
        out.extend(["<", &node.name]);
        if !node.namespace.is_empty() {
            Style::Woodstox.attribute("xmlns", &node.namespace, out)?;
        }
        for own in node.children.iter().filter(|own| own.kind == Kind::Attribute) {
            if self.value(own).is_some()
                || own.force_create
                || if own.column.is_some() {
                    self.manners.null_attributes
                } else {
                    self.manners.unmapped_attributes
                }
            {
                Style::Woodstox.attribute(&own.name, self.text(own).unwrap_or_default(), out)?;
            }
        }
        out.push('>');
        Style::Woodstox.escape(self.text(node).unwrap_or_default(), false, out)?;
        node.children.iter().filter(|own| own.loops() == 0).try_for_each(|own| self.write(own, out))
    }

    pub fn write(&self, node: &Node, out: &mut String) -> Result<()> {
        let is_due = !node.children.is_empty()
            || self.text(node).is_some()
            || node.force_create
            || self.manners.empty_elements;
        match node.kind {
            Kind::Element if is_due => self.open(node, out).map(|()| close(&node.name, out)),
            Kind::DocumentFragment => {
                fragment(self.value(node).unwrap_or_default(), node.strips, out)
            }
            _ => Ok(()),
        }
    }
}

/// An element without content becomes one tag.
fn close(name: &str, out: &mut String) {
    let last_tag = out.rfind('<').map_or("", |at| &out[at..]);
    // An attribute's value and the text after the tag may both hold a `>`.
    let mut is_quoted = false;
    let tag_end = last_tag.find(|letter: char| {
        is_quoted ^= letter == '"';
        letter == '>' && !is_quoted
    });
    let is_bare = !last_tag.starts_with("</")
        && !last_tag.ends_with("/>")
        && tag_end.is_some_and(|at| at + 1 == last_tag.len());
    if is_bare { out.insert(out.len() - 1, '/') } else { out.extend(["</", name, ">"]) }
}

/// Copies the elements of `text`, without their namespaces.
fn fragment(text: &str, mut strips: bool, out: &mut String) -> Result<()> {
    let text = text.trim_start_matches(|own: char| own.is_whitespace() || own == '\u{feff}');
    let wrapped = format!(
        "<_>{}</_>",
        text.strip_prefix("<?xml")
            .and_then(|rest| rest.split_once("?>"))
            .map_or(text, |(_, rest)| rest)
    );
    let (mut events, mut open) = (Events::of_text(&wrapped), Vec::new());
    while let Some(event) = events.read()? {
        match event {
            Event::Start(..) if open.is_empty() || std::mem::take(&mut strips) => open.push(None),
            Event::Start(name, attributes) => {
                out.extend(["<", local_name(&name)]);
                attributes.iter().filter(|(name, _)| !is_declaration(name)).try_for_each(
                    |(name, value)| Style::Woodstox.attribute(local_name(name), value, out),
                )?;
                out.push('>');
                open.push(Some(name));
            }
            Event::End => open.pop().flatten().iter().for_each(|name| close(local_name(name), out)),
            Event::Text(text) | Event::CData(text) if open.len() > 1 => {
                Style::Woodstox.escape(&text, false, out)?
            }
            _ => {}
        }
    }
    Ok(())
}
