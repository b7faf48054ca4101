//! Values and rows as Hop writes them into a message.

use arrow::array::{Array, StringViewArray};
use penstock_core::{Batch, Result};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{ValueType, strings};

/// Reads fields as text.
pub struct RowText(Vec<Column>);

/// The texts of a batch's fields.
pub struct RowTexts(Vec<StringViewArray>);

impl RowText {
    pub fn of(cx: &PlanContext, columns: Vec<Column>) -> Result<Self> {
        let as_text = |column: Column| {
            let text = column.field().retyped(ValueType::String);
            column.as_field(cx.rules(), &text)
        };
        columns.into_iter().map(as_text).collect::<Result<_>>().map(Self)
    }

    pub fn of_all_fields(cx: &PlanContext) -> Result<Self> {
        Self::of(cx, cx.main().columns()?)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|column| column.stored_field().name.as_str())
    }

    pub fn read(&self, batch: &Batch) -> Result<RowTexts> {
        let read = |column: &Column| strings(&column.values(batch)?).cloned();
        self.0.iter().map(read).collect::<Result<_>>().map(RowTexts)
    }
}

impl RowTexts {
    pub fn values(&self, row: usize) -> impl Iterator<Item = &str> {
        self.0.iter().map(move |texts| if texts.is_null(row) { "null" } else { texts.value(row) })
    }

    /// Such as `[1], [Ann], [null]`.
    pub fn bracketed(&self, row: usize) -> String {
        Vec::from_iter(self.values(row).map(|value| format!("[{value}]"))).join(", ")
    }
}
