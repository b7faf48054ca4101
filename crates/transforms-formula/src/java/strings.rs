//! `String`, and the helpers of Hop and Apache Commons. Positions count UTF-16 units.

use penstock_hop_values::text::{
    equals_ignore_case, fold_char, hash_code, is_space, java_trim, push_lower, push_upper,
    utf16_len,
};
use penstock_hop_values::{JavaRegex, RegexError, Replacement};
use penstock_transforms_calculator::text::is_digit;

use super::objects::{push_string, to_string};
use super::operators::conversion;
use super::types::{Arguments, Type};
use super::{Method, boolean, int, method};
use crate::cache::Cache;
use crate::code::Row;
use crate::value::{Outcome, Value};
use crate::workspace::byte_offset;

const OUT_OF_BOUNDS: &str = "java.lang.StringIndexOutOfBoundsException";

/// The methods of `String` that Java has, and that are not or not wholly implemented.
pub const OTHER_METHODS: &str = "\
    chars codePointAt codePointBefore codePointCount codePoints formatted getBytes getChars \
    getClass indent indexOf intern lastIndexOf lines offsetByCodePoints regionMatches \
    splitWithDelimiters startsWith stripIndent subSequence toCharArray translateEscapes valueOf \
    format join equals";

pub fn method_of(name: &str, given: Arguments) -> Option<Method> {
    let test = |holds: fn(&str, &str) -> bool| {
        boolean(move |row| Ok(holds(row.string(0)?, row.string(1)?)))
    };
    Some(match name {
        "contains" if given.fit("S") => test(|text, part| text.contains(part)),
        "startsWith" if given.fit("S") => test(|text, part| text.starts_with(part)),
        "endsWith" if given.fit("S") => test(|text, part| text.ends_with(part)),
        "contentEquals" if given.fit("S") => test(|text, other| text == other),
        "equalsIgnoreCase" if given.fit("S") => boolean(|row| {
            let text = row.string(0)?;
            Ok(row.string(1).is_ok_and(|other| equals_ignore_case(text, other)))
        }),
        "compareTo" if given.fit("S") => difference(|c| c),
        "compareToIgnoreCase" if given.fit("S") => difference(fold_char),
        "charAt" if given.fit("I") => method(Type::CHAR, |row| {
            let unit = row.string(0)?.encode_utf16().nth(row.int(1)? as usize);
            unit.map(Value::Char).ok_or(OUT_OF_BOUNDS)
        }),
        "substring" if given.fit("I|II") => method(Type::String, |row| {
            let (text, start) = (row.string(0)?, row.int(1)? as usize);
            let length = utf16_len(text);
            let end = if row.count() == 3 { row.int(2)? as usize } else { length };
            if start > end || end > length {
                Err(OUT_OF_BOUNDS)
            } else {
                row.space.slice(text, start, end)
            }
        }),
        "indexOf" if given.fit("S|C|SI|CI") => int(|row| {
            let (text, part) = (row.string(0)?, text_or_char(row, 1)?);
            let from =
                if row.count() == 3 { byte_offset(text, row.int(2)?.max(0) as usize) } else { 0 };
            Ok(text[from..].find(part).map_or(-1, |at| utf16_len(&text[..from + at]) as i32))
        }),
        "lastIndexOf" if given.fit("S|C|SI|CI") => int(|row| {
            let (text, part) = (row.string(0)?, text_or_char(row, 1)?);
            let last = if row.count() == 3 { row.int(2)? } else { i32::MAX };
            let Ok(last) = usize::try_from(last) else { return Ok(-1) };
            let searched = &text[..byte_offset(text, last + utf16_len(part))];
            Ok(searched.rfind(part).map_or(-1, |at| utf16_len(&text[..at]) as i32))
        }),
        "concat" if given.fit("S") => method(Type::String, |row| {
            let parts = [row.string(0)?, row.string(1)?];
            row.space.edit(|out| out.extend(parts))
        }),
        "replace" if given.fit("SS|CC") => method(Type::String, |row| {
            row.space.replace(row.string(0)?, text_or_char(row, 1)?, text_or_char(row, 2)?)
        }),
        "repeat" if given.fit("I") => method(Type::String, |row| {
            let times =
                usize::try_from(row.int(1)?).map_err(|_| "java.lang.IllegalArgumentException")?;
            row.space.repeat(row.string(0)?, times)
        }),
        "matches" if given.fit("S") => matching(0, 1),
        "replaceAll" if given.fit("SS") => replacing(usize::MAX),
        "replaceFirst" if given.fit("SS") => replacing(1),
        "split" if given.fit("S|SI") => with_regex(Type::Strings, 1, |row, regex| {
            let limit = if row.count() == 3 { row.int(2)? } else { 0 };
            let parts =
                regex.split(row.string(0)?, limit).map_err(|error| row.space.error(error))?;
            row.space.array(parts.into_iter().map(Value::Text))
        }),
        "toUpperCase" if given.fit("|L") => editing(push_upper),
        "toLowerCase" if given.fit("|L") => editing(push_lower),
        _ if !given.fit("") => return None,
        "length" => int(|row| Ok(utf16_len(row.string(0)?) as i32)),
        "hashCode" => int(|row| Ok(hash_code(row.string(0)?))),
        "isEmpty" => boolean(|row| Ok(row.string(0)?.is_empty())),
        "isBlank" => boolean(|row| Ok(row.string(0)?.chars().all(is_space))),
        "trim" => trimming(java_trim),
        "strip" => trimming(|text| text.trim_matches(is_space)),
        "stripLeading" => trimming(|text| text.trim_start_matches(is_space)),
        "stripTrailing" => trimming(|text| text.trim_end_matches(is_space)),
        _ => return None,
    })
}

