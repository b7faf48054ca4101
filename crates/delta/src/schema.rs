//! Columns as the log writes them, in Spark's JSON.

use penstock_core::{Error, Result};
use penstock_spark_values::{Field, Type};
use serde_json::{Value, json};

use crate::{Length, TableColumn};

const LENGTH_KEY: &str = "__CHAR_VARCHAR_TYPE_STRING";

const NAMES: [(Type, &str); 13] = [
    (Type::Null, "void"),
    (Type::Boolean, "boolean"),
    (Type::Byte, "byte"),
    (Type::Short, "short"),
    (Type::Int, "integer"),
    (Type::Long, "long"),
    (Type::Float, "float"),
    (Type::Double, "double"),
    (Type::String, "string"),
    (Type::Binary, "binary"),
    (Type::Date, "date"),
    (Type::Timestamp, "timestamp"),
    (Type::TimestampNtz, "timestamp_ntz"),
];

pub fn write(columns: &[TableColumn]) -> Value {
    let field = |column: &TableColumn| {
        let comment = column.comment.clone().map(|text| ("comment", text));
        let length = column.length.map(|length| (LENGTH_KEY, length.to_string()));
        json!({
            "name": column.name,
            "type": write_type(&column.data_type),
            "nullable": column.is_nullable,
            "metadata": Value::from_iter(comment.into_iter().chain(length)),
        })
    };
    json!({ "type": "struct", "fields": Value::from_iter(columns.iter().map(field)) })
}

fn write_type(data_type: &Type) -> Value {
    match data_type {
        Type::Array(element) => {
            json!({ "type": "array", "elementType": write_type(element), "containsNull": true })
        }
        Type::Map(key, value) => json!({
            "type": "map",
            "keyType": write_type(key),
            "valueType": write_type(value),
            "valueContainsNull": true,
        }),
        Type::Struct(fields) => write(&Vec::from_iter(fields.iter().cloned().map(Into::into))),
        _ => match NAMES.iter().find(|(own, _)| own == data_type) {
            Some((_, name)) => (*name).into(),
            None => data_type.to_string().into(),
        },
    }
}

pub fn read(schema: &Value) -> Result<Vec<TableColumn>> {
    let column = |field: &Value| {
        let name = field["name"].as_str().unwrap_or_default().to_owned();
        Ok(TableColumn {
            data_type: read_type(&field["type"]).map_err(|e| e.context(format!("`{name}`")))?,
            name,
            is_nullable: field["nullable"] != false,
            comment: field["metadata"]["comment"].as_str().map(str::to_owned),
            length: field["metadata"][LENGTH_KEY].as_str().and_then(read_length),
        })
    };
    fields(schema).map(column).collect()
}

fn fields(structure: &Value) -> impl Iterator<Item = &Value> {
    structure["fields"].as_array().into_iter().flatten()
}

fn read_type(json: &Value) -> Result<Type> {
    let decimal = |name: &str| {
        let (precision, scale) = parameters(name, "decimal")?.split_once(',')?;
        Some(Type::Decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?))
    };
    match json["type"].as_str().or(json.as_str()).unwrap_or_default() {
        "array" => Ok(Type::array(read_type(&json["elementType"])?)),
        "map" => Ok(Type::map(read_type(&json["keyType"])?, read_type(&json["valueType"])?)),
        "struct" => {
            let field = |column: TableColumn| Field::new(column.name, column.data_type);
            Ok(Type::structure(read(json)?.into_iter().map(field)))
        }
        name => (NAMES.into_iter().find(|(_, own)| *own == name).map(|found| found.0))
            .or_else(|| decimal(name))
            .ok_or_else(|| Error::unsupported(format!("the type {name}"))),
    }
}

fn read_length(text: &str) -> Option<Length> {
    let count = |name| parameters(text, name)?.parse().ok();
    count("char").map(Length::Char).or(count("varchar").map(Length::Varchar))
}

fn parameters<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')
}

/// What the schema asks of a writer that penstock does not do.
pub fn unkept_rule(json: &Value, is_nested: bool) -> Option<&'static str> {
    const KEYS: [(&str, &str); 4] = [
        ("delta.invariants", "column invariants"),
        ("delta.generationExpression", "generated columns"),
        ("delta.identity.start", "identity columns"),
        ("CURRENT_DEFAULT", "default values"),
    ];
    const NESTED_NOT_NULL: &str = "NOT NULL within a nested column";
    if json["containsNull"] == false || json["valueContainsNull"] == false {
        return Some(NESTED_NOT_NULL);
    }
    let in_field = |field: &Value| {
        let has = |key: &&(&str, &str)| !field["metadata"][key.0].is_null();
        (KEYS.iter().find(has).map(|key| key.1))
            .or((is_nested && field["nullable"] == false).then_some(NESTED_NOT_NULL))
            .or_else(|| unkept_rule(&field["type"], true))
    };
    let parts = ["elementType", "keyType", "valueType"].into_iter().filter_map(|key| json.get(key));
    fields(json).find_map(in_field).or(parts.filter_map(|part| unkept_rule(part, true)).next())
}
