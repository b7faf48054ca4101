//! Sums and averages.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::compute::nullif;
use arrow::datatypes::{
    ArrowNativeTypeOp, ArrowPrimitiveType, Decimal128Type, DurationMicrosecondType, Float64Type,
    Int64Type, IntervalYearMonthType,
};
use penstock_core::{Error, Result};
use penstock_spark_values::{
    AggregateCall, Arguments, CastMode, Expr, Function, Type, cast, decimal, operators,
};

use crate::binding::{aggregate, call, is_ansi_interval, number_or, type_of_mean};
use crate::fold::{Fold, Targets, folded};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["sum", "try_sum"], |arguments| bind_one(&arguments, Outcome::Sum)),
        aggregate(&["avg", "mean", "try_avg"], |arguments| bind_one(&arguments, Outcome::Mean)),
        aggregate(&["regr_avgx", "regr_avgy"], mean_of_pairs),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Sum,
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum OnOverflow {
    Wrap,
    Null,
    Fail,
}

fn bind_one(arguments: &Arguments<'_>, outcome: Outcome) -> Result<AggregateCall> {
    arguments.expect(1..=1)?;
    let value = match arguments.get(0)? {
        time if time.data_type == Type::Timestamp => {
            cast(time.clone(), &Type::Double, CastMode::Explicit, arguments.settings)?
        }
        _ => number_or(arguments, 0, is_ansi_interval)?,
    };
    bind(arguments, value, outcome)
}

fn mean_of_pairs(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(2..=2)?;
    let index = usize::from(arguments.name == "regr_avgx");
    let value = arguments.numeric(index)?;
    let has_partner = arguments.numeric(1 - index)?.is_null().negated();
    let paired = operators::case(vec![(has_partner, value)], None, arguments.settings)?;
    bind(&arguments, paired, Outcome::Mean)
}

fn bind(arguments: &Arguments<'_>, value: Expr, outcome: Outcome) -> Result<AggregateCall> {
    let settings = arguments.settings;
    let bounded = |digits: u8| digits.min(Type::MAX_PRECISION);
    let result = match (&value.data_type, outcome) {
        (&Type::Decimal(digits, scale), Outcome::Sum) => Type::Decimal(bounded(digits + 10), scale),
        (&Type::Decimal(digits, scale), Outcome::Mean) => {
            Type::Decimal(bounded(digits + 4), bounded(scale + 4))
        }
        (own, Outcome::Sum) if own.is_integral() => Type::Long,
        (own, Outcome::Sum) if is_ansi_interval(own) => own.clone(),
        (own, _) => type_of_mean(own),
    };
    let (total, value) = match value.data_type {
        Type::Decimal(_, scale) => (Type::Decimal(Type::MAX_PRECISION, scale), value),
        ref own if is_ansi_interval(own) => (result.clone(), value),
        _ => (result.clone(), cast(value, &result, CastMode::Explicit, settings)?),
    };
    let on_overflow = match result {
        _ if arguments.name.starts_with("try_") => OnOverflow::Null,
        Type::Long if !settings.ansi => OnOverflow::Wrap,
        Type::Decimal(..) if !settings.ansi => OnOverflow::Null,
        _ => OnOverflow::Fail,
    };
    let name = format!("{outcome:?}[{on_overflow:?}]").to_lowercase();
    let rules = Rules { outcome, on_overflow, total, result: result.clone() };
    let values = vec![value];
    match result {
        Type::Long => call(name, values, result, folded(Sum::<Int64Type>(rules, PhantomData))),
        Type::Decimal(..) => {
            call(name, values, result, folded(Sum::<Decimal128Type>(rules, PhantomData)))
        }
        Type::YearMonth(..) => {
            call(name, values, result, folded(Sum::<IntervalYearMonthType>(rules, PhantomData)))
        }
        Type::DayTime(..) => {
            call(name, values, result, folded(Sum::<DurationMicrosecondType>(rules, PhantomData)))
        }
        _ => call(name, values, result, folded(Sum::<Float64Type>(rules, PhantomData))),
    }
}

struct Rules {
    outcome: Outcome,
    on_overflow: OnOverflow,
    total: Type,
    result: Type,
}

/// Its state is the sum, which is null once it has overflowed, and the count.
struct Sum<T>(Rules, PhantomData<fn() -> T>);

#[derive(Clone, Default)]
struct Total<N> {
    sum: N,
    count: i64,
    has_overflowed: bool,
}

impl<N: ArrowNativeTypeOp> Total<N> {
    #[inline]
    fn add(&mut self, value: N, count: i64) {
        self.count = self.count.wrapping_add(count);
        self.sum = self.sum.add_checked(value).unwrap_or_else(|_| {
            self.has_overflowed = true;
            self.sum.add_wrapping(value)
        });
    }
}

impl<T: ArrowPrimitiveType> Fold for Sum<T> {
    type State = Total<T::Native>;

