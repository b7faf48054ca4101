//! Hop transforms that read and write Delta tables.

mod input;
mod output;
mod place;
mod reprocess;
mod values;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<input::DeltaInput>(&["DeltaInput"]),
        Plugin::new::<output::DeltaOutput>(&["DeltaOutput"]),
    ]
}
