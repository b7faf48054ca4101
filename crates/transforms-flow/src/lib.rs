//! Hop transforms that route, hold and check rows.
