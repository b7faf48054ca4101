//! Tables of files as Spark reads them, and the functions of CSV, JSON and variants.

mod csv;
mod documents;
mod doubts;
mod file_set;
mod functions;
mod json;
mod listing;
mod malformed;
mod numbers;
mod options;
mod read_files;
mod scan;
mod schema;
mod table;
mod text;
mod times;
mod variant;

pub use self::doubts::Doubts;
pub use self::file_set::{Declared, FileSet, Format, ListedFile};
pub use self::functions::functions;
pub use self::options::Options;
pub use self::scan::{ParquetPart, parquet_scan};
