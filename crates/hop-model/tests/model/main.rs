//! Tests of the crate's public interface, in one binary.

mod files;
mod injection;
mod project;
mod settings;
mod variables;
