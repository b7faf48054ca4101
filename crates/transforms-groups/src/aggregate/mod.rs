//! Aggregates over numbered groups, for Group By, Memory Group By and the Denormaliser.

mod accumulator;
mod concat;
mod count;
mod function;
mod pick;
pub mod running;
mod statistics;
mod sum;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Scalar, UInt32Array};
use arrow::compute::is_null;
use arrow::compute::kernels::zip::zip;
use arrow::row::{RowConverter, SortField};
use penstock_core::{Batch, Result, unused_column};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{
    Converter, Decimal, Field, KeyEncoder, Rules, Value, ValueType, empty_to_null,
};
use penstock_sorting::{has_ordinals, ordinals};

pub use accumulator::{Accumulator, Subject};
pub use concat::{Concat, Joining};
use count::Count;
pub use function::{Dialect, Function, Request};
pub use pick::Choice;
use pick::Pick;
pub use sum::Digits;
use sum::Sum;

/// Where an aggregate's values come from.
#[derive(Clone)]
pub enum Reading {
    Nothing,
    /// A lazy field's source text, and any other's values.
    Stored(Column),
    Values(Column),
    /// Texts, of which the empty ones are null.
    Filled(Column),
}

impl Reading {
    /// The values that Hop's `isNull` does not count as null.
    fn not_null(rules: &Rules, column: Column) -> Self {
        match column.field().kind == ValueType::String && !rules.empty_differs_from_null {
            true => Self::Filled(column),
            false => Self::Values(column),
        }
    }

    fn column(&self) -> Option<&Column> {
        match self {
            Self::Nothing => None,
            Self::Stored(column) | Self::Values(column) | Self::Filled(column) => Some(column),
        }
    }

    fn read(&self, batch: &Batch) -> Result<ArrayRef> {
        match self {
            Self::Nothing => Ok(unused_column(batch.len())),
            Self::Stored(column) => Ok(column.stored(batch).clone()),
            Self::Values(column) => column.values(batch),
            Self::Filled(column) => empty_to_null(&column.values(batch)?),
        }
    }
}

/// Makes [`Subject::ranks`].
struct Ranking {
    column: Column,
    encoder: KeyEncoder,
    /// None for integer ranks.
    bytes: Option<RowConverter>,
}

impl Ranking {
    /// Hop's order of the field, which is never reversed.
    fn for_extremes(rules: &Rules, column: Column) -> Result<Self> {
        let encoder = KeyEncoder::new(rules, column.field())?;
        match has_ordinals(&encoder.data_type()) {
            true => Ok(Self { column, encoder, bytes: None }),
            false => Self::as_bytes(column, encoder),
        }
    }

    /// The order of the type, whatever flags the field has.
    fn for_distinct_values(rules: &Rules, column: Column) -> Result<Self> {
        let encoder = KeyEncoder::new(rules, &Field::new("", column.field().kind))?;
        Self::as_bytes(column, encoder)
    }

    fn as_bytes(column: Column, encoder: KeyEncoder) -> Result<Self> {
        let bytes = RowConverter::new(vec![SortField::new(encoder.data_type())])?;
        Ok(Self { column, encoder, bytes: Some(bytes) })
    }

    fn read(&self, batch: &Batch) -> Result<ArrayRef> {
        let keys = self.encoder.encode(&self.column.values(batch)?)?;
        Ok(match &self.bytes {
            Some(bytes) => Arc::new(bytes.convert_columns(&[keys])?.try_into_binary()?),
            None => Arc::new(ordinals(&keys)?),
        })
    }
}

/// One function of one field, ready to run.
pub struct Aggregate {
    reading: Reading,
    ranking: Option<Ranking>,
    start: Box<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>,
    /// For results that are not of the type which the accumulator gives.
    conversion: Option<Converter>,
    /// One value, which takes the place of null results.
    zero: Option<ArrayRef>,
}

