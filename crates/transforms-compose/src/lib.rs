//! Hop transforms that run other pipelines and workflows.

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![]
}
