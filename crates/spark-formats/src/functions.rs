//! The JSON, CSV and variant functions, and the arguments that they have in common.

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Binder, Function, Type, Value};

use crate::{Options, csv, json, schema, variant};

pub fn functions() -> Vec<Function> {
    let function = |names, binder| Function { names, binder };
    let own = [
        function(&["from_csv"], Binder::Scalar(csv::from_csv)),
        function(&["to_csv"], Binder::Scalar(csv::to_csv)),
        function(&["schema_of_csv"], Binder::Scalar(csv::schema_of_csv)),
        function(&["from_json"], Binder::Scalar(json::from_json)),
        function(&["to_json"], Binder::Scalar(json::to_json)),
        function(&["schema_of_json"], Binder::Scalar(json::schema_of_json)),
        function(&["get_json_object"], Binder::Scalar(json::get_json_object)),
        function(&["json_array_length"], Binder::Scalar(json::json_array_length)),
        function(&["json_object_keys"], Binder::Scalar(json::json_object_keys)),
        function(&["json_tuple"], Binder::Generator(json::json_tuple, false)),
    ];
    own.into_iter().chain(variant::functions()).collect()
}

/// The options, if there is such an argument, and the name of a call that has taken them in.
pub fn options_at(call: &Arguments<'_>, index: usize) -> Result<(Options, String)> {
    if index >= call.len() {
        return Ok((Options::default(), call.name.to_owned()));
    }
    let invalid = |condition| {
        Error::invalid(format!("the options of {} must be a constant map of strings", call.name))
            .condition(condition)
            .hint("write map('name', 'value', ...)")
    };
    let Some(Value::Map(entries)) = call.get(index)?.constant()? else {
        return Err(invalid("INVALID_OPTIONS.NON_MAP_FUNCTION"));
    };
    if !entries.is_empty() && call.get(index)?.data_type != Type::map(Type::String, Type::String) {
        return Err(invalid("INVALID_OPTIONS.NON_STRING_TYPE"));
    }
    let text = |value: &Value| value.as_str().unwrap_or("null").to_owned();
    let pairs = Vec::from_iter(entries.iter().map(|(key, value)| (text(key), text(value))));
    let name = format!("{}{pairs:?}", call.name);
    let options = Options::from_iter(pairs);
    options.refuse_unimplemented()?;
    Ok((options, name))
}

pub fn schema_at(call: &Arguments<'_>, index: usize) -> Result<Type> {
    match call.get(index)?.constant()? {
        Some(Value::String(text)) => schema::parse(&text),
        _ => Err(Error::invalid(format!("the schema of {} must be a constant string", call.name))
            .condition("INVALID_SCHEMA.NON_STRING_LITERAL")),
    }
}

/// The text whose schema is asked for.
pub fn sample(call: &Arguments<'_>) -> Result<String> {
    call.expect(1..=2)?;
    if !matches!(call.get(0)?.data_type, Type::String | Type::Null) {
        return Err(call.mismatch(0, "a string"));
    }
    match call.constant(0, &Type::String)? {
        Value::String(text) => Ok(text),
        _ => Err(Error::invalid(format!("the text of {} cannot be null", call.name))
            .condition("DATATYPE_MISMATCH.UNEXPECTED_NULL")),
    }
}
