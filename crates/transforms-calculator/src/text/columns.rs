//! Rewrites whole columns of text.

use arrow::array::{Array, ByteView, MAX_INLINE_VIEW_LEN, StringViewArray, StringViewBuilder};
use arrow::buffer::Buffer;
use penstock_core::Result;
use penstock_hop_values::text::{push_lower, push_upper};

/// Nulls stay null.
pub fn edit_column(
    texts: &StringViewArray,
    edit: impl Fn(&str, &mut String),
) -> Result<StringViewArray> {
    let mut column = StringViewBuilder::with_capacity(texts.len());
    let mut edited = String::new();
    for text in texts {
        match text {
            Some(text) => {
                edited.clear();
                edit(text, &mut edited);
                column.try_append_value(&edited)?;
            }
            None => column.append_null(),
        }
    }
    Ok(column.finish())
}

pub fn upper_column(texts: &StringViewArray) -> Result<StringViewArray> {
    change_ascii_case::<true>(texts).map_or_else(|| edit_column(texts, push_upper), Ok)
}

pub fn lower_column(texts: &StringViewArray) -> Result<StringViewArray> {
    change_ascii_case::<false>(texts).map_or_else(|| edit_column(texts, push_lower), Ok)
}

/// Gathers the long texts in one buffer and changes that in one pass. `None` unless all is ASCII.
fn change_ascii_case<const UPPER: bool>(texts: &StringViewArray) -> Option<StringViewArray> {
    let change = |bytes: &mut [u8]| {
        if UPPER { bytes.make_ascii_uppercase() } else { bytes.make_ascii_lowercase() }
    };
    let size = i32::try_from(texts.total_buffer_bytes_used()).ok()?;
    let mut long_texts = Vec::with_capacity(size as usize);
    let mut views = Vec::with_capacity(texts.len());
    let mut inline_bits = 0;
    for &view in texts.views() {
        let mut bytes = view.to_le_bytes();
        change(&mut bytes);
        let changed = u128::from_le_bytes(bytes) >> 32;
        let old = ByteView::from(view);
        if old.length <= MAX_INLINE_VIEW_LEN {
            inline_bits |= changed;
            views.push(changed << 32 | u128::from(old.length));
        } else {
            let offset = long_texts.len() as u32;
            views.push(
                ByteView { prefix: changed as u32, buffer_index: 0, offset, ..old }.as_u128(),
            );
            let buffer = texts.data_buffers().get(old.buffer_index as usize)?;
            long_texts
                .extend_from_slice(buffer.get(old.offset as usize..)?.get(..old.length as usize)?);
        }
    }
    if !(inline_bits.to_le_bytes().is_ascii() && long_texts.is_ascii()) {
        return None;
    }
    change(&mut long_texts);
    let buffers = vec![Buffer::from_vec(long_texts)];
    // SAFETY: every text is ASCII, and each long view points at its own copy in the one buffer and
    // has that copy's first four bytes as its prefix.
    Some(unsafe { StringViewArray::new_unchecked(views.into(), buffers, texts.nulls().cloned()) })
}
