//! Keys that compare across streams.

use arrow::array::LargeBinaryArray;
use arrow::compute::SortOptions;
use penstock_core::{Batch, Failures, Result};
use penstock_hop_pipeline::Stream;
use penstock_hop_values::{Comparator, Field, Rules, ValueType};
use penstock_transforms_flow::keys::ordered_key_bytes;

/// A key column of one stream. The field may be lazy.
#[derive(Clone)]
pub struct KeyField {
    pub index: usize,
    pub field: Field,
}

pub fn key_fields<'a>(
    stream: Stream<'_>,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<KeyField>> {
    let key = |name| {
        let column = stream.column(name)?;
        Ok(KeyField { index: column.index(), field: column.stored_field().clone() })
    };
    names.into_iter().map(key).collect()
}

/// Gives each row of one stream bytes that sort as Hop compares the row's keys.
pub struct KeyReader {
    shared: Vec<Part>,
    /// Hop finds a stream's equal neighbours by that stream's own types and flags.
    own: Option<Vec<Part>>,
}

struct Part {
    index: usize,
    comparator: Comparator,
}

impl KeyReader {
    /// One for each stream. The first stream's types and flags decide, except that an Integer that
    /// meets a Number is compared as one. Keys that not every stream has are left out.
    pub fn for_streams(rules: &Rules, streams: &[Vec<KeyField>]) -> Result<Vec<Self>> {
        let count = streams.iter().map(Vec::len).min().unwrap_or(0);
        let deciding = Vec::from_iter((0..count).map(|at| {
            let first = &streams[0][at].field;
            let mut fields = streams.iter().map(|keys| &keys[at].field);
            let number = fields.find(|field| field.kind == ValueType::Number);
            number.filter(|_| first.kind == ValueType::Integer).unwrap_or(first)
        }));
        streams.iter().map(|keys| Self::new(rules, keys, &deciding)).collect()
    }

    fn new(rules: &Rules, keys: &[KeyField], deciding: &[&Field]) -> Result<Self> {
        let part = |key: &KeyField, deciding: &Field| {
            Ok(Part { index: key.index, comparator: Comparator::new(rules, deciding, &key.field)? })
        };
        let pairs = || keys.iter().zip(deciding);
        let shared = pairs().map(|(key, deciding)| part(key, deciding)).collect::<Result<_>>()?;
        let is_alike = keys.len() == deciding.len()
            && pairs().all(|(key, deciding)| have_same_equality(&key.field, deciding));
        let own = || keys.iter().map(|key| part(key, &key.field)).collect::<Result<_>>();
        Ok(Self { shared, own: (!is_alike).then(own).transpose()? })
    }

    /// The keys by which the streams are compared with each other.
    pub fn shared(&self, batch: &Batch, failures: &mut Failures) -> Result<LargeBinaryArray> {
        encode(&self.shared, batch, failures)
    }

    /// The keys by which the stream's rows are compared with each other, if they are not the same.
    pub fn own(&self, batch: &Batch, failures: &mut Failures) -> Result<Option<LargeBinaryArray>> {
        self.own.as_ref().map(|parts| encode(parts, batch, failures)).transpose()
    }

    /// Makes the shared keys decide within the stream too.
    pub fn shared_only(self) -> Self {
        Self { own: None, ..self }
    }
}

fn encode(parts: &[Part], batch: &Batch, failures: &mut Failures) -> Result<LargeBinaryArray> {
    let keys = parts.iter().map(|p| p.comparator.right_keys(batch.column(p.index), failures));
    let order = |part: &Part| -> SortOptions { part.comparator.encoder().sort_options() };
    ordered_key_bytes(&keys.collect::<Result<Vec<_>>>()?, parts.iter().map(order), batch.len())
}

fn have_same_equality(a: &Field, b: &Field) -> bool {
    let flags = |f: &Field| {
        let padding = f.output_padding.then_some(f.length);
        (f.trim, padding, f.case_insensitive, f.collator, f.ignore_whitespace)
    };
    a.kind == b.kind && (a.kind != ValueType::String || flags(a) == flags(b))
}
