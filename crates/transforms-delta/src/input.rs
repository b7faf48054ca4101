//! Delta Input.

use std::sync::Arc;

use penstock_core::{
    Batches, Code, Error, MAIN_PORT, NodeContext, Output, Place, Result, Source, Split, Splits,
    Task, quoted, unused_column,
};
use penstock_delta::{Changes, Definition, Snapshot, TableFiles};
use penstock_hop_pipeline::{Demand, PlanContext, Purpose, Step, Transform};
use penstock_hop_values::Schema;
use penstock_spark_values::{Column, Settings};
use penstock_sql_plan::{ScanRequest, Table};
use penstock_warehouse::travel;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{place, reprocess, values};

/// Reads a Delta table, as it is when the pipeline starts. Apache Hop has no such transform.
///
/// Integers become Integers, floats Numbers and decimals BigNumbers. A date or a `timestamp_ntz` is
/// read in the run's time zone.
///
/// # Limits
///
/// - Arrays, maps and structs are refused. The other columns of such a table can be read.
/// - Tables in an object store, or with column mapping or deletion vectors, are refused.
/// - On a cluster, the submitting machine reads the table.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeltaInput {
    /// The table's folder. Give this or `table`.
    path: String,
    /// A table of the warehouse, such as `shop.orders`.
    table: String,
    /// The warehouse's folder, if it is not `PENSTOCK_WAREHOUSE` or `warehouse` in the project.
    warehouse: String,
    /// An earlier version to read.
    version: String,
    /// Reads the version that was the newest at this time, such as `2025-01-31 08:00:00`.
    timestamp: String,
    /// `all` rows; `changes`, the rows that were added; or `feed`, the rows that were inserted,
    /// updated or deleted, with their `_change_type` and `_commit_version`.
    read: Reading,
    /// For `changes` and `feed`: the version after which they start. In a job of the server, the
    /// input's processing type says so. With neither, all rows count as added.
    since_version: String,
    /// The columns to read, if not all.
    #[serde(rename = "fields/field")]
    fields: Vec<InputField>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Reading {
    #[default]
    All,
    Changes,
    Feed,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct InputField {
    /// The column's name, in any letter case.
    name: String,
}

impl Transform for DeltaInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if cx.main().is_connected() {
            return Err(Error::invalid("it takes no rows").hint("remove the hop that leads to it"));
        }
        let settings = values::settings(cx.rules())?;
        let place = self.place(cx)?;
        let table = self.rows(cx, &place, &self.snapshot(cx, &place, &settings)?)?;
        let (mut output, mut columns) = (Schema::new(), Vec::new());
        for index in self.indices(cx, &Definition::of(table.fields.clone()))? {
            let field = values::hop_field(&table.fields[index])?.with_origin(cx.name());
            columns.push((index, cx.demand(&field)));
            output.push(field);
        }
        let source = DeltaSource { table, columns, settings };
        Ok(Step::new(output, Task::source(source)).placed(Place::Submitter))
    }
}

impl DeltaInput {
    pub(crate) fn is_incremental(&self) -> bool {
        self.read != Reading::All
    }

    pub(crate) fn is_reprocessed(&self, cx: &PlanContext) -> bool {
        self.place(cx).is_ok_and(|place| {
            let input = place.warehouse.bindings().and_then(|own| own.input_at(&place.location));
            input.is_some_and(|input| input.is_reprocessed)
        })
    }

    fn place(&self, cx: &PlanContext) -> Result<place::Place> {
        place::find(cx, &self.path, &self.table, &self.warehouse)
    }

