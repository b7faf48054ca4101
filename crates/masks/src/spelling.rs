//! A text to be parsed, with whatever follows it in memory.

/// Where enough bytes follow, they are loaded at a fixed width and masked, which takes no branch.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    onward: &'a [u8],
    len: usize,
}

impl<'a> Spelling<'a> {
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        self.onward.get(..self.len).unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn window<const N: usize>(self) -> Option<&'a [u8; N]> {
        self.onward.first_chunk()
    }
}

impl<'a> From<&'a [u8]> for Spelling<'a> {
    #[inline(always)]
    fn from(text: &'a [u8]) -> Self {
        Self { onward: text, len: text.len() }
    }
}

/// Bytes that start with the text, and its length.
impl<'a> From<(&'a [u8], usize)> for Spelling<'a> {
    #[inline(always)]
    fn from((onward, len): (&'a [u8], usize)) -> Self {
        Self { onward, len }
    }
}
