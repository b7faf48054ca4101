//! Converts between Hop's values and JavaScript's.

use penstock_core::{Error, Result, quoted};
use penstock_hop_values::{
    Converter, Decimal, Field, NANOS_PER_MILLI, Value, ValueType, round_half_up, text,
};
use penstock_masks::java;
use rquickjs::{Coerced, FromJs, IntoJs};

use super::{Caught, Js};

type JsValue<'js> = rquickjs::Value<'js>;

impl<'js> Js<'js> {
    pub fn wrap(&self, value: impl IntoJs<'js>) -> Result<JsValue<'js>> {
        value.into_js(&self.ctx).caught(&self.ctx)
    }

    /// Text, numbers and Booleans become JavaScript's own, so every number becomes a double.
    pub fn plain(&self, value: &Value) -> Result<JsValue<'js>> {
        match value {
            Value::Null => self.wrap(rquickjs::Null),
            Value::String(text) => self.wrap(text.as_str()),
            Value::Integer(number) => match i32::try_from(*number) {
                Ok(small) => self.wrap(small),
                Err(_) => self.wrap(*number as f64),
            },
            Value::Number(number) => self.wrap(*number),
            Value::BigNumber(number) => self.wrap(number.to_f64()),
            Value::Boolean(flag) => self.wrap(*flag),
            Value::Date(millis) => self.host("date", (*millis as f64,)),
            Value::Timestamp(nanos) => {
                let millis = nanos.div_euclid(NANOS_PER_MILLI) as f64;
                self.host("timestamp", (millis, nanos.rem_euclid(NANOS_PER_MILLI) as i32))
            }
            Value::Binary(bytes) => self.wrap(Vec::from_iter(bytes.iter().map(|byte| *byte as i8))),
        }
    }

    /// A value as it comes out of a Java array or method: with Java's methods and all its digits.
    pub fn java(&self, value: &Value) -> Result<JsValue<'js>> {
        match value {
            Value::String(text) => self.host("string", (text.as_str(),)),
            Value::Integer(_) | Value::Number(_) | Value::BigNumber(_) => {
                self.host("number", (self.plain(value)?, value.to_java_string(self.env.rules.zone)))
            }
            _ => self.plain(value),
        }
    }

    pub fn text(&self, value: &JsValue<'js>) -> Result<String> {
        let text = Coerced::<rquickjs::String>::from_js(&self.ctx, value.clone());
        text.and_then(|text| text.0.to_string_lossy()).caught(&self.ctx)
    }

    pub fn number(&self, value: &JsValue<'js>) -> Result<f64> {
        Ok(Coerced::<f64>::from_js(&self.ctx, value.clone()).caught(&self.ctx)?.0)
    }

    pub fn is_truthy(&self, value: &JsValue<'js>) -> Result<bool> {
        Ok(Coerced::<bool>::from_js(&self.ctx, value.clone()).caught(&self.ctx)?.0)
    }

    /// The milliseconds of a date of JavaScript's or of Java's.
    pub fn millis(&self, value: &JsValue<'js>) -> Result<Option<i64>> {
        Ok(self.host::<_, Option<f64>>("millisOf", (value.clone(),))?.map(|millis| millis as i64))
    }

    /// What a script left for `field`.
    pub fn result(&self, value: &JsValue<'js>, field: &Field) -> Result<Value> {
        if value.is_null() || value.is_undefined() {
            return Ok(Value::Null);
        }
        let converted = match field.kind {
            ValueType::String | ValueType::None => Some(Value::String(self.text(value)?)),
            ValueType::Integer | ValueType::Number | ValueType::BigNumber => {
                self.numeric(value, field.kind)?
            }
            ValueType::Boolean => Some(Value::Boolean(match self.primitive(value)? {
                text if text.is_string() => text::is_true(&self.text(&text)?),
                other => self.is_truthy(&other)?,
            })),
            ValueType::Date => self.instant(value)?.map(Value::Date),
            ValueType::Timestamp => {
                let nanos: i32 = self.host("nanosOf", (value.clone(),))?;
                let millis = self.instant(value)?.map(i128::from);
                millis.map(|millis| Value::Timestamp(millis * NANOS_PER_MILLI + i128::from(nanos)))
            }
            ValueType::Binary => self.bytes(value).map(Value::Binary),
            ValueType::Inet | ValueType::Json | ValueType::Uuid => Some(self.parsed(value, field)?),
        };
        match converted {
            Some(converted) => Ok(converted),
            None => {
                let (shown, Field { name, kind, .. }) = (quoted(&self.text(value)?), field);
                Err(Error::bad_value(format!(
                    "the script gives {shown} for the {kind} field {name:?}"
                )))
            }
        }
    }

    /// The cells of an array as a row of `fields`. Those that it lacks are null.
    pub fn row(&self, cells: &JsValue<'js>, fields: &[Field]) -> Result<Vec<Value>> {
        let cells = cells.as_array().ok_or_else(|| Error::bad_value("a row must be an array"))?;
        let cell = |(index, field)| self.result(&cells.get(index).caught(&self.ctx)?, field);
        fields.iter().enumerate().map(cell).collect()
    }

    pub(super) fn bytes(&self, value: &JsValue<'js>) -> Option<Vec<u8>> {
        let numbers = value.as_array()?.iter::<f64>();
        numbers.map(|byte| byte.ok().map(|byte| byte as i64 as u8)).collect()
    }

    fn primitive(&self, value: &JsValue<'js>) -> Result<JsValue<'js>> {
        if value.is_object() { self.host("primitive", (value.clone(),)) } else { Ok(value.clone()) }
    }

    fn numeric(&self, value: &JsValue<'js>, kind: ValueType) -> Result<Option<Value>> {
        let value = self.primitive(value)?;
        let of_double = |number: f64| match kind {
            ValueType::Integer => Some(Value::Integer(number as i64)),
            ValueType::Number => Some(Value::Number(number)),
            _ => Decimal::from_f64(number).ok().map(Value::BigNumber),
        };
        if let Some(number) = value.as_number() {
            return Ok(of_double(number));
        }
        let text = self.text(&value)?;
        let exact = match kind {
            ValueType::Integer => text.trim().parse().ok().map(Value::Integer),
            ValueType::Number => java::parse_double(&text).map(Value::Number),
            _ => Decimal::parse(text.trim()).ok().map(Value::BigNumber),
        };
        // Unlike text, a number of Java's loses its fraction without complaint.
        Ok(exact.or_else(|| {
            java::parse_double(&text).filter(|_| value.is_object()).and_then(of_double)
        }))
    }

    fn instant(&self, value: &JsValue<'js>) -> Result<Option<i64>> {
        match self.millis(value)? {
            Some(millis) => Ok(Some(millis)),
            None => Ok(java::parse_double(&self.text(value)?).map(round_half_up)),
        }
    }

    fn parsed(&self, value: &JsValue<'js>, field: &Field) -> Result<Value> {
        let value = self.primitive(value)?;
        let text = match field.kind == ValueType::Json && !value.is_string() {
            true => self.ctx.json_stringify(value).caught(&self.ctx)?.map(|json| json.into_value()),
            false => Some(value),
        };
        let Some(text) = text else { return Ok(Value::Null) };
        let parser = self
            .env
            .converters
            .get(field.kind.name(), || Converter::parsing(&self.env.rules, field))?;
        parser.convert_value(&Value::String(self.text(&text)?))
    }
}
