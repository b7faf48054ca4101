//! Percentiles, exact and approximate.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, PrimitiveArray};
use arrow::compute;
use arrow::datatypes::{
    DataType, DurationMicrosecondType, Float64Type, Int32Type, Int64Type, IntervalYearMonthType,
};
use penstock_core::Result;
use penstock_spark_values::{
    AggregateCall, Arguments, CastMode, Expr, Function, Settings, Type, Value, cast, cast_array,
};

use crate::binding::{
    aggregate, call, integer_within, is_ansi_interval, is_time_or_interval, number_or,
    only_sort_key, out_of_range, type_of_mean, unexpected_null,
};
use crate::fold::{Fold, Targets, folded};
use crate::lists::{list_or_null, offsets_of};
use crate::pick::compare;
use crate::quantile_summary::Summary;
use crate::tally::{Tallies, Tally};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["median"], |arguments| {
            arguments.expect(1..=1)?;
            let half = Fractions { all: vec![0.5], is_list: false };
            exact(&arguments, number_or(&arguments, 0, is_ansi_interval)?, None, half, false)
        }),
        aggregate(&["percentile"], |arguments| {
            arguments.expect(2..=3)?;
            let value = number_or(&arguments, 0, is_ansi_interval)?;
            let weight =
                (arguments.len() == 3).then(|| arguments.to(2, &Type::Long)).transpose()?;
            exact(&arguments, value, weight, Fractions::read(&arguments, 1)?, false)
        }),
        aggregate(&["percentile_cont", "percentile_disc"], |arguments| {
            arguments.expect(1..=1)?;
            let (key, descending) = only_sort_key(&arguments)?;
            let keyed = Arguments::new(arguments.name, vec![key], arguments.settings);
            let value = number_or(&keyed, 0, is_ansi_interval)?;
            exact(&arguments, value, None, Fractions::read(&arguments, 0)?, descending)
        }),
        aggregate(&["percentile_approx", "approx_percentile"], approximate),
    ]
}

/// Numbers as doubles, and dates, timestamps and intervals as the count of their unit.
pub fn to_doubles(value: Expr, settings: &Settings) -> Result<Expr> {
    if value.data_type.is_numeric() {
        return cast(value, &Type::Double, CastMode::Explicit, settings);
    }
    Ok(Expr::call("units", vec![value], Type::Double, |values, _| {
        let values = values[0].values();
        let integers = match values.as_primitive_opt::<IntervalYearMonthType>() {
            Some(months) => Arc::new(months.reinterpret_cast::<Int32Type>()),
            None => compute::cast(values, &DataType::Int64)?,
        };
        Ok(compute::cast(&integers, &DataType::Float64)?)
    }))
}

/// The reverse of [`to_doubles`]. What is whole is truncated.
pub fn from_doubles(values: Float64Array, to: &Type, settings: &Settings) -> Result<ArrayRef> {
    let whole = || -> PrimitiveArray<Int64Type> { values.unary(|value| value as i64) };
    Ok(match to {
        Type::Float | Type::Double | Type::Decimal(..) => {
            cast_array(&(Arc::new(values) as ArrayRef), &Type::Double, to, CastMode::Try, settings)?
        }
        Type::YearMonth(..) => Arc::new(values.unary::<_, IntervalYearMonthType>(|own| own as i32)),
        Type::DayTime(..) => Arc::new(whole().reinterpret_cast::<DurationMicrosecondType>()),
        _ => compute::cast(&whole(), &to.arrow())?,
    })
}

#[derive(Debug)]
struct Fractions {
    all: Vec<f64>,
    is_list: bool,
}

impl Fractions {
    fn read(arguments: &Arguments<'_>, index: usize) -> Result<Self> {
        let is_list = matches!(arguments.get(index)?.data_type, Type::Array(_));
        let wanted = if is_list { Type::array(Type::Double) } else { Type::Double };
        let values = match arguments.constant(index, &wanted)? {
            Value::List(values) => values,
            value => vec![value],
        };
        let all = values.iter().map(Value::as_double).collect::<Option<Vec<_>>>();
        let all = all.ok_or_else(|| unexpected_null(arguments, index))?;
        match all.iter().all(|own| (0.0..=1.0).contains(own)) {
            true => Ok(Self { all, is_list }),
            false => Err(out_of_range(arguments, index, "0 to 1")),
        }
    }

    fn result_type(&self, element: &Type) -> Type {
        if self.is_list { Type::array(element.clone()) } else { element.clone() }
    }

