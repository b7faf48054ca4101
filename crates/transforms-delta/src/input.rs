//! Delta Input.

use std::sync::Arc;

use penstock_core::{
    Batches, Code, Error, MAIN_PORT, NodeContext, Output, Place, Result, Source, Split, Splits,
    Task, closest, quoted, unused_column,
};
use penstock_delta::{Snapshot, TableFiles};
use penstock_hop_pipeline::{Demand, PlanContext, Purpose, Step, Transform};
use penstock_hop_values::Schema;
use penstock_spark_values::{Column, Settings};
use penstock_sql_plan::{ScanRequest, Table};
use penstock_warehouse::travel;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{place, values};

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
    /// The columns to read, if not all.
    #[serde(rename = "fields/field")]
    fields: Vec<InputField>,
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
        let snapshot = self.snapshot(cx, &settings)?;
        let table = snapshot.table(cx.name());
        let (mut output, mut columns) = (Schema::new(), Vec::new());
        for index in self.indices(cx, &snapshot)? {
            let field = values::hop_field(&table.fields[index])?.with_origin(cx.name());
            columns.push((index, cx.demand(&field)));
            output.push(field);
        }
        let source = DeltaSource { table, columns, settings };
        Ok(Step::new(output, Task::source(source)).placed(Place::Submitter))
    }
}

impl DeltaInput {
    fn snapshot(&self, cx: &PlanContext, settings: &Settings) -> Result<Snapshot> {
        let location = place::find(cx, &self.path, &self.table, &self.warehouse)?.location;
        let Some(newest) = Snapshot::open(&location)? else {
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

    fn indices(&self, cx: &PlanContext, snapshot: &Snapshot) -> Result<Vec<usize>> {
        let definition = snapshot.definition();
        let columns = &definition.columns;
        if self.fields.is_empty() {
            return Ok((0..columns.len()).filter(|&index| !columns[index].is_hidden()).collect());
        }
        let find = |field: &InputField| {
            let name = cx.resolve(&field.name);
            definition.index_of(&name).ok_or_else(|| {
                let error = Error::invalid(format!("the table has no column {}", quoted(&name)));
                match closest(&name, columns.iter().map(|column| column.name.as_str())) {
                    Some(similar) => error.hint(format!("did you mean {}?", quoted(similar))),
                    None => error,
                }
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
