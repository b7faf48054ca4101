//! Hop transforms that read, write and list files.

mod file_system;
pub mod input_files;
mod output_names;
mod parquet;
mod result_files;
mod schema_definition;
mod schema_mapping;
mod text_input;
mod text_output;
mod tokens;

use penstock_hop_pipeline::Plugin;

pub use output_names::{Claims, NameSuffix, start_time};
pub use result_files::ResultFiles;
pub use schema_definition::{FieldDefinition, SchemaDefinition};

/// The parts from which other crates build transforms that read and write text.
pub mod text {
    pub use crate::text_input::chunk_bytes;
    pub use crate::text_input::columns::Conversion;
    pub use crate::text_input::fit::{FitCheck, Widths};
    pub use crate::text_output::lines::{bytes_of, join};
}

pub fn transforms() -> Vec<Plugin> {
    [
        &[Plugin::new::<text_output::TextFileOutput>(&["TextFileOutput"])],
        file_system::TRANSFORMS,
        parquet::TRANSFORMS,
        schema_mapping::TRANSFORMS,
        text_input::TRANSFORMS,
        tokens::TRANSFORMS,
    ]
    .concat()
}
