//! Positions count characters in a string and bytes in a binary.

use std::ops::Range;

use penstock_spark_values::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Character,
    Byte,
}

fn starts_character(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

impl Unit {
    pub fn of(data_type: &Type) -> Self {
        if *data_type == Type::Binary { Self::Byte } else { Self::Character }
    }

    #[inline]
    pub fn count(self, bytes: &[u8]) -> usize {
        if self == Self::Byte || bytes.is_ascii() {
            return bytes.len();
        }
        bytes.iter().filter(|byte| starts_character(**byte)).count()
    }

    /// The bytes that the first `count` units take, or all if there are fewer.
    #[inline]
    pub fn offset(self, bytes: &[u8], count: usize) -> usize {
        if self == Self::Byte || count >= bytes.len() || bytes[..count].is_ascii() {
            return count.min(bytes.len());
        }
        let mut starts = (0..bytes.len()).filter(|at| starts_character(bytes[*at]));
        starts.nth(count).unwrap_or(bytes.len())
    }

    /// The bytes of `length` units from `position`, which counts from 1, or from the end if it is
    /// negative. Units that would lie before the start count towards the length.
    #[inline]
    pub fn range(self, bytes: &[u8], position: i32, length: i32) -> Range<usize> {
        let start = match i64::from(position) {
            before_end @ ..0 => self.count(bytes) as i64 + before_end,
            position => (position - 1).max(0),
        };
        let kept = start + i64::from(length) - start.max(0);
        let from = self.offset(bytes, start.max(0) as usize);
        from..from + self.offset(&bytes[from..], kept.max(0) as usize)
    }
}
