//! Lists of fields: reading, writing and widening them.

use std::collections::{HashMap, HashSet};

use penstock_core::{Error, Result};
use penstock_spark_values::{Field, Type};
use penstock_sql_syntax::{parse_type, parse_type_or_schema};

/// Prefers a name in the same letter case.
pub fn find(fields: &[Field], name: &str) -> Option<usize> {
    let lower = name.to_lowercase();
    (fields.iter().position(|field| field.name == name))
        .or_else(|| fields.iter().position(|field| field.name.to_lowercase() == lower))
}

/// [`find`], for many names.
#[derive(Default)]
pub struct Places {
    exact: HashMap<String, usize>,
    lower: HashMap<String, usize>,
}

impl Places {
    pub fn of(fields: &[Field]) -> Self {
        let mut places = Self::default();
        fields.iter().enumerate().for_each(|(place, field)| places.add(&field.name, place));
        places
    }

    pub fn add(&mut self, name: &str, place: usize) {
        self.exact.entry(name.to_owned()).or_insert(place);
        self.lower.entry(name.to_lowercase()).or_insert(place);
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.lower.get(&name.to_lowercase())).copied()
    }
}

pub fn refuse_duplicates(fields: &[Field]) -> Result<()> {
    let mut seen = HashSet::new();
    match fields.iter().find(|field| !seen.insert(field.name.to_lowercase())) {
        Some(field) => Err(Error::invalid(format!("there are two columns named {}", field.name))
            .condition("COLUMN_ALREADY_EXISTS")),
        None => Ok(()),
    }
}

pub fn unreadable_type(format: &str, field: &Field) -> Error {
    Error::invalid(format!("{format} cannot hold {}, which is {}", field.name, field.data_type))
        .condition("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")
}

/// The type that holds the inferred values of both. Where there is no other, that is text.
pub fn widen(left: &Type, right: &Type) -> Type {
    let digits = |own: &Type| match *own {
        Type::Int => Some((10, 0)),
        Type::Long => Some((20, 0)),
        Type::Decimal(precision, scale) => Some((precision - scale, scale)),
        _ => None,
    };
    match (left, right) {
        _ if left == right => left.clone(),
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        (Type::Int, Type::Long) | (Type::Long, Type::Int) => Type::Long,
        (Type::Double, other) | (other, Type::Double) if other.is_numeric() => Type::Double,
        _ => match digits(left).zip(digits(right)) {
            Some((left, right)) => match (left.0.max(right.0), left.1.max(right.1)) {
                (whole, scale) if whole + scale > Type::MAX_PRECISION => Type::Double,
                (whole, scale) => Type::Decimal(whole + scale, scale),
            },
            None => Type::String,
        },
    }
}

/// Takes SQL, or the JSON in which Spark prints a schema.
pub fn parse(text: &str) -> Result<Type> {
    match serde_json::from_str::<serde_json::Value>(text) {
        Ok(json) => from_json(&json),
        Err(_) => parse_type_or_schema(text),
    }
}

fn from_json(json: &serde_json::Value) -> Result<Type> {
    let invalid =
        || Error::invalid(format!("{json} is no type")).condition("INVALID_JSON_DATA_TYPE");
    let field = |own: &serde_json::Value| {
        Ok(Field::new(own["name"].as_str().ok_or_else(invalid)?, from_json(&own["type"])?))
    };
    match (json.as_str(), json["type"].as_str(), json["fields"].as_array()) {
        (Some(name), ..) => parse_type(name),
        (_, Some("array"), _) => Ok(Type::array(from_json(&json["elementType"])?)),
        (_, Some("map"), _) => {
            Ok(Type::map(from_json(&json["keyType"])?, from_json(&json["valueType"])?))
        }
        (_, Some("struct"), Some(fields)) => {
            Ok(Type::Struct(fields.iter().map(field).collect::<Result<_>>()?))
        }
        _ => Err(invalid()),
    }
}
