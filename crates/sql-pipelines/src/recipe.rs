//! One batch of one flow, as data from which a worker plans the same.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use penstock_checkpoint::{Marker, StateFile, Store, read_state};
use penstock_core::{Error, Result, Source};
use penstock_delta::{DataFile, Definition, TableFiles};
use penstock_spark_values::{Column, Field, Registry};
use penstock_sql_plan::{Plan, ScanRequest, Table};
use penstock_sql_streams::{Growth, Kept, Past, Step, Watermarks, by_name};
use serde::{Deserialize, Serialize};

use crate::Dataset;
use crate::analysis::{Analysed, expectations};
use crate::offsets::Change;

/// State that only grows is merged into one file when it has this many.
const MOST_STATE_FILES: usize = 32;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) enum Mode {
    /// The query as it stands.
    Plain,
    /// A batch of a stream. A `closing` one has no new rows, and follows the watermark.
    Stream {
        late: Option<i64>,
        closed: Option<i64>,
        is_closing: bool,
    },
    WholeView,
    RowsGained,
    Aggregates,
}

/// What an operator's state holds.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Shape {
    pub signature: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Recipe {
    pub dataset: usize,
    pub flow: usize,
    pub mode: Mode,
    /// By the keys of the inputs.
    pub changes: BTreeMap<String, Change>,
    /// By operator. There is none before the first batch.
    pub state: Option<BTreeMap<String, (Shape, Vec<StateFile>)>>,
    pub store: Store,
    /// The checkpoint that the batch makes.
    pub marker: Marker,
    pub location: PathBuf,
    pub definition: Definition,
    /// For AUTO CDC: the table's rows so far.
    pub old_files: Vec<DataFile>,
}

impl Recipe {
    pub fn past(&self, analysed: &Analysed) -> Result<Past> {
        let mut tables = Vec::new();
        for read in &analysed.reads.all {
            let growth = match self.changes.get(&read.key).cloned() {
                Some(Change::Grew(rows)) => Growth::Grew(rows.table(&read.settings)?),
                Some(Change::Other(how)) => Growth::Changed(how),
                None => Growth::Unchanged,
            };
            tables.push((read.table.clone(), growth));
        }
        let kept = |(operator, (shape, files)): (&String, &(Shape, Vec<StateFile>))| {
            let table = StateTable {
                fields: shape.fields.clone(),
                folder: self.store.generation_folder(self.marker.generation),
                files: files.clone(),
                way_out: self.store.way_out.clone(),
            };
            let kept = Kept {
                rows: table.estimated_rows(),
                table: Arc::new(table),
                signature: shape.signature.clone(),
                is_fragmented: files.len() >= MOST_STATE_FILES,
            };
            (operator.clone(), kept)
        };
        let state = self.state.as_ref().map(|state| state.iter().map(kept).collect());
        Ok(Past { tables, state, way_out: self.store.way_out.clone() })
    }

    pub fn rows(
        &self,
        step: &mut Step<'_>,
        dataset: &Dataset,
        analysed: &Analysed,
        functions: &Registry,
    ) -> Result<Option<Plan>> {
        let old = TableFiles::new(
            &dataset.label,
            &self.location,
            &self.definition,
            self.old_files.clone(),
        );
        rows(step, self.mode, analysed.plan.clone(), old, dataset, analysed, functions)
    }
}

/// What a batch of the query `plan` writes to `table`. `None` while changes wait for a
/// closing batch.
pub(crate) fn rows(
    step: &mut Step<'_>,
    mode: Mode,
    plan: Plan,
    table: TableFiles,
    dataset: &Dataset,
    analysed: &Analysed,
    functions: &Registry,
) -> Result<Option<Plan>> {
    let mut rows = match mode {
        Mode::Plain => plan,
        Mode::Stream { late, closed, .. } => step.stream(plan, Watermarks { late, closed })?,
        Mode::WholeView => step.recompute(plan)?,
        Mode::RowsGained => step.rows_gained(&plan).map_err(Error::internal)?,
        Mode::Aggregates => step.update_aggregates(plan)?,
    };
    if analysed.changes.is_none() {
        let column = |own: &Field| Column::new(own.name.as_str(), own.data_type.clone());
        rows = by_name(rows, &Vec::from_iter(table.fields.iter().map(column)));
    }
    let expected = expectations(dataset, &rows.columns(), functions, &analysed.settings)?;
    rows = step.expect(rows, &expected)?;
    let Some(changes) = &analysed.changes else { return Ok(Some(rows)) };
    // The table is rewritten once, with the changes of both batches.
    if let (Mode::Stream { is_closing, .. }, true) = (mode, step.follows_watermark) {
        rows = step.gather(rows, !is_closing)?;
        if !is_closing {
            return Ok(None);
        }
    }
    step.apply_changes(rows, changes, Plan::scan(Arc::new(table))).map(Some)
}

struct StateTable {
    fields: Vec<Field>,
    folder: PathBuf,
    files: Vec<StateFile>,
    way_out: String,
}

impl Table for StateTable {
    fn name(&self) -> String {
        "state".into()
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimated_rows(&self) -> u64 {
        self.files.iter().map(|file| file.rows).fold(0, u64::saturating_add)
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        let columns = request.columns.iter().map(|(index, _)| *index).collect();
        Ok(read_state(&self.folder, &self.files, columns, &self.way_out))
    }
}
