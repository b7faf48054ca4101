//! Get JDBC metadata

use penstock_core::{Error, Result, quoted};
use penstock_databases::{Connection, Datum, Listed, Row, TableName};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Argument, Questions};
use crate::session::Session;

/// Each method with the number of its arguments, and its columns. Those with `#` are Integers.
const METHODS: [(&str, usize, &str); 6] = [
    ("getCatalogs", 0, "TABLE_CAT"),
    ("getSchemas", 0, "TABLE_SCHEM TABLE_CATALOG"),
    ("getTableTypes", 0, "TABLE_TYPE"),
    ("getTables", 4, "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE"),
    (
        "getColumns",
        4,
        "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME TYPE_NAME #COLUMN_SIZE #DECIMAL_DIGITS #ORDINAL_POSITION",
    ),
    ("getPrimaryKeys", 3, "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME #KEY_SEQ"),
];

/// Gives what a method of JDBC's `DatabaseMetaData` would.
///
/// # Limits
///
/// - The methods are `getCatalogs`, `getSchemas`, `getTableTypes`, `getTables`, `getColumns` and
///   `getPrimaryKeys`. Their columns are the names, the types, the sizes and the positions.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JdbcMetadata {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The method.
    #[serde(rename = "methodName")]
    #[schemars(extend("inject" = "methodName"))]
    method: String,
    /// Its arguments. An empty one is null.
    #[serde(rename = "arguments/argument")]
    arguments: Vec<String>,
    /// They name fields of each row.
    #[serde(rename = "argumentSourceFields")]
    #[schemars(extend("inject" = "argumentSourceFields"))]
    arguments_are_fields: bool,
    /// Those fields are removed.
    #[serde(rename = "removeArgumentFields")]
    #[schemars(extend("inject" = "removeArgumentFields"))]
    removes_arguments: bool,
    /// A row without results goes on, with nulls.
    #[serde(rename = "alwaysPassInputRow")]
    #[schemars(extend("inject" = "alwaysPassInputRow"))]
    is_outer: bool,
    /// The columns to give.
    #[serde(rename = "outputFields/outputField")]
    fields: Vec<OutputField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OutputField {
    /// The column, as JDBC names it.
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// The field's name.
    #[schemars(extend("inject" = "rename"))]
    rename: String,
}

impl Transform for JdbcMetadata {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let unknown = || {
            Error::unsupported(format!("the method {} is not implemented", quoted(&self.method)))
        };
        let &(method, arity, columns) =
            METHODS.iter().find(|own| own.0 == self.method).ok_or_else(unknown)?;
        if self.arguments.len() != arity {
            return Err(Error::invalid(format!("{method} takes {arity} arguments")));
        }
        let (mut picks, mut added) = (Vec::new(), Vec::new());
        for own in &self.fields {
            let found = columns
                .split(' ')
                .enumerate()
                .find(|(_, name)| name.trim_start_matches('#') == own.name);
            let (index, name) = found.ok_or_else(|| {
                Error::unsupported(format!(
                    "the column {} of {method} is not implemented",
                    own.name
                ))
            })?;
            let kind = if name.starts_with('#') { ValueType::Integer } else { ValueType::String };
            added.push(Field::new(
                if own.rename.is_empty() { &own.name } else { &own.rename },
                kind,
            ));
            picks.push(index);
        }
        let is_field = |text: &String| self.arguments_are_fields && !text.is_empty();
        let argument = |text: &String| {
            if is_field(text) { Argument::field(cx, text) } else { Ok(Argument::fixed(cx, text)) }
        };
        let is_removed = |name: &str| {
            self.removes_arguments
                && self.arguments.iter().any(|own| is_field(own) && own.eq_ignore_ascii_case(name))
        };
        let kept =
            (0..cx.input().len()).filter(|&index| !is_removed(&cx.input()[index].name)).collect();
        let is_outer = self.is_outer;
        let answer: Answer = Box::new(move |_, connection, arguments| {
            let mut rows = Vec::from_iter(
                call(connection, method, arguments)?
                    .iter()
                    .map(|row| picks.iter().map(|&at| row[at].clone()).collect()),
            );
            rows.extend((rows.is_empty() && is_outer).then(Row::new));
            Ok(rows)
        });
        let (arguments, kept) = (
            self.arguments.iter().map(argument).collect::<Result<_>>()?,
            (arity > 0).then_some(kept),
        );
        Ok(Questions {
            session: Session::of(cx, &self.connection)?,
            arguments,
            kept,
            added,
            answer,
        }
        .step(cx))
    }
}

/// SQL's `LIKE`. No pattern takes all, and so does a name that the database lacks.
fn is_like(name: Option<&str>, pattern: Option<&str>) -> bool {
    let Some((name, pattern)) = name.zip(pattern) else { return true };
    arrow::compute::like(
        &arrow::array::StringArray::new_scalar(name),
        &arrow::array::StringArray::new_scalar(pattern),
    )
    .is_ok_and(|own| own.value(0))
}

fn call(
    connection: &mut Connection,
    method: &str,
    arguments: &[Option<String>],
) -> Result<Vec<Row>> {
    let text =
        |own: Option<&str>| own.map_or(Datum::Null, |own| Datum::Text(own.to_owned().into()));
    let argument = |at: usize| arguments.get(at).and_then(Option::as_deref);
    let names = match method {
        "getCatalogs" => Some(connection.catalogs()?),
        "getSchemas" => Some(connection.schemas()?),
        "getTableTypes" => {
            Some(["SYSTEM TABLE", "SYSTEM VIEW", "TABLE", "VIEW"].map(str::to_owned).into())
        }
        _ => None,
    };
    if let Some(names) = names {
        return Ok(names.iter().map(|name| vec![text(Some(name)), Datum::Null]).collect());
    }
    let (mut objects, mut rows) = (connection.objects()?, Vec::new());
    objects.retain(|own| {
        let parts = [own.catalog.as_deref(), own.schema.as_deref(), Some(&own.name)];
        own.kind != "PROCEDURE"
            && parts.into_iter().enumerate().all(|(at, part)| is_like(part, argument(at)))
    });
    objects.sort_by_key(|own| (method == "getTables").then(|| own.kind.clone()));
    for Listed { catalog, schema, name, kind } in objects {
        let start = [text(catalog.as_deref()), text(schema.as_deref()), text(Some(&name))];
        let (table, number) =
            (TableName { schema: schema.or(catalog), name }, |own: i64| Datum::Integer(own));
        let ends: Vec<Row> = match method {
            "getTables"
                if argument(3).is_some_and(|all| !all.split(',').any(|own| own.trim() == kind)) =>
            {
                Vec::new()
            }
            "getTables" => vec![vec![text(Some(&kind))]],
            "getPrimaryKeys" => connection
                .primary_key(&table)?
                .iter()
                .zip(1..)
                .map(|(own, at)| vec![text(Some(own)), number(at)])
                .collect(),
            _ => (connection.columns_of(&table.quoted(connection.dialect))?.iter().zip(1..))
                .filter(|(own, _)| is_like(Some(&own.name), argument(3)))
                .map(|(own, at)| {
                    let (size, scale) =
                        (own.length.unwrap_or(0).into(), own.scale.unwrap_or(0).into());
                    vec![
                        text(Some(&own.name)),
                        text(Some(&own.type_name)),
                        number(size),
                        number(scale),
                        number(at),
                    ]
                })
                .collect(),
        };
        rows.extend(ends.into_iter().map(|end| [start.to_vec(), end].concat()));
    }
    Ok(rows)
}
