//! For transforms whose inputs must have the same fields.

use penstock_core::{Batch, Error, Result};
use penstock_hop_pipeline::{Column, Stream};
use penstock_hop_values::{Field, Schema, text};

/// Fails unless the streams have the same names and types in the same order.
pub fn check_same_fields(first: &Schema, second: &Schema) -> Result<()> {
    let differs =
        |(a, b): &(&Field, &Field)| a.kind != b.kind || !text::equals_ignore_case(&a.name, &b.name);
    let problem = match first.iter().zip(second).find(differs) {
        _ if first.len() != second.len() => {
            format!("one stream has {} fields and the other {}", first.len(), second.len())
        }
        Some((a, b)) => format!(
            "one stream has {:?} of type {} where the other has {:?} of type {}",
            a.name, a.kind, b.name, b.kind
        ),
        None => return Ok(()),
    };
    Err(Error::on_first_row(problem).hint("give both streams the same fields in the same order"))
}

/// The fields of `leader`, for the rows of all `streams`. A field stays lazy only if each of them
/// parses it in the same way.
pub fn common_fields(leader: &Schema, streams: &[Stream<'_>]) -> Schema {
    let common = |(index, field): (usize, &Field)| {
        let is_alike =
            |stream: &Stream<'_>| stream.schema().get(index).is_some_and(|f| parse_alike(f, field));
        if streams.iter().all(is_alike) { field.clone() } else { field.eager() }
    };
    Schema::verbatim(leader.iter().enumerate().map(common).collect())
}

/// Whether neither field is lazy, or both are and read their text in the same way.
pub fn parse_alike(a: &Field, b: &Field) -> bool {
    fn spelling(field: &Field) -> Option<impl PartialEq> {
        let source = field.lazy.as_deref()?;
        Some((
            field.kind,
            &source.mask,
            &source.decimal,
            &source.group,
            &source.currency,
            source.trim,
        ))
    }
    spelling(a) == spelling(b)
}

/// Brings a stream's batches to the [common fields](common_fields).
#[derive(Clone)]
pub struct Conformer {
    lazy_columns: Vec<Column>,
}

impl Conformer {
    pub fn new(stream: Stream<'_>, common: &Schema) -> Result<Self> {
        let mut lazy_columns = Vec::new();
        for (index, (given, wanted)) in stream.schema().iter().zip(common).enumerate() {
            // A column that goes on under another field's id would be dropped as unread.
            let needs_parsing = given.lazy.is_some() && wanted.lazy.is_none();
            if needs_parsing || given.id != wanted.id {
                let column = stream.column_at(index)?;
                lazy_columns.extend(needs_parsing.then_some(column));
            }
        }
        Ok(Self { lazy_columns })
    }

    pub fn apply(&self, mut batch: Batch) -> Result<Batch> {
        for column in &self.lazy_columns {
            batch.replace(column.index(), column.values(&batch)?);
        }
        Ok(batch)
    }
}
