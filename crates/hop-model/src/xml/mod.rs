//! An XML tree that remembers where each tag came from, so that errors can name a line and saving
//! can leave alone what was not edited.

mod read;
mod write;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use penstock_core::Position;

pub(crate) use read::read_text;

/// A tag with its text or its child tags. Clones share their content until one is edited.
///
/// A *path* is tag names joined by `/`, such as `file/name`. Names match without regard to case,
/// and where a name repeats the first is taken, as in Hop. The path `.` is the element itself.
#[derive(Clone)]
pub struct Element(Arc<Node>);

#[derive(Clone)]
struct Node {
    name: String,
    text: String,
    children: Vec<Element>,
    position: Position,
    origin: Option<Origin>,
    edited: bool,
}

/// Where an element stands in the text that it was parsed from.
#[derive(Clone)]
struct Origin {
    source: Arc<str>,
    /// The start of the white space and comments that precede the element.
    lead: usize,
    range: Range<usize>,
    /// The end of the last child element, if there was one.
    children_end: Option<usize>,
}

pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !matches!(*segment, "" | "."))
}

/// Splits a path into that of the parent and the last name.
pub(crate) fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Whether Hop reads `text` as true.
pub fn is_true(text: &str) -> bool {
    ["y", "yes", "true", "t"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

impl Element {
    /// An empty tag, which takes its position from the element that it is pushed onto.
    pub fn new(name: impl Into<String>) -> Self {
        Self::leaf(name, "")
    }

    /// A tag that holds `text`.
    pub fn leaf(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self(Arc::new(Node {
            name: name.into(),
            text: text.into(),
            children: Vec::new(),
            position: Position::file(""),
            origin: None,
            edited: true,
        }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether the tag has this name, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.0.name.eq_ignore_ascii_case(name)
    }

    /// The tag's own text, exactly as written. It is empty if the tag has children.
    pub fn value(&self) -> &str {
        &self.0.text
    }

    /// Whether the tag holds neither text nor tags.
    pub fn is_empty(&self) -> bool {
        self.0.text.is_empty() && self.0.children.is_empty()
    }

    pub fn line(&self) -> u64 {
        self.0.position.line.unwrap_or(1)
    }

    pub fn position(&self) -> Position {
        self.0.position.clone()
    }

    /// The bytes of the parsed text that the element covers, unless an edit created it.
    pub fn range(&self) -> Option<Range<usize>> {
        self.0.origin.as_ref().map(|origin| origin.range.clone())
    }

    /// Every child, in order.
    pub fn elements(&self) -> &[Element] {
        &self.0.children
    }

    pub fn child(&self, path: &str) -> Option<&Element> {
        segments(path).try_fold(self, |parent, name| parent.elements().iter().find(|e| e.is(name)))
    }

    /// Every repetition of the last tag of `path`.
    pub fn children<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Element> {
        let (parent, name) = split_last(path);
        self.child(parent).into_iter().flat_map(Element::elements).filter(move |e| e.is(name))
    }

    /// The text at `path`, unless the tag is absent or empty.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.child(path).map(Element::value).filter(|text| !text.is_empty())
    }

    /// The Boolean at `path`, unless the tag is absent or empty.
    pub fn flag(&self, path: &str) -> Option<bool> {
        self.text(path).map(is_true)
    }

    fn edit(&mut self) -> &mut Node {
        let node = Arc::make_mut(&mut self.0);
        node.edited = true;
        node
    }

    pub fn elements_mut(&mut self) -> &mut Vec<Element> {
        &mut self.edit().children
    }

    pub fn child_mut(&mut self, path: &str) -> Option<&mut Element> {
        segments(path)
            .try_fold(self, |parent, name| parent.elements_mut().iter_mut().find(|e| e.is(name)))
    }

    /// Every repetition of the last tag of `path`, to be edited.
    pub fn children_mut<'a>(&'a mut self, path: &str) -> impl Iterator<Item = &'a mut Element> {
        let (parent, name) = split_last(path);
        let siblings = self.child_mut(parent).into_iter().flat_map(Element::elements_mut);
        siblings.filter(move |e| e.is(name))
    }

    /// The element at `path`, created along with its parents if it is absent.
    pub fn ensure(&mut self, path: &str) -> &mut Element {
        segments(path).fold(self, |parent, name| {
            let index = parent.elements().iter().position(|e| e.is(name)).unwrap_or_else(|| {
                parent.push(Element::new(name));
                parent.elements().len() - 1
            });
            &mut parent.elements_mut()[index]
        })
    }

    /// Makes `text` the whole content of the tag at `path`, which is created if it is absent.
    pub fn set(&mut self, path: &str, text: impl Into<String>) {
        let node = self.ensure(path).edit();
        node.text = text.into();
        node.children.clear();
    }

    /// Adds a last child.
    pub fn push(&mut self, mut child: Element) {
        child.adopt(&self.0.position);
        let node = self.edit();
        node.text.clear();
        node.children.push(child);
    }

    fn adopt(&mut self, position: &Position) {
        if self.0.origin.is_none() {
            let node = self.edit();
            node.position = position.clone();
            node.children.iter_mut().for_each(|child| child.adopt(position));
        }
    }

    /// Takes out every repetition of the last tag of `path`.
    pub fn remove(&mut self, path: &str) -> Vec<Element> {
        let (parent, name) = split_last(path);
        match self.child_mut(parent) {
            Some(parent) => parent.elements_mut().extract_if(.., |e| e.is(name)).collect(),
            None => Vec::new(),
        }
    }

    /// Gives every repetition of the last tag of `path` another name.
    pub fn rename(&mut self, path: &str, name: &str) {
        self.children_mut(path).for_each(|child| child.edit().name = name.to_owned());
    }
}

impl fmt::Debug for Element {
    /// Leaves out the content, which may hold a password.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}> at {}", self.0.name, self.0.position)
    }
}
