//! The nodes that run aggregates, windows, sessions and DISTINCT.
