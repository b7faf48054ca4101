//! Hop's script functions of text.

use penstock_core::{Error, Result, quoted};
use penstock_files::charset::Charset;
use penstock_hop_values::Value;
use penstock_hop_values::text::{trim, utf16_len, utf16_slice};
use penstock_transforms_calculator::text::{self as edits, Edit, passes_luhn};

use super::{ANY_NUMBER, Call, Native, Reply, native};

/// Java's `\s`.
const BLANKS: [char; 6] = [' ', '\t', '\n', '\x0B', '\x0C', '\r'];

pub(super) const FUNCTIONS: &[Native] = &[
    native("trim", 1..=1, |c| c.reply(trim(&c.text(0)?))).or_null(1),
    native("ltrim", 1..=1, |c| c.reply(c.text(0)?.trim_start_matches(BLANKS))).or_null(1),
    native("rtrim", 1..=1, |c| c.reply(c.text(0)?.trim_end_matches(BLANKS))).or_null(1),
    native("upper", 1..=1, |c| c.reply(c.text(0)?.to_uppercase())).or_null(1),
    native("lower", 1..=1, |c| c.reply(c.text(0)?.to_lowercase())).or_null(1),
    native("lpad", 3..=3, |c| c.reply(padding(c)? + &c.text(0)?)).or_null(3),
    native("rpad", 3..=3, |c| c.reply(c.text(0)? + &padding(c)?)).or_null(3),
    native("fillString", 2..=2, fill).or_null(2),
    native("substr", 2..=3, substring).or_null(1),
    native("indexOf", 2..=3, index_of),
    native("replace", 3..=ANY_NUMBER, replace).or_null(2),
    native("isRegExp", 2..=ANY_NUMBER, first_matching).or_null(2),
    native("str2RegExp", 2..=2, groups).or_null(2),
    native("getOcuranceString", 2..=2, occurrences),
    native("initCap", 1..=1, |c| edited(c, edits::init_cap)),
    native("getDigitsOnly", 1..=1, |c| edited(c, edits::keep_digits)),
    native("removeDigits", 1..=1, |c| edited(c, edits::remove_digits)),
    native("removeCRLF", 1..=1, |c| edited(c, edits::remove_line_ends)).or_null(1),
    native("escapeXml", 1..=1, |c| edited(c, edits::escape_xml)),
    native("escapeHtml", 1..=1, |c| edited(c, edits::escape_html)),
    native("escapeSql", 1..=1, |c| edited(c, edits::escape_sql)),
    native("unEscapeXml", 1..=1, |c| edited(c, edits::unescape_xml)),
    native("unEscapeHtml", 1..=1, |c| edited(c, edits::unescape_html)),
    native("protectXmlCdata", 1..=1, |c| edited(c, edits::wrap_in_cdata)),
    native("isEmpty", 1..=1, |c| c.reply(c.optional_text(0)?.is_none_or(|text| text.is_empty()))),
    native("isMailValid", 1..=1, |c| {
        c.reply(c.optional_text(0)?.is_some_and(|text| text.contains('@') && text.contains('.')))
    }),
    native("LuhnCheck", 1..=1, |c| {
        c.reply(c.optional_text(0)?.is_some_and(|text| passes_luhn(&text)))
    }),
    native("isCodepage", 2..=2, is_codepage).or_null(2),
];

fn edited<'js>(call: &Call<'_, 'js>, edit: Edit) -> Reply<'js> {
    let (text, mut edited) = (call.text(0)?, String::new());
    if !text.is_empty() {
        edit(&text, &mut edited);
    }
    call.reply(edited)
}

/// As many whole fillers as bring the text to its size.
fn padding(call: &Call) -> Result<String> {
    let (filler, size) = (call.text(1)?, call.truncated(2)?.max(0) as usize);
    match (size.saturating_sub(utf16_len(&call.text(0)?)), utf16_len(&filler)) {
        (0, _) => Ok(String::new()),
        (_, 0) => Err(Error::bad_value("the filler is empty")),
        (lacking, step) => repeated(call, &filler, lacking.div_ceil(step)),
    }
}

fn repeated(call: &Call, text: &str, times: usize) -> Result<String> {
    call.env.admit(text.len().saturating_mul(times) as u64)?;
    Ok(text.repeat(times))
}

fn fill<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    match (call.text(0)?, usize::try_from(call.truncated(1)?)) {
        (letter, Ok(times)) if utf16_len(&letter) == 1 => {
            call.reply(repeated(call, &letter, times)?)
        }
        _ => Err(Error::bad_value("it takes one character and a count that is not negative")),
    }
}

fn substring<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (text, from) = (call.text(0)?, call.rounded(1)?);
    let length = utf16_len(&text);
    let Some(start) = usize::try_from(from).ok().filter(|start| *start <= length) else {
        return Err(Error::bad_value(format!("{} has no position {from}", quoted(&text))));
    };
    let count = if call.count() == 3 { call.rounded(2)?.max(0) as usize } else { length };
    call.reply(&*utf16_slice(&text, start, length.min(start.saturating_add(count))))
}

fn index_of<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    if call.arguments.iter().any(|argument| argument.is_null()) {
        return call.reply(-1);
    }
    let (text, wanted) = (call.text(0)?, call.text(1)?);
    let length = utf16_len(&text);
    let start = if call.count() == 3 { length.min(call.rounded(2)?.max(0) as usize) } else { 0 };
    let rest = utf16_slice(&text, start, length);
    call.reply(rest.find(&wanted).map_or(-1, |at| (start + utf16_len(&rest[..at])) as i64))
}

fn replace<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    if call.count().is_multiple_of(2) {
        return Err(Error::bad_value("each pattern needs its replacement"));
    }
    let mut text = call.text(0)?;
    for index in (1..call.count()).step_by(2) {
        let (regex, replacement) = (call.env.regex(&call.text(index)?)?, call.text(index + 1)?);
        text = regex.replace_all(&text, &replacement).map_err(Error::bad_value)?.into_owned();
    }
    call.reply(text)
}

fn first_matching<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let text = call.text(0)?;
    for index in 1..call.count() {
        if call.env.regex(&call.text(index)?)?.matches(&text).map_err(Error::bad_value)? {
            return call.reply(index);
        }
    }
    call.reply(-1)
}

fn groups<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (text, regex) = (call.text(0)?, call.env.regex(&call.text(1)?)?);
    let found = regex.captures_whole(&text).map_err(Error::bad_value)?;
    let groups = found.filter(|_| regex.group_count() > 0).map(|found| {
        let group = |number| call.js.java(&found.get(number).map_or(Value::Null, Value::from));
        (1..=regex.group_count()).map(group).collect::<Result<Vec<_>>>()
    });
    call.reply_or_null(groups.transpose()?)
}

fn occurrences<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    match (call.optional_text(0)?, call.optional_text(1)?) {
        (Some(text), Some(pattern)) if !text.is_empty() => call
            .reply(call.env.regex(&pattern)?.captures_all(&text).map_err(Error::bad_value)?.len()),
        _ => call.reply(0),
    }
}

/// Whether the text's UTF-8 bytes are valid in the encoding.
fn is_codepage<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let text = call.text(0)?;
    let is_valid = |charset: Charset| {
        charset.is_utf8() || !charset.decode(text.as_bytes()).contains('\u{FFFD}')
    };
    call.reply(Charset::named(&call.text(1)?).is_ok_and(is_valid))
}
