//! Hop's functions of single texts, shared by the Calculator, the string transforms and scripts.
//!
//! Those that rewrite a text append the result to a buffer.

mod coding;
mod columns;
mod distance;
mod entities;
mod escape;
mod letters;
mod phonetic;

pub use coding::*;
pub use columns::*;
pub use distance::*;
pub use escape::*;
pub use letters::*;
pub use phonetic::Phonetic;

/// Appends a rewritten text to a buffer.
pub type Edit = fn(&str, &mut String);
