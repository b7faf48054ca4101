//! `SHOW`

use std::collections::BTreeSet;

use penstock_core::Result;
use penstock_spark_values::{Type, Value};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{Name, Show};
use regex::Regex;

use super::configuration::shown;
use super::{Session, texts, values};
use crate::{Stored, database_of};

impl Session {
    pub(super) fn show(&self, what: &Show) -> Result<Plan> {
        let list = |title, names: BTreeSet<String>, pattern| {
            let is_wanted = matcher(pattern);
            texts(
                [title],
                names.into_iter().filter(|name| is_wanted(name)).map(|name| [Some(name)]),
            )
        };
        Ok(match what {
            Show::Databases { pattern } => list("namespace", self.warehouse.databases()?, pattern),
            Show::Functions { pattern } => {
                list("function", self.functions.names().map(str::to_owned).collect(), pattern)
            }
            Show::Tables { database, pattern } => self.show_tables(database, pattern, false)?,
            Show::Views { database, pattern } => self.show_tables(database, pattern, true)?,
            Show::Columns { table } => {
                let columns = self.definition(table)?.columns.into_iter();
                texts(
                    ["col_name"],
                    columns.filter(|own| !own.is_hidden()).map(|own| [Some(own.name)]),
                )
            }
            Show::Properties { table, key } => {
                let properties = self.definition(table)?.properties;
                let keys = key.as_ref().map_or(Vec::from_iter(properties.keys()), |key| vec![key]);
                let row = |key: &String| {
                    [Some(key.clone()), properties.get(key).map(|value| shown(key, value))]
                };
                texts(["key", "value"], keys.into_iter().map(row))
            }
        })
    }

    fn show_tables(
        &self,
        database: &Option<Name>,
        pattern: &Option<String>,
        only_views: bool,
    ) -> Result<Plan> {
        let database = database.as_ref().map_or(Ok(self.settings.database.clone()), database_of)?;
        self.warehouse.require_database(&database)?;
        let mut names = Vec::new();
        for name in self.warehouse.tables(&database)? {
            if !only_views || matches!(self.warehouse.stored(&name)?, Some(Stored::View(_))) {
                names.push((database.clone(), name.table().to_owned()));
            }
        }
        names.extend(self.temporary_views.keys().map(|name| (String::new(), name.clone())));
        let is_wanted = matcher(pattern);
        let rows = names.into_iter().filter(|own| is_wanted(&own.1)).map(|(database, name)| {
            let is_temporary = Value::Boolean(database.is_empty());
            [Value::String(database), Value::String(name), is_temporary]
        });
        let title = if only_views { "viewName" } else { "tableName" };
        let columns =
            [("namespace", Type::String), (title, Type::String), ("isTemporary", Type::Boolean)];
        Ok(values(columns, rows))
    }
}

/// As in Spark, `|` separates regular expressions in which `*` is any text, and one that is
/// malformed matches nothing.
fn matcher(pattern: &Option<String>) -> impl Fn(&str) -> bool {
    let compile = |part: &str| Regex::new(&format!("(?i)^(?:{})$", part.replace('*', ".*"))).ok();
    let parts =
        Vec::from_iter(pattern.as_deref().unwrap_or("*").trim().split('|').filter_map(compile));
    move |name| parts.iter().any(|part| part.is_match(name))
}
