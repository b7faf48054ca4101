//! Delta Output.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::new_null_array;
use parking_lot::Mutex;
use penstock_core::{Batch, Error, Kernel, Output, Result, Spread, Task, WriteMode, quoted};
use penstock_delta::{Commit, Definition, Remove, Sink, Snapshot, TableColumn, Writer};
use penstock_hop_pipeline::{Column, PlanContext, Purpose, Step, Transform};
use penstock_spark_values::{Field, Type};
use penstock_sql_syntax::parse_type;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::place;
use crate::values::{Conversion, natural_type};

/// Writes rows to a Delta table, and passes them on. Apache Hop has no such transform.
///
/// The table is created if need be, and gets one new version when the run succeeds. Fields find
/// their columns by name and are cast to them; a column without a field is null.
///
/// In a new table an Integer is a `bigint`, a Number a `double`, and a Date or a Timestamp a
/// `timestamp`. A BigNumber is a `decimal` of its length and precision, or else `decimal(38,18)`.
///
/// # Limits
///
/// - Tables in an object store are refused.
/// - A value that does not fit its column stops the run, and takes no error hop.
/// - A Timestamp is cut to microseconds, and a BigNumber is rounded to its column's scale.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeltaOutput {
    /// The table's folder. Give this or `table`.
    path: String,
    /// A table of the warehouse, such as `shop.orders`. Its database must exist.
    table: String,
    /// The warehouse's folder, if it is not `PENSTOCK_WAREHOUSE` or `warehouse` in the project.
    warehouse: String,
    /// `append`, which is the default; `overwrite`, which replaces the rows; or `replace`, which
    /// replaces the columns and the partitioning too.
    mode: String,
    /// The fields to write, if not all.
    #[serde(rename = "fields/field")]
    fields: Vec<OutputField>,
    /// The columns by which a new table is partitioned.
    #[serde(rename = "partitions/partition")]
    partitions: Vec<PartitionColumn>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OutputField {
    /// The incoming field.
    name: String,
    /// The column's name, if it is another.
    column: String,
    /// In a new table, the column's SQL type, such as `date` or `decimal(12,2)`.
    #[serde(rename = "type")]
    data_type: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct PartitionColumn {
    /// The column's name.
    name: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Append,
    Overwrite,
    Replace,
}

impl Transform for DeltaOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut mode = self.mode(cx)?;
        let place = place::find(cx, &self.path, &self.table, &self.warehouse)?;
        // An earlier action of a workflow may yet create the database.
        place.obstacle.filter(|_| cx.execution().purpose == Purpose::Run).map_or(Ok(()), Err)?;
        let base = Snapshot::open(&place.location)?;
        base.as_ref().map(Snapshot::check_writable).transpose()?;
        let bindings = place.warehouse.bindings();
        bindings.map(|own| own.check_writable(&place.location)).transpose()?;
        let provenance = bindings.map(|own| own.provenance.clone());
        if let (Mode::Append, Some(base), Some(own)) = (mode, &base, bindings)
            && place.location.starts_with(&own.output)
            && crate::reprocess::is_fed_again(cx)
        {
            // Only the job's first write rebuilds the table.
            let last = base.history().next().transpose()?.map(|entry| entry.details);
            mode = if last.is_some_and(|last| last["penstock"] == own.provenance) {
                mode
            } else {
                Mode::Overwrite
            };
        }
        let step = cx
            .execution()
            .step
            .as_ref()
            .map(|own| (format!("penstock/{}/{}", own.stream, cx.name()), own.number));
        if let (Some((name, number)), Some(base)) = (&step, &base)
            && base.transaction(name)? >= Some(*number)
        {
            return Ok(Step::new(cx.input().clone(), Task::identity()));
        }
        let (columns, fields): (Vec<_>, Vec<_>) = self.sources(cx)?.into_iter().unzip();
        let mut own = Definition::of(fields);
        own.partition_by(&Vec::from_iter(self.partitions.iter().map(|key| cx.resolve(&key.name))))?;
        own.check()?;
        let definition = match base.as_ref().map(Snapshot::definition) {
            None => own.clone(),
            Some(old) if mode == Mode::Replace => Definition {
                comment: old.comment.clone(),
                properties: old.properties.clone(),
                ..own.clone()
            },
            Some(old) => check_fits(&own, old).map(|()| old.clone())?,
        };
        let create = || Change {
            location: place.location,
            base,
            definition,
            mode,
            provenance,
            written: Mutex::default(),
            step,
        };
        let change = cx.execution().shared(cx.name(), create);
        let conversion = |column: &TableColumn| {
            let source = own.index_of(&column.name).map(|index| columns[index].clone());
            let conversion = source.map(|own| Conversion::new(cx.rules(), own, &column.data_type));
            Ok((conversion.transpose()?, column.data_type.clone()))
        };
        let columns = change.definition.columns.iter().map(conversion).collect::<Result<_>>()?;
        let writer = Writer::new(&change.location, &change.definition)?;
        let kernel =
            DeltaSink { columns, sink: writer.sink(), writer, change, copies: cx.lane().copies };
        Ok(Step::new(cx.input().clone(), Task::kernel(kernel)).with_effects())
    }
}

