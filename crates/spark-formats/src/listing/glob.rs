//! Hadoop's patterns for names of files.

use penstock_core::{Error, Result, quoted};
use regex::Regex;

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '\\'])
}

/// For one name, without a `/`.
pub fn compile(glob: &str) -> Result<Regex> {
    let mut pattern = String::from("(?s)^(?:");
    let (mut open_braces, mut is_in_set) = (0_usize, false);
    let mut letters = glob.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => pattern.push_str(&regex::escape(&String::from_iter(letters.next()))),
            ']' | '-' if is_in_set => {
                is_in_set = letter == '-';
                pattern.push(letter);
            }
            _ if is_in_set => pattern.push_str(&regex::escape(&letter.to_string())),
            '[' => {
                is_in_set = true;
                let is_negated = letters.next_if(|next| matches!(next, '!' | '^')).is_some();
                pattern.push_str(if is_negated { "[^" } else { "[" });
            }
            '*' => pattern.push_str(".*"),
            '?' => pattern.push('.'),
            '{' => {
                open_braces += 1;
                pattern.push_str("(?:");
            }
            ',' if open_braces > 0 => pattern.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                pattern.push(')');
            }
            _ => pattern.push_str(&regex::escape(&letter.to_string())),
        }
    }
    Regex::new(&(pattern + ")$")).map_err(|_| {
        Error::invalid(format!("{} is no pattern for the name of a file", quoted(glob)))
            .hint("close each [ and { before the next /, or put a \\ before it")
    })
}
