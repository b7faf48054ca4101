//! Turns the cells of a text file into columns.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use penstock_core::{Failure, Failures, Result, unused_column};
use penstock_files::text::Cells;
use penstock_hop_pipeline::{Demand, PlanContext};
use penstock_hop_values::{Field, Schema, TextParser, Trim, Value, ValueType};

/// Converts one field.
pub struct Conversion {
    pub field: Field,
    /// `None` if the column holds the text itself.
    parser: Option<TextParser>,
    demand: Demand,
}

impl Conversion {
    /// Appends `field` to `output`.
    pub fn new(cx: &PlanContext, field: Field, output: &mut Schema) -> Result<Self> {
        let parser = (field.stored_kind() != ValueType::String)
            .then(|| TextParser::new(cx.rules(), &source_of(&field), &field))
            .transpose()?;
        let demand = cx.demand(&field);
        output.push(field.clone());
        Ok(Self { field, parser, demand })
    }

    /// Whether the cells have to be looked at, if only to validate them.
    pub fn is_needed(&self) -> bool {
        self.parser.is_some() || self.demand.is_wanted()
    }

    /// How to trim the cells first. A lazy field keeps its spelling.
    pub fn trim(&self) -> Trim {
        let keeps_all = self.field.lazy.is_some() || self.field.kind == ValueType::Binary;
        if keeps_all { Trim::None } else { self.field.trim }
    }

    pub fn convert(&self, cells: Cells, failures: &mut Failures) -> Result<ArrayRef> {
        let Some(parser) = &self.parser else { return Ok(Arc::new(cells.into_array())) };
        if self.demand.is_wanted() {
            return parser.parse(cells.overlong_bytes(), failures);
        }
        parser.validate(cells.overlong_bytes(), failures);
        Ok(unused_column(cells.bytes().len()))
    }
}

/// The String field that describes how a file spells `field`.
pub fn source_of(field: &Field) -> Field {
    field.retyped(ValueType::String).with_length(-1, -1)
}

/// How many bytes `trim` takes off each end of `text`.
#[inline]
pub fn margins(trim: Trim, text: &str) -> (usize, usize) {
    let kept = trim.apply(text).len();
    let left = match trim {
        Trim::None | Trim::Right => 0,
        Trim::Left | Trim::Both => text.len() - Trim::Left.apply(text).len(),
    };
    (left, text.len() - kept - left)
}

/// The values of a batch that did not convert, each with the index of its field.
#[derive(Default)]
pub struct BadValues(Vec<(usize, Failure)>);

impl BadValues {
    /// Takes over the failures, but not the doubts, and returns them.
    pub fn take(&mut self, field: usize, failures: &mut Failures) -> &mut [(usize, Failure)] {
        let known = self.0.len();
        self.0.extend(failures.iter_mut().map(|failure| (field, failure.clone())));
        failures.retain(|_| false);
        &mut self.0[known..]
    }

    /// The bad values of each row that has some, in row order.
    pub fn by_row(&mut self) -> impl Iterator<Item = &[(usize, Failure)]> {
        self.0.sort_by_key(|(_, failure)| failure.row);
        self.0.chunk_by(|(_, a), (_, b)| a.row == b.row)
    }
}

/// A field that the reader adds, such as the file's name.
pub struct Added {
    kind: ValueType,
    demand: Demand,
}

impl Added {
    /// Appends `field` to `output`.
    pub fn new(cx: &PlanContext, field: Field, output: &mut Schema) -> Self {
        let added = Self { kind: field.kind, demand: cx.demand(&field) };
        output.push(field.with_origin(cx.name()));
        added
    }

    pub fn constant(&self, value: &Value, len: usize) -> Result<ArrayRef> {
        match self.demand.is_wanted() {
            true => value.repeat(self.kind, len),
            false => Ok(unused_column(len)),
        }
    }
}

pub fn row_numbers(first: u64, len: usize) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values((0..len as i64).map(|row| first as i64 + row)))
}
