//! Chooses which of a struct's fields to offer to serde.
//!
//! A field takes its default only if it is never offered, yet serde shows a field's type, and which
//! names are aliases of each other, only after the offer. So a read that finds out such a fact
//! records it and starts again. That happens at most once for each fact in the life of the process.

use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::RwLock;

use crate::Element;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fact {
    /// The field takes its default when its tag is empty.
    DefaultsWhenEmpty(&'static str),
    /// Both paths name one field.
    Alias { loser: &'static str, winner: &'static str },
}

/// By the type name of the struct's visitor.
static FACTS: LazyLock<RwLock<HashMap<&'static str, Vec<Fact>>>> = LazyLock::new(RwLock::default);

pub(super) fn learn(owner: &'static str, fact: Fact) {
    FACTS.write().entry(owner).or_default().push(fact);
}

/// The paths among `fields` that `element` gives a value, each with its first tag.
pub(super) fn present<'a>(
    owner: &'static str,
    fields: &[&'static str],
    element: &'a Element,
) -> Vec<(&'static str, &'a Element)> {
    let known = FACTS.read();
    let facts = known.get(owner).map_or(&[][..], Vec::as_slice);
    let mut found: Vec<_> = fields
        .iter()
        .filter_map(|path| Some((*path, element.child(path)?)))
        .filter(|(path, tag)| !(tag.is_empty() && facts.contains(&Fact::DefaultsWhenEmpty(path))))
        .collect();
    let beaten = |fact: &Fact| match *fact {
        Fact::Alias { loser, winner } if found.iter().any(|(path, _)| *path == winner) => {
            Some(loser)
        }
        _ => None,
    };
    let losers: Vec<_> = facts.iter().filter_map(beaten).collect();
    found.retain(|(path, _)| !losers.contains(path));
    found
}
