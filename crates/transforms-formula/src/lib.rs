//! Hop transforms that evaluate formulas and Java expressions.

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![]
}
