//! The value that a row gets when its key is not found.

use arrow::array::ArrayRef;
use penstock_core::{Error, Result, quoted};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Converter, Decimal, Field, Rules, Value, ValueType, nulls};
use penstock_masks::{DateMask, java};

use super::Retrieved;
use crate::java_text::java_texts;

/// Java's short date and time in English, by which Hop reads a default whatever the field's mask.
const DATE_PATTERN: &str = "M/d/yy, h:mm\u{202f}a";

/// One row for the column of `field`.
pub fn of(cx: &PlanContext, setting: &Retrieved, field: &Field) -> Result<ArrayRef> {
    let text = cx.resolve(&setting.default);
    let subject = format!("the default {} of {:?}", quoted(&text), setting.name);
    let Some(value) = parse(cx.rules(), &text, setting.kind) else {
        if !text.is_empty() {
            let message = format!("{subject} does not read as {}, so it is null", setting.kind);
            let hint = "a default takes no mask; an If null after the lookup can set one that does";
            cx.warn(Error::warning(message).hint(hint));
        }
        return Ok(nulls(field, 1));
    };
    stored(cx.rules(), &value, field).map_err(|_| {
        Error::bad_value(format!("{subject} does not fit the field's type, {}", field.kind))
    })
}

fn parse(rules: &Rules, text: &str, kind: ValueType) -> Option<Value> {
    match kind {
        ValueType::Boolean => {
            Some(Value::Boolean(["true", "y"].iter().any(|yes| text.eq_ignore_ascii_case(yes))))
        }
        _ if text.is_empty() => None,
        ValueType::Integer => text.parse().ok().map(Value::Integer),
        ValueType::Number => java::parse_double(text).map(Value::Number),
        ValueType::BigNumber => Decimal::parse(text).ok().map(Value::BigNumber),
        ValueType::Date => {
            let mask = DateMask::new(DATE_PATTERN, rules.locale, rules.zone, true).ok()?;
            mask.parse(text).map(|(millis, _)| Value::Date(millis))
        }
        _ => Some(Value::String(text.to_owned())),
    }
}

fn stored(rules: &Rules, value: &Value, field: &Field) -> Result<ArrayRef> {
    let (kind, eager) = (value.kind(), field.eager());
    let given = value.repeat(kind, 1)?;
    if field.kind == ValueType::String {
        return java_texts(&given, kind, rules.zone);
    }
    let typed = Converter::new(rules, &eager.retyped(kind), &eager)?.convert_all(&given)?;
    match field.lazy {
        Some(_) => Converter::to_type(rules, &eager, ValueType::String)?.convert_all(&typed),
        None => Ok(typed),
    }
}
