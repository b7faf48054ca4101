//! The folder that holds the databases. Nothing is created in it until something is stored.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Code, Error, NewFolders, Result, closest, is_url};
use penstock_delta::{Definition, Snapshot, create_file, create_folder, is_table, replace_file};
use penstock_storage::{Kind, find};
use uuid::Uuid;

use crate::names::checked;
use crate::stored::{encode, read};
use crate::{
    Bindings, DEFAULT_DATABASE, Database, DatabaseTable, FilesTable, Stored, StoredView, TableName,
    absolute_location,
};

const WAREHOUSE_VARIABLE: &str = "PENSTOCK_WAREHOUSE";
const DATABASE_FILE: &str = ".database.json";

#[derive(Clone, Debug)]
pub struct Warehouse {
    root: PathBuf,
    bindings: Option<Arc<Bindings>>,
}

#[derive(Clone)]
pub enum Entry {
    Delta { snapshot: Snapshot, is_managed: bool },
    Files(FilesTable),
    Jdbc(DatabaseTable),
    View(StoredView),
}

impl Entry {
    pub fn definition(&self) -> &Definition {
        match self {
            Self::Delta { snapshot, .. } => snapshot.definition(),
            Self::Files(FilesTable { definition, .. })
            | Self::Jdbc(DatabaseTable { definition, .. })
            | Self::View(StoredView { definition, .. }) => definition,
        }
    }
}

/// The nearest folder at or above `folder` that is a SQL or a Hop project, or else `folder`.
pub fn project_around(folder: &Path) -> &Path {
    const MARKS: [&str; 3] = ["spark-pipeline.yml", "spark-pipeline.yaml", "project-config.json"];
    let is_project = |own: &&Path| MARKS.iter().any(|mark| own.join(mark).is_file());
    folder.ancestors().find(is_project).unwrap_or(folder)
}

impl Warehouse {
    /// `chosen`, or else what `PENSTOCK_WAREHOUSE` names, or else `warehouse` in `project`.
    pub fn locate(chosen: Option<&Path>, project: &Path) -> Result<Self> {
        let variable = std::env::var_os(WAREHOUSE_VARIABLE).filter(|value| !value.is_empty());
        let root = chosen.map(Path::to_owned).or(variable.map(PathBuf::from));
        let root = root.unwrap_or_else(|| project.join("warehouse"));
        let root = PathBuf::from(absolute_location(&root.to_string_lossy())?);
        if is_url(&root) {
            let message = format!("a warehouse in an object store, such as {}", root.display());
            return Err(Error::unsupported(message).hint("use a folder on a local or mounted disk"));
        }
        Ok(Self { root, bindings: None })
    }

    pub fn bound(bindings: Bindings) -> Self {
        Self { root: bindings.output.clone(), bindings: Some(Arc::new(bindings)) }
    }

    pub fn bindings(&self) -> Option<&Bindings> {
        self.bindings.as_deref()
    }

    /// The Delta table at `location`: its newest version, or the one that a job is to read.
    pub fn open(&self, location: &Path) -> Result<Option<Snapshot>> {
        self.bindings().map_or_else(|| Snapshot::open(location), |own| own.open(location))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn database_path(&self, database: &str) -> Result<PathBuf> {
        let database = checked(database)?;
        Ok(match self.bindings() {
            Some(own) => own.inputs.get(&database).map_or(&own.output, |own| &own.location).clone(),
            None => self.root.join(format!("{database}.db")),
        })
    }

    /// Where a managed table of this name is, or would be.
    pub fn table_path(&self, name: &TableName) -> PathBuf {
        let plain = || self.root.join(format!("{}.db/{}", name.database(), name.table()));
        self.bindings().map_or_else(plain, |own| own.table_path(name))
    }

    fn stored_path(&self, name: &TableName) -> PathBuf {
        self.table_path(name).with_extension("json")
    }

    pub fn has_database(&self, database: &str) -> Result<bool> {
        if database.eq_ignore_ascii_case(DEFAULT_DATABASE) {
            return Ok(true);
        }
        self.database_path(database).map_or(Ok(false), |path| is_there(&path, Kind::Folder))
    }

    /// Fails with `SCHEMA_NOT_FOUND`.
    pub fn require_database(&self, database: &str) -> Result<()> {
        if self.has_database(database)? {
            return Ok(());
        }
        let message = format!("there is no database `{database}` in {}", self.root.display());
        let hint = match closest(database, self.databases()?.iter().map(String::as_str)) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => format!(
                "create it with: penstock sql \"CREATE DATABASE {database}\" --warehouse {:?}",
                self.root
            ),
        };
        Err(Error::invalid(message).condition("SCHEMA_NOT_FOUND").hint(hint))
    }

    pub fn databases(&self) -> Result<BTreeSet<String>> {
        let names = names_in(&self.root)?;
        let found = names.iter().filter_map(|name| name.strip_suffix(".db"));
        let inputs =
            self.bindings().into_iter().flat_map(|own| own.inputs.keys().map(String::as_str));
        let mut all = BTreeSet::new();
        for name in found.chain(inputs).chain([DEFAULT_DATABASE]) {
            all.extend(self.has_database(name)?.then(|| name.to_ascii_lowercase()));
        }
        Ok(all)
    }

