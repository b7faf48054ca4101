//! Spark's aggregate and window functions.
//!
//! An aggregate is built on one of four accumulators. `fold` keeps a state for each group, `pick`
//! one row, `collect` every row, and `tally` the distinct rows with their counts.

mod binding;
mod bits;
mod collect;
mod count;
mod fold;
mod frequent;
mod histogram;
mod hyper_log_log;
mod interner;
mod lists;
mod moments;
mod percentile;
mod pick;
mod quantile_summary;
mod sum;
mod tally;
mod vectors;
mod windows;

use penstock_spark_values::Function;

pub use interner::Interner;
pub use lists::order_by_group;
pub use tally::over_distinct;

pub fn functions() -> Vec<Function> {
    let families = [
        bits::functions,
        collect::functions,
        count::functions,
        frequent::functions,
        histogram::functions,
        hyper_log_log::functions,
        moments::functions,
        percentile::functions,
        pick::functions,
        sum::functions,
        tally::functions,
        vectors::functions,
        windows::functions,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}
