//! Sort rows.

use std::sync::Arc;

use arrow::array::BooleanArray;
use penstock_core::{
    Batch, BatchStore, Batches, Emitter, Operator, Result, RowOrder, Task, inputs,
};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::KeyEncoder;
use penstock_sorting::{Key, SortKeys, Sorter};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::runs::Runs;

/// Sorts rows by fields. Rows with equal keys keep their order, and nulls are the lowest values.
///
/// # Differences from Hop
///
/// - The sort is stable also when it spills to disk, where Hop reorders rows with equal keys.
/// - `--memory` decides when it spills, and `TMPDIR` where. Hop's settings for the sort's size,
///   folder, prefix, free memory and compression are accepted, and change nothing. Nor, as in Hop,
///   does marking a key as presorted.
/// - A key whose `ascending` tag is absent, as in a file written by hand, ascends. In Hop it descends.
///
/// # Limits
///
/// - The collator has Java's default rules, which English, German, Dutch, Italian and Portuguese
///   use. It is refused in a language that has rules of its own, such as French or Swedish.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {
    "SORT_DIRECTORY": "directory",
    "SORT_FILE_PREFIX": "sort_prefix",
    "SORT_SIZE_ROWS": "sort_size",
    "FREE_MEMORY_TRESHOLD": "free_memory",
    "COMPRESS_TEMP_FILES": "compress",
    "COMPRESS_VARIABLE": "compress_variables",
}))]
pub struct SortRows {
    /// The keys, the most significant first.
    #[serde(rename = "fields/field")]
    keys: Vec<SortField>,
    /// Passes on only the first of the rows that have equal keys.
    #[schemars(extend("inject" = "ONLY_PASS_UNIQUE_ROWS"))]
    unique_rows: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"PRESORTED": "presorted"}))]
struct SortField {
    /// The field to sort by.
    #[schemars(extend("inject" = "NAME"))]
    name: String,
    /// Puts the lowest value first. Merges and joins further on take their direction from it.
    #[schemars(extend("inject" = "SORT_ASCENDING", "inject_default" = "Y"))]
    ascending: bool,
    /// Tells upper from lower case. The choice stays on the field, and steers later comparisons.
    #[schemars(extend("inject" = "IGNORE_CASE", "inject_default" = "Y"))]
    case_sensitive: bool,
    /// Orders text as a dictionary does.
    #[schemars(extend("inject" = "COLLATOR_ENABLED"))]
    collator_enabled: bool,
    /// What the collator tells apart: 0 letters, 1 also accents, 2 also case, 3 everything.
    #[schemars(extend("inject" = "COLLATOR_STRENGTH"))]
    collator_strength: u8,
}

impl Default for SortField {
    fn default() -> Self {
        Self {
            name: String::new(),
            ascending: true,
            case_sensitive: false,
            collator_enabled: false,
            collator_strength: 0,
        }
    }
}

impl Transform for SortRows {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut columns = Vec::new();
        for key in &self.keys {
            let column = cx.main().column(&key.name)?;
            output.update(column.index(), |field| {
                field.descending = !key.ascending;
                field.case_insensitive = !key.case_sensitive;
                field.collator = key.collator_enabled.then_some(key.collator_strength.min(3));
                field.lazy = None;
            });
            columns.push(column);
        }
        let key = |column: &Column| {
            Ok((column.index(), KeyEncoder::new(cx.rules(), &output[column.index()])?))
        };
        let keys = columns.iter().map(key).collect::<Result<_>>()?;
        let sort = Task::operator(Sort { keys, unique: self.unique_rows });
        let parse_keys = Task::map(move |batch, out| {
            let mut parsed = batch.clone();
            for column in &columns {
                parsed.replace(column.index(), column.values(&batch)?);
            }
            out.emit(parsed.compact())
        });
        Ok(Step::new(output, sort).prepared_by(0, parse_keys))
    }
}

/// Columns, each in the order of its encoder. There must be at least one.
fn sort_keys(keys: Vec<(usize, KeyEncoder)>) -> Result<SortKeys> {
    let key = |(column, encoder): (usize, KeyEncoder)| {
        let (data_type, options) = (encoder.data_type(), encoder.sort_options());
        Key::encoded(column, data_type, options, move |values| encoder.encode(values))
    };
    SortKeys::new(keys.into_iter().map(key).collect())
}

struct Sort {
    keys: Vec<(usize, KeyEncoder)>,
    unique: bool,
}

impl Sort {
    fn pass_on(&self, batch: Batch, runs: &mut Runs, out: &mut Emitter) -> Result<()> {
        if !self.unique {
            return out.emit(batch);
        }
        let keys = self.keys.iter().map(|(column, key)| key.encode(batch.column(*column)));
        let firsts = runs.starts(&keys.collect::<Result<Vec<_>>>()?, batch.len())?;
        out.defer(move |out| out.emit(batch.filter(&BooleanArray::new(firsts, None))?))
    }
}

impl Operator for Sort {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut input] = inputs(all)?;
        let mut runs = Runs::default();
        if self.keys.is_empty() {
            // Even so, no row leaves before the last has come.
            let mut store = BatchStore::new(out.cx());
            let held = input.map(|batch| store.keep(&batch?)).collect::<Result<Vec<_>>>()?;
            return held
                .into_iter()
                .try_for_each(|batch| self.pass_on(batch.load()?, &mut runs, out));
        }
        let mut sorter = Sorter::new(out.cx(), sort_keys(self.keys.clone())?);
        input.try_for_each(|batch| sorter.push(batch?))?;
        sorter.finish(|piece| match self.unique {
            true => self.pass_on(piece()?, &mut runs, out),
            false => out.defer(move |out| out.emit(piece()?)),
        })
    }

    fn order(&self) -> Option<Arc<dyn RowOrder>> {
        let keys = Some(self.keys.clone()).filter(|keys| !keys.is_empty())?;
        Some(Arc::new(sort_keys(keys).ok()?))
    }
}
