//! Warns of code that goes wrong because Rhino hands each field to a script as an object.

use std::collections::HashSet;

use penstock_core::Error;
use penstock_hop_values::{Schema, ValueType};

use super::Script;
use super::tokens::{Kind, Tokens};

pub fn field_pitfalls(script: &Script, input: &Schema) -> Vec<Error> {
    let tokens = Tokens::of(&script.text);
    let assigned = tokens.names().filter(|(index, _)| tokens.text(index + 1) == "=");
    let assigned = HashSet::<_>::from_iter(assigned.map(|(_, token)| token.text));
    let field = |name: &str| input.iter().find(|own| own.name == name && !assigned.contains(name));
    let mut warnings = Vec::new();
    for (index, token) in tokens.names() {
        let (name, before, after) = (token.text, tokens.before(index), tokens.text(index + 1));
        let starts_operand = matches!(before, "(" | "&" | "|" | "=" | "!");
        let Some(kind) = field(name).filter(|_| starts_operand).map(|field| field.kind) else {
            continue;
        };
        let other = tokens.0.get(index + 2);
        let other_is_whole = matches!(tokens.text(index + 3), ")" | "&" | "|" | "?" | ";" | "");
        let is_condition = before == "!"
            || after == "?"
            || after == ")" && tokens.text(index.wrapping_sub(2)) == "if";
        let (problem, way_out) = match (after, other) {
            ("===" | "!==", Some(other)) if other.kind == Kind::Literal => (
                format!("the field {name} is an object, so it is never === {}", other.text),
                "use == or !=".to_owned(),
            ),
            ("==" | "!=" | "===" | "!==", Some(other))
                if other_is_whole && field(other.text).is_some() =>
            {
                (
                    format!(
                        "the fields {name} and {} are objects, and are equal only if both are null",
                        other.text
                    ),
                    format!("compare String({name}) with String({})", other.text),
                )
            }
            _ if kind == ValueType::Boolean && is_condition && after != "." => (
                format!(
                    "the field {name} is an object, and counts as true even when it holds false"
                ),
                format!("write {name} == true"),
            ),
            _ => continue,
        };
        warnings.push(Error::warning(problem).hint(way_out).at(script.position_of(token.line)));
    }
    warnings
}
