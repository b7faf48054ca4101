//! What Hop puts in an error row for a text that does not convert. Pipelines store and filter on it.

use super::reader::Reader;
use crate::ValueType;

/// `subject` is the name and the type of a field. Gives none where only Java knows the text.
pub(super) fn description(reader: &Reader, subject: &str, text: &str) -> Option<String> {
    let message = match reader {
        Reader::Timestamp { mask: Ok(_), .. } => thrown(
            &format!(
                "{subject} : couldn't convert string [{text}] to a timestamp, expecting format [yyyy-mm-dd hh:mm:ss.ffffff]"
            ),
            Some("Timestamp format must be yyyy-mm-dd hh:mm:ss[.fffffffff]"),
        ),
        Reader::Number { mask, kind, lenient: false } => {
            let (noun, target) = match kind {
                ValueType::Integer => ("Integer", "an Integer"),
                ValueType::Number => ("number ", "a Number"),
                _ => return None,
            };
            let read = text.get(..mask.parse(text).map_or(0, |(_, len)| len))?;
            let position = crate::text::utf16_len(read) + 1;
            let start = format!("{subject} : couldn't convert String to");
            let character = format!(
                "{start} number : non-numeric character found at position {position} for value [{text}]"
            );
            let cause = thrown(&format!("{start} {noun}"), Some(&thrown(&character, None)));
            thrown(
                &format!(
                    "Unexpected conversion error while converting value [{subject}] to {target}"
                ),
                Some(&cause),
            )
        }
        _ => return None,
    };
    Some(thrown(&message, None))
}

/// Each of Hop's exceptions frames its own message and that of its cause with line feeds.
fn thrown(message: &str, cause: Option<&str>) -> String {
    match cause {
        Some(cause) => format!("\n{message}\n{cause}\n"),
        None => format!("\n{message}\n"),
    }
}
