//! Databases and message streams as the tables of SQL.

mod jdbc;
mod options;
mod sinks;
mod streams;
mod values;

pub use jdbc::JdbcTable;
pub use options::Options;
pub use sinks::{Delivery, Sink};
pub use streams::{Rows, Stream};
