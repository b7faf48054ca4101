//! Delta tables on a local disk.
//!
//! A [`Snapshot`] is a table at one version, and [`TableFiles`] is what a query reads of it. To
//! change a table, run a [`Writer`]'s node and then hand the writer to a [`Commit`].

mod changes;
mod commit;
mod definition;
mod durable;
mod feed;
mod files;
mod log;
mod partition;
mod protocol;
mod rollback;
mod schema;
mod skipping;
mod snapshot;
#[cfg(test)]
mod tests;
mod vacuum;
mod write;

pub use changes::Changes;
pub use commit::{Commit, Remove};
pub use definition::{Definition, HIDDEN_PREFIX, Length, TableColumn};
pub use durable::{create_file, create_folder, replace_file};
pub use files::{DataFile, TableFiles};
pub use log::{HistoryEntry, Stamp, stamp};
pub use rollback::CommitSummary;
pub use snapshot::{Snapshot, is_table};
pub use write::{Sink, Writer};
