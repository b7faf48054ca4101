//! Functions on strings, binaries and URLs.

mod case;
mod charsets;
mod combine;
mod encodings;
mod like;
mod number_format;
mod number_pattern;
mod printf;
mod regexp;
mod rewrite;
mod search;
mod sentences;
mod similarity;
mod slice;
mod trim;
mod unit;
mod uri;
mod url;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StringViewBuilder};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Int32Type;
use penstock_core::Result;
use penstock_spark_values::{Arguments, Expr, Function, Inputs, Rowwise, Type, check_length};

pub use self::regexp::split;

const TEXT_OR_BINARY: &[Type] = &[Type::String, Type::Binary];

pub fn functions() -> Vec<Function> {
    Function::scalars(&[
        case::FUNCTIONS,
        charsets::FUNCTIONS,
        combine::FUNCTIONS,
        encodings::FUNCTIONS,
        like::FUNCTIONS,
        number_format::FUNCTIONS,
        printf::FUNCTIONS,
        regexp::FUNCTIONS,
        rewrite::FUNCTIONS,
        search::FUNCTIONS,
        sentences::FUNCTIONS,
        similarity::FUNCTIONS,
        slice::FUNCTIONS,
        trim::FUNCTIONS,
        url::FUNCTIONS,
    ])
}

/// The arguments under their implicit casts, with `defaults` for the last ones if left out.
fn with_defaults(call: &Arguments<'_>, types: &[Type], defaults: &[Expr]) -> Result<Vec<Expr>> {
    let required = types.len() - defaults.len();
    let mut arguments = call.typed(required, types)?;
    arguments.extend_from_slice(&defaults[call.len() - required..]);
    Ok(arguments)
}

/// A function from one string to another.
fn rewriting(name: &str, call: &Arguments<'_>, write: fn(&str, &mut Vec<u8>)) -> Result<Expr> {
    Ok(Expr::rowwise(name, call.typed(1, &[Type::String])?, Type::String, move |rows| {
        rows.write(|text: &str, out| {
            write(text, out);
            Ok(true)
        })
    }))
}

/// Makes arrays of strings: `each` gives those of a row.
fn string_arrays<'a, I: Inputs<'a>>(
    rows: Rowwise<'a>,
    mut each: impl FnMut(I) -> Result<Vec<&'a str>>,
) -> Result<ArrayRef> {
    let (mut elements, mut total) = (StringViewBuilder::new(), 0);
    let counting = Rowwise::new(rows.arguments, rows.types, rows.len, &Type::Int);
    let counts = counting.map(|inputs| {
        let parts = each(inputs)?;
        total = check_length(total + parts.len(), "a function")?;
        parts.iter().for_each(|part| elements.append_value(part));
        Ok(Some(parts.len() as i32))
    })?;
    let counts = counts.as_primitive::<Int32Type>();
    let offsets = OffsetBuffer::from_lengths(counts.iter().map(|own| own.unwrap_or(0) as usize));
    let (field, elements) = (Type::String.arrow_element(), Arc::new(elements.finish()));
    Ok(Arc::new(ListArray::try_new(field, offsets, elements, counts.nulls().cloned())?))
}
