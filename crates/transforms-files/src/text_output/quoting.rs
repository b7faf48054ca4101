//! When a text is enclosed, and how.

use memchr::memchr2;

#[derive(Clone)]
pub struct Quoting {
    separator: Vec<u8>,
    enclosure: Vec<u8>,
    is_forced: bool,
    /// The first bytes of the two marks, if a text that holds one of them is enclosed.
    triggers: Option<(u8, u8)>,
}

impl Quoting {
    pub fn new(separator: &str, enclosure: &str, is_forced: bool, when_needed: bool) -> Self {
        let quote = enclosure.bytes().next().filter(|_| when_needed);
        Self {
            separator: separator.into(),
            enclosure: enclosure.into(),
            is_forced: is_forced && !enclosure.is_empty(),
            triggers: quote.map(|quote| (quote, separator.bytes().next().unwrap_or(quote))),
        }
    }

    /// A quick look at all the texts of a column: if this is false, none of them is enclosed.
    pub fn may_apply(&self, texts: &[u8]) -> bool {
        self.is_forced || self.triggers.is_some_and(|(a, b)| memchr2(a, b, texts).is_some())
    }

    pub fn is_needed(&self, text: &[u8]) -> bool {
        let Some((a, b)) = self.triggers else { return false };
        let starts_with = |at: usize, mark: &[u8]| !mark.is_empty() && text[at..].starts_with(mark);
        memchr::memchr2_iter(a, b, text)
            .any(|at| starts_with(at, &self.enclosure) || starts_with(at, &self.separator))
    }

    pub fn write(&self, text: &[u8], out: &mut Vec<u8>) {
        let is_enclosed = !text.is_empty() && (self.is_forced || self.is_needed(text));
        let Some(&quote) = self.enclosure.first().filter(|_| is_enclosed) else {
            return out.extend_from_slice(text);
        };
        out.extend_from_slice(&self.enclosure);
        let mut written = 0;
        for at in memchr::memchr_iter(quote, text) {
            if at >= written && text[at..].starts_with(&self.enclosure) {
                let end = at + self.enclosure.len();
                out.extend_from_slice(&text[written..end]);
                out.extend_from_slice(&self.enclosure);
                written = end;
            }
        }
        out.extend_from_slice(&text[written..]);
        out.extend_from_slice(&self.enclosure);
    }
}
