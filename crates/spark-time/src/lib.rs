//! Spark's date and time patterns and functions.

use penstock_spark_values::Function;

pub fn functions() -> Vec<Function> {
    Vec::new()
}
