use penstock_spark_values::Function;

pub fn functions() -> Vec<Function> {
    Vec::new()
}
