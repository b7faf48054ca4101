//! `spark-pipeline.yml`, and the files that it lists.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use penstock_core::{Code, Error, Position, Result, closest, is_url, quoted};
use penstock_files::saved::read_text;
use penstock_warehouse::{DEFAULT_DATABASE, check_catalog};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use walkdir::WalkDir;

const SPEC_NAMES: [&str; 2] = ["spark-pipeline.yml", "spark-pipeline.yaml"];
const FIELDS: [&str; 7] =
    ["name", "storage", "catalog", "database", "schema", "configuration", "libraries"];

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Spec {
    /// As it was found, for messages.
    pub path: PathBuf,
    /// The project's folder, as an absolute path.
    pub home: PathBuf,
    pub name: String,
    /// A folder, or a URL in an object store.
    pub storage: PathBuf,
    /// In lower case.
    pub database: String,
    pub configuration: BTreeMap<String, String>,
    includes: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct SourceFile {
    pub name: String,
    pub text: String,
}

#[derive(Deserialize)]
struct Written {
    name: String,
    storage: String,
    catalog: Option<String>,
    database: Option<String>,
    schema: Option<String>,
    configuration: Option<BTreeMap<String, String>>,
    libraries: Option<Vec<Library>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Library {
    glob: Glob,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Glob {
    include: String,
}

/// The spec in `folder`, if it has one.
fn spec_in(folder: &Path) -> Result<Option<PathBuf>> {
    let mut found = SPEC_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.is_file());
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => {
            Err(Error::invalid(format!("both {} and {} exist", first.display(), second.display()))
                .condition("MULTIPLE_PIPELINE_SPEC_FILES_FOUND")
                .hint("remove one, or name one with --spec"))
        }
        (only, _) => Ok(only),
    }
}

/// The spec in the nearest folder that is, or holds, `path`.
pub fn spec_around(path: &Path) -> Result<Option<PathBuf>> {
    let absolute = path.canonicalize().map_err(|cause| Error::io("read", path, cause))?;
    let found = absolute.ancestors().find_map(|folder| spec_in(folder).transpose()).transpose()?;
    let here = std::env::current_dir().unwrap_or_default();
    Ok(found.map(|spec| spec.strip_prefix(here).map_or(spec.clone(), Path::to_owned)))
}

impl Spec {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path).map_err(|error| match error.code {
            Code::MissingFile => error.condition("PIPELINE_SPEC_FILE_DOES_NOT_EXIST"),
            _ => error,
        })?;
        let file = path.to_string_lossy().into_owned();
        let at = |word: &str| match text.lines().position(|line| line.contains(word)) {
            Some(index) => Position::new(file.as_str(), index as u64 + 1),
            None => Position::file(file.as_str()),
        };
        let written = parse(&text, &at).map_err(|error| error.at(Position::file(file.as_str())))?;
        if let Some(catalog) = &written.catalog {
            check_catalog(catalog).map_err(|error| error.at(at("catalog:")))?;
        }
        let libraries = written.libraries.unwrap_or_default().into_iter();
        let includes = Vec::from_iter(libraries.map(|library| library.glob.include));
        let is_pattern =
            |own: &&String| own.strip_suffix("/**").unwrap_or(own).contains(['*', '?', '[']);
        if let Some(pattern) = includes.iter().find(is_pattern) {
            return Err(Error::invalid(format!("{} is no library", quoted(pattern)))
                .condition("PIPELINE_SPEC_INVALID_GLOB_PATTERN")
                .at(at(pattern))
                .hint("name one file, or a whole folder as transformations/**"));
        }
        let folder = path.parent().unwrap_or(path).join(".");
        let database = written.database.or(written.schema);
        Ok(Self {
            path: path.to_owned(),
            home: folder.canonicalize().map_err(|cause| Error::io("read", &folder, cause))?,
            name: written.name,
            storage: storage_root(&written.storage).map_err(|error| error.at(at("storage:")))?,
            database: database.map_or(DEFAULT_DATABASE.into(), |name| name.to_lowercase()),
            configuration: written.configuration.unwrap_or_default(),
            includes,
        })
    }

    pub(crate) fn position(&self) -> Position {
        Position::file(self.path.to_string_lossy())
    }

    /// Each file of the libraries, or what is wrong with it. A warning is an `Err` too.
    pub(crate) fn sources(&self) -> Vec<Result<SourceFile>> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let (mut sources, mut seen) = (Vec::new(), BTreeSet::new());
        for include in &self.includes {
            let root = folder.join(include.strip_suffix("/**").unwrap_or(include));
            if penstock_storage::exists(&root) == Ok(false) {
                let warning = Error::warning(format!("the library {include} matches no file"));
                sources.push(Err(warning.at(self.position())));
                continue;
            }
            let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(|own| own.depth() == 0 || !is_hidden(own.path())) {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => {}
                    Ok(entry) if !seen.insert(entry.path().canonicalize().ok()) => {}
                    Ok(entry) => sources.push(source(entry.path())),
                    Err(cause) => sources.push(Err(Error::io("list", &root, cause.into()))),
                }
            }
        }
        sources
    }
}

