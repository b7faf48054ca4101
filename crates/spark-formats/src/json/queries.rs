//! The functions that look into JSON text without a schema. Malformed text gives null.

use std::sync::Arc;

use arrow::array::{ListArray, StructArray};
use arrow::buffer::OffsetBuffer;
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Expr, Field, Prepared, Rowwise, Type, Value};

use super::copy::write_text;
use super::lexer::Grammar;
use super::path;
use super::tape::{ABSENT, Kind, Slot, Tape};

/// Appends `text` to the tape.
fn parse<'a>(text: &'a str, tape: &mut Tape<'a>) -> Option<Slot> {
    let (root, _) = Grammar::for_queries().parse(text, tape).ok()?;
    (root != ABSENT).then_some(root)
}

/// Makes `text` all that is on the tape.
fn replace<'a>(text: &'a str, tape: &mut Tape<'a>) -> Option<Slot> {
    tape.0.clear();
    parse(text, tape)
}

/// The arguments, which Spark does not cast to strings.
fn strings(call: &Arguments<'_>) -> Result<Vec<Expr>> {
    let string = |index| match call.get(index)?.data_type {
        Type::String | Type::Null => call.to(index, &Type::String),
        _ => Err(call.mismatch(index, "a string")),
    };
    (0..call.len()).map(string).collect()
}

pub fn get_json_object(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    let arguments = strings(&call)?;
    let paths = Prepared::new(&arguments[1], |text| Ok(path::parse(text)));
    Ok(Expr::rowwise(call.name, arguments, Type::String, move |rows| {
        let (mut paths, mut tape) = (paths.cursor(), Tape::default());
        rows.write(|(text, steps), out| {
            let Some(steps) = paths.get(steps)? else { return Ok(false) };
            Ok(replace(text, &mut tape).is_some_and(|root| path::select(&tape, root, steps, out)))
        })
    }))
}

pub fn json_array_length(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    Ok(Expr::rowwise(call.name, strings(&call)?, Type::Int, |rows| {
        let mut tape = Tape::default();
        rows.map(|text| {
            let array = replace(text, &mut tape).filter(|&root| tape.kind(root) == Kind::Array);
            Ok(array.map(|array| tape.elements(array).count() as i32))
        })
    }))
}

pub fn json_object_keys(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    Ok(Expr::rowwise(call.name, strings(&call)?, Type::array(Type::String), |rows| {
        rows.values(|values| {
            let mut tape = Tape::default();
            let root = parse(values[0].as_str().unwrap_or_default(), &mut tape);
            let Some(object) = root.filter(|&root| tape.kind(root) == Kind::Object) else {
                return Ok(Value::Null);
            };
            Ok(Value::List(
                tape.entries(object).map(|(key, _)| Value::String(key.into())).collect(),
            ))
        })
    }))
}

/// It gives one row for each text, whatever that holds.
pub fn json_tuple(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=usize::MAX)?;
    if call.exprs()?.iter().any(|own| own.data_type != Type::String) {
        return Err(Error::invalid("all arguments of json_tuple must be strings")
            .condition("DATATYPE_MISMATCH.NON_STRING_TYPE"));
    }
    let fields = Vec::from_iter(
        (1..call.len()).map(|key| Field::new(format!("c{}", key - 1), Type::String)),
    );
    let row = Type::structure(fields.clone());
    Ok(Expr::rowwise(call.name, call.exprs()?, Type::array(row.clone()), move |rows| {
        let (texts, mut tape) = (rows.reader::<Option<&str>>(0)?, Tape::default());
        let roots = Vec::from_iter((0..rows.len).map(|row| parse(texts.get(row)?, &mut tape)));
        let column = |index: usize| {
            let keys = rows.reader::<Option<&str>>(index)?;
            let find = |row: usize| {
                let object = roots[row].filter(|&root| tape.kind(root) == Kind::Object)?;
                let wanted = keys.get(row)?;
                let entries = tape.entries(object);
                entries.filter(|(key, value)| key == wanted && tape.value(*value).is_some()).last()
            };
            Rowwise::new(&[], &[], rows.len, &Type::String).write_rows(&mut |row, out| {
                Ok(find(row).map(|(_, value)| write_text(&tape, value, out)).is_some())
            })
        };
        let columns = (1..=fields.len()).map(column).collect::<Result<_>>()?;
        let tuples =
            StructArray::try_new(fields.iter().map(Field::arrow).collect(), columns, None)?;
        let offsets = OffsetBuffer::from_lengths(std::iter::repeat_n(1, rows.len));
        Ok(Arc::new(ListArray::try_new(row.arrow_element(), offsets, Arc::new(tuples), None)?))
    }))
}