    fn rows(
        &self,
        cx: &PlanContext,
        place: &place::Place,
        snapshot: &Snapshot,
    ) -> Result<TableFiles> {
        let (name, given) = (cx.name(), cx.resolve(&self.since_version));
        let pin = place.warehouse.bindings().and_then(|own| own.pin_at(&place.location));
        let since = match given.trim() {
            "" => pin.and_then(|pin| pin.since).filter(|_| !reprocess::starts_over(cx)),
            text => Some(
                text.parse()
                    .map_err(|_| Error::invalid(format!("{} is no version", quoted(text))))?,
            ),
        };
        let problem = match (self.read, since) {
            (Reading::Feed, _) => return snapshot.change_feed(name, since),
            (Reading::All, _) | (_, None) => return Ok(snapshot.table(name)),
            (_, Some(since)) => match snapshot.changes_since(since)? {
                Changes::Appended(files) => return Ok(snapshot.table_of(name, files)),
                Changes::Rewritten(version) => {
                    format!("rows were changed or deleted in version {version}")
                }
                Changes::Unknown(why) => why,
            },
        };
        Err(Error::failed(format!("the table's new rows cannot be told, as {problem}"))
            .hint("read its feed, or run a job with the processing type reprocess"))
    }

    fn snapshot(
        &self,
        cx: &PlanContext,
        place: &place::Place,
        settings: &Settings,
    ) -> Result<Snapshot> {
        let location = &place.location;
        let Some(newest) = place.warehouse.open(location)? else {
            let message = format!("there is no Delta table at {}", location.display());
            return Err(match cx.execution().purpose {
                Purpose::Check => Error::warning(message + ", so its fields are not known"),
                _ => Error::new(Code::MissingFile, message),
            });
        };
        let options = [("versionAsOf", &self.version), ("timestampAsOf", &self.timestamp)];
        let options =
            options.map(|(key, value)| (key.to_owned(), cx.resolve(value).trim().to_owned()));
        let options = Vec::from_iter(options.into_iter().filter(|(_, value)| !value.is_empty()));
        travel(newest, None, &options, settings)
    }

    fn indices(&self, cx: &PlanContext, definition: &Definition) -> Result<Vec<usize>> {
        let columns = &definition.columns;
        if self.fields.is_empty() {
            return Ok((0..columns.len()).filter(|&index| !columns[index].is_hidden()).collect());
        }
        let find = |field: &InputField| {
            let name = cx.resolve(&field.name);
            definition.index_of(&name).ok_or_else(|| {
                let error = Error::invalid(format!("the table has no column {}", quoted(&name)));
                error.suggest(&name, columns.iter().map(|column| column.name.as_str()))
            })
        };
        self.fields.iter().map(find).collect()
    }
}

struct DeltaSource {
    table: TableFiles,
    /// For each field, its column.
    columns: Vec<(usize, Demand)>,
    settings: Settings,
}

impl Source for DeltaSource {
    fn splits(self: Box<Self>, inputs: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let mut wanted =
            Vec::from_iter(self.columns.iter().filter(|c| c.1.is_wanted()).map(|c| c.0));
        wanted.sort_unstable();
        wanted.dedup();
        let column = |&index: &usize| {
            let field = &self.table.fields[index];
            (index, Column::new(field.name.as_str(), field.data_type.clone()))
        };
        let request =
            ScanRequest { columns: wanted.iter().map(column).collect(), filters: Vec::new() };
        let splits = self.table.scan(&request)?.splits(inputs, cx)?;
        let reading = Arc::new((*self, wanted));
        Ok(Box::new(splits.map(move |split| {
            let (split, reading) = (split?, reading.clone());
            Ok(Box::new(move |out: &mut Output<'_>| reading.0.read(split, &reading.1, out))
                as Split)
        })))
    }
}

impl DeltaSource {
    /// `split` gives the `wanted` columns.
    fn read(&self, split: Split, wanted: &[usize], out: &mut Output<'_>) -> Result<()> {
        let mut stored = Output::new(out.cx(), 0, None, false);
        split(&mut stored)?;
        for (_, batch) in stored.into_yield().batches.into_iter().filter(|own| own.0 == MAIN_PORT) {
            let convert = |(index, _): &(usize, Demand)| match wanted.binary_search(index) {
                Ok(at) => values::to_hop(
                    batch.column(at),
                    &self.table.fields[*index].data_type,
                    &self.settings,
                ),
                Err(_) => Ok(unused_column(batch.len())),
            };
            out.emit(batch.with_columns(self.columns.iter().map(convert).collect::<Result<_>>()?))?;
        }
        Ok(())
    }
}
