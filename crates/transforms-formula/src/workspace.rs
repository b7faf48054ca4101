//! Holds the texts that an expression makes for one batch, so that no row allocates.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::fmt::{Display, Write};

use bumpalo::Bump;
use penstock_core::{Error, MemoryReservation, NodeContext, Result};
use penstock_hop_values::text::utf16_slice;
use penstock_hop_values::{Locale, Zone};

use crate::value::{Outcome, Value};

/// The longest text that repeating or replacing may make.
const MAX_TEXT: usize = 16 << 20;

pub struct Workspace {
    pub zone: Zone,
    pub locale: Locale,
    arena: Bump,
    memory: MemoryReservation,
    reserved: Cell<usize>,
    text: Cell<String>,
    bytes: Cell<Vec<u8>>,
    /// What stops the run, though the expression might catch an error value.
    fatal: RefCell<Option<Error>>,
}

impl Workspace {
    pub fn new(cx: &NodeContext, zone: Zone, locale: Locale) -> Self {
        Self {
            zone,
            locale,
            arena: Bump::new(),
            memory: cx.reserve_memory(),
            reserved: Cell::new(0),
            text: Cell::default(),
            bytes: Cell::default(),
            fatal: RefCell::default(),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.fatal.take().map_or(Ok(()), Err)
    }

    #[cold]
    pub fn stop(&self, error: Error) -> &'static str {
        self.fatal.borrow_mut().get_or_insert(error);
        "the run was stopped"
    }

    #[cold]
    pub fn error(&self, message: impl Display) -> &str {
        self.arena.alloc_str(&message.to_string())
    }

    pub fn text(&self, text: &str) -> Outcome<'_> {
        self.count_memory()?;
        Ok(Value::Text(self.arena.alloc_str(text)))
    }

    pub fn display(&self, value: impl Display) -> Outcome<'_> {
        self.write(|out| write!(out, "{value}").map_err(|_| "a value cannot be written"))
    }

    /// The text that `write` appends to an empty buffer.
    pub fn write<'a>(&'a self, write: impl FnOnce(&mut String) -> Outcome<'a, ()>) -> Outcome<'a> {
        let mut text = self.text.take();
        text.clear();
        let value = write(&mut text).and_then(|()| self.text(&text));
        self.text.set(text);
        value
    }

    pub fn edit(&self, edit: impl FnOnce(&mut String)) -> Outcome<'_> {
        self.write(|out| {
            edit(out);
            Ok(())
        })
    }

    /// Appends to `out` the UTF-8 that `write` gives.
    pub fn push_utf8(&self, out: &mut String, write: impl FnOnce(&mut Vec<u8>)) {
        self.with_bytes(write, |bytes| out.push_str(&String::from_utf8_lossy(bytes)));
    }

    pub fn utf8(&self, write: impl FnOnce(&mut Vec<u8>)) -> Outcome<'_> {
        self.with_bytes(write, |bytes| self.text(&String::from_utf8_lossy(bytes)))
    }

    pub fn bytes(&self, write: impl FnOnce(&mut Vec<u8>)) -> Outcome<'_, &[u8]> {
        self.count_memory()?;
        Ok(self.with_bytes(write, |bytes| &*self.arena.alloc_slice_copy(bytes)))
    }

    pub fn array<'a>(&'a self, items: impl ExactSizeIterator<Item = Value<'a>>) -> Outcome<'a> {
        self.count_memory()?;
        Ok(Value::Array(self.arena.alloc_slice_fill_iter(items)))
    }

    /// Counted in UTF-16 units.
    pub fn slice<'a>(&'a self, text: &'a str, start: usize, end: usize) -> Outcome<'a> {
        match utf16_slice(text, start, end) {
            Cow::Borrowed(part) => Ok(Value::Text(part)),
            Cow::Owned(part) => self.text(&part),
        }
    }

    pub fn repeat(&self, text: &str, times: usize) -> Outcome<'_> {
        let length = self.allow_text(text.len().saturating_mul(times))?;
        self.edit(|out| out.extend(std::iter::repeat_n(text, times.min(length))))
    }

    pub fn replace(&self, text: &str, old: &str, new: &str) -> Outcome<'_> {
        self.write(|out| {
            for (index, part) in text.split(old).enumerate() {
                self.allow_text(index * new.len())?;
                out.extend([if index == 0 { "" } else { new }, part]);
            }
            Ok(())
        })
    }

    pub fn allow_text(&self, length: usize) -> Outcome<'static, usize> {
        if length > MAX_TEXT { Err("a text of more than 16 MiB") } else { Ok(length) }
    }

    fn with_bytes<T>(&self, write: impl FnOnce(&mut Vec<u8>), read: impl FnOnce(&[u8]) -> T) -> T {
        let mut bytes = self.bytes.take();
        bytes.clear();
        write(&mut bytes);
        let result = read(&bytes);
        self.bytes.set(bytes);
        result
    }

    fn count_memory(&self) -> Outcome<'static, ()> {
        /// What any batch may take without being counted.
        const ALLOWANCE: usize = 8 << 20;
        let used = self.arena.allocated_bytes().saturating_sub(ALLOWANCE);
        if used > self.reserved.get() {
            self.memory.try_resize(used).map_err(|_| {
                let error = Error::limit("the texts that one batch makes do not fit in memory");
                self.stop(error.hint("raise --memory"))
            })?;
            self.reserved.set(used);
        }
        Ok(())
    }
}

/// Where UTF-16 unit number `units` starts, or the end of the text.
pub fn byte_offset(text: &str, units: usize) -> usize {
    let mut passed = 0;
    let found = text.char_indices().find(|(_, c)| {
        passed += c.len_utf16();
        passed > units
    });
    found.map_or(text.len(), |(offset, _)| offset)
}
