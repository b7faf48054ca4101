//! Text as bytes: character sets, and the checks of UTF-8.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{
    Arguments, Comparison, Expr, ExprKind, OnError, Prepared, ScalarTable, Type,
};

use super::TEXT_OR_BINARY;

pub const FUNCTIONS: ScalarTable = &[
    (&["encode"], encode),
    (&["decode"], decode),
    (&["is_valid_utf8"], is_valid_utf8),
    (&["make_valid_utf8"], make_valid_utf8),
    (&["validate_utf8"], |call| validate_utf8(call, OnError::Fail)),
    (&["try_validate_utf8"], |call| validate_utf8(call, OnError::Null)),
];

#[derive(Clone, Copy)]
enum Charset {
    Ascii,
    Latin1,
    Utf8,
    /// With a byte order mark.
    Utf16,
    Utf16Big,
    Utf16Little,
    Utf32,
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "us-ascii" => Self::Ascii,
            "iso-8859-1" => Self::Latin1,
            "utf-8" => Self::Utf8,
            "utf-16" => Self::Utf16,
            "utf-16be" => Self::Utf16Big,
            "utf-16le" => Self::Utf16Little,
            "utf-32" => Self::Utf32,
            _ => {
                return Err(Error::invalid(format!("{} is no character set", quoted(name)))
                    .condition("INVALID_PARAMETER_VALUE.CHARSET")
                    .hint(
                        "use US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32",
                    ));
            }
        })
    }

    fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = text.encode_utf16();
        Some(match self {
            _ if text.is_empty() => Vec::new(),
            Self::Ascii => text.is_ascii().then(|| text.into())?,
            Self::Latin1 => {
                text.chars().map(|own| u8::try_from(own).ok()).collect::<Option<_>>()?
            }
            Self::Utf8 => text.into(),
            Self::Utf16 => [0xFEFF].into_iter().chain(units).flat_map(u16::to_be_bytes).collect(),
            Self::Utf16Big => units.flat_map(u16::to_be_bytes).collect(),
            Self::Utf16Little => units.flat_map(u16::to_le_bytes).collect(),
            Self::Utf32 => text.chars().flat_map(|own| u32::from(own).to_be_bytes()).collect(),
        })
    }

    fn decode(self, bytes: &[u8]) -> Option<String> {
        match (self, bytes) {
            (Self::Ascii, _) if !bytes.is_ascii() => None,
            (Self::Ascii | Self::Latin1, _) => {
                Some(bytes.iter().copied().map(char::from).collect())
            }
            (Self::Utf8, _) => String::from_utf8(bytes.to_vec()).ok(),
            (Self::Utf16, [0xFF, 0xFE, rest @ ..]) | (Self::Utf16Little, rest) => {
                from_utf16(rest, u16::from_le_bytes)
            }
            (Self::Utf16, [0xFE, 0xFF, rest @ ..]) | (Self::Utf16 | Self::Utf16Big, rest) => {
                from_utf16(rest, u16::from_be_bytes)
            }
            (Self::Utf32, [0xFF, 0xFE, 0, 0, rest @ ..]) => from_utf32(rest, u32::from_le_bytes),
            (Self::Utf32, [0, 0, 0xFE, 0xFF, rest @ ..] | rest) => {
                from_utf32(rest, u32::from_be_bytes)
            }
        }
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok).collect()
}

fn from_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().copied().map(unit).map(char::from_u32).collect()
}

fn coded<T>(outcome: Option<T>, charset: &str) -> Result<Option<T>> {
    OnError::Fail.check(outcome, || {
        Error::bad_value(format!("a value does not fit the character set {charset}"))
            .condition("MALFORMED_CHARACTER_CODING")
    })
}

fn encode(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::String, Type::String])?;
    let charset = Prepared::new(&arguments[1], Charset::named);
    Ok(Expr::rowwise("encode", arguments, Type::Binary, move |rows| {
        let mut charset = charset.cursor();
        rows.map(|(text, name): (&str, &str)| coded(charset.get(name)?.encode(text), name))
    }))
}

/// `arguments` are a binary and the name of its character set.
pub fn decode_text(arguments: Vec<Expr>) -> Expr {
    let charset = Prepared::new(&arguments[1], Charset::named);
    Expr::rowwise("decode", arguments, Type::String, move |rows| {
        let mut charset = charset.cursor();
        rows.map(|(bytes, name): (&[u8], &str)| coded(charset.get(name)?.decode(bytes), name))
    })
}

/// With more than two arguments, it is a `CASE` in which nulls are equal.
fn decode(call: Arguments<'_>) -> Result<Expr> {
    if call.len() <= 2 {
        return call.typed(2, &[Type::Binary, Type::String]).map(decode_text);
    }
    let all = call.exprs()?;
    let (pairs, default) = all[1..].as_chunks();
    let equal = Binary::Compare(Comparison::NullSafeEqual);
    let branches = pairs.iter().map(|[key, result]| {
        Ok((operators::binary(equal, all[0].clone(), key.clone(), call.settings)?, result.clone()))
    });
    let default = default.first().cloned().unwrap_or(Expr::null(Type::String));
    operators::case(branches.collect::<Result<_>>()?, Some(default), call.settings)
}

/// A string here is always valid, so a binary that is cast to one is checked before its cast.
fn unchecked(call: &Arguments<'_>) -> Result<Vec<Expr>> {
    call.expect(1..=1)?;
    let value = call.any_of(0, TEXT_OR_BINARY)?;
    if let ExprKind::Call(cast) = &value.kind
        && cast.name.contains("cast")
        && matches!(&cast.arguments[..], [only] if only.data_type == Type::Binary)
    {
        return Ok(cast.arguments.clone());
    }
    Ok(vec![value])
}

fn is_valid_utf8(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, unchecked(&call)?, Type::Boolean, |rows| {
        rows.map(|bytes: &[u8]| Ok(Some(str::from_utf8(bytes).is_ok())))
    }))
}

fn make_valid_utf8(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, unchecked(&call)?, Type::String, |rows| {
        rows.map(|bytes: &[u8]| Ok(Some(String::from_utf8_lossy(bytes).into_owned())))
    }))
}

fn validate_utf8(call: Arguments<'_>, on_error: OnError) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, unchecked(&call)?, Type::String, move |rows| {
        rows.map(|bytes| {
            on_error.check(str::from_utf8(bytes).ok(), || {
                Error::bad_value("a value is not UTF-8")
                    .condition("INVALID_UTF8_STRING")
                    .hint("try_validate_utf8 gives null for it, and make_valid_utf8 repairs it")
            })
        })
    }))
}
