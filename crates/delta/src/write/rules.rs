//! Enforces NOT NULL, CHAR and VARCHAR.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use penstock_core::{Batch, Error, Result, quoted};
use penstock_spark_values::Type;

use crate::{Definition, Length, TableColumn};

pub fn enforce(definition: &Definition, batch: &Batch) -> Result<Batch> {
    if batch.columns().len() != definition.columns.len() {
        return Err(Error::internal("the rows for a table have other columns than it"));
    }
    let enforce = |(column, values): (&TableColumn, &ArrayRef)| {
        if *values.data_type() != column.data_type.arrow() {
            let (name, found) = (&column.name, values.data_type());
            return Err(Error::internal(format!("the values for `{name}` are {found}")));
        }
        if !column.is_nullable {
            let is_partition = definition.partition_columns.contains(&column.name);
            require_values(column, values, is_partition, batch)?;
        }
        match column.length.filter(|_| column.data_type == Type::String) {
            Some(length) => fit_all(&column.name, length, values.as_string_view(), batch),
            None => Ok(values.clone()),
        }
    };
    let columns = definition.columns.iter().zip(batch.columns()).map(enforce);
    Ok(batch.with_columns(columns.collect::<Result<_>>()?))
}

fn require_values(
    column: &TableColumn,
    values: &ArrayRef,
    is_partition: bool,
    batch: &Batch,
) -> Result<()> {
    let null = match values.as_string_view_opt().filter(|_| is_partition) {
        Some(texts) => texts.iter().position(|text| text.is_none_or(str::is_empty)),
        None => values.nulls().and_then(|nulls| nulls.iter().position(|is_valid| !is_valid)),
    };
    let Some(row) = null else { return Ok(()) };
    let error =
        Error::bad_value(format!("the column `{}` is NOT NULL, and got a null", column.name));
    Err(error.condition("DELTA_NOT_NULL_CONSTRAINT_VIOLATED").in_data(batch.position(row)))
}

fn fit_all(name: &str, length: Length, texts: &StringViewArray, batch: &Batch) -> Result<ArrayRef> {
    let fit_row = |(row, text): (usize, Option<&str>)| {
        let Some(text) = text else { return Ok(None) };
        fit(text, length).map(|text| Some(text.into_owned())).ok_or_else(|| {
            Error::bad_value(format!("{} is too long for `{name}`, a {length}", quoted(text)))
                .condition("EXCEED_LIMIT_LENGTH")
                .in_data(batch.position(row))
        })
    };
    let is_kept = |text: &str| fit(text, length).is_some_and(|fitted| fitted.len() == text.len());
    match texts.iter().flatten().all(is_kept) {
        true => Ok(Arc::new(texts.clone())),
        false => Ok(Arc::new(
            texts.iter().enumerate().map(fit_row).collect::<Result<StringViewArray>>()?,
        )),
    }
}

/// Spaces beyond the limit are dropped, and a CHAR is filled up with them.
fn fit(text: &str, length: Length) -> Option<Cow<'_, str>> {
    let (Length::Char(most) | Length::Varchar(most)) = length;
    if let Some((end, _)) = text.char_indices().nth(most as usize) {
        return text[end..].bytes().all(|byte| byte == b' ').then(|| text[..end].into());
    }
    Some(match length {
        Length::Char(_) => {
            (text.to_owned() + &" ".repeat(most as usize - text.chars().count())).into()
        }
        Length::Varchar(_) => text.into(),
    })
}
