//! Reads delimited and fixed-width text.
//!
//! One thread pulls [`Chunk`]s of whole records from [`Chunks`], and may drop some of the records.
//! Any thread then makes a chunk a [`Table`], and takes its columns as [`Cells`].
//!
//! Text that is quoted in the usual way is indexed by `bitmap`, 64 bytes at a time. All other text
//! goes through `scan`, which defines the syntax; a property test holds the two equal.

mod bitmap;
mod cells;
mod chunk;
mod chunks;
mod decode;
mod dialect;
mod fit;
mod fixed;
mod framing;
pub mod rows;
mod scan;
mod shards;
mod simd;
mod table;
#[cfg(test)]
mod tests;
mod utf8;

pub use cells::Cells;
pub use chunk::{Chunk, Record};
pub use chunks::{Chunks, MAX_RECORD_BYTES};
pub use dialect::Dialect;
pub use fit::{Misfit, doubt_total, header_misfit, misfit};
pub use fixed::{Unit, fixed_cells};
pub use framing::{Framing, line_length};
pub use shards::{Cutter, cut_files};
pub use table::Table;
