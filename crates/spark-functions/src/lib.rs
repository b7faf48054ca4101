//! Spark's scalar and generator functions. Each family lists its own in `functions()`.

mod collections;
mod general;
mod text;

use penstock_spark_values::Function;

pub fn functions() -> impl Iterator<Item = Function> {
    [collections::functions, general::functions, text::functions]
        .into_iter()
        .flat_map(|family| family())
}
