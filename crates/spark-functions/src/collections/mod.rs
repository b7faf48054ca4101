//! Arrays, maps, structs, lambdas and generators.

mod arrange;
mod binding;
mod comparator;
mod construct;
mod generators;
mod lambdas;
mod lists;
mod maps;
mod reduce;
mod search;
mod sequence;
mod sets;

use penstock_spark_values::Function;

pub fn functions() -> Vec<Function> {
    let families = [
        arrange::functions,
        construct::functions,
        generators::functions,
        lambdas::functions,
        maps::functions,
        reduce::functions,
        search::functions,
        sequence::functions,
        sets::functions,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}
