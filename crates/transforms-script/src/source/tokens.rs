//! Cuts JavaScript into tokens. Text that is not valid is left for the engine to refuse.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    /// A number, a string or a regular expression.
    Literal,
    /// Text in backquotes, which may hold code.
    Template,
    Sign,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// Counted from 0.
    pub line: u64,
}

impl Token<'_> {
    /// Whether an operator may follow it.
    pub fn ends_value(&self) -> bool {
        match self.kind {
            Kind::Word => !matches!(
                self.text,
                "return" | "typeof" | "case" | "in" | "instanceof" | "new" | "else" | "throw"
            ),
            Kind::Sign => matches!(self.text, ")" | "]" | "}" | "++" | "--"),
            Kind::Literal | Kind::Template => true,
        }
    }

    /// 1 for an opening bracket of any kind, and -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

pub struct Tokens<'a>(pub Vec<Token<'a>>);

impl<'a> Tokens<'a> {
    pub fn of(source: &'a str) -> Self {
        let (mut tokens, mut start, mut line) = (Vec::<Token>::new(), 0, 0);
        while let Some(first) = source[start..].chars().next() {
            let rest = &source[start..];
            let (kind, length) = match first {
                _ if first.is_whitespace() => (None, first.len_utf8()),
                _ if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
                _ if rest.starts_with("/*") => {
                    (None, rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
                }
                '/' if !tokens.last().is_some_and(Token::ends_value) => {
                    let end = delimited(rest, '/');
                    (Some(Kind::Literal), end + word_length(&rest[end..]))
                }
                '"' | '\'' => (Some(Kind::Literal), delimited(rest, first)),
                '`' => (Some(Kind::Template), delimited(rest, first)),
                '0'..='9' => (Some(Kind::Literal), word_length(rest)),
                _ if is_word_letter(first) => (Some(Kind::Word), word_length(rest)),
                _ => (Some(Kind::Sign), sign_length(rest, first)),
            };
            let text = &rest[..length];
            tokens.extend(kind.map(|kind| Token { kind, text, start, line }));
            line += text.matches('\n').count() as u64;
            start += length;
        }
        Self(tokens)
    }

    /// Empty past either end.
    pub fn text(&self, index: usize) -> &'a str {
        self.0.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    /// The words that are not the names of properties, with their indices.
    pub fn names(&self) -> impl Iterator<Item = (usize, &Token<'a>)> {
        let all = self.0.iter().enumerate();
        all.filter(|(index, token)| token.kind == Kind::Word && self.before(*index) != ".")
    }

    /// The index of the bracket that closes the one at `open`.
    pub fn closing(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        (open..self.0.len()).find(|&index| {
            depth += self.0[index].nesting();
            depth == 0
        })
    }
}

pub fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn word_length(text: &str) -> usize {
    text.find(|letter| !is_word_letter(letter)).unwrap_or(text.len())
}

fn sign_length(text: &str, first: char) -> usize {
    const LONG: [&str; 8] = ["===", "!==", "==", "!=", "=>", "++", "--", "..."];
    LONG.iter().find(|sign| text.starts_with(**sign)).map_or(first.len_utf8(), |sign| sign.len())
}

/// The length of a literal that starts and ends with `delimiter`.
fn delimited(text: &str, delimiter: char) -> usize {
    let (mut letters, mut in_class) = (text.char_indices().skip(1), false);
    while let Some((index, letter)) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            '[' | ']' if delimiter == '/' => in_class = letter == '[',
            '\n' if delimiter != '`' => return index,
            _ if letter == delimiter && !in_class => return index + 1,
            _ => {}
        }
    }
    text.len()
}
