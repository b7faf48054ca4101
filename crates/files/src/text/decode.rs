//! Reads a stream of any charset as UTF-8.

use std::io::{self, Read};

use crate::charset::{Charset, Decoder};
use crate::compression::Reader;

/// The length of the longest byte order mark.
const BOM_BYTES: usize = 3;

pub struct TextStream {
    pub reader: Reader,
    /// Until the first read, which may find a byte order mark that overrides it.
    declared: Option<Charset>,
    decoder: Option<Decoder>,
    raw: Vec<u8>,
    mark_bytes: usize,
    /// Whether the first bytes are UTF-8 beyond ASCII, though they are read as something else.
    pub resembles_utf8: bool,
}

impl TextStream {
    pub fn new(reader: Reader, charset: Charset) -> Self {
        let declared = Some(charset);
        Self {
            reader,
            declared,
            decoder: None,
            raw: Vec::new(),
            mark_bytes: 0,
            resembles_utf8: false,
        }
    }

    /// Where the text starts in the stream, if it is the stream's bytes as they stand.
    pub fn verbatim_start(&self) -> Option<u64> {
        self.decoder.is_none().then_some(self.mark_bytes as u64)
    }

    /// Appends the text of up to `length` more bytes. Returns whether the stream has ended.
    pub fn read(&mut self, length: usize, text: &mut Vec<u8>) -> io::Result<bool> {
        let length = length.max(BOM_BYTES);
        let start = text.len();
        let target = if self.decoder.is_some() { &mut self.raw } else { &mut *text };
        target.reserve_exact(length);
        let has_ended = self.reader.by_ref().take(length as u64).read_to_end(target)? < length;
        if let Some(declared) = self.declared.take() {
            let (charset, mark) = Charset::from_bom(&text[start..]).unwrap_or((declared, 0));
            self.mark_bytes = mark;
            text.drain(start..start + mark);
            if !charset.is_utf8() {
                self.raw = text.split_off(start);
                self.resembles_utf8 = charset.extends_ascii() && resembles_utf8(&self.raw);
                self.decoder = Some(charset.decoder());
            }
        }
        if let Some(decoder) = &mut self.decoder {
            text.reserve(self.raw.len() + self.raw.len() / 8);
            decoder.decode(&self.raw, has_ended, text);
            self.raw.clear();
        }
        Ok(has_ended)
    }
}

fn resembles_utf8(bytes: &[u8]) -> bool {
    let valid = match simdutf8::compat::from_utf8(bytes) {
        Ok(_) => bytes.len(),
        Err(cut_short) if cut_short.error_len().is_none() => cut_short.valid_up_to(),
        Err(_) => 0,
    };
    !bytes[..valid].is_ascii()
}
