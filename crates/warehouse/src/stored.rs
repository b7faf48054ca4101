//! What the warehouse keeps in JSON files of its own.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Code, Error, Result};
use penstock_delta::Definition;
use penstock_spark_formats::{Declared, FileSet, Format};
use penstock_spark_values::Settings;
use penstock_sql_analysis::View;
use penstock_sql_connectors::JdbcTable;
use penstock_sql_syntax::ast::quote_if_needed;
use penstock_sql_syntax::parse_query;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::TableName;

/// Raise it when an older penstock would misread a file.
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Database {
    pub comment: Option<String>,
    pub properties: BTreeMap<String, String>,
}

/// Any entry but a managed table, which is only its folder.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Stored {
    View(StoredView),
    Files(FilesTable),
    Delta { location: PathBuf },
    Jdbc(DatabaseTable),
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct StoredView {
    pub query: String,
    /// The database and the settings that the query is read under.
    pub database: String,
    pub settings: BTreeMap<String, String>,
    /// What the query called its columns. The view keeps to them when a table gains others.
    pub query_columns: Vec<String>,
    /// Under the view's own names.
    pub definition: Definition,
}

/// A table over one in a database.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct DatabaseTable {
    pub source: JdbcTable,
    pub definition: Definition,
}

/// A table over the files in a folder.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct FilesTable {
    pub location: String,
    pub format: Format,
    pub options: BTreeMap<String, String>,
    pub definition: Definition,
}

impl StoredView {
    /// For a view that does not rename the columns of its query.
    pub fn new(query: &str, settings: &Settings, definition: Definition) -> Self {
        let own = settings.values().iter().filter(|(key, _)| key.starts_with("spark.sql."));
        Self {
            query: query.to_owned(),
            database: settings.database.clone(),
            settings: own.map(|(key, value)| (key.clone(), value.clone())).collect(),
            query_columns: definition.columns.iter().map(|column| column.name.clone()).collect(),
            definition,
        }
    }

    /// For the analyser. `now` is that of the query that reads it.
    pub fn view(&self, name: &TableName, now: i64) -> Result<View> {
        let mut settings = Settings::new(now);
        settings.database.clone_from(&self.database);
        self.settings.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        let own = Vec::from_iter(self.query_columns.iter().map(|own| own.to_lowercase()));
        let text = match own.iter().enumerate().any(|(at, column)| own[..at].contains(column)) {
            true => self.query.clone(),
            false => {
                let columns = Vec::from_iter(self.query_columns.iter().map(|c| quote_if_needed(c)));
                format!(
                    "SELECT __view.{} FROM ({}\n) __view",
                    columns.join(", __view."),
                    self.query
                )
            }
        };
        Ok(View {
            name: name.parts(),
            query: Arc::new(parse_query(&text, &format!("view {name}"))?),
            settings,
            columns: self.definition.columns.iter().map(|column| column.name.clone()).collect(),
            is_temporary: false,
        })
    }
}

impl FilesTable {
    /// Its files as they are now. `options` go before its own. As in Spark, a folder that does not
    /// exist is empty.
    pub fn list(&self, options: &[(String, String)], settings: &Settings) -> Result<FileSet> {
        let all = self.options.iter().chain(options.iter().map(|(key, value)| (key, value)));
        let options = || all.clone().collect();
        let partitioned_by = self.definition.partition_columns.clone();
        let declared =
            Declared { fields: self.definition.fields(), partitioned_by, seen: Vec::new() };
        match FileSet::list(&self.location, self.format, options(), &declared, settings) {
            Err(error) if error.code == Code::MissingFile && !declared.fields.is_empty() => {
                FileSet::without_files(&self.location, self.format, options(), &declared, settings)
            }
            listed => listed,
        }
    }
}

pub fn encode(content: &impl Serialize) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u64,
        #[serde(flatten)]
        content: T,
    }
    let text = serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, content });
    Ok((text.map_err(Error::internal)? + "\n").into_bytes())
}

/// `None` if there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = match std::fs::read_to_string(path) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
            return Ok(None);
        }
        text => text.map_err(|cause| Error::io("read", path, cause))?,
    };
    let damaged = |cause| {
        let error = Error::invalid(format!("{} is damaged: {cause}", path.display()));
        error.hint("delete the file, and create what it described again")
    };
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
    if let Some(version) = json["version"].as_u64().filter(|version| *version > FORMAT_VERSION) {
        let path = path.display();
        let message = format!("{path} has format {version}; this penstock reads {FORMAT_VERSION}");
        return Err(Error::unsupported(message).hint("use a newer penstock"));
    }
    serde_json::from_value(json).map(Some).map_err(damaged)
}
