//! What a project declares.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use penstock_core::{Error, Position, Result};
use penstock_spark_values::Settings;
use penstock_sql_syntax::ast::{FlowBody, TableDefinition};
use penstock_warehouse::TableName;
use serde::Serialize;

pub(crate) const RESET_ALLOWED: &str = "pipelines.reset.allowed";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DatasetName {
    Stored(TableName),
    /// In lower case.
    Temporary(String),
}

impl DatasetName {
    /// `database` is the current one.
    pub(crate) fn qualified(parts: &[String], database: &str) -> Result<Self> {
        TableName::resolve(parts, database).map(Self::Stored)
    }

    pub(crate) fn temporary(name: &str) -> Self {
        Self::Temporary(name.to_lowercase())
    }

    pub(crate) fn parts(&self) -> Vec<String> {
        match self {
            Self::Stored(name) => name.parts(),
            Self::Temporary(name) => vec![name.clone()],
        }
    }
}

impl fmt::Display for DatasetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stored(name) => name.fmt(f),
            Self::Temporary(name) => f.write_str(name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    MaterializedView,
    StreamingTable,
    View,
    TemporaryView,
}

impl Kind {
    pub fn is_table(self) -> bool {
        matches!(self, Self::MaterializedView | Self::StreamingTable)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MaterializedView => "materialized view",
            Self::StreamingTable => "streaming table",
            Self::View => "view",
            Self::TemporaryView => "temporary view",
        })
    }
}

pub struct Dataset {
    pub name: DatasetName,
    /// Its name without the database, if that is the spec's.
    pub label: String,
    pub kind: Kind,
    /// It is kept outside the catalog.
    pub is_private: bool,
    pub definition: TableDefinition,
    pub position: Position,
    pub flows: Vec<Flow>,
}

impl Dataset {
    pub(crate) fn blame(&self, error: Error) -> Error {
        blame(error, &self.label, &self.position)
    }

    pub(crate) fn way_out(&self) -> String {
        format!("rebuild the table from its sources with --full-refresh {}", self.label)
    }

    /// Whether its flow is AUTO CDC of type 2.
    pub(crate) fn keeps_history(&self) -> bool {
        self.flows.iter().any(|flow| matches!(&flow.body, FlowBody::Cdc(cdc) if cdc.scd_type == 2))
    }

    /// Whether a full refresh may throw its rows away.
    pub(crate) fn can_be_reset(&self) -> bool {
        !self.definition.properties.iter().any(|(key, value)| {
            key.eq_ignore_ascii_case(RESET_ALLOWED) && value.eq_ignore_ascii_case("false")
        })
    }
}

pub struct Flow {
    /// In lower case. Its progress is kept under it.
    pub name: String,
    pub body: FlowBody,
    pub is_once: bool,
    pub position: Position,
    /// The whole statement.
    pub text: Arc<str>,
    pub(crate) scope: Scope,
}

impl Flow {
    pub(crate) fn blame(&self, error: Error) -> Error {
        blame(error, &self.name, &self.position)
    }
}

fn blame(error: Error, name: &str, position: &Position) -> Error {
    if error.subject.is_some() { error } else { error.within(name, position) }
}

/// What `SET` and `USE` have made current.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub database: String,
    pub values: BTreeMap<String, String>,
}

impl Scope {
    pub fn settings(&self, now: i64) -> Result<Settings> {
        let mut settings = Settings::new(now);
        settings.database = self.database.clone();
        self.values.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        Ok(settings)
    }
}
