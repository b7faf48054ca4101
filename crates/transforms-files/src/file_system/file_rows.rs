//! Gives a row for each file that the settings or the incoming rows name. Files are found in
//! order, and described on all cores.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, UInt32Array};
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, Failures, NodeContext, Operator, Result, Task, inputs,
    unused_column,
};
use penstock_hop_model::Variables;
use penstock_hop_pipeline::file_list::{FileEntry, ListedFile};
use penstock_hop_pipeline::{Column, Demand, PlanContext, Step};
use penstock_hop_values::{Field, Schema, ValueType, strings};

use crate::input_files::{self, Fact};
use crate::result_files::ResultFiles;

const BATCH_BYTES: u64 = 4 << 20;

/// What a transform does with its entries.
pub trait Finder: Send + Sync + 'static {
    /// Called once with all entries of the settings, or with that of each incoming row.
    fn find(&self, entries: &[FileEntry], cx: &NodeContext) -> Result<Vec<ListedFile>>;

    /// How many bytes [`read`](Self::read) reads of the file.
    fn weight(&self, _file: &ListedFile) -> u64 {
        0
    }

    /// The columns that come from the content of the files.
    fn read(&self, _: &[ListedFile], _: &mut Failures, _: &NodeContext) -> Result<Vec<ArrayRef>> {
        Ok(Vec::new())
    }
}

enum Origin {
    Settings(Vec<FileEntry>),
    /// The columns hold the name, the mask and the exclusion.
    Rows {
        columns: Vec<Option<Column>>,
        subfolders: bool,
        variables: Variables,
    },
}

/// Its fields are the incoming ones, those of the [`Finder`], and then the facts and numbers.
pub struct FileRows {
    pub output: Schema,
    origin: Origin,
    /// `None` stands for the row number.
    added: Vec<(Option<Fact>, Demand)>,
}

impl FileRows {
    pub fn from_settings(entries: &[FileEntry], cx: &PlanContext) -> Result<Self> {
        let origin = Origin::Settings(input_files::plan(entries, cx)?);
        Ok(Self { output: Schema::new(), origin, added: Vec::new() })
    }

    /// The fields for the two masks may be empty.
    pub fn from_rows(
        name: &str,
        masks: [&str; 2],
        subfolders: bool,
        cx: &PlanContext,
    ) -> Result<Self> {
        let text = |name: &str| cx.main().column(name)?.as_type(cx.rules(), ValueType::String);
        let [mask, exclusion] =
            masks.map(|name| (!name.is_empty()).then(|| text(name)).transpose());
        let columns = vec![Some(text(name)?), mask?, exclusion?];
        let origin = Origin::Rows { columns, subfolders, variables: cx.variables().clone() };
        Ok(Self { output: cx.input().clone(), origin, added: Vec::new() })
    }

    pub fn add_fact(&mut self, fact: Fact, field: Field, cx: &PlanContext) {
        self.added.push((Some(fact), cx.demand(&field)));
        self.output.push(field.with_origin(cx.name()));
    }

    pub fn add_row_number(&mut self, name: &str, cx: &PlanContext) {
        let field = count_field(name, cx);
        self.added.push((None, cx.demand(&field)));
        self.output.push(field);
    }

    /// A `limit` below 1 is none.
    pub fn into_step(self, finder: impl Finder, limit: i64, results: ResultFiles) -> Step {
        let limit = usize::try_from(limit).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX);
        let describer = Arc::new(Describer { finder, added: self.added });
        let lister = Lister { origin: self.origin, describer, limit, results: results.clone() };
        results.place(Step::new(self.output, Task::operator(lister)))
    }
}

pub fn count_field(name: &str, cx: &PlanContext) -> Field {
    Field::new(cx.resolve(name), ValueType::Integer).with_length(10, 0).with_origin(cx.name())
}

struct Lister<F> {
    origin: Origin,
    describer: Arc<Describer<F>>,
    limit: usize,
    results: ResultFiles,
}

