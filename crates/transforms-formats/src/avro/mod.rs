//! The transforms on Avro. A field of type JSON stands for Hop's Avro Record.

mod output;
mod records;

pub use self::output::AvroOutput;
pub use self::records::{AvroDecode, AvroEncode, AvroFileInput};
