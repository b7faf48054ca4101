//! The analyser's catalog. It gives one answer to each question, however often that is asked.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Error, Result, is_url, quoted};
use penstock_delta::{Snapshot, TableFiles};
use penstock_spark_formats::{Declared, FileSet, Format};
use penstock_spark_values::{CastMode, Expr, Field, Settings, Type, cast};
use penstock_sql_analysis::{Answer, Catalog, FilesRequest, RelationRequest, TimeTravel};
use penstock_sql_connectors::{JdbcTable, Stream};
use penstock_sql_plan::Table;
use serde::{Deserialize, Serialize};

use crate::warehouse::delta_at;
use crate::{Entry, StoredView, TableName, Warehouse};

/// Rows that are fixed, and that a worker can read without the warehouse.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Contents {
    Delta(TableFiles),
    Files(FileSet),
    Jdbc(JdbcTable),
    Stream(Stream),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Found {
    Contents(Contents),
    View(StoredView),
    /// With the names that might be meant.
    Missing(Vec<String>),
}

/// It reads a stream as a batch of all its rows. Make a new one to see newer versions.
pub struct Tables {
    warehouse: Warehouse,
    answers: Mutex<BTreeMap<String, Found>>,
}

impl Contents {
    pub fn table(self, settings: &Settings) -> Result<Arc<dyn Table>> {
        match self {
            Self::Delta(files) => Ok(Arc::new(files)),
            Self::Files(files) => files.table(settings),
            Self::Stream(stream) => Ok(Arc::new(stream)),
            Self::Jdbc(table) => table.table(settings),
        }
    }

    /// What ``format.`path` `` or `read_files` names now. `seen` is as in [`Declared`].
    pub fn of_files(request: &FilesRequest<'_>, seen: &[Field]) -> Result<Self> {
        let FilesRequest { path, options, settings, as_of, .. } = request;
        if let Some(function) = request.format.filter(|own| Stream::key(own, options).is_some()) {
            return Stream::describe(function, options, request.is_streaming).map(Self::Stream);
        }
        let (location, all) = (absolute_location(path)?, options.iter().cloned().collect());
        if request.format == Some("delta") {
            let snapshot = delta_at(Path::new(&location))?;
            let snapshot = travel(snapshot, as_of.clone(), options, settings)?;
            return Ok(Self::Delta(snapshot.table(&format!("delta.`{path}`"))));
        }
        refuse_time_travel(as_of, path)?;
        Ok(Self::Files(match request.format {
            None => FileSet::read_files(&location, all, seen, settings)?,
            Some(name) => {
                let declared = Declared { seen: seen.to_vec(), ..Declared::default() };
                FileSet::list(&location, format_named(name)?, all, &declared, settings)?
            }
        }))
    }
}

impl Found {
    /// What a name stands for now.
    pub fn in_warehouse(warehouse: &Warehouse, request: &RelationRequest<'_>) -> Result<Self> {
        let RelationRequest { name, settings, as_of, options, .. } = request;
        let missing = || warehouse.known_names(&settings.database).map(Self::Missing);
        let Ok(name) = TableName::resolve(&name.parts, &settings.database) else {
            return missing();
        };
        match warehouse.entry(&name)? {
            None => missing(),
            Some(Entry::Delta { snapshot, .. }) => {
                let snapshot = travel(snapshot, as_of.clone(), options, settings)?;
                Ok(Self::Contents(Contents::Delta(snapshot.table(&name.to_string()))))
            }
            Some(Entry::Files(table)) => {
                refuse_time_travel(as_of, &name.to_string())?;
                Ok(Self::Contents(Contents::Files(table.list(options, settings)?)))
            }
            Some(Entry::Jdbc(table)) => refuse_time_travel(as_of, &name.to_string())
                .map(|()| Self::Contents(Contents::Jdbc(table.source))),
            Some(Entry::View(view)) => {
                refuse_time_travel(as_of, &name.to_string()).map(|()| Self::View(view))
            }
        }
    }

    pub fn answer(self, request: &RelationRequest<'_>) -> Result<Answer> {
        let settings = request.settings;
        let name = || TableName::resolve(&request.name.parts, &settings.database);
        Ok(match self {
            Self::Contents(own) => {
                Answer::Table { name: name()?.parts(), table: own.table(settings)? }
            }
            Self::View(view) => Answer::View(Box::new(view.view(&name()?, settings.now)?)),
            Self::Missing(similar) => Answer::Missing(similar),
        })
    }
}

