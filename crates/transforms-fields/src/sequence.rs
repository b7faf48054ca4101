use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{ArrayRef, Int64Array};
use penstock_core::{
    Batch, Batches, Emitter, Error, Kernel, Operator, Ordered, Output, Place, Result, Spread, Task,
    inputs, quoted,
};
use penstock_hop_pipeline::{Column, Execution, Links, PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType, integers};
use penstock_transforms_databases::database_sequence;
use schemars::JsonSchema;
use serde::Deserialize;

/// Numbers the rows from a counter, or from a sequence of a database.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sequence {
    /// The name of the new field.
    #[serde(rename = "valuename")]
    #[schemars(extend("inject" = "valuename"))]
    field: String,
    /// Takes the numbers from a counter.
    #[schemars(extend("inject" = "use_counter"))]
    use_counter: bool,
    /// Takes the numbers from a database sequence.
    #[schemars(extend("inject" = "use_database"))]
    use_database: bool,
    /// The sequence's database.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The sequence's schema.
    #[schemars(extend("inject" = "schema"))]
    schema: String,
    /// The sequence.
    #[serde(rename = "seqname")]
    #[schemars(extend("inject" = "seqname"))]
    sequence: String,
    /// All copies and transforms in a run that name one counter share it. The field's name if empty.
    #[schemars(extend("inject" = "counter_name"))]
    counter_name: String,
    /// The first number.
    #[schemars(extend("inject" = "start_at"))]
    start_at: String,
    /// What is added for each row. It may be negative.
    #[schemars(extend("inject" = "increment_by"))]
    increment_by: String,
    /// The counter starts again rather than pass this. It is ignored unless it lies ahead of the start.
    #[schemars(extend("inject" = "max_value"))]
    max_value: String,
    /// A transform whose one row gives the start, the increment and the maximum instead.
    #[schemars(extend("inject" = "configuration_transform"))]
    configuration_transform: String,
    /// That row's field with the start.
    #[schemars(extend("inject" = "start_field"))]
    start_field: String,
    /// That row's field with the increment.
    #[schemars(extend("inject" = "increment_field"))]
    increment_field: String,
    /// That row's field with the maximum.
    #[schemars(extend("inject" = "end_field"))]
    end_field: String,
}

impl Transform for Sequence {
    fn links(&self) -> Links {
        Links::sides(Some(self.configuration_transform.trim()).filter(|name| !name.is_empty()))
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        output.push(Field::new(&self.field, ValueType::Integer).with_origin(cx.name()));
        if self.use_database {
            let task = database_sequence(cx, &self.connection, &self.schema, &self.sequence)?;
            return Ok(Step::new(output, task).with_effects());
        } else if !self.use_counter {
            return Err(Error::invalid("neither a counter nor a database sequence is chosen"));
        }
        let name = &self.counter(cx);
        let task = match self.configuration_transform.trim() {
            "" => self.numbering(cx, name)?,
            _ => self.configured(cx, name)?,
        };
        let place = if is_shared(cx, name) { Place::Submitter } else { Place::Anywhere };
        Ok(Step::new(output, task).placed(place))
    }
}

impl Sequence {
    fn numbering(&self, cx: &PlanContext, name: &str) -> Result<Task> {
        let number = |what: &str, setting: &str| {
            let text = cx.resolve(setting);
            let problem = || format!("the {what} {} is not a whole number", quoted(&text));
            text.trim().parse().map_err(|_| Error::invalid(problem()))
        };
        let series = Series::new(
            number("start", &self.start_at)?,
            number("increment", &self.increment_by)?,
            number("maximum", &self.max_value)?,
        );
        let counter = Counter::named(cx.execution(), name, series, cx.name());
        if self.counter_name.is_empty() && counter.owner != cx.name() {
            let message = format!("the counter {name:?} is shared with {:?}", counter.owner);
            cx.warn(
                Error::warning(message).hint("give each a counter name of its own to count apart"),
            );
        }
        Ok(Task::kernel(Numbering { counter, order: Ordered::default() }))
    }

