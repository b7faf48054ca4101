//! Functions on URLs.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Arguments, Expr, OnError, Prepared, ScalarTable, Type};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::regexp::{compile, matched};
use super::rewriting;
use super::uri::{Uri, has_valid_escapes};

pub const FUNCTIONS: ScalarTable = &[
    (&["url_encode"], |call| rewriting("url_encode", &call, encode)),
    (&["url_decode"], |call| decode(call, OnError::Fail)),
    (&["try_url_decode"], |call| decode(call, OnError::Null)),
    (&["parse_url"], |call| parse_url(&call, OnError::of(call.settings))),
    (&["try_parse_url"], |call| parse_url(&call, OnError::Null)),
];

/// As in a form, where a space becomes `+`.
fn encode(text: &str, out: &mut Vec<u8>) {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_').remove(b' ');
    let bytes = utf8_percent_encode(text, ESCAPED).flat_map(str::bytes);
    out.extend(bytes.map(|byte| if byte == b' ' { b'+' } else { byte }));
}

fn decode(call: Arguments<'_>, on_error: OnError) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::String])?, Type::String, move |rows| {
        rows.on_error(on_error).write(|text: &str, out| {
            if !has_valid_escapes(text) {
                let message = format!("a % in {} lacks its two digits", quoted(text));
                return Err(Error::bad_value(message)
                    .condition("CANNOT_DECODE_URL")
                    .hint("try_url_decode gives null for such a value"));
            }
            out.extend(percent_decode_str(&text.replace('+', " ")));
            Ok(true)
        })
    }))
}

fn parse_url(call: &Arguments<'_>, on_error: OnError) -> Result<Expr> {
    let arguments = call.typed(2, &[const { Type::String }; 3])?;
    let name = format!("parse_url[{on_error:?}]");
    // Spark takes the key for a regular expression.
    let key = arguments
        .get(2)
        .map(|own| Prepared::new(own, |key| compile(&format!("(&|^){key}=([^&]*)"))));
    Ok(Expr::rowwise(name, arguments, Type::String, move |rows| {
        let Some(mut key) = key.as_ref().map(Prepared::cursor) else {
            return rows.map(|(url, name)| part(url, name, on_error));
        };
        rows.map(|(url, name, wanted)| {
            let query =
                if str::as_bytes(name) == b"QUERY" { part(url, name, on_error)? } else { None };
            let Some(query) = query else { return Ok(None) };
            Ok(matched(key.get(wanted)?.captures(query))?.and_then(|found| found.get(2)))
        })
    }))
}

fn part<'a>(url: &'a str, name: &str, on_error: OnError) -> Result<Option<&'a str>> {
    let uri = on_error.check(Uri::parse(url), || {
        Error::bad_value(format!("{} is no valid URL", quoted(url)))
            .condition("INVALID_URL")
            .hint("try_parse_url gives null for such a value")
    })?;
    Ok(uri.and_then(|uri| match name {
        "PROTOCOL" => uri.scheme,
        "AUTHORITY" => uri.authority,
        "USERINFO" => uri.user,
        "HOST" => uri.host,
        "PATH" => uri.path,
        "QUERY" => uri.query,
        "FILE" => uri.file,
        "REF" => uri.fragment,
        _ => None,
    }))
}
