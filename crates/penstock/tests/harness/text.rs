//! Words, quotes and escapes.

use super::Result;

/// Splits a line at white space, and takes the quotes off.
pub fn words(line: &str) -> Result<Vec<String>> {
    let written = split_outside_quotes(line, char::is_whitespace);
    written.into_iter().filter(|word| !word.is_empty()).map(unquote).collect()
}

pub fn split_outside_quotes(line: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut quote, mut escaped) = (None, false);
    let separates = |character| {
        match (quote, character) {
            _ if escaped => escaped = false,
            (Some('"'), '\\') => escaped = true,
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && is_separator(character)
    };
    line.split(separates).collect()
}

fn unquote(word: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let mut quote = None;
    let mut rest = word.chars();
    while let Some(character) = rest.next() {
        match (quote, character) {
            (Some('"'), '\\') => push_escape(&mut rest, &mut bytes)?,
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => push_char(character, &mut bytes),
        }
    }
    match quote {
        Some(open) => Err(format!("a {open} is not closed in {word}").into()),
        None => Ok(String::from_utf8(bytes)?),
    }
}

pub fn unescape(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        match character {
            '\\' => push_escape(&mut rest, &mut bytes)?,
            _ => push_char(character, &mut bytes),
        }
    }
    Ok(bytes)
}

fn push_char(character: char, bytes: &mut Vec<u8>) {
    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
}

fn push_escape(rest: &mut std::str::Chars, bytes: &mut Vec<u8>) -> Result<()> {
    match rest.next().ok_or("a \\ ends the text")? {
        '\n' => {}
        'r' => bytes.push(b'\r'),
        'n' => bytes.push(b'\n'),
        't' => bytes.push(b'\t'),
        's' => bytes.push(b' '),
        'x' => bytes.push(u8::from_str_radix(&rest.take(2).collect::<String>(), 16)?),
        'u' => {
            let digits: String = rest.skip(1).take_while(|digit| *digit != '}').collect();
            push_char(u32::from_str_radix(&digits, 16)?.try_into()?, bytes);
        }
        literal @ ('\\' | '"' | '|') => push_char(literal, bytes),
        other => return Err(format!("\\{other} is not an escape; a backslash is \\\\").into()),
    }
    Ok(())
}

/// Text that [`unescape`] turns into `bytes`, in a form that a section keeps whole.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let content = line.strip_suffix(b"\n");
        let shown = escape_line(content.unwrap_or(line));
        text += &match content {
            None => format!("{shown}\\\n"),
            Some([]) => "\\n\\\n".to_owned(),
            Some(_) => format!("{shown}\n"),
        };
    }
    text
}

fn escape_line(line: &[u8]) -> String {
    let mut text = String::new();
    for chunk in line.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' => text.push(character),
                '\0' => text.push_str("\\x00"),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    if text.starts_with("--- ") || text.starts_with("=== ") {
        text = text.replacen(' ', "\\s", 1);
    }
    match text.strip_suffix(' ') {
        Some(start) => format!("{start}\\s"),
        None => text,
    }
}
