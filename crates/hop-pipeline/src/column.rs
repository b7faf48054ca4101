//! How a transform gets at the values of its input.

use std::sync::Arc;

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, Failures, Result};
use penstock_hop_values::{Converter, Field, Rules, Schema, ValueType};

use crate::PlanContext;

/// One input of the transform that is being planned.
///
/// Asking it for a [`Column`] declares that the column is read. Any other column may arrive
/// without data, and can only be passed on.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub(crate) cx: &'a PlanContext<'a>,
    pub(crate) slot: usize,
}

impl<'a> Stream<'a> {
    pub fn schema(&self) -> &'a Schema {
        &self.cx.inputs[self.slot].schema
    }

    /// For a side input, the transform that it comes from.
    pub fn name(&self) -> &'a str {
        &self.cx.inputs[self.slot].name
    }

    /// Whether any enabled hop feeds it.
    pub fn is_connected(&self) -> bool {
        !self.cx.inputs[self.slot].from.is_empty()
    }

    /// Finds a field in any letter case, without reading it. A missing one fails at the first row;
    /// pass the error on as it is, and the planner sees to that.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.schema().index_of(name).ok_or_else(|| {
            self.cx.note_missing(self.slot, name);
            missing_field(name, self.schema())
        })
    }

    pub fn column(&self, name: &str) -> Result<Column> {
        self.column_at(self.index_of(name)?)
    }

    pub fn column_at(&self, index: usize) -> Result<Column> {
        let stored = self.schema().get(index).ok_or_else(|| {
            Error::on_first_row(format!("the input has no field number {}", index + 1))
        })?;
        self.cx.note_read(stored);
        let field = stored.eager();
        let mut converters = Vec::new();
        if stored.lazy.is_some() {
            converters.push(Arc::new(Converter::new(self.cx.rules(), stored, &field)?));
        }
        Ok(Column { index, stored: stored.clone(), field, converters })
    }

    pub fn columns(&self) -> Result<Vec<Column>> {
        (0..self.schema().len()).map(|index| self.column_at(index)).collect()
    }

    /// Declares that every column is read, for a node that takes whole batches as they are.
    pub fn read_all(&self) {
        self.schema().iter().for_each(|field| self.cx.note_read(field));
    }
}

fn missing_field(name: &str, schema: &Schema) -> Error {
    const LISTED: usize = 12;
    let names = || schema.iter().map(|field| field.name.as_str());
    let hint = match schema.is_empty() {
        true => "no fields reach this transform".to_owned(),
        false => {
            let more = if schema.len() > LISTED { ", ..." } else { "" };
            format!("the fields here are {}{more}", Vec::from_iter(names().take(LISTED)).join(", "))
        }
    };
    Error::on_first_row(format!("there is no field {name:?}")).hint(hint).suggest(name, names())
}

/// Reads one field from batches, parsing it first if its conversion is lazy.
#[derive(Clone)]
pub struct Column {
    index: usize,
    stored: Field,
    field: Field,
    converters: Vec<Arc<Converter>>,
}

impl Column {
    pub fn index(&self) -> usize {
        self.index
    }

    /// Describes what [`values`](Self::values) gives. It is never lazy.
    pub fn field(&self) -> &Field {
        &self.field
    }

    /// Describes what [`stored`](Self::stored) gives. It may be lazy.
    pub fn stored_field(&self) -> &Field {
        &self.stored
    }

    /// The same column, read as Hop's `getString`, `getInteger` and the like would.
    pub fn as_type(mut self, rules: &Rules, kind: ValueType) -> Result<Self> {
        if kind != self.field.kind {
            self.converters.push(Arc::new(Converter::to_type(rules, &self.field, kind)?));
            self.field.kind = kind;
        }
        Ok(self)
    }

    /// The same column, read as `field.convertData` would.
    pub fn as_field(mut self, rules: &Rules, field: &Field) -> Result<Self> {
        let field = field.eager();
        self.converters.push(Arc::new(Converter::new(rules, &self.field, &field)?));
        self.field = field;
        Ok(self)
    }

    /// A value that does not convert stops the run.
    pub fn values(&self, batch: &Batch) -> Result<ArrayRef> {
        let mut failures = Failures::new();
        let values = self.try_values(batch, &mut failures)?;
        failures.check(batch).map(|()| values)
    }

    /// A value that does not convert is null, and is added to `failures`.
    pub fn try_values(&self, batch: &Batch, failures: &mut Failures) -> Result<ArrayRef> {
        let stored = self.stored(batch).clone();
        self.converters.iter().try_fold(stored, |values, step| step.convert(&values, failures))
    }

    /// The array as it is in the batch.
    pub fn stored<'b>(&self, batch: &'b Batch) -> &'b ArrayRef {
        batch.column(self.index)
    }
}
