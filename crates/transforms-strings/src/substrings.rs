//! Builds a column of parts of another column's texts, without copying them.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ByteView, MAX_INLINE_VIEW_LEN, NullBufferBuilder, StringViewArray, make_view,
};

pub struct Substrings<'a> {
    source: &'a StringViewArray,
    views: Vec<u128>,
    nulls: NullBufferBuilder,
}

impl<'a> Substrings<'a> {
    pub fn of(source: &'a StringViewArray) -> Self {
        Self {
            source,
            views: Vec::with_capacity(source.len()),
            nulls: NullBufferBuilder::new(source.len()),
        }
    }

    /// `part` must be a slice of the source's text in `row`.
    #[inline]
    pub fn push(&mut self, row: usize, part: Option<&str>) {
        let view = part.and_then(|part| self.view_of(row, part));
        self.nulls.append(view.is_some());
        self.views.push(view.unwrap_or_default());
    }

    #[inline]
    fn view_of(&self, row: usize, part: &str) -> Option<u128> {
        let unchanged = *self.source.views().get(row)?;
        if part.len() == unchanged as u32 as usize {
            return Some(unchanged);
        }
        if part.len() <= MAX_INLINE_VIEW_LEN as usize {
            return Some(make_view(part.as_bytes(), 0, 0));
        }
        let text = self.source.value(row);
        let start = part.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
        let part = text.get(start..)?.get(..part.len())?;
        let whole = ByteView::from(unchanged);
        Some(make_view(
            part.as_bytes(),
            whole.buffer_index,
            whole.offset.checked_add(start as u32)?,
        ))
    }

    pub fn finish(mut self) -> ArrayRef {
        let buffers = self.source.data_buffers().to_vec();
        // SAFETY: each view holds a `str` itself, or points at a slice of one of the source's texts
        // that `str::get` has checked.
        Arc::new(unsafe {
            StringViewArray::new_unchecked(self.views.into(), buffers, self.nulls.finish())
        })
    }
}