    fn configured(&self, cx: &PlanContext, name: &str) -> Result<Task> {
        let row = cx.side(0)?;
        let column =
            |field: &str| row.column(field.trim())?.as_type(cx.rules(), ValueType::Integer);
        Ok(Task::operator(Configured {
            start: column(&self.start_field)?,
            increment: column(&self.increment_field)?,
            limit: column(&self.end_field)?,
            execution: cx.execution().clone(),
            counter: name.to_owned(),
            owner: cx.name().to_owned(),
        }))
    }

    fn counter(&self, cx: &PlanContext) -> String {
        Some(cx.resolve(&self.counter_name))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| self.field.clone())
    }
}

/// All who draw from one counter must run in one process.
fn is_shared(cx: &PlanContext, counter: &str) -> bool {
    let all = cx.execution().file.transforms.iter();
    let others = all
        .filter(|entry| entry.plugin.eq_ignore_ascii_case("Sequence") && entry.name != cx.name());
    let mut others = others.filter_map(|entry| entry.element.settings::<Sequence>().ok());
    cx.lane().copies > 1 || others.any(|other| other.counter(cx) == counter)
}

struct Series {
    start: i64,
    increment: i64,
    /// How many numbers there are before the first comes again.
    period: Option<u64>,
}

impl Series {
    fn new(start: i64, increment: i64, limit: i64) -> Self {
        let wraps = increment != 0 && limit.cmp(&start) == increment.cmp(&0);
        let steps = wraps.then(|| limit.abs_diff(start) / increment.unsigned_abs());
        Self { start, increment, period: steps.and_then(|steps| steps.checked_add(1)) }
    }

    fn column(&self, first: u64, len: usize) -> ArrayRef {
        let period = self.period.unwrap_or(u64::MAX);
        let mut step = first % period;
        Arc::new(Int64Array::from_iter_values((0..len).map(|_| {
            let value = self.start.wrapping_add(self.increment.wrapping_mul(step as i64));
            step = if step + 1 == period { 0 } else { step + 1 };
            value
        })))
    }
}

struct Counter {
    series: Series,
    drawn: AtomicU64,
    /// The transform whose settings made it.
    owner: String,
}

impl Counter {
    fn named(execution: &Execution, name: &str, series: Series, owner: &str) -> Arc<Self> {
        execution.shared(name, || Self {
            series,
            drawn: AtomicU64::new(0),
            owner: owner.to_owned(),
        })
    }

    /// Returns the place of the first in the series.
    fn draw(&self, count: usize) -> u64 {
        self.drawn.fetch_add(count as u64, Ordering::Relaxed)
    }
}

/// Numbers rows by the settings that its side input brings.
struct Configured {
    start: Column,
    increment: Column,
    limit: Column,
    execution: Arc<Execution>,
    counter: String,
    owner: String,
}

impl Operator for Configured {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut main, settings] = inputs(all)?;
        let given = settings.take(2).collect::<Result<Vec<_>>>()?;
        let Some(row) = given.first().filter(|first| given.len() == 1 && first.len() == 1) else {
            return Err(Error::failed("the transform with the settings must give exactly one row"));
        };
        let read = |column: &Column| {
            let value = integers(&column.values(row)?)?.iter().flatten().next();
            value
                .ok_or_else(|| Error::bad_value(format!("field {:?} is null", column.field().name)))
        };
        let series = Series::new(read(&self.start)?, read(&self.increment)?, read(&self.limit)?);
        let counter = Counter::named(&self.execution, &self.counter, series, &self.owner);
        main.try_for_each(|batch| {
            let batch = batch?;
            out.emit(batch.append([counter.series.column(counter.draw(batch.len()), batch.len())]))
        })
    }
}

struct Numbering {
    counter: Arc<Counter>,
    order: Ordered<()>,
}

impl Kernel for Numbering {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let turn = out.turn(&self.order)?;
        let first = self.counter.draw(batch.len());
        drop(turn);
        out.emit(batch.append([self.counter.series.column(first, batch.len())]))
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}
