//! The keys of both streams of a lookup, as one column that is equal where Hop finds a match.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;
use penstock_core::{Batch, Result};
use penstock_hop_pipeline::Column;
use penstock_hop_values::{Field, Formatter, KeyEncoder, Rules, ValueType, empty_to_null};
use penstock_transforms_flow::keys::key_bytes;

/// Each of Hop's ways to hold the table has its own idea of equal keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
    /// The same value, though the empty string matches null.
    Hashed,
    /// The same value.
    Serialized,
    /// What a sort counts as equal.
    Compared,
}

pub struct LookupKeys(Vec<Part>);

struct Part {
    column: Column,
    /// For another type that is looked up among texts. Hop prints a number without its mask.
    printer: Option<Formatter>,
    empty_is_null: bool,
    encoder: KeyEncoder,
}

impl LookupKeys {
    /// `table` holds the lookup stream's keys, whose types and flags decide.
    pub fn new(
        rules: &Rules,
        columns: Vec<Column>,
        table: &[Column],
        matching: Matching,
    ) -> Result<Self> {
        let part =
            |(column, key): (Column, &Column)| Part::new(rules, column, key.field(), matching);
        columns.into_iter().zip(table).map(part).collect::<Result<_>>().map(Self)
    }

    /// Gives integers if that is all there is to the key, and otherwise bytes.
    pub fn encode(&self, batch: &Batch) -> Result<ArrayRef> {
        let keys = self.0.iter().map(|part| part.encode(batch)).collect::<Result<Vec<_>>>()?;
        match keys.as_slice() {
            [only] if only.data_type() == &DataType::Int64 => Ok(only.clone()),
            all => Ok(Arc::new(key_bytes(all, batch.len())?)),
        }
    }
}

impl Part {
    fn new(rules: &Rules, column: Column, key: &Field, matching: Matching) -> Result<Self> {
        let (kind, is_text) = (column.field().kind, key.kind == ValueType::String);
        let printer =
            (is_text && kind != key.kind).then(|| Formatter::compatible(rules, column.field()));
        let is_kept = is_text || kind == key.kind;
        Ok(Self {
            column: if is_kept { column } else { column.as_field(rules, key)? },
            printer: printer.transpose()?,
            empty_is_null: is_text
                && matching == Matching::Hashed
                && !rules.empty_differs_from_null,
            encoder: match matching {
                Matching::Compared => KeyEncoder::new(rules, key)?,
                Matching::Hashed | Matching::Serialized => KeyEncoder::exact(key),
            },
        })
    }

    fn encode(&self, batch: &Batch) -> Result<ArrayRef> {
        let mut values = self.column.values(batch)?;
        if let Some(printer) = &self.printer {
            values = Arc::new(printer.format(&values)?);
        }
        if self.empty_is_null {
            values = empty_to_null(&values)?;
        }
        self.encoder.encode(&values)
    }
}
