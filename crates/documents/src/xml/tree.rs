//! A document in memory.

use std::borrow::Cow;

use penstock_core::Result;

use super::{Event, Events};

/// These rise in the order in which nodes were added.
pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Document,
    Element,
    Attribute,
    Text,
    CData,
    Comment,
    Instruction,
}

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    pub value: String,
    pub parent: NodeId,
    pub attributes: Vec<NodeId>,
    pub children: Vec<NodeId>,
}

#[derive(Clone)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: vec![Node::new(Kind::Document, String::new(), String::new(), Self::ROOT)] }
    }
}

impl Node {
    fn new(kind: Kind, name: String, value: String, parent: NodeId) -> Self {
        Self { kind, name, value, parent, attributes: Vec::new(), children: Vec::new() }
    }
}

impl Tree {
    pub const ROOT: NodeId = 0;

    pub fn parse(text: &str) -> Result<Self> {
        let mut tree = Self::default();
        tree.read(Self::ROOT, &mut Events::of_text(text), true, |_, _| Ok(true)).map(|()| tree)
    }

    /// Adds a document below `parent`. `closed` sees each element when it is whole, and says whether to read on.
    pub fn read(
        &mut self,
        parent: NodeId,
        events: &mut Events,
        keeps_comments: bool,
        mut closed: impl FnMut(&mut Self, NodeId) -> Result<bool>,
    ) -> Result<()> {
        let mut open = parent;
        while let Some(event) = events.read()? {
            match event {
                Event::Start(name, attributes) => {
                    open = self.add(open, Kind::Element, name, "");
                    attributes
                        .into_iter()
                        .for_each(|(name, value)| _ = self.add(open, Kind::Attribute, name, value));
                }
                Event::End => {
                    let above = self.nodes[open].parent;
                    if !closed(self, std::mem::replace(&mut open, above))? {
                        break;
                    }
                }
                Event::Text(text) => self.add_text(open, &text),
                Event::CData(text) => _ = self.add(open, Kind::CData, "", text),
                Event::Comment(text) if keeps_comments && open != parent => {
                    _ = self.add(open, Kind::Comment, "", text)
                }
                Event::Instruction(text) if open != parent => {
                    _ = self.add(open, Kind::Instruction, "", text)
                }
                Event::Comment(_) | Event::Instruction(_) => {}
            }
        }
        Ok(())
    }

    pub fn add(
        &mut self,
        parent: NodeId,
        kind: Kind,
        name: impl Into<String>,
        value: impl Into<String>,
    ) -> NodeId {
        let id = self.nodes.len();
        self.nodes.push(Node::new(kind, name.into(), value.into(), parent));
        let Node { attributes, children, .. } = &mut self.nodes[parent];
        if kind == Kind::Attribute {
            attributes.push(id)
        } else {
            children.push(id)
        }
        id
    }

    pub fn add_text(&mut self, parent: NodeId, text: &str) {
        match self.nodes[parent].children.last() {
            Some(&last) if self.nodes[last].kind == Kind::Text => self.nodes[last].value += text,
            _ => _ = self.add(parent, Kind::Text, "", text),
        }
    }

    /// Forgets the element that was closed last.
    pub fn prune(&mut self, element: NodeId) {
        let parent = self.nodes[element].parent;
        self.nodes[parent].children.pop();
        self.nodes.truncate(element);
    }

    /// From the parent outwards.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&own| {
            (own != Self::ROOT).then(|| self.nodes[own].parent)
        })
        .skip(1)
    }

    /// The node and all below it, without attributes.
    pub fn subtree(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let mut waiting = vec![node];
        std::iter::from_fn(move || {
            waiting.pop().inspect(|&own| waiting.extend(self.nodes[own].children.iter().rev()))
        })
    }

    /// XPath's string value.
    pub fn text(&self, node: NodeId) -> Cow<'_, str> {
        let is_text = |own: &&Node| matches!(own.kind, Kind::Text | Kind::CData);
        match (self.nodes[node].kind, &self.nodes[node].children[..]) {
            (Kind::Element, &[only]) if is_text(&&self.nodes[only]) => {
                Cow::Borrowed(&self.nodes[only].value)
            }
            (Kind::Element | Kind::Document, _) => self
                .subtree(node)
                .map(|own| &self.nodes[own])
                .filter(is_text)
                .map(|own| &*own.value)
                .collect(),
            _ => Cow::Borrowed(&self.nodes[node].value),
        }
    }

    /// The attribute that declares the namespace of the node's name.
    pub fn declaration(&self, node: NodeId) -> Option<NodeId> {
        let wanted = match self.nodes[node].name.split_once(':') {
            Some((prefix, _)) => format!("xmlns:{prefix}"),
            None if self.nodes[node].kind == Kind::Element => "xmlns".to_owned(),
            None => return None,
        };
        let mut attributes = [node]
            .into_iter()
            .chain(self.ancestors(node))
            .flat_map(|own| &self.nodes[own].attributes);
        attributes.find(|&&own| self.nodes[own].name == wanted).copied()
    }
}
