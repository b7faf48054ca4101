//! Letter case and collations.

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Effort, Expr, ScalarTable, Type};

use super::rewriting;

pub const FUNCTIONS: ScalarTable = &[
    (&["upper", "ucase"], |call| Ok(upper(only_string(&call)?))),
    (&["lower", "lcase"], |call| Ok(lower(only_string(&call)?))),
    (&["initcap"], |call| rewriting("initcap", &call, initcap)),
    (&["collate"], collate),
    (&["collation"], collation),
];

const DEFAULT_COLLATION: &str = "SYSTEM.BUILTIN.UTF8_BINARY";

fn only_string(call: &Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    call.to(0, &Type::String)
}

fn upper(text: Expr) -> Expr {
    convert("upper", text, <[u8]>::make_ascii_uppercase, str::to_uppercase)
}

pub fn lower(text: Expr) -> Expr {
    convert("lower", text, <[u8]>::make_ascii_lowercase, str::to_lowercase)
}

fn convert(name: &str, text: Expr, ascii: fn(&mut [u8]), unicode: fn(&str) -> String) -> Expr {
    let converted = Expr::rowwise(name, vec![text], Type::String, move |rows| {
        rows.write(|text: &str, out| {
            if text.is_ascii() {
                out.extend_from_slice(text.as_bytes());
                ascii(out);
            } else {
                out.extend_from_slice(unicode(text).as_bytes());
            }
            Ok(true)
        })
    });
    converted.with_effort(Effort::Total)
}

/// Only a space starts a word.
fn initcap(text: &str, out: &mut Vec<u8>) {
    for word in text.split_inclusive(' ') {
        let start = out.len();
        if word.is_ascii() {
            out.extend(word.bytes().map(|byte| byte.to_ascii_lowercase()));
            out[start].make_ascii_uppercase();
        } else if let Some(first) = word.chars().next() {
            // The whole word is lowered, as a sigma's form depends on what comes before it.
            let lowered = word.to_lowercase();
            let rest = lowered.chars().skip(first.to_lowercase().len());
            out.extend(title(first).chars().chain(rest).collect::<String>().bytes());
        }
    }
}

/// Unicode's title case, which the standard library lacks.
fn title(letter: char) -> String {
    let single = match u32::from(letter) {
        digraph @ 0x1C4..=0x1CC => Some(0x1C5 + (digraph - 0x1C4) / 3 * 3),
        0x1F1..=0x1F3 => Some(0x1F2),
        georgian @ 0x10D0..=0x10FF => Some(georgian),
        with_iota @ 0x1F80..=0x1FAF => Some(with_iota | 8),
        with_iota @ (0x1FB3 | 0x1FBC | 0x1FC3 | 0x1FCC | 0x1FF3 | 0x1FFC) => {
            Some(with_iota & !0xF | 0xC)
        }
        _ => None,
    };
    if let Some(single) = single.and_then(char::from_u32) {
        return single.into();
    }
    let mut upper = letter.to_uppercase();
    let capitals = Vec::from_iter(upper.by_ref().take(if letter == 'ŉ' { 2 } else { 1 }));
    let rest =
        upper.flat_map(char::to_lowercase).map(|own| if own == 'ι' { '\u{345}' } else { own });
    capitals.into_iter().chain(rest).collect()
}

fn collate(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    let name = call.constant(1, &Type::String)?.as_str().unwrap_or("NULL").to_uppercase();
    if name != "UTF8_BINARY" && name != DEFAULT_COLLATION {
        return Err(Error::unsupported(format!("the collation {name} is not supported"))
            .hint("only UTF8_BINARY is; compare lower(...) instead"));
    }
    call.to(0, &Type::String)
}

fn collation(call: Arguments<'_>) -> Result<Expr> {
    only_string(&call).map(|_| Expr::string(DEFAULT_COLLATION))
}
