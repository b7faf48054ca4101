//! JSON's values as Hop's, and back.

use penstock_core::{Error, Position, Result, quoted};
use penstock_documents::json::{Json, Style, parse};
use penstock_files::backslash;
use penstock_files::charset::Charset;
use penstock_hop_values::{Decimal, Value, ValueType};

use crate::reading::{Cell, Document, Rows};
use crate::writing::Values;

/// A field with nothing counts as an empty object.
pub fn with_json(
    document: &Document,
    rows: &mut Rows,
    read: impl FnOnce(&Json, &mut Rows) -> Result<()>,
) -> Result<()> {
    document.with_text(&Charset::named("")?, |text| {
        if text.is_empty() && matches!(document, Document::File(..)) {
            return Err(
                Error::bad_value("the file is empty").hint("IsIgnoreEmptyFile skips such files")
            );
        }
        let lost_backslash = || backslash::first_lost(text, b"bfnrtu");
        let (json, rest) = parse(if text.is_empty() { "{}" } else { text }).map_err(|error| {
            if lost_backslash().is_some() { error.hint(backslash::HINT) } else { error }
        })?;
        if let (Document::File(file, cx), false) = (document, rest.is_empty()) {
            cx.warn(
                Error::warning(format!("only the first JSON value of {file} is read"))
                    .hint("read JSON lines with a text input, and parse its field"),
            );
        }
        if rows.is_sample() {
            rows.warn("backslash", || {
                let line = lost_backslash()?;
                Some(backslash::warning().in_data(match document {
                    Document::File(file, _) => Some(Position::new(file.to_string(), line)),
                    Document::Text(_) => None,
                }))
            });
        }
        read(&json, rows)
    })
}

pub fn cell<'a>(json: &'a Json, kind: ValueType) -> Cell<'a> {
    let exact = |text: &str| {
        Decimal::parse(text)
            .map_err(|_| Error::bad_value(format!("{} is out of range", quoted(text))))
    };
    match (json, kind) {
        (Json::Null, _) => Cell::Null,
        (Json::Text(_), ValueType::Json) => {
            Cell::Typed(Value::String(json.spelled(Style::Compact)))
        }
        (Json::Text(text), _) => Cell::text(&**text),
        (Json::Boolean(own), ValueType::Boolean) => Cell::Typed(Value::Boolean(*own)),
        (Json::Number(_), ValueType::Number) => {
            Cell::Typed(json.as_double().map_or(Value::Null, Value::Number))
        }
        (Json::Number(text), ValueType::BigNumber) => exact(text).map(Value::BigNumber).into(),
        (Json::Number(text), ValueType::Integer) => match text.parse() {
            Ok(whole) => Cell::Typed(Value::Integer(whole)),
            Err(_) if json.as_double().is_some_and(|own| own.abs() < i64::MAX as f64) => {
                exact(text).map(|own| Value::Integer(own.to_i64())).into()
            }
            Err(_) => {
                Cell::Bad(Error::bad_value(format!("{} is too large for an Integer", quoted(text))))
            }
        },
        (_, ValueType::Json) => Cell::text(json.spelled(Style::Compact)),
        _ => Cell::text(json.clone().normalised().spelled(Style::Escaping)),
    }
}

pub fn json_of(values: &Values, row: usize) -> Result<Json<'static>> {
    Ok(match values.value(row)? {
        Value::Null => Json::Null,
        Value::Boolean(own) => Json::Boolean(own),
        Value::Integer(own) => Json::number(own),
        Value::Number(own) => Json::double(own),
        Value::BigNumber(own) => Json::number(own),
        _ => values.text(row).map_or(Json::Null, |text| Json::Text(text.to_owned().into())),
    })
}