    fn state_types(&self) -> Vec<Type> {
        vec![self.0.total.clone(), Type::Long]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let values: &[T::Native] = arguments[0].as_primitive::<T>().values();
        targets.each(arguments[0].nulls(), |total, row| total.add(values[row], 1));
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let sums = states[0].as_primitive::<T>();
        let counts = states[1].as_primitive::<Int64Type>().values();
        targets.each(None, |total, row| {
            total.add(sums.value(row), counts[row]);
            total.has_overflowed |= sums.is_null(row);
        });
        Ok(())
    }

    fn save(&self, states: Vec<Self::State>) -> Result<Vec<ArrayRef>> {
        let is_lost = self.0.on_overflow != OnOverflow::Wrap
            && states.iter().any(|total| total.has_overflowed);
        let nulls =
            is_lost.then(|| NullBuffer::from_iter(states.iter().map(|own| !own.has_overflowed)));
        let sums = PrimitiveArray::<T>::new(states.iter().map(|total| total.sum).collect(), nulls);
        let counts = Int64Array::from_iter_values(states.iter().map(|total| total.count));
        Ok(vec![Arc::new(sums.with_data_type(self.0.total.arrow())), Arc::new(counts)])
    }

    fn finish(&self, states: Vec<Self::State>) -> Result<ArrayRef> {
        let saved = self.save(states)?;
        self.0.finish(&saved[0], saved[1].as_primitive::<Int64Type>().values())
    }
}

impl Rules {
    fn finish(&self, sums: &ArrayRef, counts: &[i64]) -> Result<ArrayRef> {
        let is_empty = BooleanArray::from_iter(counts.iter().map(|&count| Some(count == 0)));
        let is_sum_lost = sums.null_count() > 0;
        let sums = nullif(sums, &is_empty)?;
        let results: ArrayRef = match (&self.result, self.outcome) {
            (&Type::Decimal(digits, _), Outcome::Sum) => {
                self.map::<Decimal128Type>(&sums, counts, |sum, _| {
                    decimal::fits(sum, digits).then_some(sum)
                })
            }
            (_, Outcome::Sum) => sums,
            (&Type::Decimal(digits, scale), _) => {
                let from = self.total.as_decimal().map_or(0, |(_, scale)| scale);
                self.map::<Decimal128Type>(&sums, counts, |sum, count| {
                    decimal_mean((sum, from), count, digits, scale)
                })
            }
            (Type::YearMonth(..), _) => {
                self.map::<IntervalYearMonthType>(&sums, counts, |sum, count| {
                    decimal::divide_half_up(sum.into(), count.into())?.try_into().ok()
                })
            }
            (Type::DayTime(..), _) => {
                self.map::<DurationMicrosecondType>(&sums, counts, |sum, count| {
                    decimal::divide_half_up(sum.into(), count.into())?.try_into().ok()
                })
            }
            _ => self.map::<Float64Type>(&sums, counts, |sum, count| Some(sum / count as f64)),
        };
        if self.on_overflow == OnOverflow::Fail && results.null_count() > is_empty.true_count() {
            return Err(self.overflow(is_sum_lost));
        }
        Ok(results)
    }

    fn map<T: ArrowPrimitiveType>(
        &self,
        sums: &ArrayRef,
        counts: &[i64],
        result: impl Fn(T::Native, i64) -> Option<T::Native>,
    ) -> ArrayRef {
        let pairs = sums.as_primitive::<T>().iter().zip(counts);
        let results: PrimitiveArray<T> = pairs.map(|(sum, &count)| result(sum?, count)).collect();
        Arc::new(results.with_data_type(self.result.arrow()))
    }

    fn overflow(&self, is_sum_lost: bool) -> Error {
        let (what, remedy) = match self.outcome {
            Outcome::Sum => ("sum", "try_sum"),
            Outcome::Mean => ("average", "try_avg"),
        };
        let condition = match self.result {
            Type::YearMonth(..) | Type::DayTime(..) => "INTERVAL_ARITHMETIC_OVERFLOW",
            _ if self.outcome == Outcome::Mean && !is_sum_lost => "NUMERIC_VALUE_OUT_OF_RANGE",
            _ => "ARITHMETIC_OVERFLOW",
        };
        Error::bad_value(format!("the {what} does not fit in {}", self.result))
            .condition(condition)
            .hint(format!("{remedy} gives null instead"))
    }
}

fn decimal_mean(sum: (i128, u8), count: i64, digits: u8, scale: u8) -> Option<i128> {
    /// Spark takes a mean of up to so many digits in doubles, which shows in how a half rounds.
    const DOUBLE_DIGITS: u8 = 15;
    if digits > DOUBLE_DIGITS {
        return decimal::divide(sum, (count.into(), 0), digits, scale);
    }
    let mean = sum.0 as f64 / count as f64 / decimal::power_of_ten(sum.1) as f64;
    decimal::from_double(mean, digits, scale)
}
