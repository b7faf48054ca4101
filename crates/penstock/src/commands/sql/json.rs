//! Rows as JSON. Numbers keep all their digits, and what JSON lacks is text.

use std::sync::Arc;

use arrow::array::StringViewArray;
use penstock_spark_values::{Column, Expr, Type, Value, Zone, format};

/// For each row, an object and a line feed.
pub fn objects(columns: &[Column], zone: Zone) -> Expr {
    let fields = Vec::from_iter(columns.iter().map(Column::field));
    let row_type = Type::structure(fields.clone());
    let arguments = columns.iter().map(Column::expr).collect();
    Expr::call("row_as_json", arguments, Type::String, move |columns, len| {
        let line = |row: usize| {
            let cells = columns.iter().zip(&fields).map(|(own, f)| own.value(&f.data_type, row));
            json(&Value::List(cells.collect()), &row_type, zone) + "\n"
        };
        Ok(Arc::new(StringViewArray::from_iter_values((0..len).map(line))))
    })
}

fn json(value: &Value, data_type: &Type, zone: Zone) -> String {
    let text = |value: &Value, data_type: &Type| match value {
        Value::Binary(bytes) if *data_type == Type::Binary => hex::encode(bytes),
        _ => format::to_string(value, data_type, zone),
    };
    let quoted = |text: String| serde_json::Value::from(text).to_string();
    let object = |members: Vec<(String, String)>| {
        let members = members.into_iter().map(|(key, value)| format!("{}:{value}", quoted(key)));
        format!("{{{}}}", Vec::from_iter(members).join(","))
    };
    match (value, data_type) {
        (Value::List(items), Type::Array(element)) => {
            format!(
                "[{}]",
                Vec::from_iter(items.iter().map(|own| json(own, element, zone))).join(",")
            )
        }
        (Value::List(items), Type::Struct(fields)) => {
            let members = items.iter().zip(fields.iter());
            object(
                members.map(|(own, f)| (f.name.clone(), json(own, &f.data_type, zone))).collect(),
            )
        }
        (Value::Map(entries), Type::Map(key, value)) => object(
            entries.iter().map(|own| (text(&own.0, key), json(&own.1, value, zone))).collect(),
        ),
        (Value::Double(number), _) if !number.is_finite() => quoted(text(value, data_type)),
        (Value::Null | Value::Boolean(_), _) | (_, Type::Variant) => text(value, data_type),
        _ if data_type.is_numeric() => text(value, data_type),
        _ => quoted(text(value, data_type)),
    }
}