/// The files found since the last batch was sent.
#[derive(Default)]
struct Found {
    /// How many came before them.
    sent: usize,
    files: Vec<ListedFile>,
    /// For each, the incoming row that named it.
    rows: Vec<u32>,
    bytes: u64,
}

impl<F: Finder> Operator for Lister<F> {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let ([main], mut found) = (inputs(all)?, Found::default());
        let (columns, subfolders, variables) = match &self.origin {
            Origin::Rows { columns, subfolders, variables } => (columns, *subfolders, variables),
            Origin::Settings(entries) => {
                let no_fields = Batch::new(Vec::new(), 1);
                self.add(entries, &no_fields, 0, &mut found, out)?;
                return self.send(&no_fields, &mut found, out);
            }
        };
        for batch in main {
            let batch = batch?;
            let texts =
                columns.iter().map(|column| column.as_ref().map(|c| c.values(&batch)).transpose());
            let texts = texts.collect::<Result<Vec<_>>>()?;
            for row in 0..batch.len() {
                let text = |index: usize| -> Result<String> {
                    let Some(texts) = &texts[index] else { return Ok(String::new()) };
                    let text = strings(texts)?.iter().nth(row).flatten();
                    Ok(variables.resolve(text.unwrap_or_default()))
                };
                let (name, mask, exclude_mask) = (text(0)?, text(1)?, text(2)?);
                let entry = FileEntry { name, mask, exclude_mask, required: false, subfolders };
                self.add(&[entry], &batch, row, &mut found, out)?;
                if found.sent + found.files.len() == self.limit {
                    return self.send(&batch, &mut found, out);
                }
            }
            self.send(&batch, &mut found, out)?;
        }
        Ok(())
    }
}

impl<F: Finder> Lister<F> {
    fn add(
        &self,
        entries: &[FileEntry],
        batch: &Batch,
        row: usize,
        found: &mut Found,
        out: &mut Emitter,
    ) -> Result<()> {
        out.cx().run().check()?;
        let finder = &self.describer.finder;
        let files =
            finder.find(entries, out.cx()).map_err(|error| error.in_data(batch.position(row)))?;
        for file in files.into_iter().take(self.limit - found.sent - found.files.len()) {
            self.results.add(&file.path);
            found.bytes += finder.weight(&file);
            found.files.push(file);
            found.rows.push(row as u32);
            if found.files.len() == BATCH_ROWS || found.bytes >= BATCH_BYTES {
                self.send(batch, found, out)?;
            }
        }
        Ok(())
    }

    fn send(&self, batch: &Batch, found: &mut Found, out: &mut Emitter) -> Result<()> {
        if found.files.is_empty() {
            return Ok(());
        }
        let next = Found { sent: found.sent + found.files.len(), ..Found::default() };
        let Found { sent, files, rows, .. } = std::mem::replace(found, next);
        let (describer, batch) = (self.describer.clone(), batch.clone());
        out.defer(move |out| {
            let mut failures = Failures::new();
            let columns = describer.columns(&files, sent, &mut failures, out.cx())?;
            let batch = batch.take(&UInt32Array::from(rows))?.append(columns).renumbered();
            failures.check(&batch)?;
            out.reject(&batch, failures)?;
            out.emit(batch)
        })
    }
}

struct Describer<F> {
    finder: F,
    added: Vec<(Option<Fact>, Demand)>,
}

impl<F: Finder> Describer<F> {
    fn columns(
        &self,
        files: &[ListedFile],
        before: usize,
        failures: &mut Failures,
        cx: &NodeContext,
    ) -> Result<Vec<ArrayRef>> {
        let mut columns = self.finder.read(files, failures, cx)?;
        let numbers = (before as i64 + 1..).take(files.len());
        for (fact, demand) in &self.added {
            columns.push(match fact {
                _ if !demand.is_wanted() => unused_column(files.len()),
                Some(fact) => fact.column(files)?,
                None => Arc::new(Int64Array::from_iter_values(numbers.clone())),
            });
        }
        Ok(columns)
    }
}
