//! Hop transforms that join, merge and look up rows.
