//! Hop transforms that run scripts, formulas and Java expressions.
