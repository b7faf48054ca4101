//! What a table is, apart from its rows.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use penstock_core::{Error, Result};
use penstock_spark_values::{Field, Type};
use serde::{Deserialize, Serialize};

use crate::protocol::check_properties;

/// Columns whose names start with it are bookkeeping. They stand last, and `*` leaves them out.
pub const HIDDEN_PREFIX: &str = "__penstock";

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub struct Definition {
    /// With the partition columns, wherever they stand.
    pub columns: Vec<TableColumn>,
    /// Spelled as in `columns`.
    pub partition_columns: Vec<String>,
    pub comment: Option<String>,
    pub properties: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct TableColumn {
    pub name: String,
    pub data_type: Type,
    pub is_nullable: bool,
    pub comment: Option<String>,
    pub length: Option<Length>,
}

/// A string column's limit, in characters.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub enum Length {
    Char(u32),
    Varchar(u32),
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Char(count) => write!(f, "char({count})"),
            Self::Varchar(count) => write!(f, "varchar({count})"),
        }
    }
}

impl From<Field> for TableColumn {
    fn from(Field { name, data_type }: Field) -> Self {
        Self { name, data_type, is_nullable: true, comment: None, length: None }
    }
}

impl TableColumn {
    pub fn field(&self) -> Field {
        Field::new(&self.name, self.data_type.clone())
    }

    pub fn is_hidden(&self) -> bool {
        self.name.starts_with(HIDDEN_PREFIX)
    }
}

impl Definition {
    /// Nullable columns, and nothing else.
    pub fn of(fields: impl IntoIterator<Item = Field>) -> Self {
        Self { columns: fields.into_iter().map(TableColumn::from).collect(), ..Self::default() }
    }

    pub fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(TableColumn::field).collect()
    }

    /// Ignores letter case.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        self.columns.iter().position(|column| column.name.to_lowercase() == name)
    }

    /// Sets the partition columns from names in any letter case.
    pub fn partition_by(&mut self, names: &[String]) -> Result<()> {
        self.partition_columns = names.to_vec();
        let spelled = |index: usize| self.columns[index].name.clone();
        self.partition_columns = self.partition_indices()?.into_iter().map(spelled).collect();
        Ok(())
    }

    pub fn partition_indices(&self) -> Result<Vec<usize>> {
        let find = |name: &String| {
            self.index_of(name).ok_or_else(|| {
                Error::invalid(format!("the partition column `{name}` is no column of the table"))
                    .condition("COLUMN_NOT_DEFINED_IN_TABLE")
            })
        };
        self.partition_columns.iter().map(find).collect()
    }

    /// Fails unless a Delta table can be like this.
    pub fn check(&self) -> Result<()> {
        check_names(self.columns.iter().map(|column| &column.name))?;
        // A whole column may be void, if another one gives the files their rows.
        let has_values = |own: &Field| own.data_type != Type::Null;
        let mut fields = self.fields();
        if fields.iter().any(|own| has_values(own) && !self.partition_columns.contains(&own.name)) {
            fields.retain(|own| has_values(own) || self.partition_columns.contains(&own.name));
        }
        check_fields(&fields)?;
        check_names(self.partition_columns.iter())?;
        for index in self.partition_indices()? {
            let TableColumn { name, data_type, .. } = &self.columns[index];
            if data_type.is_nested() || *data_type == Type::Binary {
                let message = format!("a table cannot be partitioned by `{name}`, a {data_type}");
                return Err(Error::invalid(message).condition("INVALID_PARTITION_COLUMN_DATA_TYPE"));
            }
        }
        if self.partition_columns.len() == self.columns.len() {
            let error = Error::invalid("a table needs a column that it is not partitioned by");
            return Err(error.condition("ALL_PARTITION_COLUMNS_NOT_ALLOWED"));
        }
        check_properties(&self.properties)
    }
}

fn check_names<'a>(names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        if name.is_empty() {
            return Err(Error::invalid("a column of a table needs a name"));
        }
        if !seen.insert(name.to_lowercase()) {
            let error = Error::invalid(format!("there are two columns named `{name}`"));
            return Err(error.condition("COLUMN_ALREADY_EXISTS").hint("rename one of them"));
        }
    }
    Ok(())
}

fn check_fields(fields: &[Field]) -> Result<()> {
    if fields.is_empty() {
        let error = Error::invalid("a Delta table, and each struct in it, needs a column");
        return Err(error.condition("DELTA_EMPTY_DATA"));
    }
    check_names(fields.iter().map(|field| &field.name))?;
    fields.iter().try_for_each(|field| check_type(&field.name, &field.data_type))
}

fn check_type(name: &str, data_type: &Type) -> Result<()> {
    let way_out = match data_type {
        Type::Array(element) => return check_type(name, element),
        Type::Map(key, value) => return check_type(name, key).and(check_type(name, value)),
        Type::Struct(fields) => return check_fields(fields),
        Type::Null => "give it a type, as in CAST(NULL AS STRING)",
        Type::YearMonth(..) | Type::DayTime(..) => "cast it to STRING or BIGINT",
        Type::CalendarInterval => "cast it to STRING",
        Type::Variant => "keep its text with to_json, or its parts with variant_get",
        _ => return Ok(()),
    };
    let error = Error::unsupported(format!("a table cannot store the {data_type} in `{name}`"));
    Err(error.condition("DELTA_UNSUPPORTED_DATA_TYPES").hint(way_out))
}
