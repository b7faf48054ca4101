//! Cuts text into tokens. It never fails: the parser says what is wrong with a token.

use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or a name.
    Word,
    /// A name in backticks.
    Quoted,
    String,
    Number,
    /// An operator or any other character.
    Symbol,
    /// A string, name or comment that runs to the end of the text.
    Unclosed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
    pub line: u64,
    pub column: u32,
    /// For `(`, how many tokens later its `)` comes. Otherwise 0.
    pub span: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is this keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Quoted)
    }

    pub fn ends_statement(&self) -> bool {
        self.kind == TokenKind::End || self.is(";")
    }
}

/// `>>` is left as two tokens, as it may close two types.
const OPERATORS: [&str; 14] =
    ["<=>", "<>", "<=", "<<", ">=", "==", "=>", "!=", "!>", "!<", "->", "::", "||", "|>"];

/// The last token is an `End`.
pub fn tokens<'a>(source: &'a Source) -> Vec<Token<'a>> {
    let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::new());
    let mut locate = source.locator();
    let mut rest = &*source.text;
    loop {
        rest = skip_blanks(rest);
        let (kind, length) = next_token(rest);
        let start = source.text.len() - rest.len();
        let (line, column) = locate(start);
        let text = &rest[..length];
        match text {
            "(" => open.push(tokens.len()),
            ")" => {
                if let Some(opener) = open.pop() {
                    tokens[opener].span = tokens.len() - opener;
                }
            }
            ";" => open.clear(),
            _ => {}
        }
        tokens.push(Token { kind, text, start, line, column, span: 0 });
        if kind == TokenKind::End {
            return tokens;
        }
        rest = &rest[length..];
    }
}

/// Hints are skipped with the comments.
fn skip_blanks(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start_matches(|own: char| own.is_whitespace() || own == '\u{feff}');
        if rest.starts_with("--") {
            let is_continued = |at: usize| rest[..=at].ends_with("\\\n");
            let mut breaks = rest.match_indices(['\r', '\n']).map(|found| found.0);
            rest = &rest[breaks.find(|at| !is_continued(*at)).unwrap_or(rest.len())..];
        } else if let Some(length) = comment_length(rest.as_bytes()) {
            rest = &rest[length..];
        } else {
            return rest;
        }
    }
}

fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut rest, mut depth) = (text.strip_prefix(b"/*")?, 1usize);
    while depth > 0 {
        (rest, depth) = match rest {
            [b'/', b'*', b'+', rest @ ..] => (rest, depth),
            [b'/', b'*', rest @ ..] => (rest, depth + 1),
            [b'*', b'/', rest @ ..] => (rest, depth - 1),
            _ => (rest.get(1..)?, depth),
        };
    }
    Some(text.len() - rest.len())
}

fn next_token(text: &str) -> (TokenKind, usize) {
    let closed = |kind, length: Option<usize>| match length {
        Some(length) => (kind, length),
        None => (TokenKind::Unclosed, text.len()),
    };
    match text.as_bytes() {
        [] => (TokenKind::End, 0),
        [b'/', b'*', ..] => (TokenKind::Unclosed, text.len()),
        [b'`', ..] => closed(TokenKind::Quoted, quoted_length(text.as_bytes(), b'`')),
        [quote @ (b'\'' | b'"'), ..] => {
            closed(TokenKind::String, quoted_length(text.as_bytes(), *quote))
        }
        [b'r' | b'R', quote @ (b'\'' | b'"'), rest @ ..] => {
            closed(TokenKind::String, rest.iter().position(|own| own == quote).map(|at| at + 3))
        }
        _ => match (number_length(text), text.find(|own| !is_in_word(own))) {
            (Some(length), _) => (TokenKind::Number, length),
            (None, Some(0)) => {
                let operator = OPERATORS.iter().find(|own| text.starts_with(**own));
                (TokenKind::Symbol, operator.map_or(text.ceil_char_boundary(1), |own| own.len()))
            }
            (None, length) => (TokenKind::Word, length.unwrap_or(text.len())),
        },
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn quoted_length(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match *text.get(at)? {
            b'\\' if quote != b'`' => 2,
            own if own != quote => 1,
            _ if text.get(at + 1) == Some(&quote) => 2,
            _ => return Some(at + 1),
        };
    }
}

/// Digits that run on into letters, as in `1st`, are a name.
fn number_length(text: &str) -> Option<usize> {
    fn after_digits(text: &str) -> &str {
        text.trim_start_matches(|own: char| own.is_ascii_digit())
    }
    let finish = |rest: &str, is_integer: bool| {
        let exponent = rest.strip_prefix(['e', 'E']);
        let exponent = exponent.map(|own| own.strip_prefix(['+', '-']).unwrap_or(own));
        let exponent = exponent.filter(|own| own.starts_with(|own: char| own.is_ascii_digit()));
        let rest = exponent.map_or(rest, after_digits);
        let suffix = &rest[..rest.find(|own| !is_in_word(own)).unwrap_or(rest.len())];
        let is_number = match suffix.to_ascii_uppercase().as_str() {
            "" | "D" | "F" | "BD" => true,
            "L" | "S" | "Y" => is_integer && exponent.is_none(),
            _ => false,
        };
        is_number.then_some(text.len() - rest.len() + suffix.len())
    };
    if !matches!(text.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return None;
    }
    let rest = after_digits(text);
    let decimal = rest.strip_prefix('.').and_then(|own| finish(after_digits(own), false));
    decimal.or_else(|| finish(rest, true)).filter(|length| *length > 0)
}
