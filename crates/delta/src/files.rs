//! Some of a table's files, as a query reads them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use penstock_core::{Result, Source};
use penstock_spark_formats::{ParquetPart, parquet_scan};
use penstock_spark_values::{Field, Value};
use penstock_sql_plan::{ScanRequest, Table};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use crate::{Definition, HIDDEN_PREFIX, partition, skipping};

/// Stands in for a file's statistics in an estimate of its rows.
const USUAL_ROW_BYTES: u64 = 50;

/// As the log describes it.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DataFile {
    /// A URI, usually relative to the table.
    pub path: String,
    #[serde(default, deserialize_with = "or_default")]
    pub size: u64,
    /// In milliseconds since 1970.
    #[serde(default)]
    pub modification_time: i64,
    #[serde(default, deserialize_with = "or_default")]
    pub partition_values: BTreeMap<String, Option<String>>,
    /// In JSON.
    pub stats: Option<String>,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl DataFile {
    pub fn rows(&self) -> Option<u64> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Count {
            num_records: u64,
        }
        serde_json::from_str(self.stats.as_ref()?).ok().map(|count: Count| count.num_records)
    }

    /// Where it is, for a table at `location`.
    pub fn place(&self, location: &Path) -> PathBuf {
        let decoded = percent_decode_str(&self.path).decode_utf8_lossy();
        match Url::parse(&self.path) {
            Ok(url) => url.to_file_path().unwrap_or_else(|()| decoded.as_ref().into()),
            Err(_) => location.join(&*decoded),
        }
    }
}

/// A worker can read it without the log.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct TableFiles {
    pub name: String,
    pub location: PathBuf,
    pub fields: Vec<Field>,
    pub partition_columns: Vec<String>,
    pub files: Vec<DataFile>,
}

impl TableFiles {
    /// Without files, the table need not exist.
    pub fn new(name: &str, location: &Path, definition: &Definition, files: Vec<DataFile>) -> Self {
        let (fields, partition_columns) =
            (definition.fields(), definition.partition_columns.clone());
        Self {
            name: name.to_owned(),
            location: location.to_owned(),
            fields,
            partition_columns,
            files,
        }
    }

    /// The values of a file's partition columns, each with its index.
    pub(crate) fn constants(&self, file: &DataFile) -> Result<Vec<(usize, Value)>> {
        let mut constants = Vec::new();
        for (index, field) in self.fields.iter().enumerate() {
            let name = &field.name;
            if self.partition_columns.contains(name) || file.partition_values.contains_key(name) {
                let text = file.partition_values.get(&field.name).and_then(Option::as_deref);
                let value = partition::parse(text, &field.data_type);
                constants.push((index, value.map_err(|error| error.context(&file.path))?));
            }
        }
        Ok(constants)
    }

    fn part(&self, file: &DataFile) -> Result<ParquetPart> {
        let path = file.place(&self.location).to_string_lossy().into_owned();
        Ok(ParquetPart { path, size: file.size, constants: self.constants(file)? })
    }
}

impl Table for TableFiles {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn hidden_fields(&self) -> usize {
        self.fields.iter().rev().take_while(|field| field.name.starts_with(HIDDEN_PREFIX)).count()
    }

    fn estimated_rows(&self) -> u64 {
        let rows = self.files.iter().map(|file| file.rows().unwrap_or(file.size / USUAL_ROW_BYTES));
        rows.fold(0, u64::saturating_add)
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        let wanted =
            self.files.iter().filter(|file| skipping::may_match(file, &self.fields, request));
        let parts = wanted.map(|file| self.part(file)).collect::<Result<_>>()?;
        parquet_scan(parts, &self.fields, request)
    }
}
