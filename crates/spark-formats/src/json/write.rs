//! Writes values as JSON.

use std::borrow::Cow;

use arrow::array::{Array, AsArray};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use penstock_core::Result;
use penstock_spark_values::{Field, Settings, Type, Value};

use super::copy::{Escaped, write_string};
use crate::Options;
use crate::times::TimeWriter;

pub struct Writer {
    times: TimeWriter,
    escaped: Escaped,
    is_pretty: bool,
    sorts_keys: bool,
    skips_nulls: bool,
}

/// A key, and where its value is.
type Entry<'a> = (Cow<'a, str>, &'a dyn Array, &'a Type, usize);

impl Writer {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let is_ascii = options.flag("writeNonAsciiCharacterAsCodePoint", false)?;
        Ok(Self {
            times: TimeWriter::new(options, settings)?,
            escaped: if is_ascii { Escaped::BeyondAscii } else { Escaped::Least },
            is_pretty: options.flag("pretty", false)?,
            sorts_keys: options.flag("sortKeys", false)?,
            skips_nulls: options.flag("ignoreNullFields", true)?,
        })
    }

    /// `depth` counts the objects around the value.
    pub fn write(
        &self,
        (array, of, row): (&dyn Array, &Type, usize),
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let range = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match of {
            _ if is_null(array, of, row) => out.extend_from_slice(b"null"),
            Type::String => write_string(array.as_string_view().value(row), self.escaped, out),
            Type::Variant => self.times.write(&Value::at(array, of, row), of, out)?,
            Type::Array(element) => {
                let (list, space) = (array.as_list::<i32>(), self.is_pretty.then_some(b' '));
                out.push(b'[');
                for (index, item) in range(list.value_offsets()).enumerate() {
                    out.extend((index > 0).then_some(b',').into_iter().chain(space));
                    self.write((list.values(), element, item), depth, out)?;
                }
                out.extend(space.into_iter().chain([b']']));
            }
            Type::Struct(fields) => {
                let parts = fields.iter().zip(array.as_struct().columns());
                let entries = parts
                    .map(|(Field { name, data_type }, part)| (name.into(), &**part, data_type, row))
                    .filter(|&(_, part, of, row)| !(self.skips_nulls && is_null(part, of, row)));
                self.write_object(entries.collect(), depth, out)?;
            }
            Type::Map(key, value) => {
                let (map, mut entries) = (array.as_map(), Vec::<Entry<'_>>::new());
                for item in range(map.value_offsets()) {
                    let key = self.key(&Value::at(map.keys(), key, item), key)?;
                    entries.push((key.into(), map.values(), value, item));
                }
                self.write_object(entries, depth, out)?;
            }
            _ => self.write_scalar(&Value::at(array, of, row), of, out)?,
        }
        Ok(())
    }

    fn write_scalar(&self, value: &Value, of: &Type, out: &mut Vec<u8>) -> Result<()> {
        let is_finite = value.as_double().is_none_or(f64::is_finite);
        let start = out.len();
        match value {
            Value::Binary(bytes) => out.extend(BASE64_STANDARD.encode(bytes).bytes()),
            _ => self.times.write(value, of, out)?,
        }
        if !(of.is_numeric() && is_finite || *of == Type::Boolean) {
            let text = out.split_off(start);
            write_string(&String::from_utf8_lossy(&text), self.escaped, out);
        }
        Ok(())
    }

    fn write_object(
        &self,
        mut entries: Vec<Entry<'_>>,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if self.sorts_keys {
            entries.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
        }
        let new_line = |depth: usize, out: &mut Vec<u8>| {
            if self.is_pretty {
                out.push(b'\n');
                out.resize(out.len() + 2 * depth, b' ');
            }
        };
        out.push(b'{');
        for (index, (key, array, of, row)) in entries.iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            new_line(depth + 1, out);
            write_string(key, self.escaped, out);
            out.extend_from_slice(if self.is_pretty { b" : " } else { b":" });
            self.write((*array, of, *row), depth + 1, out)?;
        }
        match entries.is_empty() {
            true => out.extend(self.is_pretty.then_some(b' ')),
            false => new_line(depth, out),
        }
        out.push(b'}');
        Ok(())
    }

    /// Spark prints a key as it holds it, so a date is its days.
    fn key(&self, key: &Value, of: &Type) -> Result<String> {
        let list = |items: Result<Vec<String>>| Ok(format!("[{}]", items?.join(",")));
        match (key, of) {
            (Value::Integer(number), _) => Ok(number.to_string()),
            (Value::List(items), Type::Array(element)) => {
                list(items.iter().map(|item| self.key(item, element)).collect())
            }
            (Value::List(items), Type::Struct(fields)) => list(
                items
                    .iter()
                    .zip(&**fields)
                    .map(|(item, own)| self.key(item, &own.data_type))
                    .collect(),
            ),
            _ => {
                let mut text = Vec::new();
                self.times.write(key, of, &mut text)?;
                Ok(String::from_utf8_lossy(&text).into_owned())
            }
        }
    }
}

fn is_null(array: &dyn Array, of: &Type, row: usize) -> bool {
    *of == Type::Null || array.is_null(row)
}
