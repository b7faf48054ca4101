//! PostgreSQL, MySQL, MariaDB, SQLite and SQL Server behind one interface. It knows no Hop.
//!
//! Statements have `?` for each value. A statement that the server refuses fails with
//! `Code::BadValue`, and a connection that is refused or lost with `Code::Io`.

mod address;
mod bulk;
mod catalog;
mod connection;
mod datum;
mod dialect;
mod driver;
mod ledger;
pub mod lexer;
mod mysql;
mod postgres;
mod sql_server;
mod sqlite;
mod tls;

pub use address::Address;
pub use bulk::Change;
pub use catalog::{Listed, TableName};
pub use connection::Connection;
pub use datum::{Cells, Column, Datum, Kind, Param, Row, Rows};
pub use dialect::Dialect;
pub use driver::{Interrupt, Take};
pub use tls::{Security, Tls};
