//! Notices a Windows path in a format in which a backslash starts an escape.

use penstock_core::Error;

pub const HINT: &str = r"in a Windows path, write \\ or / for each \";

/// The line, from 1, of the first backslash that is likely meant as itself. `escapes` are the
/// letters that may follow one.
pub fn first_lost(text: &str, escapes: &[u8]) -> Option<u64> {
    let (bytes, mut escaped) = (text.as_bytes(), None);
    let at = memchr::memchr_iter(b'\\', bytes).find(|&at| {
        if escaped == Some(at) {
            return false;
        }
        escaped = Some(at + 1);
        match bytes[at + 1..] {
            [next, ..] if !next.is_ascii_alphanumeric() => false,
            [next, ..] if !escapes.contains(&next) => true,
            [_, b'a'..=b'z', ..] => ends_in_drive(&bytes[..at]),
            _ => false,
        }
    })?;
    Some(memchr::memchr_iter(b'\n', &bytes[..at]).count() as u64 + 1)
}

/// As in `="C:`, at the start of a value.
fn ends_in_drive(before: &[u8]) -> bool {
    let ([rest @ .., b'\\', b':'] | [rest @ .., b':']) = before else { return false };
    let [rest @ .., letter] = rest else { return false };
    letter.is_ascii_alphabetic() && matches!(rest.trim_ascii_end(), [.., b'=' | b':' | b'"'])
}

/// It shows no value, which may be a password.
pub fn warning() -> Error {
    Error::warning("a single backslash starts an escape, and is not part of the value").hint(HINT)
}
