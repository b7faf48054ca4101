//! Makes structs, and reads the parts of structs, arrays and maps.

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::compute::take;
use penstock_core::{Error, Result, closest};

use crate::{CastMode, Datum, Effort, Expr, ExprKind, Field, OnError, Rowwise, Settings};
use crate::{Type, cast, coerce, comparator, nested};

pub fn structure(fields: Vec<(String, Expr)>) -> Expr {
    let field = |(name, expr): (String, Expr)| (Field::new(name, expr.data_type.clone()), expr);
    let (fields, parts): (Vec<_>, Vec<_>) = fields.into_iter().map(field).unzip();
    let call = Expr::call("struct", parts, Type::structure(fields.clone()), move |parts, len| {
        let parts = parts.iter().map(|part| part.array(len)).collect::<Result<_>>()?;
        nested::structs(&fields, parts, None, len)
    });
    call.with_effort(Effort::Total)
}

/// `value.name`, of a struct, an array of structs or a map.
pub fn field(value: Expr, name: &str, settings: &Settings) -> Result<Expr> {
    subscript(value, Expr::string(name), settings)
}

/// The field at `index` of a struct.
pub fn field_at(value: Expr, index: usize) -> Result<Expr> {
    let fields = if let Type::Struct(fields) = &value.data_type { &fields[..] } else { &[] };
    let data_type = fields.get(index).ok_or_else(|| no_parts(&value.data_type))?.data_type.clone();
    let call = Expr::call(call_name(fields, index), vec![value], data_type, move |only, _| {
        nested::field(only[0].values().as_struct(), index)
    });
    Ok(call.with_effort(Effort::Total))
}

/// Fields may share a name, and calls for different fields must not.
fn call_name(fields: &[Field], index: usize) -> String {
    match &fields[index].name {
        name if fields[..index].iter().any(|own| own.name == *name) => format!(".{name}#{index}"),
        name => format!(".{name}"),
    }
}

/// `value[key]`, of an array, a map or a struct.
pub fn subscript(value: Expr, key: Expr, settings: &Settings) -> Result<Expr> {
    let name = if let ExprKind::Literal(own) = &key.kind { own.as_str() } else { None };
    let wrong_key = |wanted: &str, found: &Type| {
        Error::invalid(format!("the subscript must be {wanted}, not {found}"))
            .condition("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
    };
    let key_type = key.data_type.clone();
    match (value.data_type.clone(), name) {
        (Type::Null, _) => Ok(Expr::null(Type::Null)),
        (Type::Struct(fields), Some(name)) => field_at(value, find_field(&fields, name)?),
        (Type::Struct(_), None) => Err(Error::invalid("a field's name must be a string literal")
            .condition("INVALID_EXTRACT_FIELD_TYPE")),
        (Type::Array(element), name) => match (&*element, name) {
            (Type::Struct(fields), Some(name)) => field_of_each(value, fields, name),
            _ if key_type.is_integral() || key_type == Type::Null => {
                let index = cast(key, &Type::Long, CastMode::Explicit, settings)?;
                let on_error = OnError::of(settings);
                Ok(Expr::rowwise("[]", vec![value, index], (*element).clone(), move |rows| {
                    elements(rows, on_error)
                }))
            }
            _ => Err(wrong_key("an integer", &key_type)),
        },
        (Type::Map(keys, values), _) => {
            keys.check_orderable("a subscript")?;
            let key = coerce(key, &keys, settings);
            let key = key.ok_or_else(|| wrong_key(&keys.to_string(), &key_type))?;
            Ok(Expr::call("[]", vec![value, key], (*values).clone(), map_values))
        }
        (other, _) => Err(no_parts(&other)),
    }
}

fn no_parts(data_type: &Type) -> Error {
    Error::invalid(format!("a value of type {data_type} has no such part"))
        .condition("INVALID_EXTRACT_BASE_FIELD_TYPE")
}

fn find_field(fields: &[Field], name: &str) -> Result<usize> {
    let lower = name.to_lowercase();
    let mut found = (0..fields.len()).filter(|index| fields[*index].name.to_lowercase() == lower);
    match (found.next(), found.next()) {
        (Some(index), None) => Ok(index),
        (Some(_), Some(_)) => Err(Error::invalid(format!("several fields are called {name}"))
            .condition("AMBIGUOUS_REFERENCE_TO_FIELDS")),
        _ => {
            let names = Vec::from_iter(fields.iter().map(|field| field.name.as_str()));
            let hint = match closest(name, names.iter().copied()) {
                Some(other) => format!("did you mean {other}?"),
                None => format!("its fields are {}", names.join(", ")),
            };
            let error = Error::invalid(format!("the struct has no field {name}"));
            Err(error.condition("FIELD_NOT_FOUND").hint(hint))
        }
    }
}

fn field_of_each(value: Expr, fields: &[Field], name: &str) -> Result<Expr> {
    let index = find_field(fields, name)?;
    let element = fields[index].data_type.clone();
    let data_type = Type::array(element.clone());
    Ok(Expr::call(call_name(fields, index), vec![value], data_type, move |only, _| {
        let lists = only[0].values().as_list();
        nested::with_elements(lists, &element, |all| nested::field(all.as_struct(), index))
    }))
}

fn elements(rows: Rowwise<'_>, on_error: OnError) -> Result<ArrayRef> {
    let (lists, indices) = (rows.arguments[0].values().as_list::<i32>(), rows.reader(1)?);
    let place = |row| {
        let (list, index): (_, Option<i64>) = (rows.arguments[0].index(row), indices.get(row));
        let Some(index) = index.filter(|_| lists.is_valid(list)) else { return Ok(None) };
        // Spark takes the low 32 bits of a bigint.
        let (index, len) = (index as i32, lists.value_length(list));
        let place = (0..len).contains(&index).then(|| (lists.offsets()[list] + index) as u32);
        on_error.check(place, || {
            Error::bad_value(format!("an array of {len} elements has none at index {index}"))
                .condition("INVALID_ARRAY_INDEX")
                .hint("indices start at 0, and get(array, index) gives a null out of bounds")
        })
    };
    gather(lists.values(), (0..rows.len).map(place).collect::<Result<_>>()?)
}

fn map_values(arguments: &[Datum], len: usize) -> Result<ArrayRef> {
    let (maps, keys) = (arguments[0].values().as_map(), &arguments[1]);
    let compare = comparator(maps.keys(), keys.values())?;
    let place = |row| {
        let map = Some(arguments[0].index(row)).filter(|map| maps.is_valid(*map))?;
        let mut entries = maps.offsets()[map] as u32..maps.offsets()[map + 1] as u32;
        entries.find(|entry| compare(*entry as usize, keys.index(row)).is_eq())
    };
    gather(maps.values(), (0..len).map(place).collect())
}

fn gather(values: &ArrayRef, places: UInt32Array) -> Result<ArrayRef> {
    match values.is_empty() {
        true => Ok(new_null_array(values.data_type(), places.len())),
        false => Ok(take(values, &places, None)?),
    }
}
