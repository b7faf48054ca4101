//! Between a String and a Binary.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, StringViewArray};
use penstock_core::{Error, Result};

use crate::Field;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    Utf8,
    /// Each byte is the character with that number, up to this one.
    Direct(u8),
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
    Other(&'static encoding_rs::Encoding),
}

impl Encoding {
    pub fn of(field: &Field) -> Result<Self> {
        let name = field.encoding.as_deref().unwrap_or_default().trim();
        Ok(match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "" | "utf8" => Self::Utf8,
            "usascii" | "ascii" => Self::Direct(0x7f),
            "iso88591" | "latin1" => Self::Direct(0xff),
            "utf16" => Self::Utf16 { big_endian: true, marked: true },
            "utf16be" => Self::Utf16 { big_endian: true, marked: false },
            "utf16le" => Self::Utf16 { big_endian: false, marked: false },
            _ => Self::Other(
                encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(
                    || {
                        let field = &field.name;
                        Error::unsupported(format!(
                            "the encoding {name:?} of field {field:?} is not implemented"
                        ))
                    },
                )?,
            ),
        })
    }

    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let direct =
            |byte: u8, last| if byte <= last { byte.into() } else { char::REPLACEMENT_CHARACTER };
        let encoding = match self {
            Self::Utf8 => return String::from_utf8_lossy(bytes),
            Self::Direct(last) => return bytes.iter().map(|&byte| direct(byte, last)).collect(),
            Self::Utf16 { marked: true, .. } => return encoding_rs::UTF_16BE.decode(bytes).0,
            Self::Utf16 { big_endian: true, .. } => encoding_rs::UTF_16BE,
            Self::Utf16 { .. } => encoding_rs::UTF_16LE,
            Self::Other(encoding) => encoding,
        };
        encoding.decode_without_bom_handling(bytes).0
    }

    pub(super) fn encode_all(self, texts: &StringViewArray) -> ArrayRef {
        Arc::new(match self {
            Self::Utf8 => texts.clone().to_binary_view(),
            _ => BinaryViewArray::from_iter(texts.iter().map(|text| Some(self.encode(text?)))),
        })
    }

    /// As in Java, a character that the encoding lacks becomes `?`.
    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Direct(last) => {
                let byte = |c| u8::try_from(c).ok().filter(|&byte| byte <= last).unwrap_or(b'?');
                text.chars().map(byte).collect()
            }
            Self::Utf16 { big_endian, marked } => {
                let mark = (marked && !text.is_empty()).then_some(0xFEFF);
                let bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                mark.into_iter().chain(text.encode_utf16()).flat_map(bytes).collect()
            }
            Self::Other(encoding) => {
                let mut bytes = Vec::with_capacity(text.len());
                for character in text.split_inclusive(|_| true) {
                    let (encoded, _, is_lacking) = encoding.encode(character);
                    bytes.extend_from_slice(if is_lacking { b"?" } else { &encoded });
                }
                bytes
            }
        }
    }
}
