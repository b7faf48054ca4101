//! Java's `.properties` format.

use penstock_core::{Error, Position, Result, quoted};

use crate::backslash;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// The keys and values, in order.
pub fn parse(text: &str) -> Result<Vec<(String, String)>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS));
    let mut pairs = Vec::new();
    while let Some(mut line) = lines.next() {
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        let mut joined = String::new();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            joined.push_str(&line[..line.len() - 1]);
            line = lines.next().unwrap_or_default();
        }
        joined.push_str(line);
        let (key, value) = split(&joined);
        pairs.push((unescape(key, key)?, unescape(value, key)?));
    }
    Ok(pairs)
}

/// A warning if `text`, which is that of `file`, has lost a letter or will lose a backslash.
pub fn doubt(text: &str, file: &str) -> Option<Error> {
    doubt_encoding(text, file).or_else(|| {
        let at = find_line(text, file, |line| backslash::first_lost(line, b"fnrtu").is_some())?;
        Some(backslash::warning().in_data(Some(at)))
    })
}

/// For an INI file too.
pub fn doubt_encoding(text: &str, file: &str) -> Option<Error> {
    let at = find_line(text, file, |line| line.contains(char::REPLACEMENT_CHARACTER))?;
    let warning = Error::warning("the line has bytes that are not in the encoding")
        .hint("save the file as UTF-8, or set the encoding that it has, such as windows-1252");
    Some(warning.in_data(Some(at)))
}

/// Comments do not count.
fn find_line(text: &str, file: &str, is_odd: impl Fn(&str) -> bool) -> Option<Position> {
    let is_comment = |line: &str| line.trim_start().starts_with(['#', '!', ';']);
    let (_, line) = text.lines().zip(1..).find(|(line, _)| !is_comment(line) && is_odd(line))?;
    Some(Position::new(file, line))
}

fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = line.find(|letter| {
        let ends = !escaped && (matches!(letter, '=' | ':') || BLANKS.contains(&letter));
        escaped = !escaped && letter == '\\';
        ends
    });
    let (key, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS))
}

/// An error names only `key`, as the value may be a password.
fn unescape(text: &str, key: &str) -> Result<String> {
    let (mut letters, mut units) = (text.chars(), Vec::new());
    while let Some(letter) = letters.next() {
        let letter = match (letter == '\\').then(|| letters.next()).flatten() {
            None => letter,
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            Some('u') => {
                let digits: String = letters.by_ref().take(4).collect();
                let unit = u16::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 4);
                units.push(unit.ok_or_else(|| {
                    let key = quoted(key);
                    Error::bad_value(format!("\\u needs four hex digits in the entry {key}"))
                        .hint("write a backslash as \\\\")
                })?);
                continue;
            }
            Some(other) => other,
        };
        units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
    }
    Ok(String::from_utf16_lossy(&units))
}
