//! Hop transforms that evaluate formulas and Java expressions.
//!
//! Both languages compile to [`code::Code`]: a flat list of kernels, each of which runs over whole
//! columns. A failure is a value, so a branch that a row does not take cannot fail that row.

mod assignment;
mod cache;
mod code;
mod excel;
mod formula;
mod janino;
mod java;
mod java_filter;
mod scanner;
mod value;
mod workspace;

use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![
        Plugin::new::<formula::Formula>(&["Formula"]),
        Plugin::new::<janino::Janino>(&["Janino"]),
        Plugin::new::<java_filter::JavaFilter>(&["JavaFilter"]),
    ]
}
