//! The fields that these transforms read.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{Field, ValueType};

/// Reads a column of any type as Hop's `getString` does, with its mask and its trim.
pub fn as_text(cx: &PlanContext, column: Column) -> Result<Column> {
    let text = Field::new(&column.field().name, ValueType::String);
    column.as_field(cx.rules(), &text)
}

/// A column of the main input that must be a String.
pub fn string_column(cx: &PlanContext, name: &str) -> Result<Column> {
    let column = cx.main().column(name)?;
    match column.field().kind {
        ValueType::String => Ok(column),
        kind => Err(Error::on_first_row(format!(
            "the field {name:?} must be a String, but its type is {kind}"
        ))
        .hint("change its type first, with Select Values")),
    }
}

/// The listed columns of the main input, or all of them if none is listed.
pub fn listed_or_all<'a>(
    cx: &PlanContext,
    names: impl ExactSizeIterator<Item = &'a str>,
) -> Result<Vec<Column>> {
    match names.len() {
        0 => cx.main().columns(),
        _ => names.map(|name| cx.main().column(name)).collect(),
    }
}
