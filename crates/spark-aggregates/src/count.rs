//! count, count_if and regr_count.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Int64Type;
use penstock_core::Result;
use penstock_spark_values::{ExprKind, Function, Type};

use crate::binding::{aggregate, call};
use crate::fold::{Fold, Targets, folded, nulls_of};

pub fn functions() -> Vec<Function> {
    vec![
        aggregate(&["count"], |arguments| {
            arguments.expect(1..=usize::MAX)?;
            let mut values = arguments.exprs()?;
            values.retain(|own| !matches!(&own.kind, ExprKind::Literal(value) if !value.is_null()));
            call("count", values, Type::Long, folded(Count::NotNull))
        }),
        aggregate(&["count_if"], |arguments| {
            call("count_if", arguments.typed(1, &[Type::Boolean])?, Type::Long, folded(Count::True))
        }),
        aggregate(&["regr_count"], |arguments| {
            arguments.expect(2..=2)?;
            let pair = (0..2).map(|index| arguments.numeric(index));
            call("count", pair.collect::<Result<_>>()?, Type::Long, folded(Count::NotNull))
        }),
    ]
}

enum Count {
    NotNull,
    True,
}

impl Fold for Count {
    type State = i64;

    fn state_types(&self) -> Vec<Type> {
        vec![Type::Long]
    }

    fn update(&self, arguments: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let mut skipped = nulls_of(arguments);
        if let Self::True = self {
            let falses = NullBuffer::new(arguments[0].as_boolean().values().clone());
            skipped = NullBuffer::union(skipped.as_ref(), Some(&falses));
        }
        targets.each(skipped.as_ref(), |count, _| *count += 1);
        Ok(())
    }

    fn merge(&self, states: &[ArrayRef], targets: Targets<'_, Self>) -> Result<()> {
        let counts = states[0].as_primitive::<Int64Type>().values();
        targets.each(None, |count, row| *count = count.wrapping_add(counts[row]));
        Ok(())
    }

    fn save(&self, states: Vec<i64>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(states)?])
    }

    fn finish(&self, states: Vec<i64>) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from(states)))
    }
}
