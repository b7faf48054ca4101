//! Parquet files, read in slices and written in row groups, both on all cores.

mod origin;
mod read;
mod write;

pub use self::read::{Annotation, ParquetColumn, ParquetFile, Slice, Statistics};
pub use self::write::{Codec, ParquetWriter, WriteOptions, unwritable};
