//! Java's number and date masks.
