//! Hop transforms that sort, group and reshape rows.

mod aggregate;
mod analytic_query;
mod denormaliser;
mod duplicates;
mod flattener;
mod group_by;
mod hashing;
mod keys;
mod memory_group_by;
mod normaliser;
mod runs;
mod sort_rows;
mod summary;
mod unique;
mod unique_by_hash;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<analytic_query::AnalyticQuery>(&["AnalyticQuery"]),
        Plugin::new::<denormaliser::Denormaliser>(&["Denormaliser"]),
        Plugin::new::<flattener::Flattener>(&["Flattener", "Flatterner"]),
        Plugin::new::<group_by::GroupBy>(&["GroupBy"]),
        Plugin::new::<memory_group_by::MemoryGroupBy>(&["MemoryGroupBy"]),
        Plugin::new::<normaliser::Normaliser>(&["Normaliser"]),
        Plugin::new::<sort_rows::SortRows>(&["SortRows"]),
        Plugin::new::<unique::Unique>(&["Unique"]),
        Plugin::new::<unique_by_hash::UniqueRowsByHashSet>(&["UniqueRowsByHashSet"]),
    ]
}
