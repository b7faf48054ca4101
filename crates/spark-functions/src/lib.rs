//! Spark's scalar and generator functions. Each family lists its own in `functions()`.

mod collections;
mod general;
mod text;

use penstock_core::Result;
use penstock_spark_values::{Arguments, Binder, Expr, Function};

pub fn functions() -> impl Iterator<Item = Function> {
    [collections::functions, general::functions, text::functions]
        .into_iter()
        .flat_map(|family| family())
}

fn scalar(names: &'static [&'static str], bind: fn(Arguments<'_>) -> Result<Expr>) -> Function {
    Function { names, binder: Binder::Scalar(bind) }
}
