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
