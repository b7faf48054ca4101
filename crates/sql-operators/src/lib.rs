//! Turns a plan into the nodes of a dataflow.

mod builder;
mod demand;
mod generate;
mod join;
mod layout;
mod limit;
mod lower;
mod recursive;
mod rowwise;
mod sort;
mod values;

pub use builder::Builder;
