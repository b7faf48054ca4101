//! Brings streams with different fields to one layout.

use std::collections::HashSet;

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::DataType;
use penstock_core::{Batch, Error, Result, Task};
use penstock_hop_pipeline::{Column, Stream};
use penstock_hop_values::{Field, Rules, Schema, ValueType, Zone};
use penstock_transforms_flow::layout::parse_alike;

use crate::java_text::java_texts;

/// What becomes of a field that has different types in two streams.
#[derive(Clone, Copy, PartialEq)]
pub enum Conflict {
    /// It becomes a String, and its values are printed without their masks.
    Text,
    /// It keeps its first type, to which the other values are converted.
    Convert,
    /// A row of the other type stops the run.
    Fail,
}

/// The fields of all streams, each where it is first met.
pub fn union(streams: &[Stream<'_>], conflict: Conflict) -> Schema {
    let mut union = Schema::new();
    // As in Hop, a name in another letter case adds a field, though its values go to the first.
    let mut spellings = HashSet::new();
    for field in streams.iter().flat_map(|stream| stream.schema()) {
        if spellings.insert(field.name.as_str()) {
            union.push(field.clone());
        }
        let Some(index) = union.index_of(&field.name) else { continue };
        union.update(index, |known| {
            if known.kind != field.kind && conflict == Conflict::Text {
                *known = known.retyped(ValueType::String);
            } else if !parse_alike(known, field) {
                known.lazy = None;
            }
        });
    }
    union
}

/// Turns the batches of one stream into batches of the common layout.
pub struct Fitter(Vec<Fill>);

enum Fill {
    Nulls(DataType),
    Stored(usize),
    Converted(Column),
    JavaText(Column, Zone),
    Clash(Error),
}

impl Fitter {
    pub fn by_name(
        rules: &Rules,
        stream: Stream<'_>,
        layout: &Schema,
        conflict: Conflict,
    ) -> Result<Self> {
        let fill = |wanted: &Field| {
            Fill::new(rules, stream, stream.schema().index_of(&wanted.name), wanted, conflict)
        };
        layout.iter().map(fill).collect::<Result<_>>().map(Self)
    }

    pub fn by_position(rules: &Rules, stream: Stream<'_>, layout: &Schema) -> Result<Self> {
        let fill = |(index, wanted)| {
            let index = (index < stream.schema().len()).then_some(index);
            Fill::new(rules, stream, index, wanted, Conflict::Fail)
        };
        layout.iter().enumerate().map(fill).collect::<Result<_>>().map(Self)
    }

    pub fn apply(&self, batch: &Batch) -> Result<Batch> {
        Ok(batch.with_columns(self.0.iter().map(|fill| fill.apply(batch)).collect::<Result<_>>()?))
    }

    pub fn into_task(self) -> Task {
        Task::map(move |batch, out| out.emit(self.apply(&batch)?))
    }
}

impl Fill {
    fn new(
        rules: &Rules,
        stream: Stream<'_>,
        index: Option<usize>,
        wanted: &Field,
        conflict: Conflict,
    ) -> Result<Self> {
        let Some(index) = index else { return Ok(Self::Nulls(wanted.data_type())) };
        let given = &stream.schema()[index];
        let is_kept = given.kind == wanted.kind && given.lazy.is_some() == wanted.lazy.is_some();
        if is_kept && given.id == wanted.id {
            return Ok(Self::Stored(index));
        }
        // A column that goes on under another field's id would be dropped unless it is read here.
        let column = stream.column_at(index)?;
        Ok(match conflict {
            _ if is_kept => Self::Stored(index),
            _ if given.kind == wanted.kind => Self::Converted(column),
            Conflict::Text => Self::JavaText(column, rules.zone),
            Conflict::Convert => Self::Converted(column.as_field(rules, wanted)?),
            Conflict::Fail => Self::Clash(
                Error::bad_value(format!(
                    "one stream has {:?} of type {} where another has {:?} of type {}",
                    given.name, given.kind, wanted.name, wanted.kind
                ))
                .hint("give all streams the same fields in the same order"),
            ),
        })
    }

    fn apply(&self, batch: &Batch) -> Result<ArrayRef> {
        match self {
            Self::Nulls(data_type) => Ok(new_null_array(data_type, batch.len())),
            Self::Stored(index) => Ok(batch.column(*index).clone()),
            Self::Converted(column) => column.values(batch),
            Self::JavaText(column, zone) => {
                java_texts(&column.values(batch)?, column.field().kind, *zone)
            }
            Self::Clash(error) => Err(error.clone()),
        }
    }
}
