//! The paths of `get_json_object`.

use super::copy::{Escaped, copy, write_text};
use super::tape::{Kind, Slot, Tape};

#[derive(PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
    /// `[*]`
    Each,
}

/// `None` for a path that is malformed or can match nothing, as one with `.*`.
pub fn parse(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.trim_start().is_empty() {
        if rest.starts_with(".*") || rest.starts_with("['*']") {
            return None;
        }
        let (step, after) = if let Some(quoted) = rest.trim_start().strip_prefix("['") {
            let (name, after) = quoted.trim_start().split_once('\'')?;
            (Step::Key(name.to_owned()), after.strip_prefix(']')?)
        } else if let Some(named) = rest.strip_prefix('.').map(str::trim_start) {
            let (name, after) = named.split_at(named.find(['.', '[']).unwrap_or(named.len()));
            (Step::Key(name.to_owned()), after)
        } else {
            match rest.strip_prefix('[')?.split_once(']')? {
                ("*", after) => (Step::Each, after),
                (digits, _) if digits.contains('+') => return None,
                (digits, after) => (Step::Index(digits.trim_start().parse().ok()?), after),
            }
        };
        if step == Step::Key(String::new()) {
            return None;
        }
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

/// How what is found is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A string is without its quotes.
    Alone,
    Element,
    /// An array gives its elements, at any depth.
    Flattened,
}

/// Writes what `steps` lead to from `root`, and returns whether that is anything.
pub fn select(tape: &Tape<'_>, root: Slot, steps: &[Step], out: &mut Vec<u8>) -> bool {
    Selection { tape, escaped: Escaped::Pairs, out }.visit(root, steps, Style::Alone)
}

struct Selection<'a> {
    tape: &'a Tape<'a>,
    escaped: Escaped,
    out: &'a mut Vec<u8>,
}

impl Selection<'_> {
    fn visit(&mut self, slot: Slot, steps: &[Step], style: Style) -> bool {
        let tape = self.tape;
        match (tape.kind(slot), steps) {
            (Kind::String, []) if style == Style::Alone => {
                write_text(tape, slot, self.out);
                true
            }
            (Kind::Array, []) if style == Style::Flattened => self.visit_each(slot, &[], style) > 0,
            (_, []) => {
                self.start_value();
                copy(tape, slot, self.escaped, self.out);
                true
            }
            (Kind::Object, [Step::Key(name), rest @ ..]) => {
                tape.entries(slot).any(|(key, value)| {
                    key == **name && tape.value(value).is_some() && self.visit(value, rest, style)
                })
            }
            (Kind::Array, [Step::Each, Step::Each, rest @ ..]) => {
                self.list(slot, rest, Style::Flattened)
            }
            (Kind::Array, [Step::Each, rest @ ..]) if style == Style::Element => {
                self.list(slot, rest, style)
            }
            (Kind::Array, [Step::Each, rest @ ..]) => self.list_if_several(slot, rest, style),
            (Kind::Array, [Step::Index(index), rest @ ..]) => {
                let style = if rest.first() == Some(&Step::Each) { Style::Element } else { style };
                tape.elements(slot).nth(*index).is_some_and(|item| self.visit(item, rest, style))
            }
            _ => false,
        }
    }

    /// Returns how many of the elements had a match.
    fn visit_each(&mut self, array: Slot, steps: &[Step], style: Style) -> usize {
        let tape = self.tape;
        tape.elements(array).filter(|&element| self.visit(element, steps, style)).count()
    }

    fn list(&mut self, array: Slot, steps: &[Step], style: Style) -> bool {
        self.start_value();
        self.out.push(b'[');
        let matches = self.visit_each(array, steps, style);
        self.out.push(b']');
        matches > 0
    }

    fn list_if_several(&mut self, array: Slot, steps: &[Step], style: Style) -> bool {
        let mut items = Vec::new();
        let style = if style == Style::Alone { Style::Element } else { style };
        let mut inner = Selection { tape: self.tape, escaped: Escaped::Least, out: &mut items };
        let matches = inner.visit_each(array, steps, style);
        if matches > 0 {
            self.start_value();
            self.out.extend((matches > 1).then_some(b'['));
            self.out.append(&mut items);
            self.out.extend((matches > 1).then_some(b']'));
        }
        matches > 0
    }

    fn start_value(&mut self) {
        if self.out.last().is_some_and(|&last| last != b'[') {
            self.out.push(b',');
        }
    }
}
