//! The options of Parquet File Output.

use schemars::JsonSchema;
use serde::Deserialize;

/// Writes rows to Parquet files, and passes them on. Without rows there is no file.
///
/// A Date or a Timestamp is stored in milliseconds, and a BigNumber as the text that its mask gives.
///
/// # Differences from Hop
///
/// - Files appear when the run succeeds. A failed run leaves the previous files as they were.
/// - A column's name may hold any character, such as a space.
/// - Copies that would overwrite each other's file stop the run.
///
/// # Limits
///
/// - A row group holds between 4 and 64 MB of values, and less where `--memory` is short.
/// - LZO compression, partition fields and a chosen Parquet type are refused.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct ParquetFileOutput {
    /// The path, without the extension.
    pub filename_base: String,
    /// Added to the name after a dot.
    pub filename_ext: String,
    /// Adds the date to the name.
    pub filename_include_date: bool,
    /// Adds the time to the name.
    pub filename_include_time: bool,
    /// Adds the date and time in the format given.
    pub filename_include_datetime: bool,
    /// The mask of the date and time in the name.
    pub filename_datetime_format: String,
    /// Adds the copy number to the name, from `00`.
    pub filename_include_copy: bool,
    /// Splits the rows over files that are numbered from `0001`.
    pub filename_include_split: bool,
    /// How many rows each numbered file takes.
    pub filename_split_size: String,
    /// Creates the file's folder if it is missing.
    pub filename_create_parent_folders: bool,
    /// Gives `.snappy.parquet` in place of `.parquet.snappy`.
    pub filename_compression_before_extension: bool,
    /// `UNCOMPRESSED`, `SNAPPY`, `GZIP`, `BROTLI`, `LZ4`, `LZ4_RAW` or `ZSTD`.
    pub compression_codec: String,
    /// The version of the format: `1.0` or `2.0`.
    pub version: String,
    /// The size of a row group in bytes.
    pub row_group_size: String,
    /// The size of a data page in bytes.
    pub data_page_size: String,
    /// The largest dictionary of a column in bytes.
    pub dictionary_page_size: String,
    /// The fields to write; all of them if there are none.
    #[serde(rename = "fields/field")]
    pub fields: Vec<OutputField>,
    /// Fields whose values name folders. They are refused.
    #[serde(rename = "partition_fields/partition_field")]
    pub partition_fields: Vec<PartitionField>,
}

impl Default for ParquetFileOutput {
    fn default() -> Self {
        Self {
            filename_base: String::new(),
            filename_ext: "parquet".to_owned(),
            filename_include_date: false,
            filename_include_time: false,
            filename_include_datetime: false,
            filename_datetime_format: "yyyyMMdd-HHmmss".to_owned(),
            filename_include_copy: false,
            filename_include_split: false,
            filename_split_size: "1000000".to_owned(),
            filename_create_parent_folders: true,
            filename_compression_before_extension: false,
            compression_codec: "UNCOMPRESSED".to_owned(),
            version: "1.0".to_owned(),
            row_group_size: String::new(),
            data_page_size: String::new(),
            dictionary_page_size: String::new(),
            fields: Vec::new(),
            partition_fields: Vec::new(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OutputField {
    /// The incoming field.
    pub source_field: String,
    /// The column's name in the file; that of the field if it is empty.
    pub target_field: String,
    /// Another type than the field's own. It is refused.
    pub parquet_type: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PartitionField {
    /// The incoming field.
    pub name: String,
}
