//! A table as the server describes it.

use penstock_core::{Code, Error, Result, quoted};
use penstock_databases::{Column, Connection, Dialect, TableName};

use crate::profile::Profile;

/// A table as settings name it, with variables resolved.
#[derive(Clone)]
pub struct Named {
    pub schema: String,
    pub table: String,
}

pub struct Table {
    pub name: TableName,
    /// For SQL.
    pub quoted: String,
    pub columns: Vec<Column>,
    dialect: Dialect,
}

impl Named {
    pub fn new(resolve: impl Fn(&str) -> String, schema: &str, table: &str) -> Self {
        Self { schema: resolve(schema).trim().to_owned(), table: resolve(table).trim().to_owned() }
    }

    pub fn require_name(self) -> Result<Self> {
        if self.table.is_empty() { Err(Error::invalid("no table is named")) } else { Ok(self) }
    }

    /// Hop keeps the letter case of a reserved word, so a name that is not found is tried as typed.
    pub fn open(&self, profile: &Profile, connection: &mut Connection) -> Result<Table> {
        let (usual, dialect) = (profile.table_name(&self.schema, &self.table), connection.dialect);
        let mut open = |name: TableName| {
            let quoted = name.quoted(dialect);
            connection.columns_of(&quoted).map(|columns| Table { name, quoted, columns, dialect })
        };
        match open(usual.clone()) {
            Err(error) if error.code == Code::BadValue && usual.name != self.table => {
                open(TableName { name: self.table.clone(), ..usual }).map_err(|_| error)
            }
            found => found,
        }
    }

    pub fn find(&self, profile: &Profile, connection: &mut Connection) -> Result<Option<Table>> {
        match self.open(profile, connection) {
            Err(error) if error.code == Code::BadValue => Ok(None),
            found => found.map(Some),
        }
    }
}

impl Table {
    pub fn find_column(&self, name: &str) -> Option<&Column> {
        let (typed, name) = (name, name.trim_matches(['"', '`']));
        let spelt = if typed == name { self.dialect.fold(name) } else { name.to_owned() };
        let find = |test: &dyn Fn(&str) -> bool| self.columns.iter().find(|own| test(&own.name));
        find(&|own| own == spelt)
            .or(find(&|own| own == name))
            .or(find(&|own| own.to_lowercase() == name.to_lowercase()))
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.find_column(name).ok_or_else(|| {
            let error =
                Error::failed(format!("the table {} has no column {}", self.quoted, quoted(name)));
            error.suggest(name, self.columns.iter().map(|own| own.name.as_str()))
        })
    }

    pub fn quote(&self, name: &str) -> Result<String> {
        Ok(self.dialect.quote(&self.column(name)?.name))
    }

    pub fn quote_all<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<Vec<String>> {
        names.into_iter().map(|name| self.quote(name)).collect()
    }
}

/// Such as `a = ?, b = ?`.
pub fn assignments(columns: &[String]) -> String {
    Vec::from_iter(columns.iter().map(|column| format!("{column} = ?"))).join(", ")
}
