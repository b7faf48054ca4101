//! The functions of Group By and Memory Group By, and the small ways in which the two differ.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::accumulator::Nulls;
use super::concat::ConcatDistinct;
use super::count::CountDistinct;
use super::statistics::{Deviation, Percentile, Quantile};
use super::{
    Aggregate, Choice, Concat, Count, Digits, Joining, Ranking, Reading, null_is_minimum,
    nulls_are_zero,
};

/// What to compute for a group. The numbers are those by which Memory Group By is injected.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Function {
    /// The sum. That of Integers wraps around at 64 bits.
    #[serde(alias = "1")]
    Sum,
    /// The average, in the subject's type: that of Integers loses its fraction.
    #[serde(alias = "2", alias = "Average (Mean)")]
    Average,
    /// The median.
    #[serde(alias = "3")]
    Median,
    /// The percentile that the argument gives, interpolated between values.
    #[serde(alias = "4", alias = "Percentile (linear interpolation)")]
    Percentile,
    /// The lowest value.
    #[serde(alias = "5", alias = "Minimum")]
    Min,
    /// The highest value.
    #[serde(alias = "6", alias = "Maximum")]
    Max,
    /// The number of values that are not null.
    #[serde(alias = "7", alias = "Number of Values (N)")]
    CountAll,
    /// The values, joined by a comma and a space.
    #[serde(alias = "8", alias = "Concatenate strings separated by ,")]
    ConcatComma,
    /// The first value that is not null.
    #[serde(alias = "9", alias = "First non-null value")]
    First,
    /// The last value that is not null.
    #[serde(alias = "10", alias = "Last non-null value")]
    Last,
    /// The value of the first row.
    #[serde(alias = "11", alias = "First value")]
    FirstInclNull,
    /// The value of the last row.
    #[serde(alias = "12", alias = "Last value")]
    LastInclNull,
    /// The standard deviation of a population.
    #[serde(alias = "13", alias = "Standard deviation", alias = "Standard deviation (population)")]
    StdDev,
    /// The values, joined by the argument.
    #[serde(alias = "14", alias = "Concatenate strings separated by")]
    ConcatString,
    /// The number of different values.
    #[serde(alias = "15", alias = "Number of Distinct Values (N)")]
    CountDistinct,
    /// The number of rows. It needs no subject.
    #[serde(alias = "16", alias = "Number of rows (without field argument)")]
    CountAny,
    /// The different values in their order, joined by the argument.
    #[serde(alias = "17")]
    ConcatDistinct,
    /// The values, joined by line feeds.
    ConcatStringCrlf,
    /// The standard deviation of a sample.
    #[serde(alias = "Standard deviation (sample)")]
    StdDevSample,
    /// The value at the percentile that the argument gives.
    #[serde(alias = "Percentile (nearest-rank method)")]
    PercentileNearestRank,
    /// The sum so far. It is null unless all rows are included.
    CumSum,
    /// The average so far. It is null unless all rows are included.
    CumAvg,
    /// The average of as many latest values as the argument says. It is null unless all rows are
    /// included.
    MovingAvg,
    #[default]
    #[serde(rename = "-", other)]
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    GroupBy,
    GroupByAllRows,
    MemoryGroupBy,
}

/// One line of the table of aggregates.
pub struct Request<'a> {
    pub name: &'a str,
    pub subject: &'a str,
    pub function: Function,
    pub argument: &'a str,
}