pub fn function_of(class: &str, name: &str, given: Arguments) -> Option<Method> {
    let are_strings = given.0.iter().all(|kind| kind.fits(Type::String));
    let test =
        |holds: fn(&str) -> bool| boolean(move |row| Ok(holds(row.string(0).unwrap_or_default())));
    Some(match (class, name) {
        ("String", "new") if given.fit("") => method(Type::String, |_| Ok(Value::Text(""))),
        ("String", "new") if given.fit("S") => conversion(Type::String),
        ("String", "valueOf") if given.fit("O") => {
            method(Type::String, |row| to_string(row.raw(0), row.space))
        }
        ("String", "join") if given.fit("SA") || are_strings && !given.fit("") => {
            method(Type::String, join)
        }
        ("Pattern", "matches") if given.fit("SS") => matching(1, 0),
        ("HopFunctions", "nvl") | ("StringUtils", "defaultIfEmpty") if given.fit("SS") => {
            method(Type::String, |row| {
                row.value(matches!(row.raw(0), Value::Null | Value::Text("")).into())
            })
        }
        ("StringUtils", "leftPad") if given.fit("SI|SIS|SIC") => padding(true),
        ("StringUtils", "rightPad") if given.fit("SI|SIS|SIC") => padding(false),
        ("StringUtils", _) if given.fit("S") => match name {
            "isEmpty" => test(str::is_empty),
            "isNotEmpty" => test(|text| !text.is_empty()),
            "isBlank" => test(|text| text.chars().all(is_space)),
            "isNotBlank" => test(|text| !text.chars().all(is_space)),
            "isNumeric" => test(|text| !text.is_empty() && text.chars().all(is_digit)),
            "defaultString" => method(Type::String, |row| row.object(0).or(Ok(Value::Text("")))),
            _ => return None,
        },
        _ => return None,
    })
}

fn text_or_char<'a>(row: &Row<'_, 'a>, index: usize) -> Outcome<'a, &'a str> {
    Ok(if let Value::Text(text) = to_string(row.object(index)?, row.space)? { text } else { "" })
}

fn trimming(trim: fn(&str) -> &str) -> Method {
    method(Type::String, move |row| Ok(Value::Text(trim(row.string(0)?))))
}

fn editing(edit: fn(&str, &mut String)) -> Method {
    method(Type::String, move |row| {
        let text = row.string(0)?;
        row.space.edit(|out| edit(text, out))
    })
}

fn difference(fold: fn(char) -> char) -> Method {
    int(move |row| {
        let (a, b) = (row.string(0)?, row.string(1)?);
        let unit = |c: char| i32::from(c.encode_utf16(&mut [0; 2])[0]);
        Ok(match a.chars().map(fold).zip(b.chars().map(fold)).find(|(x, y)| x != y) {
            Some((x, y)) if unit(x) == unit(y) => x as i32 - y as i32,
            Some((x, y)) => unit(x) - unit(y),
            None => utf16_len(a) as i32 - utf16_len(b) as i32,
        })
    })
}

fn join<'a>(row: &Row<'_, 'a>) -> Outcome<'a> {
    let (separator, array) = (row.string(0)?, row.items(1).ok());
    row.space.write(|out| {
        (0..array.map_or(row.count() - 1, <[_]>::len)).try_for_each(|index| {
            out.push_str(if index == 0 { "" } else { separator });
            row.space.allow_text(out.len())?;
            push_string(array.map_or(row.raw(index + 1), |items| items[index]), out, row.space)
        })
    })
}

fn padding(is_left: bool) -> Method {
    method(Type::String, move |row| {
        let Ok(text) = row.string(0) else { return Ok(Value::Null) };
        let missing =
            row.space.allow_text((row.int(1)?.max(0) as usize).saturating_sub(utf16_len(text)))?;
        let fill = text_or_char(row, 2).ok().filter(|fill| !fill.is_empty()).unwrap_or(" ");
        let (before, after) = if is_left { ("", text) } else { (text, "") };
        row.space.edit(|out| {
            out.extend(
                before.chars().chain(fill.chars().cycle().take(missing)).chain(after.chars()),
            )
        })
    })
}

fn with_regex(
    result: Type,
    pattern: usize,
    body: impl for<'a> Fn(&Row<'_, 'a>, &JavaRegex) -> Outcome<'a> + Send + Sync + 'static,
) -> Method {
    let regexes: Cache<Result<JavaRegex, RegexError>> = Cache::new();
    method(result, move |row| {
        let pattern = row.string(pattern)?;
        let thrown = |error| row.space.error(format_args!("PatternSyntaxException: {error}"));
        regexes.with(
            pattern,
            || JavaRegex::new(pattern),
            |regex| body(row, regex.as_ref().map_err(|e| thrown(e.to_string()))?),
        )
    })
}

fn matching(text: usize, pattern: usize) -> Method {
    with_regex(Type::BOOLEAN, pattern, move |row, regex| {
        regex.matches(row.string(text)?).map(Value::Boolean).map_err(|error| row.space.error(error))
    })
}

fn replacing(limit: usize) -> Method {
    // A replacement names the groups of one pattern.
    let replacements: Cache<Cache<Replacement>> = Cache::new();
    with_regex(Type::String, 1, move |row, regex| {
        let (text, new) = (row.string(0)?, row.string(2)?);
        let apply = |replacement: &Replacement| {
            row.space.write(|out| {
                let replaced = regex.replace_into(text, replacement, limit, out);
                if !replaced.map_err(|error| row.space.error(error))? {
                    out.clear();
                    out.push_str(text);
                }
                Ok(())
            })
        };
        replacements.with(regex.pattern(), Cache::new, |known| {
            known.with(new, || Replacement::new(new, regex), apply)
        })
    })
}
