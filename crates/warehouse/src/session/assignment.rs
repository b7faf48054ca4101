//! Fits values to a table's columns.

use penstock_core::{Error, Result, closest};
use penstock_delta::{Definition, TableColumn};
use penstock_spark_values::{CastMode, Expr, Field, Settings, Type, cast, conform};

pub fn column_index(definition: &Definition, name: &str) -> Result<usize> {
    definition.index_of(name).ok_or_else(|| {
        let error = Error::invalid(format!("the table has no column `{name}`"));
        let error = error.condition("UNRESOLVED_COLUMN.WITH_SUGGESTION");
        let names = || definition.columns.iter().map(|column| column.name.as_str());
        match closest(name, names()) {
            Some(similar) => error.hint(format!("did you mean `{similar}`?")),
            None => error.hint(format!("it has {}", Vec::from_iter(names()).join(", "))),
        }
    })
}

/// A value for each of a table's columns, or none yet.
pub struct Assignments<'a> {
    definition: &'a Definition,
    settings: &'a Settings,
    pub values: Vec<Option<Expr>>,
}

impl<'a> Assignments<'a> {
    pub fn new(definition: &'a Definition, settings: &'a Settings) -> Self {
        Self { definition, settings, values: vec![None; definition.columns.len()] }
    }

    /// Under Spark's store assignment, which matches the fields of structs by position.
    pub fn assign(&mut self, index: usize, value: Expr) -> Result<()> {
        let TableColumn { name, data_type, .. } = &self.definition.columns[index];
        let stored = cast(value, data_type, CastMode::Store, self.settings);
        let stored = stored.map_err(|error| error.context(format!("the column `{name}`")))?;
        match self.values[index].replace(stored) {
            None => Ok(()),
            Some(_) => Err(Error::invalid(format!("the column `{name}` gets two values"))
                .condition("COLUMN_ALREADY_EXISTS")),
        }
    }

    /// Matches the column, and the fields of structs within it, by name.
    pub fn assign_by_name(&mut self, name: &str, value: Expr) -> Result<()> {
        let index = self.definition.index_of(name).ok_or_else(|| extra("COLUMNS", name))?;
        let arranged = arranged(&value.data_type, &self.definition.columns[index].data_type)?;
        if arranged == value.data_type {
            return self.assign(index, value);
        }
        let value = Expr::call("by_name", vec![value], arranged.clone(), move |values, _| {
            conform(values[0].values(), &arranged)
        });
        self.assign(index, value)
    }
}

/// `from`, with the fields of its structs in the order that they have in `like`.
fn arranged(from: &Type, like: &Type) -> Result<Type> {
    let find = |fields: &[Field], name: &str| {
        fields.iter().find(|own| own.name.to_lowercase() == name.to_lowercase()).cloned()
    };
    Ok(match (from, like) {
        (Type::Array(from), Type::Array(like)) => Type::array(arranged(from, like)?),
        (Type::Map(key, value), Type::Map(like_key, like_value)) => {
            Type::map(arranged(key, like_key)?, arranged(value, like_value)?)
        }
        (Type::Struct(from), Type::Struct(like)) => {
            if let Some(unknown) = from.iter().find(|own| find(like, &own.name).is_none()) {
                return Err(extra("STRUCT_FIELDS", &unknown.name));
            }
            let field = |wanted: &Field| match find(from, &wanted.name) {
                Some(own) => Ok(Field::new(own.name, arranged(&own.data_type, &wanted.data_type)?)),
                None => Ok(wanted.clone()),
            };
            Type::structure(like.iter().map(field).collect::<Result<Vec<_>>>()?)
        }
        _ => from.clone(),
    })
}

fn extra(kind: &str, name: &str) -> Error {
    Error::invalid(format!("the query has `{name}`, and the table has not"))
        .condition(&format!("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_{kind}"))
}
