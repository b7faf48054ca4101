//! Samples of rows, from either front end.

use std::path::Path;
use std::sync::Arc;

use arrow::array::AsArray;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use parking_lot::Mutex;
use penstock_control::rows::{Cell, Rows, SampledColumn, TableLook};
use penstock_core::{Error, Result};
use penstock_delta::Snapshot;
use penstock_engine::Embedded;
use penstock_hop_values::Schema;
use penstock_spark_values::Type;
use penstock_sql_plan::{Plan, on_deep_stack};
use penstock_warehouse::{Session, Warehouse};

use crate::commands::sql::printer::{Format, encodable};
use crate::exit::Exit;
use crate::session;

pub fn of_hop(schema: &Schema, rows: Vec<Vec<Option<Cell>>>) -> Rows {
    let mut rows = Vec::from_iter(rows.into_iter().map(Vec::into_iter));
    let columns = schema.iter().map(|field| {
        let cells = Vec::from_iter(rows.iter_mut().filter_map(Iterator::next));
        SampledColumn::new(&field.name, field.kind.to_string(), field.kind.is_numeric(), &cells)
    });
    Rows { columns: columns.collect() }
}

pub fn of_sql(session: &Session, plan: Plan, wanted: usize) -> Result<Rows> {
    let plan = Plan::Limit { input: plan.into(), offset: 0, count: Some(wanted as u64) };
    let (columns, batches) = (plan.columns(), Arc::new(Mutex::new(Vec::new())));
    let taken = batches.clone();
    session.read(encodable(plan, Format::Table, session.settings())?, move |batch| {
        taken.lock().push(batch);
        Ok(())
    })?;
    let batches = batches.lock();
    let columns = columns.iter().enumerate().map(|(index, column)| {
        let kind = &column.data_type;
        let texts =
            batches.iter().filter_map(|own| own.column(index).as_string_view_opt()).flatten();
        let cell = |text: &str| Cell { text: text.to_owned(), magnitude: magnitude(kind, text) };
        let cells = Vec::from_iter(texts.map(|text| text.map(cell)));
        SampledColumn::new(&column.name, kind.to_string(), kind.is_numeric(), &cells)
    });
    Ok(Rows { columns: columns.collect() })
}

fn magnitude(kind: &Type, text: &str) -> Option<f64> {
    let time = match kind {
        _ if kind.is_numeric() => return text.parse().ok(),
        Type::String => return None,
        Type::Date => text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN),
        _ => NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").ok()?,
    };
    Some(time.and_utc().timestamp_micros() as f64)
}

/// Answers the server's [`TableLook`].
pub fn look_at_table() -> Result<Exit> {
    crate::job::answer_once(|look: TableLook| on_deep_stack(|| read_table(&look)))
}

fn read_table(TableLook { location, version, rows }: &TableLook) -> Result<Rows> {
    let missing = || Error::invalid("the layer has no table yet");
    let mut snapshot = Snapshot::open(location)?.ok_or_else(missing)?;
    if let Some(version) = version {
        snapshot = snapshot.at_version(*version)?;
    }
    let plan = Plan::scan(Arc::new(snapshot.table("layer")));
    let shown = plan.columns();
    let plan = plan.select(shown.get(..snapshot.definition().columns.len()).unwrap_or(&shown));
    let (warehouse, run) =
        (Warehouse::locate(None, Path::new("."))?, session::start_plain_run(None, None)?);
    of_sql(&Session::new(warehouse, session::functions(), Arc::new(Embedded), run), plan, *rows)
}
