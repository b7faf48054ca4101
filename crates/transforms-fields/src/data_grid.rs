use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Batch, Code, Failures, Result};
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, NullTexts, Schema};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{Declared, empty_string};
use crate::planning::one_split;

/// Gives rows that are typed into the pipeline. Each copy gives all of them.
///
/// # Differences from Hop
///
/// - A line with too few cells has nulls in the rest.
/// - The option to set an empty string gives null in a field that is not a String.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DataGrid {
    /// The columns.
    #[serde(rename = "fields/field")]
    fields: Vec<GridField>,
    /// The rows.
    #[serde(rename = "data/line")]
    lines: Vec<Located<GridLine>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GridField {
    #[serde(rename = ".")]
    declared: Declared,
    /// Gives every row an empty string, whatever its cell holds.
    #[schemars(extend("inject" = "set_empty_string"))]
    set_empty_string: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GridLine {
    /// One cell for each column. An empty one is null, and variables are not resolved.
    #[serde(rename = "item")]
    cells: Vec<String>,
    /// For injection: all cells in one text.
    #[serde(rename = "injectionDatalines")]
    #[schemars(extend("inject" = "injectionDatalines"))]
    joined_cells: String,
    /// For injection: what stands between the cells. A comma if empty.
    #[schemars(extend("inject" = "splitter"))]
    splitter: String,
}

impl GridLine {
    fn cell(&self, index: usize) -> Option<&str> {
        let cell = match (self.joined_cells.as_str(), self.splitter.as_str()) {
            ("", _) => self.cells.get(index).map(String::as_str),
            (joined, "") => joined.split(',').nth(index),
            (joined, splitter) => joined.split(splitter).nth(index),
        };
        cell.filter(|cell| !cell.is_empty())
    }
}

impl Transform for DataGrid {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = Schema::new();
        let mut columns = Vec::new();
        let mut failures = Failures::new();
        for (index, column) in self.fields.iter().enumerate() {
            let field = column.declared.field(cx);
            columns.push(if column.set_empty_string {
                empty_string(&field).repeat(field.kind, self.lines.len())?
            } else {
                let cells = self.lines.iter().map(|line| line.cell(index));
                let cells: ArrayRef = Arc::new(StringViewArray::from_iter(cells));
                let converter =
                    Converter::from_text(cx.rules(), &field, &field, NullTexts::default())?;
                converter.convert(&cells, &mut failures)?
            });
            output.push(field);
        }
        let batch = Batch::new(columns, self.lines.len());
        if let Some(first) = failures.iter_mut().min_by_key(|failure| failure.row) {
            let error = first.to_error(&batch).context(format!("row {}", first.row + 1));
            return Err(error
                .with_code(Code::FailsOnFirstRow)
                .at(cx.position(self.lines[first.row].line)));
        }
        Ok(Step::new(
            output,
            one_split(move |out| out.emit_checked(&batch, batch.clone(), failures)),
        ))
    }
}
