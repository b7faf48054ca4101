//! An aggregate call with its DISTINCT and FILTER.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use penstock_core::Result;
use penstock_spark_aggregates::over_distinct;
use penstock_spark_values::{Aggregate, Expr, Field, Rows, Type};
use penstock_sql_plan::Measure;

/// The type of a measure's column in `Phase::States`. Ask before its arguments are replaced.
pub fn state_type(measure: &Measure) -> Type {
    Type::structure(state_fields(&*function_of_values(measure)))
}

pub fn state_fields(function: &dyn Aggregate) -> Vec<Field> {
    let types = function.state_types().into_iter().enumerate();
    types.map(|(index, own)| Field::new(format!("s{index}"), own)).collect()
}

pub fn function_of_values(measure: &Measure) -> Arc<dyn Aggregate> {
    function_of(measure, measure.call.arguments.iter().map(|own| own.data_type.clone()).collect())
}

/// For a measure whose only argument is its state.
pub fn function_of_states(measure: &Measure) -> Arc<dyn Aggregate> {
    // The state of a distinct measure is a list for each argument, and then one of counts.
    let fields: &[Field] = match measure.call.arguments.first().map(|own| &own.data_type) {
        Some(Type::Struct(fields)) => fields.split_last().map_or(&[], |(_, lists)| lists),
        _ => &[],
    };
    let element = |field: &Field| match &field.data_type {
        Type::Array(element) => Some((**element).clone()),
        _ => None,
    };
    function_of(measure, fields.iter().filter_map(element).collect())
}

fn function_of(measure: &Measure, argument_types: Vec<Type>) -> Arc<dyn Aggregate> {
    let function = measure.call.function.clone();
    if measure.is_distinct { over_distinct(function, argument_types) } else { function }
}

/// A measure's arguments, for the rows that pass its filter.
pub struct Selection {
    pub arguments: Vec<ArrayRef>,
    /// Absent if all do.
    pub passed: Option<BooleanBuffer>,
}

impl Selection {
    /// An argument is not evaluated for the other rows, so it cannot fail on them.
    pub fn new(arguments: &[Expr], filter: Option<&Expr>, rows: &Rows) -> Result<Self> {
        let truths = filter.map(|filter| filter.array(rows)).transpose()?;
        let passed = truths.map(|truths| match truths.nulls() {
            Some(nulls) => truths.as_boolean().values() & nulls.inner(),
            None => truths.as_boolean().values().clone(),
        });
        let passed = passed.filter(|passed| passed.count_set_bits() < rows.len());
        let indices =
            passed.as_ref().map(|own| UInt32Array::from_iter_values(own.set_indices_u32()));
        let evaluate = |argument: &Expr| match &indices {
            Some(indices) => argument.array(&rows.take_for(argument, indices)?),
            None => argument.array(rows),
        };
        Ok(Self { arguments: arguments.iter().map(evaluate).collect::<Result<_>>()?, passed })
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Int64Array;
    use penstock_spark_values::{Arguments, Binder, Column, Registry, Settings};

    use super::*;

    #[test]
    fn the_state_of_a_distinct_measure_keeps_its_values_apart() {
        let registry = Registry::new(penstock_spark_aggregates::functions());
        let Some(Binder::Aggregate(bind)) = registry.get("sum") else { panic!("sum is missing") };
        let (value, settings) = (Column::new("x", Type::Long).expr(), Settings::new(0));
        let call = bind(Arguments::new("sum", vec![value], &settings)).unwrap();
        let of_values = Measure { call, is_distinct: true, filter: None };
        let mut of_states = of_values.clone();
        of_states.call.arguments = vec![Column::new("s", state_type(&of_values)).expr()];
        let function = function_of_states(&of_states);
        assert_eq!(Type::structure(state_fields(&*function)), state_type(&of_values));

        let mut total = function.accumulator();
        for values in [vec![1, 20, 1], vec![20, 300, 1]] {
            let mut part = function_of_values(&of_values).accumulator();
            part.update(&[Arc::new(Int64Array::from(values))], &[0; 3], 1).unwrap();
            total.merge(&part.state(1).unwrap(), &[0], 1).unwrap();
        }
        assert_eq!(total.finish(1).unwrap().as_ref(), &Int64Array::from(vec![321]) as &dyn Array);
    }
}
