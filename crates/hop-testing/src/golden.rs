//! Captures the rows that reach a transform, and compares them with a golden data set.

use std::sync::Arc;

use arrow::array::ArrayRef;
use parking_lot::Mutex;
use penstock_core::{
    Batch, Error, Failures, Output, Place, Position, Result, Stateful, Task, closest, quoted,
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

pub struct Golden {
    location: Location,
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
    /// Rows past the golden ones are only counted.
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
        received.count += batch.len();
        if received.count <= received.wanted {
            received.batches.push(mapped.compact());
        }
        out.emit(batch)
    }
}

pub struct Expectation {
    golden: Golden,
    set: DataSet,
    table: Table,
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
        let location = &self.golden.location;
        let fields = location
            .field_mappings
            .iter()
            .map(|pair| find(&received.schema, &pair.transform_field));
        let fields = fields.collect::<Result<_>>()?;
        let actual = Table { fields, rows: Batch::concat(&received.batches)? };
        let actual = location.sorted(actual, &self.rules)?;

        let mut cells = Vec::new();
        for column in 0..actual.fields.len() {
            cells.extend(self.unequal_rows(&actual, column)?.into_iter().map(|row| (row, column)));
        }
        cells.sort_unstable();
        let describe = |&(row, column): &(usize, usize)| {
            let [expected, got] =
                [&self.table, &actual].map(|table| self.shown(table, row, column));
            let (number, field) = (row + 1, &actual.fields[column].name);
            let message =
                format!("row {number}, field {field:?}: expected {}, got {}", expected?, got?);
            Ok(Error::failed(message))
        };
        let shown = cells.iter().take(SHOWN_MISMATCHES).map(describe);
        let mut errors = shown.collect::<Result<Vec<_>>>()?;
        if cells.len() > SHOWN_MISMATCHES {
            errors.push(Error::failed(format!(
                "{} more values differ",
                cells.len() - SHOWN_MISMATCHES
            )));
        }
        Ok(errors)
    }

    fn unequal_rows(&self, actual: &Table, column: usize) -> Result<Vec<usize>> {
        let (field, values) = (&actual.fields[column], actual.rows.column(column));
        let (golden_field, golden) = (&self.table.fields[column], self.table.rows.column(column));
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
    fn shown(&self, table: &Table, row: usize, column: usize) -> Result<String> {
        let field = &table.fields[column];
        let formatter = match field.kind.is_numeric() {
            true => Formatter::java(&self.rules, field)?,
            false => Formatter::new(&self.rules, &Field::new(&field.name, field.kind))?,
        };
        let value = Value::at(table.rows.column(column), field.kind, row)?;
        let text = if value.is_null() { None } else { formatter.format_value(&value)? };
        Ok(text.as_deref().map_or_else(|| "null".to_owned(), quoted))
    }
}

fn find(schema: &Schema, name: &str) -> Result<Field> {
    schema.field(name).cloned().ok_or_else(|| {
        let error = Error::failed(format!("the rows have no field {name:?}"));
        match closest(name, schema.iter().map(|field| field.name.as_str())) {
            Some(similar) => error.hint(format!("did you mean {similar:?}?")),
            None => error,
        }
    })
}

fn is_close(kind: ValueType, left: &ArrayRef, right: &ArrayRef, row: usize) -> bool {
    match (Value::at(left, kind, row), Value::at(right, kind, row)) {
        (Ok(Value::Number(left)), Ok(Value::Number(right))) => (left - right).abs() <= TOLERANCE,
        _ => false,
    }
}
