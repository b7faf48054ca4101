//! Sources that read files.

mod parquet;
mod records;
mod statistics;
mod text;

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use penstock_core::{Code, Error, FilePart, NodeContext, Result, Shard};
use penstock_spark_values::{Column, Datum, Expr, Field, Rows, Value};
use penstock_sql_plan::ScanRequest;

pub use self::parquet::{ParquetSource, infer_parquet, parquet_scan};
pub use self::records::{Layout, Records, unpack, without_codec};
pub use self::text::{Decoder, TextSource};

/// A file to be read. Scans of text use it too.
#[derive(Clone, Debug)]
pub struct ParquetPart {
    pub path: String,
    pub size: u64,
    /// The fields, by index, that are not read from the file and have one value in all its rows.
    pub constants: Vec<(usize, Value)>,
}

impl ParquetPart {
    fn constant(&self, field: usize) -> Option<&Value> {
        self.constants.iter().find(|(index, _)| *index == field).map(|(_, value)| value)
    }
}

/// What to read, in any format.
pub struct Scan {
    files: Vec<Arc<ParquetPart>>,
    fields: Vec<Field>,
    request: Arc<ScanRequest>,
    /// A constant struct whose last field counts the rows of its file.
    numbered: Option<usize>,
    shard: Option<Shard>,
    pub ignores_missing: bool,
    /// Shown when the reading starts.
    pub warnings: Vec<Error>,
}

impl Scan {
    /// Leaves out the files whose constants fail a filter.
    pub fn new(
        files: Vec<ParquetPart>,
        fields: &[Field],
        request: &ScanRequest,
        numbered: Option<usize>,
    ) -> Self {
        let columns = request.columns.iter().filter(|(index, _)| Some(*index) != numbered);
        let columns: Vec<_> = columns.collect();
        let may_pass = |file: &ParquetPart| {
            !request.filters.iter().any(|filter| rules_out(filter, file, &columns) == Some(true))
        };
        Self {
            files: files.into_iter().filter(may_pass).map(Arc::new).collect(),
            fields: fields.to_vec(),
            request: Arc::new(request.clone()),
            numbered,
            shard: None,
            ignores_missing: false,
            warnings: Vec::new(),
        }
    }

    /// The files in order, each with its part if only that is read.
    fn start(&mut self, cx: &NodeContext) -> Result<Vec<(Arc<ParquetPart>, Option<FilePart>)>> {
        let is_first = |part: &FilePart| {
            part.start == 0 && self.files.first().is_some_and(|file| file.path == part.name)
        };
        if self.shard.as_ref().is_none_or(|shard| shard.iter().any(is_first)) {
            self.warnings.drain(..).for_each(|warning| cx.warn(warning));
        }
        let Some(shard) = self.shard.take() else {
            return Ok(self.files.drain(..).map(|file| (file, None)).collect());
        };
        let files: HashMap<_, _> = self.files.iter().map(|file| (&file.path, file)).collect();
        let find = |part: FilePart| match files.get(&part.name) {
            Some(&file) => Ok((file.clone(), Some(part))),
            None => Err(Error::internal(format!("{} is not a file of this table", part.name))),
        };
        shard.into_iter().map(find).collect()
    }

    /// What opening a file gave, or nothing if the file is gone and may be.
    fn opened<T>(&self, file: Result<T>) -> Result<Option<T>> {
        match file {
            Err(error) if error.code == Code::MissingFile && self.ignores_missing => Ok(None),
            Err(error) if error.code == Code::MissingFile => {
                Err(error.condition("FAILED_READ_FILE.FILE_NOT_EXIST"))
            }
            other => other.map(Some),
        }
    }
}

/// `None` unless the filter reads only constants of the file, and does not fail.
fn rules_out(filter: &Expr, file: &ParquetPart, columns: &[&(usize, Column)]) -> Option<bool> {
    if file.constants.is_empty() || filter.is_volatile() {
        return None;
    }
    let mut row = Rows::single();
    for id in filter.columns() {
        let (index, column) = columns.iter().find(|(_, column)| column.id == id)?;
        row = row.with([(id, Value::array([file.constant(*index)?], &column.data_type).ok()?)]);
    }
    Some(filter.evaluate(&row).ok()?.value(&filter.data_type, 0) != Value::Boolean(true))
}

/// The requested columns of `len` rows. `read` gives each that is not a constant, in their order.
fn assemble(
    request: &ScanRequest,
    file: &ParquetPart,
    len: usize,
    read: &mut dyn Iterator<Item = ArrayRef>,
) -> Result<Vec<ArrayRef>> {
    let column = |(index, column): &(usize, Column)| match file.constant(*index) {
        Some(value) => Datum::Constant(Value::array([value], &column.data_type)?).array(len),
        None => read.next().ok_or_else(|| Error::internal("a column was not read")),
    };
    request.columns.iter().map(column).collect()
}

/// The requested fields that are within `file`.
fn stored_fields(request: &ScanRequest, file: &ParquetPart) -> Vec<usize> {
    let all = request.columns.iter().map(|(index, _)| *index);
    all.filter(|&index| file.constant(index).is_none()).collect()
}