fn parse(text: &str, at: &dyn Fn(&str) -> Position) -> Result<Written> {
    let malformed = |cause: serde_saphyr::Error| {
        // The lines after the first quote the file, which may hold secrets.
        let cause = cause.to_string();
        let cause = cause.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Error::invalid(format!("the spec cannot be read: {cause}"))
    };
    let fields: Option<Map<String, Value>> = serde_saphyr::from_str(text).map_err(malformed)?;
    let fields = fields.unwrap_or_default();
    if let Some(field) = fields.keys().find(|field| !FIELDS.contains(&field.as_str())) {
        let hint = match closest(field, FIELDS) {
            Some(meant) => format!("did you mean {meant}?"),
            None => format!("its fields are {}", FIELDS.join(", ")),
        };
        return Err(Error::invalid(format!("a spec has no field {}", quoted(field)))
            .condition("PIPELINE_SPEC_UNEXPECTED_FIELD")
            .at(at(&format!("{field}:")))
            .hint(hint));
    }
    check_configuration(fields.get("configuration").unwrap_or(&Value::Null), at)?;
    match ["name", "storage"].into_iter().find(|own| fields.get(*own).is_none_or(Value::is_null)) {
        Some(field) => Err(Error::invalid(format!("the spec needs the field {field}"))
            .condition("PIPELINE_SPEC_MISSING_REQUIRED_FIELD")),
        None => serde_saphyr::from_str(text).map_err(malformed),
    }
}

/// YAML would read `1.10` as 1.1 and `no` as false, so Spark takes only strings.
fn check_configuration(configuration: &Value, at: &dyn Fn(&str) -> Position) -> Result<()> {
    let values = match configuration {
        Value::Null => return Ok(()),
        Value::Object(values) => values,
        _ => {
            return Err(Error::invalid("configuration must have a key: value on each line")
                .condition("PIPELINE_SPEC_FIELD_NOT_DICT")
                .at(at("configuration:")));
        }
    };
    match values.iter().find(|(_, value)| !value.is_string()) {
        Some((key, _)) => Err(Error::invalid(format!("the value of {} is no string", quoted(key)))
            .condition("PIPELINE_SPEC_DICT_VALUE_NOT_STRING")
            .at(at(&format!("{key}:")))
            .hint("put it in quotes")),
        None => Ok(()),
    }
}

fn storage_root(uri: &str) -> Result<PathBuf> {
    let local = uri.strip_prefix("file://").or(uri.strip_prefix("file:"));
    match (local, uri.split_once("://")) {
        (Some(path), _) if path.starts_with('/') => {
            Ok(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into())
        }
        (None, Some(("s3a", rest))) => Ok(format!("s3://{rest}").into()),
        (None, Some(_)) if is_url(Path::new(uri)) => Ok(uri.into()),
        _ => Err(Error::invalid(format!("the storage {} is no URI of a folder", quoted(uri)))
            .condition("PIPELINE_STORAGE_ROOT_INVALID")
            .hint("write file:///an/absolute/path, or an s3://, gs:// or abfs:// URL")),
    }
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".") || name == "__pycache__"
}

fn source(path: &Path) -> Result<SourceFile> {
    let name = path.to_string_lossy().into_owned();
    let problem = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("sql") => return Ok(SourceFile { text: read_text(path)?, name }),
        Some("py") => Error::unsupported(format!("{name} is Python, and flows must be SQL"))
            .hint("write its datasets in SQL, or take it out of the spec's libraries"),
        _ => Error::warning("this file is left out, as its name does not end in .sql"),
    };
    Err(problem.at(Position::file(name)))
}