impl Request<'_> {
    /// The field of the result, and how to compute it.
    pub fn compile(&self, cx: &PlanContext, dialect: Dialect) -> Result<(Field, Aggregate)> {
        let (field, aggregate) = if self.function == Function::CountAny {
            let field = self.field(cx, dialect, cx.input().field(self.subject));
            (field, Aggregate::new(Reading::Nothing, || Count::new(false)))
        } else {
            let subject = cx.main().column(self.subject)?;
            let field = self.field(cx, dialect, Some(subject.stored_field()));
            let aggregate = self.aggregate(cx, dialect, subject, &field)?;
            (field, aggregate)
        };
        let aggregate = aggregate.zeroed_if_set(cx, &field)?;
        Ok((field, aggregate))
    }

    pub fn is_count(&self) -> bool {
        matches!(self.function, Function::CountAll | Function::CountAny | Function::CountDistinct)
    }

    fn choice(&self, cx: &PlanContext) -> Option<(Choice, bool)> {
        Some(match self.function {
            Function::Min => (Choice::Lowest, !null_is_minimum(cx)),
            Function::Max => (Choice::Highest, true),
            Function::First => (Choice::First, true),
            Function::Last => (Choice::Last, true),
            Function::FirstInclNull => (Choice::First, false),
            Function::LastInclNull => (Choice::Last, false),
            _ => return None,
        })
    }

    fn kind(&self, cx: &PlanContext, dialect: Dialect, subject: ValueType) -> ValueType {
        use Function::*;
        const AS_NUMBER: &str = "HOP_COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE";
        let as_number = dialect == Dialect::MemoryGroupBy && cx.variables().is_true(AS_NUMBER);
        match self.function {
            CountAll | CountAny | CountDistinct => ValueType::Integer,
            ConcatComma | ConcatString | ConcatStringCrlf | ConcatDistinct => ValueType::String,
            Min | Max | First | Last | FirstInclNull | LastInclNull => subject,
            CumAvg if dialect == Dialect::GroupByAllRows && subject == ValueType::Integer => {
                ValueType::Number
            }
            Sum | Average | CumSum | CumAvg if subject.is_numeric() && !as_number => subject,
            _ => ValueType::Number,
        }
    }

    fn field(&self, cx: &PlanContext, dialect: Dialect, subject: Option<&Field>) -> Field {
        let kind = self.kind(cx, dialect, subject.map_or(ValueType::None, |field| field.kind));
        let mut field = Field::new(self.name, kind).with_origin(cx.name());
        if self.is_count() && dialect != Dialect::MemoryGroupBy {
            field = field.with_length(10, 0);
        }
        let Some(subject) = subject else { return field };
        match dialect {
            Dialect::GroupBy | Dialect::MemoryGroupBy if self.is_count() => field,
            Dialect::GroupBy if self.choice(cx).is_some() => {
                // Source text has no zero to give.
                let subject = if nulls_are_zero(cx) { subject.eager() } else { subject.clone() };
                subject.with_fresh_id().with_name(self.name)
            }
            Dialect::GroupBy => field.with_length(subject.length, subject.effective_precision()),
            Dialect::GroupByAllRows | Dialect::MemoryGroupBy => match subject.mask_is_default {
                true if kind == subject.kind => field,
                _ => field.with_mask(cx.rules().own_mask(subject).unwrap_or_default()),
            },
        }
    }

    fn aggregate(
        &self,
        cx: &PlanContext,
        dialect: Dialect,
        subject: Column,
        result: &Field,
    ) -> Result<Aggregate> {
        let rules = cx.rules();
        if let Some(choice) = self.choice(cx) {
            let skips_empty = dialect == Dialect::MemoryGroupBy
                && matches!(self.function, Function::Min | Function::Last);
            let reading = match (&result.lazy, skips_empty) {
                (Some(_), _) => Reading::Stored(subject.clone()),
                (None, true) => Reading::not_null(rules, subject.clone()),
                (None, false) => Reading::Values(subject.clone()),
            };
            return Aggregate::pick(rules, choice, reading, subject, result);
        }
        let converted = || subject.clone().as_type(rules, result.kind);
        let values = || converted().map(Reading::Values);
        let concat = |separator: &str| {
            let joining = Joining::Separated(separator.to_owned());
            values().map(|texts| Aggregate::new(texts, move || Concat::new(joining.clone())))
        };
        let quantile =
            |of| values().map(|numbers| Aggregate::new(numbers, move || Percentile::new(of)));
        let distinct = |aggregate| {
            let ranking = Ranking::for_distinct_values(rules, subject.clone())?;
            Ok(Aggregate { ranking: Some(ranking), ..aggregate })
        };
        let filled = || Reading::not_null(rules, subject.clone());
        match self.function {
            Function::Sum => Ok(Aggregate::sum(converted()?, None)),
            Function::Average => Ok(Aggregate::sum(converted()?, Some(Digits::OfOperands))),
            Function::Median => quantile(Quantile::Interpolated(50.0)),
            Function::Percentile => quantile(Quantile::Interpolated(self.percentage(cx)?)),
            Function::PercentileNearestRank => {
                quantile(Quantile::NearestRank(self.percentage(cx)?))
            }
            Function::StdDev => Ok(Aggregate::new(values()?, || Deviation::new(false))),
            Function::StdDevSample => Ok(Aggregate::new(values()?, || Deviation::new(true))),
            Function::CountAll => Ok(Aggregate::new(filled(), || Count::new(true))),
            Function::CountDistinct => {
                let null_for_none = dialect != Dialect::MemoryGroupBy;
                distinct(Aggregate::new(filled(), move || CountDistinct::new(null_for_none)))
            }
            Function::ConcatComma => concat(", "),
            Function::ConcatString => concat(&cx.resolve(self.argument)),
            Function::ConcatStringCrlf => concat("\n"),
            Function::ConcatDistinct => {
                let separator = cx.resolve(self.argument);
                distinct(Aggregate::new(values()?, move || ConcatDistinct::new(separator.clone())))
            }
            Function::CumSum | Function::CumAvg | Function::MovingAvg
                if dialect != Dialect::MemoryGroupBy =>
            {
                let data_type = result.data_type();
                Ok(Aggregate::new(Reading::Nothing, move || Nulls(data_type.clone())))
            }
            _ => Err(Error::on_first_row(format!(
                "the aggregate {:?} has no type that this transform knows",
                self.name
            ))),
        }
    }

    fn percentage(&self, cx: &PlanContext) -> Result<f64> {
        let text = cx.resolve(self.argument);
        let percent = text.trim().parse().ok().filter(|&percent| percent > 0.0 && percent <= 100.0);
        percent.ok_or_else(|| {
            Error::on_first_row(format!("the percentile of {:?} is {text:?}", self.name))
                .hint("give a number above 0 and up to 100, with a point for decimals")
        })
    }
}
