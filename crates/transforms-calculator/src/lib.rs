//! The Calculator transform and its functions.

mod calculator;
mod checksum;
mod function;
mod functions;
mod kernel;
mod program;
mod rows;
pub mod text;

pub use checksum::{Checksum, Hasher};
use penstock_hop_pipeline::Plugin;

pub fn transforms() -> Vec<Plugin> {
    vec![Plugin::new::<calculator::Calculator>(&["Calculator"])]
}
