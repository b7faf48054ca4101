//! Spark SQL and pipeline statements, parsed with their positions.
