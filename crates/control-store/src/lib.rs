//! The control plane's SQLite database. Each method of [`Records`] is part of one transaction.

mod catalogs;
mod definitions;
mod journal;
mod records;
mod retention;
mod runs;
mod store;
mod tokens;

pub use journal::Answer;
pub use records::{Entity, Page, Paging, Records};
pub use runs::{JobFilter, JobSummary, Submission};
pub use store::Store;
