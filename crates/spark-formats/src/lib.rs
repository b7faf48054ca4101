//! CSV, JSON and Parquet as Spark reads them: tables of files, and functions.

use penstock_spark_values::Function;

pub fn functions() -> Vec<Function> {
    Vec::new()
}
