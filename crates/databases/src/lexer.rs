//! Finds what stands outside the quotes and comments of SQL text.

use crate::Dialect;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Code,
    Quoted,
    /// PostgreSQL's `$tag$ ... $tag$`.
    Block,
    Comment,
}

/// All of `sql`, in pieces.
pub fn parts(dialect: Dialect, sql: &str) -> Vec<(Part, &str)> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(first) = sql[at..].chars().next() {
        let Some((part, length)) = enclosed(dialect, &sql[..at], &sql[at..]) else {
            at += first.len_utf8();
            continue;
        };
        parts.extend([(Part::Code, &sql[start..at]), (part, &sql[at..at + length])]);
        at += length;
        start = at;
    }
    parts.push((Part::Code, &sql[start..]));
    parts
}

/// The quote or the comment that `rest` starts with. One that is not closed takes all of it.
fn enclosed(dialect: Dialect, before: &str, rest: &str) -> Option<(Part, usize)> {
    let until = |from: usize, end: &str| {
        rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
    };
    let is_word = |own: char| own.is_alphanumeric() || own == '_';
    Some(match (rest.as_bytes(), dialect) {
        ([b'-', b'-', ..], _) | ([b'#', ..], Dialect::MySql) => (Part::Comment, until(1, "\n")),
        // MySQL runs what is in these.
        ([b'/', b'*', b'!', ..], Dialect::MySql) => (Part::Quoted, until(2, "*/")),
        ([b'/', b'*', ..], _) => (Part::Comment, until(2, "*/")),
        ([b'[', ..], Dialect::SqlServer | Dialect::Sqlite) => (Part::Quoted, until(1, "]")),
        ([b'$', ..], Dialect::Postgres) if !before.ends_with(is_word) => {
            let tag = &rest[..2 + rest[1..]
                .find(|own| !is_word(own))
                .filter(|&at| rest[1 + at..].starts_with('$'))?];
            (Part::Block, until(tag.len(), tag))
        }
        (&[quote @ (b'\'' | b'"' | b'`'), ..], _) => {
            let is_prefixed =
                before.strip_suffix(['E', 'e']).is_some_and(|own| !own.ends_with(is_word));
            let has_escapes = quote != b'`'
                && (dialect == Dialect::MySql || (dialect == Dialect::Postgres && is_prefixed));
            let (bytes, mut at) = (rest.as_bytes(), 1);
            while at < bytes.len() && (bytes[at] != quote || bytes.get(at + 1) == Some(&quote)) {
                at += if bytes[at] == quote || (has_escapes && bytes[at] == b'\\') { 2 } else { 1 };
            }
            (Part::Quoted, (at + 1).min(rest.len()))
        }
        _ => return None,
    })
}

/// Puts `marker(n)` for each `?`, counted from 0. As in JDBC, `??` is the operator `?`.
pub fn replace_marks(
    dialect: Dialect,
    sql: &str,
    mut marker: impl FnMut(usize) -> String,
) -> String {
    let (mut done, mut count) = (String::new(), 0);
    for (part, text) in parts(dialect, sql) {
        let mut letters = text.chars().peekable();
        while let Some(letter) = letters.next() {
            if part == Part::Code && letter == '?' && letters.next_if_eq(&'?').is_none() {
                done += &marker(count);
                count += 1;
            } else {
                done.push(letter);
            }
        }
    }
    done
}

pub fn count_marks(dialect: Dialect, sql: &str) -> usize {
    let mut count = 0;
    replace_marks(dialect, sql, |index| {
        count = index + 1;
        String::new()
    });
    count
}

/// The statements between semicolons, less those that are only comments. `splits` says which
/// parts a semicolon counts in.
pub fn statements(dialect: Dialect, sql: &str, splits: &[Part]) -> Vec<String> {
    let mut all = vec![(String::new(), false)];
    for (part, text) in parts(dialect, sql) {
        for (index, piece) in text.split(|own| own == ';' && splits.contains(&part)).enumerate() {
            all.extend((index > 0).then(Default::default));
            if let Some((statement, has_code)) = all.last_mut() {
                *has_code |= part != Part::Comment && !piece.trim().is_empty();
                *statement += if *has_code { piece } else { "" };
            }
        }
    }
    all.into_iter()
        .filter(|(_, has_code)| *has_code)
        .map(|(text, _)| text.trim().to_owned())
        .collect()
}

/// The text as it can stand within brackets: without a closing semicolon, and past any comment.
pub fn as_subquery(dialect: Dialect, sql: &str) -> String {
    statements(dialect, sql, &[Part::Code]).join(";\n") + "\n"
}

/// In capitals.
pub fn first_word(dialect: Dialect, sql: &str) -> String {
    let code = parts(dialect, sql).into_iter().filter(|(part, _)| *part == Part::Code);
    let mut words = code.flat_map(|(_, text)| text.split(|own: char| !own.is_alphabetic()));
    words.find(|word| !word.is_empty()).unwrap_or_default().to_uppercase()
}
