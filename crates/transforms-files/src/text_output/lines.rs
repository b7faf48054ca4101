//! Interleaves columns of cells into lines.

use std::ops::Range;

use arrow::array::LargeBinaryArray;
use arrow::buffer::{Buffer, OffsetBuffer};
use penstock_hop_values::Texts;

/// A piece of at most this size is copied as a whole block, which needs no call to `memcpy`. The
/// next piece overwrites the excess.
const BLOCK: usize = 64;

/// Each line holds its line end.
pub fn join(columns: &[Texts], rows: usize, separator: &[u8], line_end: &[u8]) -> LargeBinaryArray {
    if columns.is_empty() {
        return LargeBinaryArray::from_iter_values(std::iter::repeat_n(line_end, rows));
    }
    let parts: Vec<_> = (columns.iter().enumerate())
        .map(|(index, cells)| {
            (
                cells.bytes(),
                cells.offsets(),
                if index + 1 == columns.len() { line_end } else { separator },
            )
        })
        .collect();
    let size: usize = parts.iter().map(|(cells, _, mark)| cells.len() + rows * mark.len()).sum();
    let mut bytes = vec![0; size + BLOCK];
    let mut offsets = Vec::with_capacity(rows + 1);
    let mut at = 0;
    offsets.push(0);
    for row in 0..rows {
        for &(cells, ends, mark) in &parts {
            let (start, end) = (ends[row], ends[row + 1]);
            at += copy(&cells[start..], end - start, &mut bytes[at..]);
            match mark {
                &[byte] => bytes[at] = byte,
                _ => mark.iter().zip(&mut bytes[at..]).for_each(|(byte, slot)| *slot = *byte),
            }
            at += mark.len();
        }
        offsets.push(at as i64);
    }
    LargeBinaryArray::new(OffsetBuffer::new(offsets.into()), Buffer::from_vec(bytes), None)
}

/// The lines of consecutive rows, in one piece.
pub fn bytes_of(lines: &LargeBinaryArray, rows: Range<usize>) -> &[u8] {
    let offsets = lines.value_offsets();
    &lines.value_data()[offsets[rows.start] as usize..offsets[rows.end] as usize]
}

#[inline(always)]
fn copy(from: &[u8], len: usize, to: &mut [u8]) -> usize {
    match (from.first_chunk::<BLOCK>(), to.first_chunk_mut::<BLOCK>()) {
        (Some(from), Some(to)) if len <= BLOCK / 4 => {
            to[..BLOCK / 4].copy_from_slice(&from[..BLOCK / 4])
        }
        (Some(from), Some(to)) if len <= BLOCK => *to = *from,
        _ => to[..len].copy_from_slice(&from[..len]),
    }
    len
}
