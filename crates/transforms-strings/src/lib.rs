//! Hop transforms that work on text.
