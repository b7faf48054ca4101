//! Reads and writes files in the formats that users bring.

pub mod backslash;
pub mod charset;
pub mod compression;
pub mod disk;
pub mod file_set;
pub mod ini;
pub mod parquet;
pub mod properties;
pub mod saved;
pub mod text;
