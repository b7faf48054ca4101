//! `penstock ui`: the routes by which the console reads, edits and runs a project.
//!
//! This process only reads and writes definitions. Whatever plans or runs one is a child process,
//! which may hang or crash, and ends when its socket closes.

mod access;
pub mod answers;
mod api;
mod documents;
mod folder;
pub mod protocol;
mod runs;
mod tags;
mod task;

use std::path::PathBuf;

use parking_lot::Mutex;

pub use api::endpoints;
pub use folder::FileKind;

pub struct Configuration {
    /// This binary.
    pub program: PathBuf,
    /// Canonical. No file outside it is served.
    pub root: PathBuf,
    /// Hop's lifecycle environment, unless a request names another.
    pub environment: Option<String>,
    pub plugins: fn() -> answers::Plugins,
}

pub struct Studio {
    configuration: Configuration,
    keys: access::Keys,
    runs: runs::Runs,
    questions: task::Questions,
    /// Held from the look at a file's revision until it is replaced.
    saving: Mutex<()>,
}

impl Studio {
    pub fn new(configuration: Configuration) -> Self {
        let (keys, runs, questions, saving) = Default::default();
        Self { configuration, keys, runs, questions, saving }
    }
}
