//! Builds a reader's columns.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder};
use arrow::compute::{is_not_null, kernels::zip::zip};
use penstock_core::{Error, Failures, Result};
use penstock_hop_values::{ColumnBuilder, Converter, Field, Rules, Value, ValueType};
use penstock_transforms_files::input_files::{Fact, FileFacts};

#[derive(Clone)]
pub enum Cell<'a> {
    Null,
    /// To be read with the field's mask.
    Text(Cow<'a, str>),
    /// Of the field's type.
    Typed(Value),
    /// Fails its row.
    Bad(Error),
}

impl<'a> Cell<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn integer(number: usize) -> Self {
        Self::Typed(Value::Integer(number as i64))
    }
}

impl From<Result<Value>> for Cell<'_> {
    fn from(value: Result<Value>) -> Self {
        value.map_or_else(Self::Bad, Self::Typed)
    }
}

#[derive(Clone, Copy)]
pub enum Content {
    /// The next of the cells that the format gives.
    Cell,
    Fact(Fact),
    RowNumber,
}

/// One of the fields that a reader adds.
#[derive(Clone)]
pub struct Part {
    pub field: Field,
    pub content: Content,
    pub repeats: bool,
}

impl Part {
    pub fn cell(field: Field) -> Self {
        Self { field, content: Content::Cell, repeats: false }
    }

    pub fn fact(fact: Fact, name: String) -> Self {
        Self {
            content: Content::Fact(fact),
            ..Self::cell(fact.field(name, if matches!(fact, Fact::Name) { 250 } else { 100 }))
        }
    }

    pub fn facts(settings: &FileFacts, cx: &penstock_hop_pipeline::PlanContext) -> Vec<Self> {
        settings
            .fields(cx)
            .into_iter()
            .map(|(fact, field)| Self { content: Content::Fact(fact), ..Self::cell(field) })
            .collect()
    }

    pub fn row_number(name: String) -> Self {
        Self {
            content: Content::RowNumber,
            ..Self::cell(Field::new(name, ValueType::Integer).with_length(10, 0))
        }
    }

    pub fn parser(&self, rules: &Rules) -> Result<Converter> {
        Converter::new(rules, &self.field.retyped(ValueType::String), &self.field)
    }
}

pub struct Cells {
    pub part: Part,
    parser: Arc<Converter>,
    len: usize,
    /// Each of the two builders is filled up with nulls only when the other has been used too.
    texts: (StringViewBuilder, usize),
    values: (ColumnBuilder, usize),
    last: Cell<'static>,
}

impl Cells {
    pub fn new(part: Part, parser: Arc<Converter>) -> Self {
        let values = (ColumnBuilder::new(part.field.kind), 0);
        Self { part, parser, len: 0, texts: Default::default(), values, last: Cell::Null }
    }

    /// Gives the error of a bad cell, for which it adds a null.
    pub fn push(&mut self, mut cell: Cell) -> Result<()> {
        match &cell {
            _ if !self.part.repeats => {}
            Cell::Null => cell = self.last.clone(),
            Cell::Text(text) => self.last = Cell::text(text.to_string()),
            Cell::Typed(value) => self.last = Cell::Typed(value.clone()),
            Cell::Bad(_) => {}
        }
        self.len += 1;
        match cell {
            Cell::Null => {}
            Cell::Text(text) => {
                (self.texts.1 + 1..self.len).for_each(|_| self.texts.0.append_null());
                self.texts.0.append_value(self.part.field.trim.apply(&text));
                self.texts.1 = self.len;
            }
            Cell::Typed(value) => {
                (self.values.1 + 1..self.len).for_each(|_| self.values.0.push_null());
                self.values.0.push(&value)?;
                self.values.1 = self.len;
            }
            Cell::Bad(error) => {
                return Err(error.context(format!("the field {:?}", self.part.field.name)));
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, failures: &mut Failures) -> Result<ArrayRef> {
        let [len, texts, values] =
            [&mut self.len, &mut self.texts.1, &mut self.values.1].map(std::mem::take);
        let mut typed = || {
            (values..len).for_each(|_| self.values.0.push_null());
            self.values.0.finish()
        };
        if texts == 0 {
            return Ok(typed());
        }
        (texts..len).for_each(|_| self.texts.0.append_null());
        let parsed =
            self.parser.convert(&(Arc::new(self.texts.0.finish()) as ArrayRef), failures)?;
        if values == 0 {
            return Ok(parsed);
        }
        let typed = typed();
        Ok(zip(&is_not_null(&typed)?, &typed, &parsed)?)
    }
}
