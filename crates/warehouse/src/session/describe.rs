//! `DESCRIBE`

use std::collections::BTreeMap;

use penstock_core::Result;
use penstock_delta::{Definition, HistoryEntry, Snapshot, TableColumn};
use penstock_spark_values::{Column, Type, Value};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{Describe, Name};

use super::configuration::shown;
use super::scope::Scope;
use super::{Session, Target, count, text, texts, values};
use crate::{CATALOG, Entry, database_of};

const TITLES: [&str; 3] = ["col_name", "data_type", "comment"];

type Row = [Option<String>; 3];

impl Session {
    pub(super) fn describe(&self, what: &Describe) -> Result<Plan> {
        match what {
            Describe::Query(query) => {
                let columns = self.analyse(&Scope::new(self), query)?.columns();
                Ok(texts(TITLES, column_rows(&Definition::of(columns.iter().map(Column::field)))))
            }
            Describe::Table { name, is_extended } => {
                let mut rows = column_rows(&self.definition(name)?);
                if *is_extended && self.temporary_view(name).is_none() {
                    let (name, entry) = self.entry(name)?;
                    rows.extend(detail_rows(&name, &entry));
                }
                Ok(texts(TITLES, rows))
            }
            Describe::History { table, limit } => history(&self.target(table)?.snapshot, *limit),
            Describe::Detail { table } => detail(&self.target(table)?),
            Describe::Database { name, is_extended } => {
                let name = database_of(name)?;
                let database = self.warehouse.database(&name)?;
                let location = self.warehouse.database_path(&name)?.display().to_string();
                let mut rows = vec![
                    ("Catalog Name", CATALOG.to_owned()),
                    ("Namespace Name", name),
                    ("Comment", database.comment.unwrap_or_default()),
                    ("Location", location),
                ];
                rows.extend(is_extended.then(|| ("Properties", listed(&database.properties))));
                let rows = rows.into_iter().map(|(key, value)| [Some(key.to_owned()), Some(value)]);
                Ok(texts(["info_name", "info_value"], rows))
            }
        }
    }

    pub(super) fn definition(&self, name: &Name) -> Result<Definition> {
        match self.temporary_view(name) {
            Some(view) => Ok(view.definition.clone()),
            None => Ok(self.entry(name)?.1.definition().clone()),
        }
    }
}

fn line(key: &str, value: &str) -> Row {
    [key, value, ""].map(|cell| Some(cell.to_owned()))
}

fn column_rows(definition: &Definition) -> Vec<Row> {
    let row = |column: &TableColumn| {
        let kind = column.length.map_or(column.data_type.to_string(), |length| length.to_string());
        [Some(column.name.clone()), Some(kind), column.comment.clone()]
    };
    let mut rows =
        Vec::from_iter(definition.columns.iter().filter(|own| !own.is_hidden()).map(row));
    if !definition.partition_columns.is_empty() {
        rows.push(line("# Partition Information", ""));
        rows.push(["# col_name", "data_type", "comment"].map(|cell| Some(cell.to_owned())));
        let keys = definition.partition_columns.iter().filter_map(|key| definition.index_of(key));
        rows.extend(keys.map(|index| row(&definition.columns[index])));
    }
    rows
}

fn detail_rows(name: &[String], entry: &Entry) -> Vec<Row> {
    let mut rows = vec![line("", ""), line("# Detailed Table Information", "")];
    rows.push(line("Name", &name.join(".")));
    match entry {
        Entry::Delta { snapshot, is_managed } => rows.extend([
            line("Type", if *is_managed { "MANAGED" } else { "EXTERNAL" }),
            line("Provider", "delta"),
            line("Location", &snapshot.location().to_string_lossy()),
        ]),
        Entry::Files(table) => rows.extend([
            line("Type", "EXTERNAL"),
            line("Provider", table.format.name()),
            line("Location", &table.location),
            line("Storage Properties", &listed(&table.options)),
        ]),
        Entry::Jdbc(_) => rows.extend([line("Type", "EXTERNAL"), line("Provider", "jdbc")]),
        Entry::View(view) => rows.extend([line("Type", "VIEW"), line("View Text", &view.query)]),
    }
    let definition = entry.definition();
    rows.extend(definition.comment.as_ref().map(|comment| line("Comment", comment)));
    rows.push(line("Table Properties", &listed(&definition.properties)));
    rows
}

