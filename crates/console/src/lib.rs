//! The console's files, which the build script bundles from `console/`.

/// Each file by its path. There are none if npm was missing or failed.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
