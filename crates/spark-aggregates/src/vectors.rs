//! vector_sum and vector_avg.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::compute::nullif;
use arrow::datatypes::{Float32Type, Int64Type};
use penstock_core::{Error, Result};
use penstock_spark_values::{AggregateCall, Arguments, Function, Type};

use crate::binding::{aggregate, call};
use crate::fold::{Fold, Targets, folded};
use crate::lists::{items, primitive_lists};

pub fn functions() -> Vec<Function> {
    vec![aggregate(&["vector_sum", "vector_avg"], bind)]
}

fn bind(arguments: Arguments<'_>) -> Result<AggregateCall> {
    arguments.expect(1..=1)?;
    let vector = Type::array(Type::Float);
    if arguments.get(0)?.data_type != vector {
        return Err(arguments.mismatch(0, "an array of floats"));
    }
    let fold = Vectors { is_mean: arguments.name == "vector_avg" };
    call(arguments.name, arguments.exprs()?, vector, folded(fold))
}

struct Vectors {
    is_mean: bool,
}

#[derive(Clone, Default)]
struct Combined {
    elements: Vec<f32>,
    count: i64,
}

impl Combined {
    fn add(&mut self, others: &[f32], count: i64, combine: impl Fn(f32, f32) -> f32) -> Result<()> {
        if self.count == 0 {
            self.elements = others.to_vec();
        } else if self.elements.len() == others.len() {
            self.elements
                .iter_mut()
                .zip(others)
                .for_each(|(own, &other)| *own = combine(*own, other));
        } else if count > 0 {
            let message =
                format!("vectors have {} and {} elements", self.elements.len(), others.len());
            return Err(Error::bad_value(message).condition("VECTOR_DIMENSION_MISMATCH"));
        }
        self.count += count;
        Ok(())
    }
}

impl Fold for Vectors {
    type State = Combined;

    const HEAP_SIZE: Option<fn(&Combined) -> usize> = Some(|own| size_of_val(&own.elements[..]));

    fn state_types(&self) -> Vec<Type> {
        vec![Type::array(Type::Float), Type::Long]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let vectors = arguments[0].as_list::<i32>();
        targets.try_each(vectors.nulls(), |state, row| {
            if vectors.value(row).null_count() > 0 {
                return Ok(());
            }
            let share = 1.0 / (state.count + 1) as f32;
            state.add(items::<Float32Type>(&arguments[0], row), 1, |own, other| {
                if self.is_mean { own + (other - own) * share } else { own + other }
            })
        })
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let counts = states[1].as_primitive::<Int64Type>().values();
        targets.try_each(None, |state, row| {
            let total = (state.count + counts[row]) as f32;
            let [left, right] = [state.count, counts[row]].map(|own| own as f32 / total);
            state.add(items::<Float32Type>(&states[0], row), counts[row], |own, other| {
                if self.is_mean { own * left + other * right } else { own + other }
            })
        })
    }

    fn save(&self, states: Vec<Combined>) -> Result<Vec<ArrayRef>> {
        let counts = Int64Array::from_iter_values(states.iter().map(|own| own.count));
        let vectors = primitive_lists::<Float32Type>(states.into_iter().map(|own| own.elements))?;
        Ok(vec![vectors, Arc::new(counts)])
    }

    fn finish(&self, states: Vec<Combined>) -> Result<ArrayRef> {
        let is_empty = states.iter().map(|own| Some(own.count == 0)).collect();
        Ok(nullif(&self.save(states)?[0], &is_empty)?)
    }
}
