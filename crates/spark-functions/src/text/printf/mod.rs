//! `format_string`, which is Java's `Formatter` on the values that Spark holds.

mod number;
mod template;

use penstock_core::{Error, Result};
use penstock_masks::{Decimal, java};
use penstock_spark_values::{Arguments, Expr, Prepared, ScalarTable, Type, Value, Zone, format};

use self::template::{Piece, Specifier};

pub const FUNCTIONS: ScalarTable = &[(&["format_string", "printf"], format_string)];

fn format_string(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=usize::MAX)?;
    let mut arguments = call.exprs()?;
    arguments[0] = call.to(0, &Type::String)?;
    let template = Prepared::new(&arguments[0], template::parse);
    Ok(Expr::rowwise("format_string", arguments, Type::String, move |rows| {
        let (texts, mut template) = (rows.reader::<Option<&str>>(0)?, template.cursor());
        rows.write_rows(&mut |row, out| {
            let Some(text) = texts.get(row) else { return Ok(false) };
            for piece in template.get(text)? {
                match piece {
                    Piece::Text(text) => out.extend_from_slice(text.as_bytes()),
                    Piece::Value(index, specifier) => {
                        let found = rows.arguments.get(*index).zip(rows.types.get(*index));
                        let (argument, data_type) = found.ok_or_else(|| {
                            let message = format!("the format needs {index} values, and has fewer");
                            Error::invalid(message)
                        })?;
                        let written =
                            specifier.apply(&argument.value(data_type, row), data_type)?;
                        out.extend_from_slice(written.as_bytes());
                    }
                }
            }
            Ok(true)
        })
    }))
}

impl Specifier {
    fn apply(&self, value: &Value, data_type: &Type) -> Result<String> {
        let text = match (self.conversion, value) {
            ('b', _) => self.cut(&value.as_boolean().unwrap_or(!value.is_null()).to_string()),
            (_, Value::Null) => self.cut("null"),
            ('s', _) => self.cut(&java_text(value, data_type)?),
            ('c', Value::Integer(code)) if bits(data_type) <= 32 => {
                let character = u32::try_from(*code).ok().and_then(char::from_u32);
                character.ok_or_else(|| Error::bad_value(format!("{code} is no character")))?.into()
            }
            ('d' | 'o' | 'x', Value::Integer(number)) => self.integer(*number, bits(data_type)),
            ('e' | 'f' | 'g', Value::Double(number)) => {
                self.double(*number).map_err(Error::limit)?
            }
            (conversion, _) => {
                return Err(Error::invalid(format!("%{conversion} cannot write a {data_type}"))
                    .hint("%d takes an integer, %f a double, and %s anything; cast the value"));
            }
        };
        Ok(self.justified(if self.is_upper { text.to_uppercase() } else { text }))
    }

    fn cut(&self, text: &str) -> String {
        let units = text.encode_utf16().take(self.precision.unwrap_or(usize::MAX));
        char::decode_utf16(units).map(|own| own.unwrap_or('?')).collect()
    }

    fn justified(&self, text: String) -> String {
        let spaces = " ".repeat(self.width.saturating_sub(text.encode_utf16().count()));
        if self.has('-') { text + &spaces } else { spaces + &text }
    }
}

fn bits(integer: &Type) -> usize {
    integer.arrow().primitive_width().unwrap_or(8) * 8
}

/// Dates, timestamps and most intervals are plain numbers to Java.
fn java_text(value: &Value, data_type: &Type) -> Result<String> {
    Ok(match (value, data_type) {
        (Value::Integer(number), _) => number.to_string(),
        (Value::Decimal(unscaled), Type::Decimal(_, scale)) => {
            let number = Decimal::new(*unscaled, (*scale).into()).map_err(Error::limit)?;
            java::text_of(|out| number.write(out))
        }
        (Value::Binary(_) | Value::List(_) | Value::Map(_), _) => {
            let message = format!("format_string of a {data_type} is not supported");
            return Err(Error::unsupported(message).hint("cast it to a string first"));
        }
        _ => format::to_string(value, data_type, Zone::UTC),
    })
}
