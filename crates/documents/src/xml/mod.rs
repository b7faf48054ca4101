//! XML. No entity or DTD is ever fetched.

mod events;
mod tree;
mod write;
mod xpath;

pub use self::events::{Event, Events};
pub use self::tree::{Kind, Node, NodeId, Tree};
pub use self::write::{Style, check_name};
pub use self::xpath::XPath;

/// A name without its prefix.
pub fn local_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

/// Whether an attribute of this name declares a namespace.
pub fn is_declaration(name: &str) -> bool {
    name == "xmlns" || name.starts_with("xmlns:")
}
