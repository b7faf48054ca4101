//! Hop transforms that join, merge and look up rows.

mod fitting;
mod java_text;
mod join_rows;
mod merge;
mod merge_join;
mod merge_rows;
mod multiway_merge_join;
mod sorted_merge;
mod stream_lookup;
mod stream_schema;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<join_rows::JoinRows>(&["JoinRows"]),
        Plugin::new::<merge_join::MergeJoin>(&["MergeJoin"]),
        Plugin::new::<merge_rows::MergeRows>(&["MergeRows"]),
        Plugin::new::<multiway_merge_join::MultiwayMergeJoin>(&["MultiwayMergeJoin"]),
        Plugin::new::<sorted_merge::SortedMerge>(&["SortedMerge"]),
        Plugin::new::<sorted_merge::SortedSchemaMerge>(&["SortedSchemaMerge"]),
        Plugin::new::<stream_lookup::StreamLookup>(&["StreamLookup"]),
        Plugin::new::<stream_schema::StreamSchema>(&["StreamSchema"]),
    ]
}
