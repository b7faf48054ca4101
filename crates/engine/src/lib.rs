//! Cuts a dataflow into stages and runs them.
