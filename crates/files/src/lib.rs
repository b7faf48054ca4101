//! Reads and writes files in the formats that users bring.

pub mod charset;
pub mod compression;
pub mod file_set;
pub mod parquet;
pub mod text;
