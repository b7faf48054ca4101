//! What flows read, as the warehouse has it.

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::Mutex;
use penstock_core::{Error, Result, is_url};
use penstock_delta::Snapshot;
use penstock_spark_formats::{Declared, FileSet};
use penstock_spark_values::{Field, Settings};
use penstock_sql_analysis::{FilesRequest, RelationRequest};
use penstock_sql_connectors::Stream;
use penstock_warehouse::{Contents, Entry, Found, TableName, Warehouse, absolute_location};
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Input {
    pub found: Found,
    /// For the newest version of a Delta table. A worker does not need it.
    #[serde(skip)]
    pub snapshot: Option<Snapshot>,
    /// It stands for the table's change data feed.
    #[serde(skip)]
    pub is_feed: bool,
    /// It is a layer of a job's input, which only the job moves on.
    #[serde(skip)]
    is_bound: bool,
}

pub(crate) enum Question<'a> {
    /// One of the project's tables.
    Dataset(usize),
    Relation(&'a RelationRequest<'a>),
    Files(&'a FilesRequest<'a>),
}

impl Input {
    pub fn of(snapshot: Snapshot, name: &str) -> Self {
        let found = Found::Contents(Contents::Delta(snapshot.table(name)));
        Self { snapshot: Some(snapshot), ..Self::fixed(found) }
    }

    fn of_table(
        warehouse: &Warehouse,
        snapshot: Snapshot,
        name: &str,
        is_feed: bool,
    ) -> Result<Self> {
        let is_bound =
            warehouse.bindings().is_some_and(|own| own.input_at(snapshot.location()).is_some());
        let table = if is_feed { snapshot.change_feed(name, None)? } else { snapshot.table(name) };
        let found = Found::Contents(Contents::Delta(table));
        Ok(Self { found, snapshot: Some(snapshot), is_feed, is_bound })
    }

    pub fn fixed(found: Found) -> Self {
        Self { found, snapshot: None, is_feed: false, is_bound: false }
    }

    pub fn named(warehouse: &Warehouse, request: &RelationRequest<'_>) -> Result<Self> {
        if request.as_of.is_none()
            && let Some(is_feed) = asks_for_feed(request.options, request.is_streaming)
            && let Ok(name) = TableName::resolve(&request.name.parts, &request.settings.database)
            && let Some(Entry::Delta { snapshot, .. }) = warehouse.entry(&name)?
        {
            return Self::of_table(warehouse, snapshot, &name.to_string(), is_feed);
        }
        Found::in_warehouse(warehouse, request).map(Self::fixed)
    }

    /// A relative path starts at `home`.
    pub fn at_path(
        warehouse: &Warehouse,
        home: &Path,
        request: &FilesRequest<'_>,
        seen: &[Field],
    ) -> Result<Self> {
        let is_whole = is_url(Path::new(request.path)) || request.path.starts_with("file:");
        let path = if is_whole { request.path.into() } else { home.join(request.path) };
        let path = absolute_location(&path.to_string_lossy())?;
        if request.format == Some("delta")
            && request.as_of.is_none()
            && let Some(is_feed) = asks_for_feed(request.options, request.is_streaming)
            && let Some(snapshot) = warehouse.open(Path::new(&path))?
        {
            return Self::of_table(
                warehouse,
                snapshot,
                &format!("delta.`{}`", request.path),
                is_feed,
            );
        }
        let request = FilesRequest { path: &path, as_of: request.as_of.clone(), ..*request };
        Contents::of_files(&request, seen).map(|contents| Self::fixed(Found::Contents(contents)))
    }

    pub fn stream(&self) -> Option<&Stream> {
        match &self.found {
            Found::Contents(Contents::Stream(stream)) => Some(stream),
            _ => None,
        }
    }

    pub fn files(&self) -> Option<&FileSet> {
        match &self.found {
            Found::Contents(Contents::Files(files)) => Some(files),
            _ => None,
        }
    }

    /// It opens no data file.
    fn has_changed(&self, settings: &Settings) -> bool {
        match (&self.snapshot, &self.found) {
            _ if self.is_bound => false,
            (Some(known), _) => !known.refreshed().ok().flatten().is_some_and(|newest| {
                (newest.id(), newest.version()) == (known.id(), known.version())
            }),
            (None, Found::Contents(Contents::Files(known))) => {
                let FileSet { location, format, options, fields, files, .. } = known;
                let declared = Declared { fields: fields.clone(), ..Declared::default() };
                match FileSet::list(location, *format, options.clone(), &declared, settings) {
                    Ok(newest) => newest.files != *files,
                    Err(_) => !files.is_empty(),
                }
            }
            _ => false,
        }
    }
}

/// Gives one answer to each question, so that all flows of a run see the same rows.
#[derive(Default)]
pub(crate) struct Inputs(Mutex<BTreeMap<String, Input>>);

impl Inputs {
    pub fn recall(&self, key: &str, find: impl FnOnce() -> Result<Input>) -> Result<Input> {
        let known = self.0.lock().get(key).cloned();
        let input = known.map_or_else(find, Ok)?;
        Ok(self.0.lock().entry(key.to_owned()).or_insert(input).clone())
    }

    pub fn have_changed(&self) -> bool {
        let settings = Settings::new(0);
        self.0.lock().values().any(|input| input.has_changed(&settings))
    }
}

/// `None` if there are other options.
fn asks_for_feed(options: &[(String, String)], is_streaming: bool) -> Option<bool> {
    match options {
        [] => Some(false),
        [(key, value)] if is_streaming && key.eq_ignore_ascii_case("readChangeFeed") => {
            value.to_lowercase().parse().ok()
        }
        _ => None,
    }
}

pub(crate) fn unknown_input(key: &str) -> Error {
    Error::internal(format!("nothing is known of the input {key}"))
}
