//! The transforms that read and write Parquet files.

mod first_file;
mod input;
mod output;
mod output_settings;
mod values;

use penstock_hop_pipeline::Plugin;

pub const TRANSFORMS: &[Plugin] = &[
    Plugin::new::<input::ParquetFileInput>(&["ParquetFileInput"]),
    Plugin::new::<output::ParquetFileOutput>(&["ParquetFileOutput"]),
];
