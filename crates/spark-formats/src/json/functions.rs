//! `from_json`, `to_json` and `schema_of_json`.

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, Type, nested};

use super::Json;
use super::decode::{Columns, refuse_other_keys};
use super::infer::{Shape, UNKNOWN};
use super::tape::{ABSENT, Kind, Slot, Tape, Token};
use super::write::Writer;
use crate::functions::{options_at, sample, schema_at};
use crate::malformed::Malformed;
use crate::numbers::nulls_at;

pub fn from_json(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    let (output, (options, name)) = (schema_at(&call, 1)?, options_at(&call, 2)?);
    if !output.is_nested() && output != Type::Variant {
        let message = format!("from_json reads a struct, an array or a map, not {output}");
        return Err(Error::invalid(message).condition("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA"));
    }
    refuse_other_keys(&output)?;
    let json = Json::new(&options, call.settings)?;
    json.policy.refuse_dropping(call.name)?;
    let corrupt = match &output {
        Type::Struct(fields) => json.policy.corrupt_index(fields)?,
        _ => None,
    };
    Ok(Expr::call(name, vec![call.to(0, &Type::String)?], output.clone(), move |values, _| {
        read(&json, values[0].values().as_string_view(), &output, corrupt)
    }))
}

fn read(
    json: &Json,
    texts: &StringViewArray,
    of: &Type,
    corrupt: Option<usize>,
) -> Result<ArrayRef> {
    let texts = Vec::from_iter(texts.iter().map(Option::unwrap_or_default));
    let (mut tape, mut malformed) =
        (Tape::default(), Malformed::new(json.policy.mode, texts.len()));
    let (mut starts, mut roots, mut blanks) = (Vec::new(), Vec::new(), Vec::new());
    for (row, text) in texts.iter().enumerate() {
        starts.push(tape.0.len() as Slot);
        let root = parse_root(json, text, of, &mut tape);
        match &root {
            Ok(ABSENT) => blanks.push(row),
            Ok(_) => {}
            Err(problem) => malformed.note(row, "syntax", "it is null", &|| problem.clone()),
        }
        roots.push(root.unwrap_or(ABSENT));
    }
    let mut columns = Columns {
        json,
        tape: &tape,
        starts: &starts,
        keeps_spelling: false,
        malformed: &mut malformed,
    };
    let array: ArrayRef = match of {
        Type::Struct(fields) => {
            let mut parts = columns.fields(&roots, fields, "")?;
            if let Some(index) = corrupt {
                parts[index] = malformed.texts(0..texts.len(), |row| texts[row].as_bytes());
            }
            nested::structs(fields, parts, nulls_at(&blanks, texts.len()), texts.len())?
        }
        _ => columns.column(&roots, of, "value")?.0,
    };
    malformed.failure().map_or(Ok(array), |(_, error)| Err(error))
}

/// One object stands for an array of it.
fn parse_root<'a>(
    json: &Json,
    text: &'a str,
    of: &Type,
    tape: &mut Tape<'a>,
) -> Result<Slot, String> {
    let wrapper = tape.0.len();
    let takes_objects = matches!(of, Type::Array(element) if matches!(**element, Type::Struct(_)));
    if takes_objects {
        tape.0.push(Token { kind: Kind::Array, has_escapes: false, end: 0, text });
    }
    let (root, _) = json.grammar.parse(text, tape).map_err(|flaw| flaw.describe(text))?;
    match (tape.kind(root), of) {
        (Kind::Object, _) if takes_objects => {
            tape.0[wrapper].end = tape.at(root).end;
            Ok(wrapper as Slot)
        }
        (Kind::Object, Type::Struct(_) | Type::Map(..)) | (Kind::Array, Type::Array(_)) => Ok(root),
        _ if root == ABSENT || *of == Type::Variant => Ok(root),
        _ => Err(format!("{} is no {of}", quoted(text))),
    }
}

pub fn to_json(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=2)?;
    let (value, (options, name)) = (call.get(0)?.clone(), options_at(&call, 1)?);
    if !value.data_type.is_nested() && value.data_type != Type::Variant {
        let message =
            format!("to_json writes a struct, an array or a map, not {}", value.data_type);
        return Err(Error::invalid(message).condition("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA"));
    }
    let writer = Writer::new(&options, call.settings)?;
    Ok(Expr::rowwise(name, vec![value], Type::String, move |rows| {
        let array = rows.arguments[0].values();
        rows.write_rows(&mut |row, out| match array.is_null(row) {
            true => Ok(false),
            false => writer.write((array, &rows.types[0], row), 0, out).map(|()| true),
        })
    }))
}

pub fn schema_of_json(call: Arguments<'_>) -> Result<Expr> {
    let (text, (options, _)) = (sample(&call)?, options_at(&call, 1)?);
    let (json, mut tape) = (Json::new(&options, call.settings)?, Tape::default());
    let parsed = json.grammar.parse(&text, &mut tape);
    let (root, _) = parsed.map_err(|flaw| Error::bad_value(flaw.describe(&text)))?;
    let (mut inference, mut shape) = (json.inference()?, UNKNOWN);
    inference.observe(&mut shape, &tape, root, 0)?;
    let found = inference.type_of(&shape).unwrap_or_else(|| match &shape {
        Shape::Object(_) => Type::structure([]),
        Shape::Array(element) if matches!(**element, Shape::Object(_)) => {
            Type::array(Type::structure([]))
        }
        _ => Type::String,
    });
    Ok(Expr::string(found.to_sql("STRUCT")))
}
