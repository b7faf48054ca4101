//! Character sets, by the names that Java gives them.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use penstock_core::{Error, Result, quoted};

/// What a [`Decoder`] gives for bytes that its charset lacks. No UTF-8 text holds it.
const NOT_TEXT: u8 = 0xFF;

/// Java's names that are not labels of the web's encodings, without punctuation.
const JAVA_NAMES: [(&str, &str); 14] = [
    ("ms932", "shift_jis"),
    ("cp932", "shift_jis"),
    ("shiftjis", "shift_jis"),
    ("eucjp", "euc-jp"),
    ("ms936", "gbk"),
    ("cp936", "gbk"),
    ("ms949", "euc-kr"),
    ("euckr", "euc-kr"),
    ("ms950", "big5"),
    ("ms874", "windows-874"),
    ("tis620", "windows-874"),
    ("koi8r", "koi8-r"),
    ("latin9", "iso-8859-15"),
    ("macroman", "macintosh"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Charset(Kind);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Utf8,
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
    /// ASCII, and these characters for the bytes from 128.
    SingleByte(Box<[Option<char>; 128]>),
    MultiByte(&'static Encoding),
}

impl Charset {
    /// Ignores letter case. An empty name is UTF-8.
    pub fn named(name: &str) -> Result<Self> {
        let name = name.trim();
        let key: String = name.to_ascii_lowercase().matches(char::is_alphanumeric).collect();
        let utf16 = |big_endian, marked| Some(Kind::Utf16 { big_endian, marked });
        let kind = match key.strip_prefix('x').unwrap_or(&key) {
            "" | "utf8" => Some(Kind::Utf8),
            "utf16" | "unicode" | "unicodebig" => utf16(true, true),
            "utf16be" | "unicodebigunmarked" => utf16(true, false),
            "utf16le" | "unicodelittleunmarked" => utf16(false, false),
            "utf16lebom" | "unicodelittle" => utf16(false, true),
            "ascii" | "usascii" => Some(single_byte(|_| None)),
            "iso88591" | "88591" | "latin1" | "l1" | "cp819" | "ibm819" => {
                Some(single_byte(|byte| Some(byte.into())))
            }
            key => web_encoding(name, key).or_else(|| dos_page(key)),
        };
        kind.map(Self).ok_or_else(|| {
            Error::unsupported(format!("the encoding {}", quoted(name)))
                .hint("use UTF-8, UTF-16, ISO-8859-x, windows-125x, a DOS page or a CJK encoding")
        })
    }

    /// The charset that a byte order mark at the start of `bytes` announces, and the mark's length.
    pub fn from_bom(bytes: &[u8]) -> Option<(Self, usize)> {
        let (encoding, length) = Encoding::for_bom(bytes)?;
        let kind = match encoding == UTF_8 {
            true => Kind::Utf8,
            false => Kind::Utf16 { big_endian: encoding == UTF_16BE, marked: true },
        };
        Some((Self(kind), length))
    }

    pub fn is_utf8(&self) -> bool {
        self.0 == Kind::Utf8
    }

    pub fn is_single_byte(&self) -> bool {
        matches!(self.0, Kind::SingleByte(_))
    }

    /// Whether an ASCII character is stored as its one byte.
    pub fn extends_ascii(&self) -> bool {
        !matches!(self.0, Kind::Utf16 { .. })
    }

    /// The byte order mark with which Java starts a file. Most charsets have none.
    pub fn bom(&self) -> &'static [u8] {
        match self.0 {
            Kind::Utf16 { big_endian: true, marked: true } => b"\xFE\xFF",
            Kind::Utf16 { big_endian: false, marked: true } => b"\xFF\xFE",
            _ => b"",
        }
    }

    /// Appends `text` without a byte order mark. A character that the charset lacks becomes `?`.
    pub fn encode(&self, text: &str, out: &mut Vec<u8>) {
        match &self.0 {
            Kind::Utf8 => out.extend_from_slice(text.as_bytes()),
            Kind::Utf16 { big_endian: true, .. } => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
            }
            Kind::Utf16 { .. } => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            _ if text.is_ascii() => out.extend_from_slice(text.as_bytes()),
            Kind::SingleByte(upper) => out.extend(text.chars().map(|letter| {
                if letter.is_ascii() {
                    return letter as u8;
                }
                let found = upper.iter().position(|&known| known == Some(letter));
                found.map_or(b'?', |index| index as u8 + 128)
            })),
            Kind::MultiByte(encoding) => encode_multi_byte(encoding, text, out),
        }
    }

    /// As [`encode`](Self::encode), into bytes of their own.
    pub fn encoded(&self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode(text, &mut bytes);
        bytes
    }

    /// Bytes that are not in the charset become U+FFFD.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        if self.is_utf8() {
            return String::from_utf8_lossy(bytes);
        }
        let mut text = Vec::new();
        self.decoder().decode(bytes, true, &mut text);
        String::from_utf8_lossy(&text).into_owned().into()
    }

    /// The text of a whole file, whose byte order mark overrides the charset.
    pub fn decode_file<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        match Self::from_bom(bytes) {
            Some((marked, length)) => marked.decode(&bytes[length..]),
            None => self.decode(bytes),
        }
    }

    pub(crate) fn decoder(&self) -> Decoder {
        let encoding = match &self.0 {
            Kind::SingleByte(upper) => return Decoder::Table(upper.clone()),
            Kind::Utf8 => UTF_8,
            Kind::Utf16 { big_endian: true, .. } => UTF_16BE,
            Kind::Utf16 { .. } => UTF_16LE,
            Kind::MultiByte(encoding) => encoding,
        };
        Decoder::Stream(encoding.new_decoder_without_bom_handling())
    }
}

