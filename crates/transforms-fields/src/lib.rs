//! Hop transforms that generate rows and compute fields.

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![]
}
