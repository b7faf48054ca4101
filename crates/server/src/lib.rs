//! `penstock serve`: the routes, the scheduler's clock and the processes of jobs.

mod api;
mod backup;
mod catalogs;
mod folder;
mod housekeeping;
mod inspect;
mod jobs;
pub mod package;
mod server;
mod supervisor;

pub use api::endpoints;
pub use backup::restore;
pub use folder::DataFolder;
pub use server::{Configuration, Server};
