//! Hop's XML as the console edits it, and the way back to a file with the fewest changes.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use penstock_control::{Refusal, Result};
use penstock_hop_model::Element;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An XML tag. It has text or children, and leaves attributes and comments to the file.
#[derive(Deserialize, Eq, Hash, JsonSchema, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Tag {
    name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    children: Vec<Tag>,
}

impl Tag {
    pub fn of(element: &Element) -> Self {
        Self {
            name: element.name().to_owned(),
            text: element.value().to_owned(),
            children: element.elements().iter().map(Self::of).collect(),
        }
    }

    /// This tag as an edit of `old`. What is equal in both stays as the file has it.
    pub fn applied_to(&self, old: &Element) -> Result<Element> {
        if self.name != old.name() {
            return Err(Refusal::invalid("root", format!("it must be <{}>", old.name())));
        }
        self.merge(Some((old, &Self::of(old))))
    }

    fn merge(&self, old: Option<(&Element, &Self)>) -> Result<Element> {
        let (mut element, before) = match old {
            Some((element, tag)) if tag == self => return Ok(element.clone()),
            Some((element, tag)) => (element.clone(), &tag.children[..]),
            None => (Element::new(self.checked_name()?), &[][..]),
        };
        let earlier = |index: usize| Some((old?.0.elements().get(index)?, before.get(index)?));
        let pairs = self.children.iter().zip(counterparts(&self.children, before));
        let children = pairs.map(|(child, index)| child.merge(index.and_then(earlier)));
        let children = children.collect::<Result<Vec<_>>>()?;
        element.set(".", if children.is_empty() { &self.text } else { "" });
        *element.elements_mut() = children;
        Ok(element)
    }

    fn checked_name(&self) -> Result<&str> {
        let is_name = self.name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && self.name.chars().all(|own| own.is_alphanumeric() || "_-.".contains(own));
        let wrong = || Refusal::invalid("root", format!("{:?} is no name for a tag", self.name));
        is_name.then_some(self.name.as_str()).ok_or_else(wrong)
    }

    /// What a transform, a field or a parameter is called.
    fn label(&self) -> Option<&str> {
        self.children.iter().find(|own| own.name == "name").map(|own| own.text.as_str())
    }
}

/// For each of `new`, which of `old` it was: one in its place that is equal, any that is equal, one
/// of the same label, or else the next of the same tag.
fn counterparts<'a>(new: &'a [Tag], old: &'a [Tag]) -> Vec<Option<usize>> {
    let mut found = vec![None; new.len()];
    if new.len() == old.len() {
        (0..new.len()).filter(|&at| new[at] == old[at]).for_each(|at| found[at] = Some(at));
    }
    pair_by(new, old, &mut found, |tag| tag);
    pair_by(new, old, &mut found, |tag| (&tag.name, tag.label()));
    pair_by(new, old, &mut found, |tag| &tag.name);
    found
}

fn pair_by<'a, K: Eq + Hash>(
    new: &'a [Tag],
    old: &'a [Tag],
    found: &mut [Option<usize>],
    key: impl Fn(&'a Tag) -> K,
) {
    let mut is_free = vec![true; old.len()];
    found.iter().flatten().for_each(|&index| is_free[index] = false);
    let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
    for (index, tag) in old.iter().enumerate().filter(|(index, _)| is_free[*index]) {
        free.entry(key(tag)).or_default().push_back(index);
    }
    for (tag, slot) in new.iter().zip(found).filter(|(_, slot)| slot.is_none()) {
        *slot = free.get_mut(&key(tag)).and_then(VecDeque::pop_front);
    }
}
