//! The functions of variants.

mod edit;
mod path;

use penstock_core::{Error, Result};
use penstock_spark_values::variant::{self, Variant};
use penstock_spark_values::{
    Arguments, Binder, CastMode, Expr, Field, Function, Type, Value, cast,
};

use crate::functions::schema_at;
use crate::json::parse_json;

pub fn functions() -> Vec<Function> {
    let scalar = |names, bind| Function { names, binder: Binder::Scalar(bind) };
    vec![
        scalar(&["parse_json", "try_parse_json"], parse_json),
        scalar(&["variant_get", "try_variant_get"], get),
        scalar(&["to_variant_object"], to_object),
        scalar(&["is_variant_null"], is_null),
        scalar(&["is_valid_variant"], is_valid),
        scalar(&["schema_of_variant"], schema),
        scalar(&["variant_set", "try_variant_set"], edit::put),
        scalar(&["variant_insert", "try_variant_insert"], edit::put),
        scalar(&["variant_array_append", "try_variant_array_append"], edit::put),
        scalar(&["variant_delete"], edit::delete),
        scalar(&["variant_strip_nulls"], edit::strip_nulls),
        Function { names: &["variant_explode"], binder: Binder::Generator(explode, false) },
        Function { names: &["variant_explode_outer"], binder: Binder::Generator(explode, true) },
    ]
}

/// A string is not cast, as it would be taken for a JSON string and not be parsed.
fn variant_at(call: &Arguments<'_>, index: usize) -> Result<Expr> {
    match call.get(index)?.data_type {
        Type::Variant | Type::Null => call.to(index, &Type::Variant),
        _ => Err(call.mismatch(index, "a variant").hint("parse_json makes one of JSON text")),
    }
}

fn only_variant(call: &Arguments<'_>) -> Result<Vec<Expr>> {
    call.expect(1..=1)?;
    Ok(vec![variant_at(call, 0)?])
}

fn get(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    let to = if call.len() == 3 { schema_at(&call, 2)? } else { Type::Variant };
    let arguments = vec![variant_at(&call, 0)?, call.to(1, &Type::String)?];
    let found = Expr::rowwise("variant_get", arguments, Type::Variant, |rows| {
        rows.map(|(bytes, path): (&[u8], &str)| path::find(bytes, path))
    });
    let mode = if call.name == "variant_get" { CastMode::Explicit } else { CastMode::Try };
    cast(found, &to, mode, call.settings)
}

fn to_object(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    let of = &call.get(0)?.data_type;
    if !of.is_nested() || !variant::can_hold(of, true) {
        return Err(Error::invalid(format!("to_variant_object cannot take {of}"))
            .condition("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION")
            .hint("it takes structs, arrays, and maps whose keys are strings"));
    }
    let repeats = |own: &Type| match own {
        Type::Struct(all) => {
            (0..all.len()).any(|at| all[..at].iter().any(|f| f.name == all[at].name))
        }
        _ => false,
    };
    if of.contains(&repeats) {
        let message = format!("a variant cannot hold {of}, which has a name twice");
        return Err(Error::invalid(message).condition("VARIANT_DUPLICATE_KEY"));
    }
    Ok(Expr::rowwise(call.name, call.exprs()?, Type::Variant, |rows| {
        rows.values(|only| Ok(Value::Binary(variant::encode(&only[0], &rows.types[0]))))
    }))
}

fn is_null(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, only_variant(&call)?, Type::Boolean, |rows| {
        rows.map(|bytes: Option<&[u8]>| Ok(Some(bytes == Some(Variant::NULL))))
    }))
}

/// No variant is read from a file, so none is malformed.
fn is_valid(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, only_variant(&call)?, Type::Boolean, |rows| {
        rows.map(|_: &[u8]| Ok(Some(true)))
    }))
}

fn schema(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, only_variant(&call)?, Type::String, |rows| {
        rows.map(|bytes: &[u8]| Ok(Some(variant::describe(&variant::merged_type([bytes])))))
    }))
}

fn explode(mut call: Arguments<'_>) -> Result<Expr> {
    call.arrange(&["input"], &[])?;
    let columns = [("pos", Type::Int), ("key", Type::String), ("value", Type::Variant)];
    let output = Type::array(Type::structure(columns.map(|(name, of)| Field::new(name, of))));
    Ok(Expr::rowwise("variant_explode", only_variant(&call)?, output, |rows| {
        rows.values(|only| {
            let parts = match Variant::decode(only[0].as_bytes().unwrap_or_default()) {
                Variant::Array(all) => all.into_iter().map(|own| (Value::Null, own)).collect(),
                Variant::Object(all) => {
                    all.into_iter().map(|(key, own)| (Value::String(key.into()), own)).collect()
                }
                _ => Vec::new(),
            };
            let rows = (0..).zip(parts).map(|(at, (key, value))| {
                Value::List(vec![Value::Integer(at), key, Value::Binary(value.to_vec())])
            });
            Ok(Value::List(rows.collect()))
        })
    }))
}