impl Aggregate {
    pub fn new<A: Accumulator + 'static>(
        reading: Reading,
        start: impl Fn() -> A + Send + Sync + 'static,
    ) -> Self {
        let start = Box::new(move || Box::new(start()) as Box<dyn Accumulator>);
        Self { reading, ranking: None, start, conversion: None, zero: None }
    }

    /// A sum of a numeric column or, if it is `divided`, its average.
    pub fn sum(column: Column, divided: Option<Digits>) -> Self {
        let (kind, reading) = (column.field().kind, Reading::Values(column));
        match kind {
            ValueType::Integer => Self::new(reading, move || Sum::<i64>::new(divided)),
            ValueType::BigNumber => Self::new(reading, move || Sum::<Decimal>::new(divided)),
            _ => Self::new(reading, move || Sum::<f64>::new(divided)),
        }
    }

    /// One of the values of `reading`, which are those of `result`. Extremes are those of `ranked`.
    pub fn pick(
        rules: &Rules,
        (choice, skips_nulls): (Choice, bool),
        reading: Reading,
        ranked: Column,
        result: &Field,
    ) -> Result<Self> {
        let data_type = result.data_type();
        let mut pick = Self::new(reading, move || Pick::new(choice, skips_nulls, &data_type));
        if matches!(choice, Choice::Lowest | Choice::Highest) {
            pick.ranking = Some(Ranking::for_extremes(rules, ranked)?);
        }
        Ok(pick)
    }

    /// The number of rows, as a value of `result`.
    pub fn row_count(rules: &Rules, result: &Field) -> Result<Self> {
        let count = Field::new(&result.name, ValueType::Integer);
        let conversion = Some(Converter::new(rules, &count, result)?);
        Ok(Self { conversion, ..Self::new(Reading::Nothing, || Count::new(false)) })
    }

    /// Follows `HOP_AGGREGATION_ALL_NULLS_ARE_ZERO`. Types that have no zero stay null.
    pub fn zeroed_if_set(mut self, cx: &PlanContext, result: &Field) -> Result<Self> {
        let zero = match result.kind {
            _ if !nulls_are_zero(cx) => return Ok(self),
            ValueType::Integer => Value::Integer(0),
            ValueType::Number => Value::Number(0.0),
            ValueType::BigNumber => Value::BigNumber(Decimal::ZERO),
            ValueType::String => Value::String("".into()),
            _ => return Ok(self),
        };
        self.zero = Some(zero.repeat(result.kind, 1)?);
        Ok(self)
    }

    pub fn start(&self) -> Box<dyn Accumulator> {
        (self.start)()
    }

    pub fn read(&self, batch: &Batch) -> Result<Subject> {
        let ranks = self.ranking.as_ref().map(|ranking| ranking.read(batch)).transpose()?;
        let ranks = ranks.unwrap_or_else(|| unused_column(batch.len()));
        Ok(Subject { values: self.reading.read(batch)?, ranks })
    }

    /// Reads only `rows`, so that no value of another row can fail.
    pub fn read_rows(&self, batch: &Batch, rows: &UInt32Array) -> Result<Subject> {
        let mut needed =
            batch.with_columns(vec![unused_column(batch.len()); batch.columns().len()]);
        if let Some(column) = self.reading.column() {
            needed.replace(column.index(), column.stored(batch).clone());
        }
        self.read(&needed.take(rows)?)
    }

    /// Finishes the first `count` groups of an accumulator that this aggregate started.
    pub fn take(&self, accumulator: &mut dyn Accumulator, count: usize) -> Result<ArrayRef> {
        let mut results = accumulator.take(count)?;
        if let Some(conversion) = &self.conversion {
            results = conversion.convert_all(&results)?;
        }
        match self.zero.as_ref().filter(|_| results.null_count() > 0) {
            Some(zero) => Ok(zip(&is_null(&results)?, &Scalar::new(zero.clone()), &results)?),
            None => Ok(results),
        }
    }
}

fn nulls_are_zero(cx: &PlanContext) -> bool {
    cx.variables().is_true("HOP_AGGREGATION_ALL_NULLS_ARE_ZERO")
}

/// Whether null is the minimum of a group that has one.
pub fn null_is_minimum(cx: &PlanContext) -> bool {
    cx.variables().is_true("HOP_AGGREGATION_MIN_NULL_IS_VALUED")
}
