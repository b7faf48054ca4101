//! How a file spells its records.

use crate::charset::Charset;

/// LF, CRLF and CR all end a line. An empty separator, quote or escape stands for none.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub separator: String,
    /// It counts only at the start of a field. Within quotes it is doubled.
    pub quote: String,
    /// It protects a quote within quotes, a separator outside them, and itself. Where there is
    /// one, doubled quotes stay doubled.
    pub escape: String,
    /// Whether a line break within quotes is data.
    pub quoted_breaks: bool,
    /// A line break is data until a record has this many fields.
    pub min_fields: usize,
}

impl Dialect {
    /// Whether the records of a file in `charset` can be found in its bytes without decoding them.
    pub fn is_bytewise(&self, charset: &Charset) -> bool {
        let is_ascii = [&self.separator, &self.quote, &self.escape].iter().all(|s| s.is_ascii());
        charset.is_utf8() || (is_ascii && charset.is_single_byte())
    }

    pub fn count_fields(&self, record: &[u8]) -> usize {
        let mut fields = 1;
        super::scan::record(record, 0, self, |_| fields += 1);
        fields
    }
}