    /// Each group has a value for each fraction, or none at all.
    fn results(
        &self,
        groups: Vec<Vec<f64>>,
        element: &Type,
        settings: &Settings,
    ) -> Result<ArrayRef> {
        if !self.is_list {
            let values = groups.iter().map(|own| own.first().copied()).collect();
            return from_doubles(values, element, settings);
        }
        let values = from_doubles(groups.concat().into(), element, settings)?;
        list_or_null(offsets_of(groups.iter().map(Vec::len).collect())?, values)
    }
}

fn exact(
    arguments: &Arguments<'_>,
    value: Expr,
    weight: Option<Expr>,
    fractions: Fractions,
    descending: bool,
) -> Result<AggregateCall> {
    let is_discrete = arguments.name == "percentile_disc";
    let (element, settings) = (type_of_mean(&value.data_type), arguments.settings.clone());
    let name = format!("{}[{:?}, {descending}]", arguments.name, fractions.all);
    let result = fractions.result_type(&element);
    let columns = [to_doubles(value, &settings)?].into_iter().chain(weight).collect();
    let finish = move |all: Tallies| {
        let values = all.rows.column(0).as_primitive::<Float64Type>();
        let of_group = |rows: Range<usize>| {
            let counted = rows.map(|row| (values.value(row), all.counts[row]));
            let mut sorted = Vec::from_iter(counted.filter(|&(_, count)| count > 0));
            sorted.sort_unstable_by(|left, right| compare(&left.0, &right.0));
            if descending {
                sorted.reverse();
            }
            let mut total = 0i64;
            for (_, count) in &mut sorted {
                total = total.saturating_add(*count);
                *count = total;
            }
            fractions.all.iter().filter_map(|&own| percentile(&sorted, own, is_discrete)).collect()
        };
        fractions.results(all.groups().map(of_group).collect(), &element, &settings)
    };
    call(name, columns, result, Tally::new(vec![Type::Double], finish))
}

/// `sorted` holds each value with the number of rows up to and including it.
fn percentile(sorted: &[(f64, i64)], fraction: f64, is_discrete: bool) -> Option<f64> {
    let &(last, total) = sorted.last()?;
    let at_rank = |rank: f64| {
        let index = sorted.partition_point(|&(_, rows)| rows < rank as i64);
        sorted.get(index).map_or(last, |own| own.0)
    };
    if is_discrete {
        return Some(at_rank((total as f64 * fraction).ceil()));
    }
    let position = (total - 1) as f64 * fraction;
    let (below, above) = (position.floor(), position.ceil());
    let (low, high) = (at_rank(below + 1.0), at_rank(above + 1.0));
    Some(match compare(&low, &high).is_eq() {
        true => low,
        false => low + (position - below) * (high - low),
    })
}

fn approximate(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(2..=3)?;
    let value = number_or(&arguments, 0, is_time_or_interval)?;
    let fractions = Fractions::read(&arguments, 1)?;
    let accuracy = match arguments.len() {
        3 => integer_within(&arguments, 2, 1..=i32::MAX.into())?,
        _ => 10_000,
    };
    let (element, settings) = (value.data_type.clone(), arguments.settings.clone());
    let name = format!("percentile_approx[{:?}, {accuracy}]", fractions.all);
    let (result, value) = (fractions.result_type(&element), to_doubles(value, &settings)?);
    let fold = Approximate { fractions, error: 1.0 / accuracy as f64, element, settings };
    call(name, vec![value], result, folded(fold))
}

struct Approximate {
    fractions: Fractions,
    error: f64,
    element: Type,
    settings: Settings,
}

impl Fold for Approximate {
    type State = Summary;

    const HEAP_SIZE: Option<fn(&Summary) -> usize> = Some(Summary::heap_size);

    fn state_types(&self) -> Vec<Type> {
        Summary::column_types()
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let values = arguments[0].as_primitive::<Float64Type>();
        targets.each(values.nulls(), |summary, row| summary.insert(values.value(row), self.error));
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        targets.each(None, |summary, row| summary.merge(states, row, self.error));
        Ok(())
    }

    fn save(&self, states: Vec<Summary>) -> Result<Vec<ArrayRef>> {
        Summary::columns(&states)
    }

    fn finish(&self, states: Vec<Summary>) -> Result<ArrayRef> {
        let groups = states.into_iter().map(|own| own.quantiles(&self.fractions.all, self.error));
        self.fractions.results(groups.collect(), &self.element, &self.settings)
    }
}
