//! One column of a chunk, as text.

use arrow::array::StringViewArray;
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::utf8::{Utf8Buffer, string_views};

/// Offsets in the chunk's text or, with [`REWRITTEN`] set in `start`, in the rewritten text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

const REWRITTEN: u32 = 1 << 31;

impl Span {
    pub const NULL: Self = Self { start: REWRITTEN - 1, end: 0 };
}

/// A cell is null where its record has no such field.
pub struct Cells {
    text: Utf8Buffer,
    /// The values that are not in `text` as they stand.
    rewritten: String,
    pub(super) spans: Vec<Span>,
}

impl Cells {
    pub(super) fn new(text: &Utf8Buffer, spans: Vec<Span>) -> Self {
        Self { text: text.clone(), rewritten: String::new(), spans }
    }

    pub fn nulls(len: usize) -> Self {
        Self::new(&Utf8Buffer::default(), vec![Span::NULL; len])
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        let Span { start, end } = self.spans[row];
        let text = if start < REWRITTEN { self.text.as_str() } else { &self.rewritten };
        text.get((start & !REWRITTEN) as usize..end as usize)
    }

    /// Each value's bytes, which are none for a null.
    #[inline]
    pub fn bytes(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let (text, rewritten) = (self.text.as_str().as_bytes(), self.rewritten.as_bytes());
        self.spans.iter().map(move |&Span { start, end }| {
            let rewritten = || rewritten.get((start & !REWRITTEN) as usize..end as usize);
            text.get(start as usize..end as usize).or_else(rewritten).unwrap_or_default()
        })
    }

    /// Each value's length, and bytes that start with it. A parser reads on to save itself branches.
    #[inline]
    pub fn overlong_bytes(&self) -> impl ExactSizeIterator<Item = (&[u8], usize)> {
        let (text, rewritten) = (self.text.as_str().as_bytes(), self.rewritten.as_bytes());
        self.spans.iter().map(move |&Span { start, end }| match text.get(start as usize..) {
            Some(rest) => (rest, end.wrapping_sub(start) as usize),
            None => {
                let value =
                    rewritten.get((start & !REWRITTEN) as usize..end as usize).unwrap_or_default();
                (value, value.len())
            }
        })
    }

    pub fn set_null(&mut self, row: usize) {
        self.spans[row] = Span::NULL;
    }

    pub fn set(&mut self, row: usize, value: &str) {
        self.write(row, |text| text.push_str(value));
    }

    /// Makes a cell what `append` adds to the text that it is given.
    pub(super) fn write<T>(&mut self, row: usize, append: impl FnOnce(&mut String) -> T) -> T {
        let start = self.rewritten.len() as u32 | REWRITTEN;
        let result = append(&mut self.rewritten);
        self.spans[row] = Span { start, end: self.rewritten.len() as u32 };
        result
    }

    /// Cuts as many bytes off the start and the end of each value as `margins` says.
    pub fn narrow(&mut self, margins: impl Fn(&str) -> (usize, usize)) {
        for row in 0..self.spans.len() {
            if let Some((left, right)) = self.get(row).map(&margins) {
                let span = &mut self.spans[row];
                (span.start, span.end) = (span.start + left as u32, span.end - right as u32);
            }
        }
    }

    pub fn make_empty_null(&mut self) {
        for span in &mut self.spans {
            if span.start & !REWRITTEN == span.end {
                *span = Span::NULL;
            }
        }
    }

    /// Long values are not copied, so the array keeps the chunk's text alive.
    pub fn into_array(self) -> StringViewArray {
        let Self { text, rewritten, spans } = self;
        let valid = BooleanBuffer::collect_bool(spans.len(), |row| spans[row] != Span::NULL);
        let nulls = Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0);
        let piece = |span: &Span| ((span.start >> 31) as usize, span.start & !REWRITTEN, span.end);
        string_views(&[text, rewritten.into()], spans.iter().map(piece), nulls)
    }
}
