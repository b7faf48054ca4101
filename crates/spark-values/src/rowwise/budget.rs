//! Bounds the text that a function makes for one batch, which `--memory` does not count.

use penstock_core::{Error, Result};

use crate::{Datum, Value};

const BASE_BYTES: usize = 1 << 30;
/// Long values that are there already may be rewritten, and grow, as in `hex`.
const MOST_GROWTH: usize = 4;

pub struct Budget<'a> {
    arguments: &'a [Datum],
    spent: usize,
}

impl<'a> Budget<'a> {
    pub fn new(arguments: &'a [Datum]) -> Self {
        Self { arguments, spent: 0 }
    }

    /// The result that passes the limit is the last to be allowed, so one row may take more.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        if bytes > 0 && self.spent > BASE_BYTES {
            self.check()?;
        }
        self.spent += bytes;
        Ok(())
    }

    #[cold]
    fn check(&self) -> Result<()> {
        let given: usize =
            self.arguments.iter().map(|own| own.values().get_buffer_memory_size()).sum();
        if self.spent <= BASE_BYTES + MOST_GROWTH * given {
            return Ok(());
        }
        Err(Error::limit("a function makes over 1 GiB of text for one batch of rows")
            .condition("COLLECTION_SIZE_LIMIT_EXCEEDED")
            .hint("make the values shorter"))
    }
}

pub fn bytes_of(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Binary(bytes) => bytes.len(),
        Value::List(items) => items.iter().map(bytes_of).sum(),
        Value::Map(entries) => entries.iter().map(|(key, own)| bytes_of(key) + bytes_of(own)).sum(),
        _ => 0,
    }
}
