//! Databases and message streams as the tables of SQL.

mod jdbc;
mod options;
mod values;

pub use jdbc::JdbcTable;
pub use options::Options;
