//! Turns a plan into the nodes of a dataflow.
