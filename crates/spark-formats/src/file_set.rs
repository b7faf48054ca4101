//! Files that have been listed, with all that it takes to read them.

use penstock_core::{Error, Result};
use penstock_spark_values::{Field, Settings, Type};
use serde::{Deserialize, Serialize};

use crate::csv::Csv;
use crate::documents::Documents;
use crate::doubts::explained;
use crate::json::Json;
use crate::listing::{self, Partitioning};
use crate::scan::{self, Decoder};
use crate::text::Text;
use crate::{Doubts, Options, schema};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Json,
    Parquet,
    Text,
    Avro,
    Excel,
    Xml,
}

impl Format {
    /// Ignores letter case.
    pub fn named(name: &str) -> Option<Self> {
        let all =
            [Self::Csv, Self::Json, Self::Parquet, Self::Text, Self::Avro, Self::Excel, Self::Xml];
        all.into_iter().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Parquet => "parquet",
            Self::Text => "text",
            Self::Avro => "avro",
            Self::Excel => "excel",
            Self::Xml => "xml",
        }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct ListedFile {
    /// An absolute path, or a URL.
    pub path: String,
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
    /// The columns and values that its folders are named by. The file may have such a column too.
    pub partition: Vec<(String, Option<String>)>,
}

/// The columns that a table's definition gives. Without any, they are inferred from the files.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// With the partition columns, wherever they stand.
    pub fields: Vec<Field>,
    /// Folders named `column=value` make partition columns even if they are not listed here.
    pub partitioned_by: Vec<String>,
    /// What a stream's earlier files had. Inference starts from it, as those files may be gone.
    pub seen: Vec<Field>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct FileSet {
    pub location: String,
    pub format: Format,
    pub options: Options,
    /// The columns within the files, and then the partition columns.
    pub fields: Vec<Field>,
    /// How many of the last fields are partition columns.
    pub partition_columns: usize,
    /// A file that is left out, as it is in a folder that is not searched.
    pub passed_over: Option<String>,
    #[serde(default)]
    pub doubts: Doubts,
    /// Whether the columns were given, so that each file should have them.
    #[serde(default)]
    pub is_declared: bool,
    /// In the order of their paths. Those that are not wanted may be removed.
    pub files: Vec<ListedFile>,
}

impl FileSet {
    /// Lists a file, a folder or a glob, and checks the options. With declared columns no file is
    /// opened, and there need be none. A `location` that does not exist is `PATH_NOT_FOUND`, with
    /// the code `MissingFile`.
    pub fn list(
        location: &str,
        format: Format,
        options: Options,
        declared: &Declared,
        settings: &Settings,
    ) -> Result<Self> {
        let found = listing::list(location, &options, false, settings)?;
        Self::describe(location, format, options, declared, found, settings)
    }

    /// As [`list`](Self::list) gives it for an empty folder.
    pub fn without_files(
        location: &str,
        format: Format,
        options: Options,
        declared: &Declared,
        settings: &Settings,
    ) -> Result<Self> {
        Self::describe(location, format, options, declared, listing::Listing::default(), settings)
    }

    pub(crate) fn describe(
        location: &str,
        format: Format,
        options: Options,
        declared: &Declared,
        mut found: listing::Listing,
        settings: &Settings,
    ) -> Result<Self> {
        options.refuse_unimplemented()?;
        let mut doubts =
            Doubts { of_files: std::mem::take(&mut found.doubts), ..Doubts::default() };
        let Partitioning { columns, files, passed_over } = found.partition(declared)?;
        let mut set = Self {
            location: location.to_owned(),
            format,
            options,
            fields: Vec::new(),
            partition_columns: 0,
            passed_over,
            doubts: Doubts::default(),
            is_declared: !declared.fields.is_empty(),
            files,
        };
        let is_data = |own: &&Field| schema::find(&columns, &own.name).is_none();
        let data = |fields: &[Field]| fields.iter().filter(is_data).cloned().collect();
        set.fields = match declared.fields.as_slice() {
            [] => set.infer(data(&declared.seen), settings, &mut doubts)?,
            fields => data(fields),
        };
        set.doubts = doubts;
        for column in columns {
            match schema::find(&set.fields, &column.name) {
                Some(index) => set.fields[index].data_type = column.data_type,
                None => {
                    set.fields.push(column);
                    set.partition_columns += 1;
                }
            }
        }
        schema::refuse_duplicates(&set.fields)?;
        set.decoder(settings)?;
        Ok(set)
    }

    /// One for each option that its format does not have.
    pub fn unknown_options(&self) -> Vec<Error> {
        self.options.unknown(self.format)
    }

    pub(crate) fn data_fields(&self) -> &[Field] {
        &self.fields[..self.fields.len().saturating_sub(self.partition_columns)]
    }

    /// Parquet has none.
    pub(crate) fn decoder(&self, settings: &Settings) -> Result<Option<Box<dyn Decoder>>> {
        let (options, fields) = (&self.options, self.data_fields());
        Ok(Some(match self.format {
            Format::Csv => Csv::new(options, settings)?.decoder(fields, settings)?,
            Format::Json => Box::new(Json::new(options, settings)?.reader(fields)?),
            Format::Text => Box::new(Text::new(options, fields)?),
            Format::Parquet => return Ok(None),
            Format::Avro | Format::Excel | Format::Xml => {
                let documents = Documents::new(self.format, options, fields)?
                    .expecting(if self.is_declared { fields } else { &[] });
                let json = Json::new(&options.for_converted_records(), settings)?;
                Box::new(json.of_documents(documents).reader(fields)?)
            }
        }))
    }

    fn infer(
        &self,
        seen: Vec<Field>,
        settings: &Settings,
        doubts: &mut Doubts,
    ) -> Result<Vec<Field>> {
        let (options, files) = (&self.options, self.files.as_slice());
        let fields = match self.format {
            Format::Csv => Csv::new(options, settings)?.infer(files, seen, doubts)?,
            Format::Json => Json::new(options, settings)?.infer(files, &seen)?,
            Format::Parquet => {
                let found = scan::infer_parquet(files, options.flag("mergeSchema", false)?)?;
                let gone = seen.into_iter().filter(|own| schema::find(&found, &own.name).is_none());
                found.iter().cloned().chain(gone).collect()
            }
            Format::Text => vec![Field::new("value", Type::String)],
            Format::Avro | Format::Excel | Format::Xml => {
                Documents::new(self.format, options, &[])?.infer(files, seen, doubts)?
            }
        };
        if !fields.is_empty() {
            return Ok(fields);
        }
        let message = format!("{} holds no data to infer the columns from", self.location);
        let hint = match &self.passed_over {
            Some(file) => format!("set recursiveFileLookup to true to read files such as {file}"),
            None => "check the path, or give the columns, as with schema => 'id INT'".to_owned(),
        };
        let error = Error::invalid(message).condition("UNABLE_TO_INFER_SCHEMA").hint(hint);
        Err(explained(error, doubts.of_files.first()))
    }
}
