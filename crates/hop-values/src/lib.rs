//! Hop's value types, conversions and comparisons over Arrow arrays.
