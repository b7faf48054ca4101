//! Text that is validated once, and then shared by Arrow arrays without another check.

use arrow::array::StringViewArray;
use arrow::buffer::{Buffer, NullBuffer};

/// The longest text that an Arrow view holds in itself.
const INLINE_BYTES: usize = 12;

/// Always valid UTF-8.
#[derive(Clone, Default)]
pub struct Utf8Buffer(Buffer);

impl Utf8Buffer {
    pub fn new(bytes: &Buffer) -> Option<Self> {
        simdutf8::basic::from_utf8(bytes).is_ok().then(|| Self(bytes.clone()))
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: every constructor takes valid text only, and a `Buffer` never changes.
        unsafe { std::str::from_utf8_unchecked(&self.0) }
    }
}

impl From<String> for Utf8Buffer {
    fn from(text: String) -> Self {
        Self(Buffer::from_vec(text.into_bytes()))
    }
}

/// An array of pieces of `buffers`, each given as a buffer's index, a start and an end. A piece
/// that is out of bounds or cuts a character is empty.
pub fn string_views(
    buffers: &[Utf8Buffer; 2],
    pieces: impl Iterator<Item = (usize, u32, u32)>,
    nulls: Option<NullBuffer>,
) -> StringViewArray {
    let texts = [buffers[0].as_str(), buffers[1].as_str()];
    let mut used = 0;
    let view = |(index, start, end): (usize, u32, u32)| {
        let text = texts[index];
        let Some(piece) = text.get(start as usize..end as usize) else { return 0 };
        let length = piece.len();
        // Loading a fixed width and masking it is much faster than copying `length` bytes.
        let head = match text.as_bytes()[start as usize..].first_chunk::<16>() {
            Some(bytes) => u128::from_le_bytes(*bytes),
            None => piece.bytes().rev().fold(0, |head, byte| head << 8 | u128::from(byte)),
        };
        if length <= INLINE_BYTES {
            return (head & ((1 << (8 * length)) - 1)) << 32 | length as u128;
        }
        used = used.max(index + 1);
        let place = u128::from(start) << 96 | (index as u128) << 64;
        place | u128::from(head as u32) << 32 | length as u128
    };
    let views: Vec<u128> = pieces.map(view).collect();
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == views.len()));
    let buffers: Vec<Buffer> = buffers[..used].iter().map(|buffer| buffer.0.clone()).collect();
    // SAFETY: each view was laid out above, from a `str` within the buffer that it names.
    unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) }
}
