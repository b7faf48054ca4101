//! Captures the rows that reach a transform, and compares them with a golden data set.

use std::sync::Arc;

use arrow::array::ArrayRef;
use parking_lot::Mutex;
use penstock_core::{
    Batch, Error, Failures, Output, Place, Position, Result, Stateful, Task, quoted,
};
use penstock_hop_pipeline::{Column, Execution, Override, PlanContext, Step};
use penstock_hop_values::{
    Comparator, Converter, Field, Formatter, Rules, Schema, Value, ValueType,
};

use crate::data_set::DataSet;
use crate::location::{Location, Table};

/// How far apart two Numbers may be.
const TOLERANCE: f64 = 1e-6;

/// For each data set; the rest are counted.
const SHOWN_MISMATCHES: usize = 10;

/// Rows that many past the golden ones are only counted.
const KEPT_SURPLUS: usize = 10_000;

pub struct Golden {
    pub location: Location,
    /// Of the transform.
    position: Position,
    received: Arc<Mutex<Received>>,
}

#[derive(Default)]
struct Received {
    schema: Schema,
    /// Those of the mapped fields that exist.
    batches: Vec<Batch>,
    count: usize,
    wanted: usize,
}

impl Golden {
    pub fn new(location: Location, position: Position) -> Self {
        Self { location, position, received: Arc::default() }
    }

    /// The name of the transform, and the Dummy that takes its place.
    pub fn replacement(&self) -> (String, Override) {
        let (mappings, received) = (self.location.field_mappings.clone(), self.received.clone());
        let plan = move |cx: &PlanContext| {
            let present =
                mappings.iter().filter_map(|pair| cx.input().index_of(&pair.transform_field));
            let columns = present.map(|index| cx.main().column_at(index)).collect::<Result<_>>()?;
            received.lock().schema = cx.input().eager();
            let capture = Capture { columns, received: received.clone() };
            Ok(Step::new(cx.input().clone(), Task::stateful(capture)).placed(Place::Submitter))
        };
        (self.location.transform_name.clone(), Arc::new(plan))
    }

    /// Reads the golden rows. Call it before the pipeline runs.
    pub fn expect(self, execution: &Execution) -> Result<Expectation> {
        let (project, variables) = (&execution.host.project, execution.scope.variables());
        let read = DataSet::load(project, &self.location.data_set_name, &variables)
            .and_then(|set| Ok((self.location.read(&set, &execution.rules)?, set)));
        let (table, set) = read.map_err(|error| self.blame(error))?;
        self.received.lock().wanted = table.rows.len();
        Ok(Expectation { golden: self, set, table, rules: execution.rules.clone() })
    }

    fn blame(&self, error: Error) -> Error {
        error.within(&self.location.transform_name, &self.position)
    }
}

struct Capture {
    columns: Vec<Column>,
    received: Arc<Mutex<Received>>,
}

impl Stateful for Capture {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let columns = self.columns.iter().map(|column| column.values(&batch));
        let mapped = batch.with_columns(columns.collect::<Result<_>>()?);
        let mut received = self.received.lock();
        if received.count < received.wanted + KEPT_SURPLUS {
            received.batches.push(mapped.compact());
        }
        received.count += batch.len();
        out.emit(batch)
    }
}

pub struct Expectation {
    pub golden: Golden,
    set: DataSet,
    pub table: Table,
    rules: Rules,
}

impl Expectation {
    /// How the rows that came differ from the golden ones.
    pub fn differences(&self) -> Vec<Error> {
        let context = format!("golden data set {}", quoted(&self.set.name));
        let found = self.compare().unwrap_or_else(|error| vec![error]);
        found.into_iter().map(|error| self.golden.blame(error.context(&context))).collect()
    }

