//! Passwords: a type that cannot print them, and a filter for text that may hold one anyway.

use std::fmt;

use parking_lot::RwLock;

const MASK: &str = "********";
/// Masking shorter text would mangle ordinary words, and so give the secret away.
const SHORTEST_MASKED: usize = 4;

/// Longest first, so that a secret which contains another is masked whole.
static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// Wraps `value`, which [`redact`] masks from now on.
    pub fn new(value: impl Into<String>) -> Self {
        let value = value.into();
        if value.len() >= SHORTEST_MASKED && !KNOWN.read().contains(&value) {
            let mut known = KNOWN.write();
            known.push(value.clone());
            known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        }
        Self(value)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Masks every secret that this process has seen. All messages and log lines pass through here.
pub fn redact(text: &str) -> String {
    KNOWN.read().iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}
