//! The nodes that a step can reach.

use crate::xml::{Kind, NodeId, Tree, is_declaration, local_name};

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Parent,
    Preceding,
    PrecedingSibling,
    #[serde(rename = "self")]
    Itself,
}

pub enum Test {
    Any,
    Of(&'static [Kind]),
    /// A star may stand for the name or its prefix.
    Name(String),
}

impl Axis {
    /// The nearest comes first, and there are no more than `most`.
    pub fn nodes(self, tree: &Tree, from: NodeId, test: &Test, most: usize) -> Vec<NodeId> {
        let node = &tree.nodes[from];
        // Those before it, and those after it.
        let siblings = || -> (&[NodeId], &[NodeId]) {
            let all = &tree.nodes[node.parent].children;
            all.binary_search(&from).map(|at| (&all[..at], &all[at + 1..])).unwrap_or_default()
        };
        let all: Box<dyn Iterator<Item = NodeId>> = match self {
            Self::Ancestor => Box::new(tree.ancestors(from)),
            Self::AncestorOrSelf => Box::new([from].into_iter().chain(tree.ancestors(from))),
            Self::Attribute => Box::new(
                node.attributes
                    .iter()
                    .copied()
                    .filter(|&own| !is_declaration(&tree.nodes[own].name)),
            ),
            Self::Child => Box::new(node.children.iter().copied()),
            Self::Descendant => Box::new(tree.subtree(from).skip(1)),
            Self::DescendantOrSelf => Box::new(tree.subtree(from)),
            Self::Following => {
                Box::new(tree.subtree(from).last().unwrap_or(from) + 1..tree.nodes.len())
            }
            Self::FollowingSibling => Box::new(siblings().1.iter().copied()),
            Self::Parent => Box::new(tree.ancestors(from).take(1)),
            Self::Preceding => Box::new(
                (0..from).rev().filter(|&own| tree.ancestors(from).all(|above| above != own)),
            ),
            Self::PrecedingSibling => Box::new(siblings().0.iter().rev().copied()),
            Self::Itself => Box::new([from].into_iter()),
        };
        let principal = if self == Self::Attribute { Kind::Attribute } else { Kind::Element };
        let passes = |&id: &NodeId| match (test, &tree.nodes[id]) {
            (_, own) if own.kind == Kind::Attribute && self != Self::Attribute && id != from => {
                false
            }
            (Test::Any, _) => true,
            (Test::Of(kinds), own) => kinds.contains(&own.kind),
            (Test::Name(name), own) => {
                own.kind == principal
                    && (own.name == *name
                        || name.strip_suffix('*').is_some_and(|start| own.name.starts_with(start))
                        || name.strip_prefix("*:") == Some(local_name(&own.name)))
            }
        };
        all.filter(passes).take(most).collect()
    }
}