fn listed(pairs: &BTreeMap<String, String>) -> String {
    let pairs = pairs.iter().map(|(key, value)| format!("{key}={}", shown(key, value)));
    format!("[{}]", Vec::from_iter(pairs).join(", "))
}

fn text_map() -> Type {
    Type::map(Type::String, Type::String)
}

fn map_of<'a>(pairs: impl Iterator<Item = (&'a String, String)>) -> Value {
    let entry = |(key, value): (&String, String)| {
        (Value::String(key.clone()), Value::String(shown(key, &value)))
    };
    Value::Map(pairs.map(entry).collect())
}

fn history(snapshot: &Snapshot, limit: Option<u64>) -> Result<Plan> {
    let row = |HistoryEntry { version, time, details }| {
        let word = |key: &str| text(details[key].as_str().map(str::to_owned));
        let map = |key: &str| {
            let pairs = details[key].as_object().into_iter().flatten();
            map_of(
                pairs.map(|(key, own)| (key, own.as_str().map_or(own.to_string(), str::to_owned))),
            )
        };
        [
            count(version),
            Value::Integer(time),
            word("operation"),
            map("operationParameters"),
            details["readVersion"].as_i64().map_or(Value::Null, Value::Integer),
            details["isBlindAppend"].as_bool().map_or(Value::Null, Value::Boolean),
            map("operationMetrics"),
            word("engineInfo"),
        ]
    };
    let columns = [
        ("version", Type::Long),
        ("timestamp", Type::Timestamp),
        ("operation", Type::String),
        ("operationParameters", text_map()),
        ("readVersion", Type::Long),
        ("isBlindAppend", Type::Boolean),
        ("operationMetrics", text_map()),
        ("engineInfo", Type::String),
    ];
    let entries = snapshot.history().take(limit.map_or(usize::MAX, |limit| limit as usize));
    Ok(values(columns, entries.map(|entry| entry.map(row)).collect::<Result<Vec<_>>>()?))
}

fn detail(Target { name, snapshot }: &Target) -> Result<Plan> {
    let (definition, files) = (snapshot.definition(), snapshot.files());
    let (reader, writer, features) = snapshot.requirements();
    let modified = snapshot.history().next().transpose()?.map(|entry| entry.time);
    let word = |word: &str| (Type::String, Value::String(word.to_owned()));
    let time = |time: Option<i64>| (Type::Timestamp, time.map_or(Value::Null, Value::Integer));
    let list = |words: &[String]| {
        (Type::array(Type::String), Value::List(words.iter().cloned().map(Value::String).collect()))
    };
    let properties = definition.properties.iter().map(|(key, value)| (key, value.clone()));
    let cells = [
        ("format", word("delta")),
        ("id", word(snapshot.id())),
        ("name", word(&name.join("."))),
        ("description", (Type::String, text(definition.comment.clone()))),
        ("location", word(&snapshot.location().to_string_lossy())),
        ("createdAt", time(snapshot.created())),
        ("lastModified", time(modified)),
        ("partitionColumns", list(&definition.partition_columns)),
        ("numFiles", (Type::Long, count(files.len()))),
        (
            "sizeInBytes",
            (Type::Long, count(files.iter().map(|own| u128::from(own.size)).sum::<u128>())),
        ),
        ("properties", (text_map(), map_of(properties))),
        ("minReaderVersion", (Type::Int, count(reader))),
        ("minWriterVersion", (Type::Int, count(writer))),
        ("tableFeatures", list(&features)),
    ];
    let columns = cells.each_ref().map(|(title, (data_type, _))| (*title, data_type.clone()));
    Ok(values(columns, [cells.map(|(_, (_, value))| value)]))
}
