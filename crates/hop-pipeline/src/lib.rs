//! Turns a Hop pipeline into a dataflow.
