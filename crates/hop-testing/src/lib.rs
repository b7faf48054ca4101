//! Hop's data sets and pipeline unit tests.
