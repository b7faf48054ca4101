//! Scripts as text: what they name, need and keep, found out without running them.

mod independence;
mod jvm;
mod pitfalls;
mod tokens;

use penstock_core::Position;

pub use self::independence::rows_are_independent;
pub use self::jvm::refuse_jvm_code;
pub use self::pitfalls::field_pitfalls;
use self::tokens::{Tokens, is_word_letter};

#[derive(Clone)]
pub struct Script {
    /// In standard JavaScript, line for line as it was written.
    pub text: String,
    /// Of its first line.
    pub position: Position,
}

impl Script {
    pub fn new(text: &str, position: Position) -> Self {
        Self { text: standardised(text), position }
    }

    /// Whether `word` stands anywhere in the text, strings and comments included.
    pub fn mentions(&self, word: &str) -> bool {
        self.text.match_indices(word).any(|(start, _)| {
            !self.text[..start].ends_with(is_word_letter)
                && !self.text[start + word.len()..].starts_with(is_word_letter)
        })
    }

    /// The line at `position`, if that is within this script.
    pub fn line_at(&self, position: &Position) -> Option<&str> {
        let index = position.line?.checked_sub(self.position.line?)?;
        self.text.lines().nth(index as usize).filter(|_| position.file == self.position.file)
    }

    /// `line` counts from 0.
    pub fn position_of(&self, line: u64) -> Position {
        Position { line: self.position.line.map(|first| first + line), ..self.position.clone() }
    }
}

/// Rewrites Rhino's `for each`. Also makes a `var` of each outermost `let` and `const`, which could
/// otherwise be neither declared again for the next row nor read as a result.
fn standardised(text: &str) -> String {
    let tokens = Tokens::of(text);
    let (mut edits, mut depth) = (Vec::new(), 0);
    for (index, token) in tokens.0.iter().enumerate() {
        depth += token.nesting();
        let declares =
            || tokens.text(index + 1).starts_with(|c| is_word_letter(c) || c == '[' || c == '{');
        match (tokens.before(index), token.text) {
            (".", _) => {}
            (_, "let" | "const") if depth == 0 && declares() => edits.push((*token, "var")),
            ("for", "each") => {
                let Some(close) = tokens.closing(index + 1) else { continue };
                let Some(of) = (index..close).find(|at| tokens.text(*at) == "in") else { continue };
                edits.push((*token, ""));
                edits.extend([(tokens.0[of], "of $host.each("), (tokens.0[close], "))")]);
            }
            _ => {}
        }
    }
    edits.sort_by_key(|(token, _)| token.start);
    edits.dedup_by_key(|(token, _)| token.start);
    let (mut rewritten, mut copied) = (String::with_capacity(text.len()), 0);
    for (token, replacement) in edits {
        rewritten.extend([&text[copied..token.start], replacement]);
        copied = token.start + token.text.len();
    }
    rewritten + &text[copied..]
}
