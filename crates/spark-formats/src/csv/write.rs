//! Writes a struct as a record.

use penstock_core::Result;
use penstock_spark_values::{Field, Settings, Type, Value};

use super::Syntax;
use crate::Options;
use crate::times::TimeWriter;

pub struct Writer {
    syntax: Syntax,
    times: TimeWriter,
    null_value: Option<String>,
    /// It is written as it stands.
    empty_value: String,
    comment: u8,
    quotes_all: bool,
    /// Whether a quote anywhere in a value makes it quoted, and not only one at its start.
    quotes_quotes: bool,
}

impl Writer {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self {
            syntax: Syntax::new(options, true)?,
            times: TimeWriter::new(options, settings)?,
            null_value: options.get("nullValue").map(str::to_owned),
            empty_value: options.text("emptyValue", "\"\""),
            comment: options.character("comment", None)?.unwrap_or(b'#'),
            quotes_all: options.flag("quoteAll", false)?,
            quotes_quotes: options.flag("escapeQuotes", true)?,
        })
    }

    pub fn write(&self, values: &[Value], fields: &[Field], out: &mut Vec<u8>) -> Result<()> {
        let mut text = Vec::new();
        for (index, (value, field)) in values.iter().zip(fields).enumerate() {
            if index > 0 {
                out.extend_from_slice(self.syntax.separator.as_bytes());
            }
            text.clear();
            self.spell(value, &field.data_type, &mut text)?;
            match self.trimmed(&text) {
                [] if !value.is_null() => out.extend_from_slice(self.empty_value.as_bytes()),
                text => self.write_value(text, index == 0, out),
            }
        }
        Ok(())
    }

    fn trimmed<'a>(&self, mut text: &'a [u8]) -> &'a [u8] {
        while let ([..=b' ', rest @ ..], true) = (text, self.syntax.trims_start) {
            text = rest;
        }
        while let ([rest @ .., ..=b' '], true) = (text, self.syntax.trims_end) {
            text = rest;
        }
        text
    }

    fn write_value(&self, text: &[u8], is_first: bool, out: &mut Vec<u8>) {
        let Syntax { separator, quote, escape, .. } = &self.syntax;
        let quote = quote.unwrap_or(0);
        let is_special =
            |&byte: &u8| matches!(byte, b'\n' | b'\r') || self.quotes_quotes && byte == quote;
        let needs_quotes = self.quotes_all
            || text
                .first()
                .is_some_and(|&first| first == quote || is_first && first == self.comment)
            || text.iter().any(is_special)
            || text.windows(separator.len()).any(|window| window == separator.as_bytes());
        if !needs_quotes {
            return out.extend_from_slice(text);
        }
        out.push(quote);
        for &byte in text {
            out.extend(escape.filter(|&escape| byte == quote || byte == escape));
            out.push(byte);
        }
        out.push(quote);
    }

    fn spell(&self, value: &Value, data_type: &Type, out: &mut Vec<u8>) -> Result<()> {
        match (value, data_type) {
            (Value::Null, _) => out.extend(self.null_value.iter().flat_map(|own| own.bytes())),
            (Value::Binary(bytes), _) => {
                let digits = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02X}")));
                out.extend(format!("[{}]", digits.join(" ")).bytes());
            }
            (Value::List(items), Type::Array(element)) => {
                self.spell_list(b"[]", &mut items.iter().map(|item| (item, &**element)), out)?;
            }
            (Value::List(items), Type::Struct(fields)) => {
                let types = fields.iter().map(|field| &field.data_type);
                self.spell_list(b"{}", &mut items.iter().zip(types), out)?;
            }
            (Value::Map(entries), Type::Map(key_type, value_type)) => {
                out.push(b'{');
                for (index, (key, value)) in entries.iter().enumerate() {
                    out.extend_from_slice(if index > 0 { b", " } else { b"" });
                    self.spell(key, key_type, out)?;
                    out.extend_from_slice(b" ->");
                    self.spell_spaced(value, value_type, out)?;
                }
                out.push(b'}');
            }
            _ => self.times.write(value, data_type, out)?,
        }
        Ok(())
    }

    fn spell_list(
        &self,
        brackets: &[u8; 2],
        items: &mut dyn Iterator<Item = (&Value, &Type)>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        out.push(brackets[0]);
        for (index, (item, data_type)) in items.enumerate() {
            out.extend((index > 0).then_some(b','));
            match index > 0 || item.is_null() {
                true => self.spell_spaced(item, data_type, out)?,
                false => self.spell(item, data_type, out)?,
            }
        }
        out.push(brackets[1]);
        Ok(())
    }

    fn spell_spaced(&self, value: &Value, data_type: &Type, out: &mut Vec<u8>) -> Result<()> {
        out.extend((!value.is_null() || self.null_value.is_some()).then_some(b' '));
        self.spell(value, data_type, out)
    }
}
