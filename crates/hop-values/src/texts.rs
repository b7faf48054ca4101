//! The texts of one column in one buffer.

use arrow::array::{Array, MAX_INLINE_VIEW_LEN, StringViewArray, StringViewBuilder};
use penstock_core::{Error, Result};

/// UTF-8 texts, one after another. [`Texts::clear`] keeps the memory for the next column.
#[derive(Clone, Debug)]
pub struct Texts {
    bytes: Vec<u8>,
    /// Starts with 0, and then holds each row's end.
    offsets: Vec<usize>,
    /// Ascending.
    null_rows: Vec<usize>,
}

impl Default for Texts {
    fn default() -> Self {
        Self { bytes: Vec::new(), offsets: vec![0], null_rows: Vec::new() }
    }
}

impl Texts {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.offsets.truncate(1);
        self.null_rows.clear();
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Empty for a null.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.null_rows.binary_search(&row).is_ok()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// One more than there are rows: row `n` runs from offset `n` to offset `n + 1`.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// Adds a row with what `write` appends.
    #[inline]
    pub fn push_with<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let result = write(&mut self.bytes);
        self.offsets.push(self.bytes.len());
        result
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.null_rows.push(self.len());
        self.offsets.push(self.bytes.len());
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        self.offsets.reserve(rows);
        self.bytes.reserve(rows * 12);
    }

    /// A null is empty. Short texts are copied at a fixed width, which needs no call.
    pub fn of(texts: &StringViewArray) -> Self {
        let size = texts.lengths().map(|own| own as usize).sum::<usize>() + size_of::<u128>();
        let mut all = Self { bytes: Vec::with_capacity(size), ..Self::default() };
        all.offsets.extend(texts.views().iter().enumerate().map(|(row, &view)| {
            let end = all.bytes.len() + if texts.is_valid(row) { view as u32 as usize } else { 0 };
            match view as u32 <= MAX_INLINE_VIEW_LEN {
                true => all.bytes.extend_from_slice(&(view >> 32).to_le_bytes()),
                false => all.bytes.extend_from_slice(texts.value(row).as_bytes()),
            }
            all.bytes.truncate(end);
            end
        }));
        all
    }

    /// Makes the row that was just added, and is empty, null.
    pub(crate) fn nullify_last(&mut self) {
        self.offsets.pop();
        self.push_null();
    }

    pub fn to_array(&self) -> Result<StringViewArray> {
        let all = str::from_utf8(&self.bytes).map_err(Error::internal)?;
        let mut builder = StringViewBuilder::with_capacity(self.len());
        let mut null_rows = self.null_rows.iter().peekable();
        for (row, ends) in self.offsets.windows(2).enumerate() {
            match null_rows.next_if_eq(&&row) {
                Some(_) => builder.append_null(),
                None => builder.try_append_value(all.get(ends[0]..ends[1]).unwrap_or_default())?,
            }
        }
        Ok(builder.finish())
    }
}
