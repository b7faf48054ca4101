//! Functions that give rows, as an array of structs.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array};
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Binder, Expr, Field, Function, Type, nested, operators};

use super::binding::convert;
use super::construct::array;
use super::lists::{Lists, structs};

pub fn functions() -> Vec<Function> {
    let generator =
        |names, bind, is_outer| Function { names, binder: Binder::Generator(bind, is_outer) };
    vec![
        generator(&["explode", "posexplode"], explode, false),
        generator(&["explode_outer", "posexplode_outer"], explode, true),
        generator(&["inline"], inline, false),
        generator(&["inline_outer"], inline, true),
        generator(&["stack"], stack, false),
    ]
}

/// `columns` makes one for each field, with a value for each element.
fn rows_of(
    name: &str,
    collection: Expr,
    fields: Vec<Field>,
    columns: impl Fn(&Lists) -> Result<Vec<ArrayRef>> + Send + Sync + 'static,
) -> Expr {
    let result = Type::array(Type::structure(fields.clone()));
    Expr::call(name, vec![collection], result, move |values, _| {
        let lists = Lists::new(&values[0]);
        let named = fields.iter().map(|field| field.name.as_str()).zip(columns(&lists)?);
        lists.shape().arrays(structs(named.collect(), lists.elements.len())?)
    })
}

fn explode(mut arguments: Arguments<'_>) -> Result<Expr> {
    arguments.arrange(&["collection"], &[])?;
    let collection = arguments.get(0)?.clone();
    let field = |name: &str, data_type: &Type| Field::new(name, data_type.clone());
    let own = match &collection.data_type {
        Type::Array(element) => vec![field("col", element)],
        Type::Map(key, value) => vec![field("key", key), field("value", value)],
        _ => return Err(arguments.mismatch(0, "an array or a map")),
    };
    let (is_map, is_numbered) = (own.len() == 2, arguments.name.starts_with("pos"));
    let fields = is_numbered.then(|| field("pos", &Type::Int)).into_iter().chain(own).collect();
    Ok(rows_of(arguments.name, collection, fields, move |lists| {
        let positions = is_numbered.then(|| -> ArrayRef {
            Arc::new(Int32Array::from_iter_values(lists.shape().places().map(|own| own.1 as i32)))
        });
        let own = if is_map { lists.sides().to_vec() } else { vec![lists.elements.clone()] };
        Ok(positions.into_iter().chain(own).collect())
    }))
}

fn inline(mut arguments: Arguments<'_>) -> Result<Expr> {
    arguments.arrange(&["input"], &[])?;
    let array = arguments.get(0)?.clone();
    let element = if let Type::Array(element) = &array.data_type { element } else { &Type::Null };
    let Type::Struct(fields) = element else {
        return Err(arguments.mismatch(0, "an array of structs"));
    };
    let fields = fields.to_vec();
    Ok(rows_of("inline", array, fields, |lists| {
        // A null element is a row of nulls.
        let rows = lists.elements.as_struct();
        (0..rows.num_columns()).map(|index| nested::field(rows, index)).collect()
    }))
}

fn stack(arguments: Arguments<'_>) -> Result<Expr> {
    const MOST_ROWS: i64 = 100_000;
    arguments.expect(2..=usize::MAX)?;
    if arguments.get(0)?.data_type != Type::Int {
        return Err(arguments.mismatch(0, "an int"));
    }
    let count = arguments.constant(0, &Type::Int)?.as_integer();
    let count = count.filter(|count| (1..=MOST_ROWS).contains(count)).ok_or_else(|| {
        Error::invalid(format!("stack makes 1 to {MOST_ROWS} rows"))
            .condition("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE")
    })? as usize;
    let values = arguments.exprs()?.split_off(1);
    let width = values.len().div_ceil(count);
    let mut fields = Vec::new();
    for column in 0..width {
        let types = values.iter().skip(column).step_by(width).map(|own| &own.data_type);
        let mut types = types.filter(|own| **own != Type::Null);
        let first = types.next().unwrap_or(&Type::Null);
        if let Some(other) =
            types.find(|own| !own.to_string().eq_ignore_ascii_case(&first.to_string()))
        {
            let message = format!("column {column} of stack has both {first} and {other}");
            return Err(Error::invalid(message)
                .condition("DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES")
                .hint("cast its values to one type"));
        }
        fields.push(Field::new(format!("col{column}"), first.clone()));
    }
    let mut values = values.into_iter();
    let mut cell = |field: &Field| {
        let value = values.next().unwrap_or(Expr::null(Type::Null));
        Ok((field.name.clone(), convert(&arguments, value, &field.data_type)?))
    };
    let row = |_| Ok(operators::structure(fields.iter().map(&mut cell).collect::<Result<_>>()?));
    let rows = (0..count).map(row).collect::<Result<_>>()?;
    Ok(array(rows, Type::structure(fields)))
}