impl DeltaOutput {
    fn mode(&self, cx: &PlanContext) -> Result<Mode> {
        match cx.resolve(&self.mode).trim().to_lowercase().as_str() {
            "" | "append" => Ok(Mode::Append),
            "overwrite" => Ok(Mode::Overwrite),
            "replace" => Ok(Mode::Replace),
            other => Err(Error::invalid(format!("there is no mode {}", quoted(other)))
                .hint("choose append, overwrite or replace")),
        }
    }

    /// Each field that is written, with the column that it would have in a new table.
    fn sources(&self, cx: &PlanContext) -> Result<Vec<(Column, Field)>> {
        let natural = |column: Column| {
            let field = Field::new(&column.field().name, natural_type(column.field()));
            (column, field)
        };
        if self.fields.is_empty() {
            return Ok(cx.main().columns()?.into_iter().map(natural).collect());
        }
        let listed = |own: &OutputField| {
            let (column, mut field) = natural(cx.main().column(&cx.resolve(&own.name))?);
            if !own.column.is_empty() {
                field.name = cx.resolve(&own.column);
            }
            if !own.data_type.is_empty() {
                field.data_type = parse_type(&cx.resolve(&own.data_type))?;
            }
            Ok((column, field))
        };
        self.fields.iter().map(listed).collect()
    }
}

fn check_fits(own: &Definition, table: &Definition) -> Result<()> {
    let way_out = "the mode replace gives the table new columns and partitions";
    if let Some(extra) = own.columns.iter().find(|column| table.index_of(&column.name).is_none()) {
        let message = format!("the table has no column {}", quoted(&extra.name));
        return Err(Error::invalid(message).hint(format!("list the fields to write; {way_out}")));
    }
    let keys = Vec::from_iter(own.partition_columns.iter().filter_map(|key| table.index_of(key)));
    if !keys.is_empty() && keys != table.partition_indices()? {
        let keys = table.partition_columns.join(", ");
        return Err(Error::invalid(format!("the table is partitioned by ({keys})")).hint(way_out));
    }
    Ok(())
}

/// What all copies of a transform commit together.
struct Change {
    location: PathBuf,
    base: Option<Snapshot>,
    definition: Definition,
    mode: Mode,
    provenance: Option<serde_json::Value>,
    /// A stream's name and step, which the commit records.
    step: Option<(String, i64)>,
    /// By the copies that have finished.
    written: Mutex<BTreeMap<usize, Writer>>,
}

impl Change {
    fn commit(&self, add: Vec<Writer>) -> Result<()> {
        let (mode, remove) = match self.mode {
            Mode::Append => ("Append", Remove::Nothing),
            Mode::Overwrite | Mode::Replace => ("Overwrite", Remove::All),
        };
        let (parameters, definition) =
            ([("mode", mode.into())].into(), Some(self.definition.clone()));
        let commit = Commit {
            operation: "WRITE",
            parameters,
            definition,
            remove,
            add,
            provenance: self.provenance.clone(),
            transactions: Vec::from_iter(self.step.clone()),
            ..Commit::default()
        };
        match commit.apply(&self.location, self.base.as_ref()) {
            // Rows can be added as well to the same table that another writer has just created.
            Err(error) if self.base.is_none() && self.mode == Mode::Append => {
                let created = Snapshot::open(&self.location)?;
                let same =
                    created.filter(|own| *own.definition() == self.definition).ok_or(error)?;
                commit.apply(&self.location, Some(&same)).map(drop)
            }
            outcome => outcome.map(drop),
        }
    }
}

struct DeltaSink {
    /// For each of the table's columns, where its values come from.
    columns: Vec<(Option<Conversion>, Type)>,
    sink: Sink,
    writer: Writer,
    change: Arc<Change>,
    copies: usize,
}

impl Kernel for DeltaSink {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let values = |(source, data_type): &(Option<Conversion>, Type)| match source {
            Some(source) => source.values(&batch),
            None => Ok(new_null_array(&data_type.arrow(), batch.len())),
        };
        let stored = self.columns.iter().map(values).collect::<Result<_>>()?;
        self.sink.apply(batch.with_columns(stored), out)?;
        out.emit(batch)
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        self.sink.finish(out)?;
        let (mut written, owner) = (self.change.written.lock(), out.cx().shared_owner());
        written.insert(owner.copy, self.writer.clone());
        if written.len() < self.copies {
            return Ok(());
        }
        let (writers, change) = (std::mem::take(&mut *written), self.change.clone());
        if let (Some(_), Some(base), Mode::Append) = (&change.step, &change.base, change.mode) {
            if writers.values().map(Writer::rows).sum::<Result<u64>>()? == 0 {
                return Ok(());
            }
            let own = penstock_core::Owner {
                name: owner.name.clone(),
                copy: 0,
                kind: owner.kind.clone(),
                position: owner.position.clone(),
                callers: Vec::new(),
                counters: Default::default(),
            };
            penstock_core::blocking(|| {
                penstock_warehouse::compact(
                    base,
                    &Arc::new(own),
                    out.cx().run(),
                    change.provenance.clone(),
                )
            })?;
        }
        // The commit waits among the run's files, under a name that no other transform has.
        let name = change.location.join(format!("commit-{:p}", Arc::as_ptr(&change)));
        let commit =
            move |_| change.commit(writers.into_values().collect()).map_err(|e| owner.blame(e));
        out.cx()
            .run()
            .files()
            .open_for_upload(&name, WriteMode::Replace, Box::new(commit))
            .map(drop)
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}