fn single_byte(decode: impl Fn(u8) -> Option<char>) -> Kind {
    Kind::SingleByte(Box::new(std::array::from_fn(|index| decode(index as u8 + 128))))
}

fn web_encoding(name: &str, key: &str) -> Option<Kind> {
    let alias = JAVA_NAMES.iter().find(|(java, _)| *java == key).map(|(_, label)| *label);
    let mut labels = alias.into_iter().chain([name, key]);
    let encoding = labels.find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))?;
    if !encoding.is_single_byte() {
        return (encoding.output_encoding() == encoding).then_some(Kind::MultiByte(encoding));
    }
    // The web reads some ISO pages as Windows pages, and fills the gaps of those with controls.
    let is_iso = key.starts_with("iso") || key.starts_with("latin");
    Some(single_byte(|byte| {
        if is_iso && byte < 0xA0 {
            return Some(byte.into());
        }
        let bytes = [byte];
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes)?;
        text.chars().next().filter(|letter| !letter.is_control())
    }))
}

fn dos_page(key: &str) -> Option<Kind> {
    let number = key.strip_prefix("ibm").or(key.strip_prefix("cp")).unwrap_or(key);
    let table = DECODING_TABLE_CP_MAP.get(&number.parse().ok()?)?;
    Some(single_byte(|byte| table.decode_char_checked(byte)))
}

fn encode_multi_byte(encoding: &'static Encoding, mut text: &str, out: &mut Vec<u8>) {
    let mut encoder = encoding.new_encoder();
    let mut block = [0; 1024];
    loop {
        let (result, read, written) =
            encoder.encode_from_utf8_without_replacement(text, &mut block, true);
        out.extend_from_slice(&block[..written]);
        text = &text[read..];
        match result {
            EncoderResult::InputEmpty => return,
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(_) => out.push(b'?'),
        }
    }
}

/// Turns a stream into UTF-8. What is not in the charset stays invalid, so that whoever validates
/// the result can say where it is.
pub(crate) enum Decoder {
    Table(Box<[Option<char>; 128]>),
    Stream(encoding_rs::Decoder),
}

impl Decoder {
    pub fn decode(&mut self, mut bytes: &[u8], is_last: bool, out: &mut Vec<u8>) {
        match self {
            Self::Table(upper) => loop {
                let (ascii, rest) = bytes.split_at(Encoding::ascii_valid_up_to(bytes));
                out.extend_from_slice(ascii);
                let Some((&byte, rest)) = rest.split_first() else { return };
                match upper[usize::from(byte & 0x7F)] {
                    Some(letter) => out.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                    None => out.push(NOT_TEXT),
                }
                bytes = rest;
            },
            Self::Stream(decoder) => {
                let mut block = [0; 8192];
                loop {
                    let (result, read, written) =
                        decoder.decode_to_utf8_without_replacement(bytes, &mut block, is_last);
                    out.extend_from_slice(&block[..written]);
                    bytes = &bytes[read..];
                    match result {
                        DecoderResult::InputEmpty => return,
                        DecoderResult::OutputFull => {}
                        DecoderResult::Malformed(..) => out.push(NOT_TEXT),
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(name: &str, text: &str) -> Vec<u8> {
        let charset = Charset::named(name).unwrap();
        let mut bytes = charset.bom().to_vec();
        charset.encode(text, &mut bytes);
        bytes
    }

    #[test]
    fn text_is_encoded_as_in_java() {
        assert_eq!(encoded("Cp1252", "é€ő"), b"\xE9\x80?");
        assert_eq!(encoded("ISO8859_1", "é€"), b"\xE9?");
        assert_eq!(encoded("ISO-8859-15", "é€"), b"\xE9\xA4");
        assert_eq!(encoded("US-ASCII", "aé"), b"a?");
        assert_eq!(encoded("IBM850", "é"), b"\x82");
        assert_eq!(encoded("UTF-16", "é"), b"\xFE\xFF\x00\xE9");
        assert_eq!(encoded("utf-16le", "é"), b"\xE9\x00");
        assert_eq!(encoded("Shift_JIS", "あé"), b"\x82\xA0?");
    }

    #[test]
    fn bytes_are_decoded_as_in_java() {
        let decoded = |name, bytes| Charset::named(name).unwrap().decode(bytes).into_owned();
        assert_eq!(decoded("ISO-8859-1", b"\x80\xE9"), "\u{80}é");
        assert_eq!(decoded("ISO-8859-9", b"\x80\xFD"), "\u{80}ı");
        assert_eq!(decoded("windows-1252", b"\x80\x81"), "€\u{FFFD}");
        assert_eq!(decoded("UTF-16BE", b"\x00a\x00"), "a\u{FFFD}");
    }

    #[test]
    fn an_unknown_name_is_refused() {
        assert!(Charset::named("UTF-9").is_err());
    }
}
