use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewArray};
use penstock_core::{
    BATCH_ROWS, Batch, Error, Failure, Failures, Kernel, Ordered, Output, Result, Spread, Task,
    quoted,
};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType, strings};
use penstock_masks::{JavaRegex, RegexFlags};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::{as_text, string_column};
use crate::substrings::Substrings;

/// Splits a text and gives a row for each part, empty ones too. A null has one empty part.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SplitFieldToRows {
    /// The String field to split.
    #[schemars(extend("inject" = "FIELD_TO_SPLIT"))]
    splitfield: String,
    /// What stands between the parts. If it is empty, each character is a part.
    #[schemars(extend("inject" = "DELIMITER"))]
    delimiter: String,
    /// Whether the delimiter is a Java regular expression.
    #[schemars(extend("inject" = "DELIMITER_IS_REGEX"))]
    delimiter_is_regex: bool,
    /// The new field for the part.
    #[schemars(extend("inject" = "NEW_FIELD_NAME"))]
    newfield: String,
    /// Whether to number the parts, from 1.
    #[schemars(extend("inject" = "INCLUDE_ROWNUM"))]
    rownum: bool,
    /// The new field for the number.
    #[schemars(extend("inject" = "ROWNUM_FIELD_NAME"))]
    rownum_field: String,
    /// Whether the numbers start anew for each incoming row.
    #[schemars(extend("inject" = "RESET_ROWNUM"))]
    resetrownumber: bool,
}

impl Transform for SplitFieldToRows {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let flags = RegexFlags { literal: !self.delimiter_is_regex, ..RegexFlags::default() };
        let delimiter =
            JavaRegex::with_flags(&cx.resolve(&self.delimiter), flags).map_err(Error::invalid)?;
        let source = as_text(cx, string_column(cx, &cx.resolve(&self.splitfield))?)?;
        let number_name = cx.resolve(&self.rownum_field);
        if self.newfield.is_empty() || self.rownum && number_name.is_empty() {
            let what = if self.newfield.is_empty() { "part" } else { "row number" };
            return Err(Error::on_first_row(format!("the field for the {what} has no name")));
        }
        let mut output = cx.input().clone();
        output.push(Field::new(&self.newfield, ValueType::String).with_origin(cx.name()));
        let numbering = match (self.rownum, self.resetrownumber) {
            (false, _) => Numbering::None,
            (true, true) => Numbering::EachRow,
            (true, false) => Numbering::Running(Ordered::new(1)),
        };
        let number =
            Field::new(number_name, ValueType::Integer).with_length(10, 0).with_origin(cx.name());
        output.extend(self.rownum.then_some(number));
        Ok(Step::new(output, Task::kernel(Splitter { source, delimiter, numbering })))
    }
}

enum Numbering {
    None,
    EachRow,
    /// Holds the next number.
    Running(Ordered<i64>),
}

struct Splitter {
    source: Column,
    delimiter: JavaRegex,
    numbering: Numbering,
}

impl Kernel for Splitter {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let texts = self.source.values(&batch)?;
        let (rows, parts) = self.split(strings(&texts)?, &mut failures);
        out.reject(&batch, failures)?;
        let mut added = vec![parts];
        added.extend(self.numbers(&rows, out)?.map(|numbers| Arc::new(numbers) as ArrayRef));
        for (chunk, rows) in rows.chunks(BATCH_ROWS).enumerate() {
            let added = added.iter().map(|column| column.slice(chunk * BATCH_ROWS, rows.len()));
            out.emit(batch.take(&rows.to_vec().into())?.append(added))?;
        }
        Ok(())
    }

    fn spread(&self) -> Spread {
        if matches!(self.numbering, Numbering::Running(_)) { Spread::Single } else { Spread::Any }
    }
}

impl Splitter {
    /// The parts, and the row that each came from.
    fn split(&self, texts: &StringViewArray, failures: &mut Failures) -> (Vec<u32>, ArrayRef) {
        let (mut rows, mut parts) = (Vec::new(), Substrings::of(texts));
        for (row, text) in texts.iter().map(Option::unwrap_or_default).enumerate() {
            match self.delimiter.split(text, -1) {
                Ok(found) => {
                    rows.resize(rows.len() + found.len(), row as u32);
                    found.into_iter().for_each(|part| parts.push(row, Some(part)));
                }
                Err(error) => {
                    let (value, name) = (quoted(text), &self.source.field().name);
                    failures.push(Failure::new(
                        row,
                        format!("cannot split {value} of the field {name:?}: {error}"),
                    ));
                }
            }
        }
        (rows, parts.finish())
    }

    fn numbers(&self, rows: &[u32], out: &Output<'_>) -> Result<Option<Int64Array>> {
        Ok(match &self.numbering {
            Numbering::None => None,
            Numbering::EachRow => Some(
                rows.chunk_by(|a, b| a == b).flat_map(|parts| 1..=parts.len() as i64).collect(),
            ),
            Numbering::Running(next) => {
                let mut next = out.turn(next)?;
                let first = *next;
                *next += rows.len() as i64;
                Some(Int64Array::from_iter_values(first..*next))
            }
        })
    }
}
