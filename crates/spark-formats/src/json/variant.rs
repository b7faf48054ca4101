//! Makes variants of JSON.

use std::collections::HashSet;

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::variant::{self, Variant};
use penstock_spark_values::{Arguments, Expr, OnError, Type, Value, decimal};

use super::lexer::Grammar;
use super::tape::{ABSENT, Kind, Slot, Tape};

/// `parse_json` and `try_parse_json`.
pub fn parse_json(call: Arguments<'_>) -> Result<Expr> {
    let on_error = OnError::fail_if(call.name == "parse_json");
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::String])?, Type::Variant, move |rows| {
        rows.on_error(on_error).map(|text: &str| {
            parse(text).map(Some).map_err(|problem| {
                Error::bad_value(problem)
                    .condition("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
                    .hint("try_parse_json gives a null for such a text")
            })
        })
    }))
}

fn parse(text: &str) -> Result<Vec<u8>, String> {
    let mut tape = Tape::default();
    match Grammar::default().parse(text, &mut tape).map_err(|flaw| flaw.describe(text))?.0 {
        ABSENT => Err("a blank text is no JSON".to_owned()),
        root => encode(&tape, root).ok_or_else(|| format!("{} has a key twice", quoted(text))),
    }
}

/// `None` if an object has a key twice.
pub(super) fn encode(tape: &Tape<'_>, slot: Slot) -> Option<Vec<u8>> {
    let token = tape.at(slot);
    let (value, of) = match token.kind {
        Kind::Null => return Some(Variant::NULL.to_vec()),
        Kind::Array => {
            let items = tape.elements(slot).map(|item| encode(tape, item));
            return Some(variant::array(&items.collect::<Option<Vec<_>>>()?));
        }
        Kind::Object => {
            let (mut keys, mut entries) = (HashSet::new(), Vec::new());
            for (key, value) in tape.entries(slot) {
                keys.insert(key.clone()).then_some(())?;
                entries.push((key, encode(tape, value)?));
            }
            return Some(variant::object(&entries));
        }
        Kind::True | Kind::False => (Value::Boolean(token.kind == Kind::True), Type::Boolean),
        Kind::String => (Value::String(token.string().into_owned()), Type::String),
        Kind::Integer | Kind::Float => exact(token.text)
            .unwrap_or_else(|| (Value::Double(token.float().unwrap_or(f64::NAN)), Type::Double)),
    };
    Some(variant::encode(&value, &of))
}

/// A number without an exponent, if a BIGINT or a decimal can hold it.
fn exact(text: &str) -> Option<(Value, Type)> {
    if let Ok(number) = text.parse() {
        return Some((Value::Integer(number), Type::Long));
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let unscaled: i128 = [whole, fraction].concat().parse().ok()?;
    let scale = u8::try_from(fraction.len()).ok().filter(|own| *own <= Type::MAX_PRECISION)?;
    decimal::fits(unscaled, Type::MAX_PRECISION)
        .then_some((Value::Decimal(unscaled), Type::Decimal(Type::MAX_PRECISION, scale)))
}
