//! Unique Rows (HashSet).

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, BooleanBufferBuilder};
use arrow::buffer::BooleanBuffer;
use penstock_core::{Batch, Batches, Emitter, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{KeyEncoder, booleans};
use penstock_sorting::{SortKeys, Sorter};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::duplicates::{Rejection, keep_firsts};
use crate::hashing::{Grouped, KeyTable, Pass};
use crate::keys::columns_named;

/// Keeps the first row of each key, wherever its duplicates are. Keys are compared as they are
/// stored: case matters, an empty text is not null, and a BigNumber 1.0 is not 1.00.
///
/// # Differences from Hop
///
/// - Values are always compared. Without "store values", Hop compares only their hash codes, and
///   so drops rows that are not duplicates.
/// - Keys that do not fit in `--memory` spill to disk.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"STORE_VALUES": "store_values"}))]
pub struct UniqueRowsByHashSet {
    /// The fields to compare. With none, all are.
    #[serde(rename = "fields/field")]
    fields: Vec<ComparedField>,
    /// Sends the duplicates down the error hop.
    #[schemars(extend("inject" = "REJECT_DUPLICATE_ROW"))]
    reject_duplicate_row: bool,
    /// The description that they get there.
    #[schemars(extend("inject" = "ERROR_DESCRIPTION"))]
    error_description: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ComparedField {
    /// The field's name.
    #[schemars(extend("inject" = "COMPARE_FIELD_NAME"))]
    name: String,
}

impl Transform for UniqueRowsByHashSet {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let columns = match self.fields.is_empty() {
            true => cx.main().columns()?,
            false => columns_named(cx, self.fields.iter().map(|field| &field.name))?,
        };
        let description = self.reject_duplicate_row.then_some(self.error_description.as_str());
        let names = self.fields.iter().map(|field| field.name.as_str());
        let rejection = Rejection::new(cx, description, names, "UNRH001").map(Arc::new);
        let distinct = Distinct { key_count: columns.len(), width: cx.input().len(), rejection };
        let encoders: Vec<_> =
            columns.iter().map(|c| KeyEncoder::exact(c.stored_field())).collect();
        let prepend_keys = Task::map(move |batch, out| {
            let keys = columns.iter().zip(&encoders).map(|(key, to)| to.encode(key.stored(&batch)));
            let all = keys.chain(batch.columns().iter().cloned().map(Ok));
            let all = all.chain([out.ordinals(batch.len())]);
            out.emit(batch.with_columns(all.collect::<Result<_>>()?))
        });
        Ok(Step::new(cx.input().clone(), Task::operator(distinct)).prepared_by(0, prepend_keys))
    }
}

/// Its input has the keys, the `width` columns of the rows, and the row's number.
struct Distinct {
    key_count: usize,
    width: usize,
    rejection: Option<Arc<Rejection>>,
}

impl Operator for Distinct {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [input] = inputs(all)?;
        let cx = out.cx().clone();
        let rows_and_numbers = Vec::from_iter(self.key_count..=self.key_count + self.width);
        let (width, number, is_first) = (self.width, self.width, self.width + 1);
        // Once rows are set aside, the others wait here too, so that all leave in order.
        let mut delayed = Sorter::new(&cx, SortKeys::integers([number])?);
        let mut passes = vec![Pass::first(input)];
        while let Some(pass) = passes.pop() {
            let mut table = KeyTable::new(&cx, self.key_count, &pass);
            for batch in pass.rows {
                cx.run().check()?;
                let grouped = table.group(batch?)?;
                let (rows, firsts) =
                    (grouped.batch.project(&rows_and_numbers), firsts_of(&grouped));
                if table.is_complete() {
                    let rejection = self.rejection.clone();
                    out.defer(move |out| {
                        keep_firsts(&first_columns(&rows, width), firsts, rejection.as_deref(), out)
                    })?;
                } else {
                    delayed.push(self.flag(&rows, firsts)?.compact())?;
                }
                table.account(0)?;
            }
            passes.extend(table.finish().0);
        }
        delayed.finish(|piece| {
            let rejection = self.rejection.clone();
            out.defer(move |out| {
                let rows = piece()?;
                let firsts = booleans(rows.column(is_first))?.values().clone();
                keep_firsts(&first_columns(&rows, width), firsts, rejection.as_deref(), out)
            })
        })
    }
}

impl Distinct {
    /// Appends whether each row is a first, and drops the duplicates unless they are wanted.
    fn flag(&self, rows: &Batch, firsts: BooleanBuffer) -> Result<Batch> {
        let firsts = BooleanArray::new(firsts, None);
        let flagged = rows.append([Arc::new(firsts.clone()) as ArrayRef]);
        if self.rejection.is_some() { Ok(flagged) } else { flagged.filter(&firsts) }
    }
}

fn firsts_of(grouped: &Grouped) -> BooleanBuffer {
    let mut firsts = BooleanBufferBuilder::new(grouped.batch.len());
    firsts.append_n(grouped.batch.len(), false);
    grouped.firsts.values().iter().for_each(|&row| firsts.set_bit(row as usize, true));
    firsts.finish()
}

fn first_columns(rows: &Batch, width: usize) -> Batch {
    rows.with_columns(rows.columns()[..width].to_vec())
}
