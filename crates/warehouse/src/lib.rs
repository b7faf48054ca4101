//! Databases, tables and views, and the statements of `penstock sql`.
