//! Hop transforms that read and write Delta tables.
