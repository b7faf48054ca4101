//! Hop transforms that generate rows and compute fields.