    pub fn database(&self, database: &str) -> Result<Database> {
        self.require_database(database)?;
        Ok(read(&self.database_path(database)?.join(DATABASE_FILE))?.unwrap_or_default())
    }

    /// Returns false if it is there already.
    pub fn create_database(&self, name: &str, database: &Database) -> Result<bool> {
        if self.has_database(name)? {
            return Ok(false);
        }
        let path = self.database_path(name)?;
        let _unless_written = NewFolders::down_to(&path);
        create_folder(&path)?;
        create_file(&path.join(DATABASE_FILE), &encode(database)?)
    }

    /// With its tables and views. Files that are neither stay, and then so does the database.
    pub fn drop_database(&self, database: &str) -> Result<()> {
        let tables = self.tables(database)?;
        // A JSON file that is no entry of the catalog is somebody's data.
        tables.iter().try_for_each(|name| self.stored(name).map(drop))?;
        tables.iter().try_for_each(|name| self.drop_entry(name))?;
        let path = self.database_path(database)?;
        if let Some(other) = names_in(&path)?.into_iter().find(|name| !name.starts_with('.')) {
            let message = format!("{} is no table, so it stays", path.join(other).display());
            let error = Error::failed(message).condition("SCHEMA_NOT_EMPTY");
            return Err(error.hint("move or delete it, and drop the database again"));
        }
        remove_folder(&path)
    }

    /// Its tables and views, in the order of their names.
    pub fn tables(&self, database: &str) -> Result<BTreeSet<TableName>> {
        let files = names_in(&self.database_path(database)?)?;
        let names = files.iter().map(|file| file.strip_suffix(".json").unwrap_or(file));
        let names = names.filter_map(|table| TableName::new(database, table).ok());
        names
            .filter_map(|name| self.has_entry(&name).map(|is| is.then_some(name)).transpose())
            .collect()
    }

    /// The names that a missing one might stand for: in full, and bare within `current_database`.
    pub fn known_names(&self, current_database: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for database in self.databases()? {
            for name in self.tables(&database)? {
                names.extend((database == current_database).then(|| name.table().to_owned()));
                names.push(name.to_string());
            }
        }
        Ok(names)
    }

    /// It reads no file.
    pub fn has_entry(&self, name: &TableName) -> Result<bool> {
        Ok(is_there(&self.stored_path(name), Kind::File)? || is_table(&self.table_path(name))?)
    }

    /// `None` also for a managed table.
    pub fn stored(&self, name: &TableName) -> Result<Option<Stored>> {
        read(&self.stored_path(name))
    }

    pub fn entry(&self, name: &TableName) -> Result<Option<Entry>> {
        Ok(Some(match self.stored(name)? {
            Some(Stored::View(view)) => Entry::View(view),
            Some(Stored::Files(table)) => Entry::Files(table),
            Some(Stored::Jdbc(table)) => Entry::Jdbc(table),
            Some(Stored::Delta { location }) => {
                Entry::Delta { snapshot: delta_at(&location)?, is_managed: false }
            }
            None => match self.open(&self.table_path(name))? {
                Some(snapshot) => Entry::Delta { snapshot, is_managed: true },
                None => return Ok(None),
            },
        }))
    }

    /// Returns false, and changes nothing, if a managed table has the name or, without `replaces`,
    /// if anything has.
    pub fn store(&self, name: &TableName, stored: &Stored, replaces: bool) -> Result<bool> {
        self.require_database(name.database())?;
        if is_table(&self.table_path(name))? {
            return Ok(false);
        }
        let folder = self.database_path(name.database())?;
        let _unless_written = NewFolders::down_to(&folder);
        create_folder(&folder)?;
        let (path, content) = (self.stored_path(name), encode(stored)?);
        if replaces {
            replace_file(&path, &content).map(|()| true)
        } else {
            create_file(&path, &content)
        }
    }

    /// Only a managed table's files are deleted.
    pub fn drop_entry(&self, name: &TableName) -> Result<()> {
        let (file, folder) = (self.stored_path(name), self.table_path(name));
        match is_there(&file, Kind::File)? {
            true => fs::remove_file(&file).map_err(|cause| Error::io("delete", &file, cause)),
            false if is_table(&folder)? => remove_folder(&folder),
            false => Ok(()),
        }
    }
}

/// The newest version of the table that must be at `location`.
pub(crate) fn delta_at(location: &Path) -> Result<Snapshot> {
    Snapshot::open(location)?.ok_or_else(|| {
        Error::new(Code::MissingFile, format!("{} is no Delta table", location.display()))
            .condition("DELTA_MISSING_DELTA_TABLE")
    })
}

fn is_there(path: &Path, kind: Kind) -> Result<bool> {
    Ok(find(path)?.is_some_and(|found| found.kind == kind))
}

/// It leaves its place at once, so that nobody sees a part of it.
fn remove_folder(folder: &Path) -> Result<()> {
    let aside = folder.with_file_name(format!(".dropped-{}", Uuid::new_v4()));
    fs::rename(folder, &aside).map_err(|cause| Error::io("delete", folder, cause))?;
    fs::remove_dir_all(&aside).map_err(|cause| Error::io("delete", &aside, cause))
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names = folder.read_dir().and_then(|files| {
        files.map(|file| Ok(file?.file_name().to_string_lossy().into_owned())).collect()
    });
    match names {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        names => names.map_err(|cause| Error::io("read", folder, cause)),
    }
}