impl Tables {
    pub fn new(warehouse: Warehouse) -> Self {
        Self { warehouse, answers: Mutex::default() }
    }

    fn recall(&self, key: String, find: impl FnOnce(&Warehouse) -> Result<Found>) -> Result<Found> {
        let mut answers = self.answers.lock();
        if let Some(found) = answers.get(&key) {
            return Ok(found.clone());
        }
        let found = find(&self.warehouse)?;
        Ok(answers.entry(key).or_insert(found).clone())
    }
}

impl Catalog for Tables {
    fn relation(&self, request: &RelationRequest<'_>) -> Result<Answer> {
        let RelationRequest { name, settings, as_of, options, .. } = request;
        let name = TableName::resolve(&name.parts, &settings.database)
            .map_or_else(|_| name.to_string(), |name| name.to_string());
        let key = format!("{name} {as_of:?} {options:?}");
        self.recall(key, |warehouse| Found::in_warehouse(warehouse, request))?.answer(request)
    }

    fn files(&self, request: &FilesRequest<'_>) -> Result<Arc<dyn Table>> {
        let FilesRequest { format, path, options, as_of, .. } = request;
        let key = format!("{format:?} {path:?} {as_of:?} {options:?}");
        match self.recall(key, |_| Contents::of_files(request, &[]).map(Found::Contents))? {
            Found::Contents(contents) => contents.table(request.settings),
            _ => Err(Error::internal("a path stands for no files")),
        }
    }
}

/// A URL as it is, and a path or a `file:` URI as an absolute path.
pub fn absolute_location(location: &str) -> Result<String> {
    let path = location.strip_prefix("file://").or(location.strip_prefix("file:"));
    let path = Path::new(path.unwrap_or(location));
    if is_url(path) {
        return Ok(location.to_owned());
    }
    let absolute = std::path::absolute(path).map_err(|_| {
        Error::invalid("a location cannot be empty").condition("INVALID_EMPTY_LOCATION")
    })?;
    Ok(absolute.to_string_lossy().into_owned())
}

pub(crate) fn format_named(name: &str) -> Result<Format> {
    Format::named(name).ok_or_else(|| {
        Error::unsupported(format!("the format {name}"))
            .hint("use delta, parquet, csv, json, text, avro, excel, xml or jdbc")
    })
}

fn refuse_time_travel(as_of: &Option<TimeTravel>, name: &str) -> Result<()> {
    let Some(_) = as_of else { return Ok(()) };
    let error = Error::invalid(format!("{name} is no Delta table, so it has no earlier versions"));
    Err(error.condition("UNSUPPORTED_FEATURE.TIME_TRAVEL"))
}

/// The version that `AS OF` or an option asks for.
pub fn travel(
    newest: Snapshot,
    mut as_of: Option<TimeTravel>,
    options: &[(String, String)],
    settings: &Settings,
) -> Result<Snapshot> {
    for (key, value) in options {
        let asked = match key.to_lowercase().as_str() {
            "versionasof" => TimeTravel::Version(value.clone()),
            "timestampasof" => {
                let time = cast(Expr::string(value), &Type::Timestamp, CastMode::Try, settings)?;
                let time = time.constant()?.and_then(|time| time.as_integer());
                let invalid = || Error::invalid(format!("{} is no timestamp", quoted(value)));
                TimeTravel::Timestamp(time.ok_or_else(invalid)?)
            }
            "maxfilespertrigger" | "maxbytespertrigger" => continue,
            _ => return Err(Error::unsupported(format!("the option {key} of a Delta table"))),
        };
        if as_of.replace(asked).is_some() {
            let error = Error::invalid("a table is read at one version or time, not at two");
            return Err(error.condition("MULTIPLE_TIME_TRAVEL_SPEC"));
        }
    }
    match as_of {
        None => Ok(newest),
        Some(TimeTravel::Timestamp(time)) => newest.at_time(time),
        Some(TimeTravel::Version(text)) => newest.at_version(text.parse().map_err(|_| {
            Error::invalid(format!("{} is no version: those count from 0", quoted(&text)))
        })?),
    }
}
