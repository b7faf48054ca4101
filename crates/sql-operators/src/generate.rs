//! Gives a row for each element of an array.

use arrow::array::{Array, ArrayRef, AsArray, ListArray, UInt32Array};
use arrow::compute::{is_null, nullif, take};
use penstock_core::{Batch, Error, Result, Task};
use penstock_spark_values::Expr;

use crate::demand::{Demand, PIECE_ROWS};
use crate::layout::Layout;

/// Of the input's columns, it keeps those at `kept`.
pub fn generate(
    input: Layout,
    kept: Vec<usize>,
    array: Expr,
    is_outer: bool,
    demand: Demand,
) -> Task {
    Task::map(move |batch, out| {
        let arrays = input.arrays([&array], &batch)?;
        let lists = arrays.first().and_then(|only| only.as_list_opt::<i32>()).cloned();
        let lists = lists.ok_or_else(|| Error::internal("a generator gave no array"))?;
        let batch = batch.project(&kept);
        demand.emit(Elements { batch, lists, is_outer, row: 0, done: 0 }, out)
    })
}

struct Elements {
    batch: Batch,
    lists: ListArray,
    is_outer: bool,
    row: usize,
    /// How many elements of that row have been given.
    done: usize,
}

impl Iterator for Elements {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let (mut rows, mut elements) = (Vec::new(), UInt32Array::builder(self.batch.len()));
        while self.row < self.batch.len() && rows.len() < PIECE_ROWS {
            let is_valid = self.lists.is_valid(self.row);
            let len = if is_valid { self.lists.value_length(self.row) as usize } else { 0 };
            let first = self.lists.value_offsets()[self.row] as usize + self.done;
            let count = (len - self.done).min(PIECE_ROWS - rows.len());
            (first..first + count).for_each(|element| elements.append_value(element as u32));
            if len == 0 && self.is_outer {
                elements.append_null();
                rows.push(self.row as u32);
            }
            rows.resize(rows.len() + count, self.row as u32);
            self.done += count;
            if self.done == len {
                (self.row, self.done) = (self.row + 1, 0);
            }
        }
        (!rows.is_empty()).then(|| self.gather(&rows.into(), &elements.finish()))
    }
}

impl Elements {
    fn gather(&self, rows: &UInt32Array, elements: &UInt32Array) -> Result<Batch> {
        let elements = take(self.lists.values(), elements, None)?;
        let fields = elements.as_struct_opt().map(|elements| elements.columns());
        let fields = fields.ok_or_else(|| Error::internal("a generator gave no structs"))?;
        let is_missing = is_null(&elements)?;
        let field = |field: &ArrayRef| match elements.null_count() {
            0 => Ok(field.clone()),
            _ => Ok(nullif(field, &is_missing)?),
        };
        Ok(self.batch.take(rows)?.append(fields.iter().map(field).collect::<Result<Vec<_>>>()?))
    }
}