    fn compare(&self) -> Result<Vec<Error>> {
        let received = self.golden.received.lock();
        if received.count != received.wanted {
            let Received { wanted, count, .. } = *received;
            let error = Error::failed(format!("expected {wanted} rows, got {count}"));
            return Err(match self.set.path.exists() {
                true => error,
                false => error.hint(format!("{} does not exist", self.set.path.display())),
            });
        }
        if received.count == 0 {
            return Ok(Vec::new());
        }
        drop(received);
        let (actual, _) = self.actual()?;
        let cells = self.unequal_cells(&actual)?;
        let describe = |&(row, column): &(usize, usize)| {
            let [expected, got] =
                [&self.table, &actual].map(|table| self.text(table, row, column).map(shown));
            let (number, field) = (row + 1, &actual.fields[column].name);
            let message =
                format!("row {number}, field {field:?}: expected {}, got {}", expected?, got?);
            Ok(Error::failed(message))
        };
        let first = cells.iter().take(SHOWN_MISMATCHES).map(describe);
        let mut errors = first.collect::<Result<Vec<_>>>()?;
        if cells.len() > SHOWN_MISMATCHES {
            errors.push(Error::failed(format!(
                "{} more values differ",
                cells.len() - SHOWN_MISMATCHES
            )));
        }
        Ok(errors)
    }

    /// The rows that were kept, in the order of the golden ones, and how many came.
    pub fn actual(&self) -> Result<(Table, usize)> {
        let (received, location) = (self.golden.received.lock(), &self.golden.location);
        let fields = location
            .field_mappings
            .iter()
            .map(|pair| find(&received.schema, &pair.transform_field));
        let fields = fields.collect::<Result<_>>()?;
        if received.count == 0 {
            return Ok((Table { fields, rows: self.table.rows.slice(0, 0) }, 0));
        }
        let actual = Table { fields, rows: Batch::concat(&received.batches)? };
        Ok((location.sorted(actual, &self.rules)?, received.count))
    }

    /// Each as its row and column, in order, among the rows that both tables have.
    pub fn unequal_cells(&self, actual: &Table) -> Result<Vec<(usize, usize)>> {
        let (mut cells, length) = (Vec::new(), actual.rows.len().min(self.table.rows.len()));
        for column in (0..actual.fields.len()).filter(|_| length > 0) {
            cells.extend(
                self.unequal_rows(actual, column, length)?.into_iter().map(|row| (row, column)),
            );
        }
        cells.sort_unstable();
        Ok(cells)
    }

    fn unequal_rows(&self, actual: &Table, column: usize, length: usize) -> Result<Vec<usize>> {
        let (field, values) =
            (&actual.fields[column], &actual.rows.column(column).slice(0, length));
        let (golden_field, golden) =
            (&self.table.fields[column], &self.table.rows.column(column).slice(0, length));
        let mut failures = Failures::new();
        let golden =
            Converter::new(&self.rules, golden_field, field)?.convert(golden, &mut failures)?;
        let order =
            Comparator::new(&self.rules, field, field)?.compare(values, &golden, &mut failures)?;
        let converted = failures.survivors(values.len());
        let is_equal =
            |row: usize| order[row].is_eq() || is_close(field.kind, values, &golden, row);
        Ok((0..values.len()).filter(|&row| !converted.value(row) || !is_equal(row)).collect())
    }

    /// A Number shows all its digits, as its mask may hide the difference.
    pub fn text(&self, table: &Table, row: usize, column: usize) -> Result<Option<String>> {
        let field = &table.fields[column];
        let formatter = match field.kind.is_numeric() {
            true => Formatter::java(&self.rules, field)?,
            false => Formatter::new(&self.rules, &Field::new(&field.name, field.kind))?,
        };
        let value = Value::at(table.rows.column(column), field.kind, row)?;
        if value.is_null() { Ok(None) } else { formatter.format_value(&value) }
    }
}

fn shown(text: Option<String>) -> String {
    text.as_deref().map_or_else(|| "null".to_owned(), quoted)
}

fn find(schema: &Schema, name: &str) -> Result<Field> {
    schema.field(name).cloned().ok_or_else(|| {
        Error::failed(format!("the rows have no field {name:?}"))
            .suggest(name, schema.iter().map(|field| field.name.as_str()))
    })
}

fn is_close(kind: ValueType, left: &ArrayRef, right: &ArrayRef, row: usize) -> bool {
    match (Value::at(left, kind, row), Value::at(right, kind, row)) {
        (Ok(Value::Number(left)), Ok(Value::Number(right))) => (left - right).abs() <= TOLERANCE,
        _ => false,
    }
}
