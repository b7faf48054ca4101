//! A stable sort of any number of rows, on all cores and within `--memory`.
//!
//! Batches are held [`dense`]. What is sorted is one integer for each row, made of its key and
//! its [`address`]; the rows are then gathered in that order. When memory runs out, what is held
//! is written to disk as a sorted run, and the runs are merged at the end.

mod address;
mod dense;
mod gather;
mod keys;
mod memory;
mod merge;
mod packed;
mod partition;
mod prefixed;
mod sorter;

pub use keys::{Key, SortKeys, has_ordinals, ordinals};
pub use memory::{must_hold, try_hold};
pub use sorter::{Piece, Sorter};
