//! Databases, tables and views, and the statements of `penstock sql`.
//!
//! A [`Warehouse`] is the folder. [`Tables`] answers the analyser from it, and a [`Session`] runs
//! statements on it.

mod bindings;
mod compaction;
mod declared;
mod names;
mod session;
mod stored;
mod tables;
mod warehouse;

pub use bindings::{BINDINGS_VARIABLE, Bindings, BoundInput, Pin};
pub use compaction::compact;
pub use declared::{definition_of, refuse_unsupported};
pub use names::{CATALOG, DEFAULT_DATABASE, TableName, check_catalog, database_of};
pub use session::Session;
pub use stored::{Database, DatabaseTable, FilesTable, Stored, StoredView};
pub use tables::{Contents, Found, Tables, absolute_location, travel};
pub use warehouse::{Entry, Warehouse, project_around};
