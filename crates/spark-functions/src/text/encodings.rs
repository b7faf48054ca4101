//! Binaries as text: base 16, 32 and 64.

use data_encoding::{BASE32, BASE64, HEXUPPER};
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, OnError, ScalarTable, Type, Value};

use super::charsets::decode_text;

pub const FUNCTIONS: ScalarTable = &[
    (&["base64"], |call| Ok(to_base64(call.typed(1, &[Type::Binary])?, &call))),
    (&["unbase64"], |call| {
        Ok(decoding("unbase64", call.typed(1, &[Type::String])?, from_base64, OnError::Fail))
    }),
    (&["to_base32"], |call| {
        Ok(encoding("to_base32", call.typed(1, &[Type::Binary])?, |own| BASE32.encode(own)))
    }),
    (&["from_base32"], |call| {
        Ok(decoding("from_base32", call.typed(1, &[Type::String])?, from_base32, OnError::Fail))
    }),
    (&["to_binary"], |call| to_binary(call, OnError::Fail)),
    (&["try_to_binary"], |call| to_binary(call, OnError::Null)),
];

/// The bytes of a line of 76 characters.
const LINE_BYTES: usize = 57;

fn encoding(name: &str, arguments: Vec<Expr>, encode: fn(&[u8]) -> String) -> Expr {
    Expr::rowwise(name, arguments, Type::String, move |rows| {
        rows.map(|bytes: &[u8]| Ok(Some(encode(bytes))))
    })
}

type Decode = fn(&str) -> Option<Vec<u8>>;

fn decoding(name: &str, arguments: Vec<Expr>, decode: Decode, on_error: OnError) -> Expr {
    let function = name.to_owned();
    Expr::rowwise(name, arguments, Type::Binary, move |rows| {
        rows.map(|text: &str| {
            on_error.check(decode(text), || {
                Error::bad_value(format!("{function} cannot read {}", quoted(text)))
                    .condition("CONVERSION_INVALID_INPUT")
                    .hint("try_to_binary gives null for such a value")
            })
        })
    })
}

fn to_base64(arguments: Vec<Expr>, call: &Arguments<'_>) -> Expr {
    let has_lines = call.settings.get("spark.sql.chunkBase64String.enabled");
    if has_lines.is_some_and(|own| own.trim().eq_ignore_ascii_case("false")) {
        return encoding("base64[unbroken]", arguments, |bytes| BASE64.encode(bytes));
    }
    encoding("base64", arguments, |bytes| {
        Vec::from_iter(bytes.chunks(LINE_BYTES).map(|line| BASE64.encode(line))).join("\r\n")
    })
}

fn base64_digit(character: char) -> Option<u32> {
    let offset = |first: char, value: u32| Some(u32::from(character) - u32::from(first) + value);
    match character {
        'A'..='Z' => offset('A', 0),
        'a'..='z' => offset('a', 26),
        '0'..='9' => offset('0', 52),
        '+' => Some(62),
        '/' => Some(63),
        _ => None,
    }
}

/// The whole bytes that digits of `width` bits make.
fn pack(digits: &[u32], width: u32) -> Vec<u8> {
    let (mut bytes, mut bits, mut count) = (Vec::with_capacity(digits.len()), 0u32, 0);
    for digit in digits {
        (bits, count) = (bits << width | digit, count + width);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    bytes
}

/// As MIME has it, other characters are skipped. Padding may be left out.
fn from_base64(text: &str) -> Option<Vec<u8>> {
    let (body, padding) = text.split_at(text.find('=').unwrap_or(text.len()));
    let digits = Vec::from_iter(body.chars().filter_map(base64_digit));
    let is_complete = match digits.len() % 4 {
        0 => padding.is_empty(),
        1 => false,
        2 => padding.is_empty() || padding.starts_with("=="),
        _ => true,
    };
    (is_complete && !padding.contains(|own| base64_digit(own).is_some())).then(|| pack(&digits, 6))
}

/// Only white space is skipped.
fn from_strict_base64(text: &str) -> Option<Vec<u8>> {
    let body = text.trim_end_matches('=');
    let is_clean = body.chars().all(|own| own.is_whitespace() || base64_digit(own).is_some());
    let (digits, padding) =
        (body.chars().filter_map(base64_digit).count(), text.len() - body.len());
    from_base64(text).filter(|_| is_clean && (padding == 0 || padding == 4 - digits % 4))
}

/// Other characters are skipped, and padding ends the text.
fn from_base32(text: &str) -> Option<Vec<u8>> {
    let digits =
        text.chars().take_while(|own| *own != '=').filter_map(|own| match own.to_digit(36)? {
            number @ 2..=7 => Some(number + 24),
            other => other.checked_sub(10),
        });
    let digits = Vec::from_iter(digits);
    let mut bytes = pack(&digits, 5);
    // Spark makes a byte even of one digit that is left over.
    bytes.extend(digits.last().filter(|_| digits.len() % 8 == 1).map(|last| (last >> 2) as u8));
    Some(bytes)
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    hex::decode("0".repeat(text.len() % 2) + text).ok()
}

fn to_binary(call: Arguments<'_>, on_error: OnError) -> Result<Expr> {
    call.expect(1..=2)?;
    let text = call.to(0, &Type::String)?;
    let format = if call.len() == 2 {
        call.constant(1, &Type::String)?
    } else {
        Value::String("hex".into())
    };
    let Some(format) = format.as_str().map(str::to_lowercase) else {
        return Ok(Expr::null(Type::Binary));
    };
    let decode: Decode = match format.as_str() {
        "hex" => from_hex,
        "base64" => from_strict_base64,
        "utf-8" | "utf8" => |text| Some(text.into()),
        _ if on_error == OnError::Null => return Ok(Expr::null(Type::Binary)),
        _ => return Err(unknown_format(&format).condition("DATATYPE_MISMATCH.INVALID_ARG_VALUE")),
    };
    Ok(decoding(&format!("{}[{format}]", call.name), vec![text], decode, on_error))
}

fn unknown_format(format: &str) -> Error {
    Error::invalid(format!("{} is no format of binaries", quoted(format)))
        .hint("use 'hex', 'base64' or 'utf-8'")
}

/// `to_char` of a binary.
pub fn binary_to_char(call: &Arguments<'_>) -> Result<Expr> {
    let (bytes, format) = (call.get(0)?.clone(), call.constant(1, &Type::String)?);
    match format.as_str().unwrap_or("null").trim().to_lowercase().as_str() {
        "base64" => Ok(to_base64(vec![bytes], call)),
        "hex" => Ok(encoding("to_char[hex]", vec![bytes], |own| HEXUPPER.encode(own))),
        "utf-8" => Ok(decode_text(vec![bytes, Expr::string("utf-8")])),
        other => Err(unknown_format(other).condition("INVALID_PARAMETER_VALUE.BINARY_FORMAT")),
    }
}
