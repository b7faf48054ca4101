//! Java properties that reach a job as variables, parameters and SQL configuration.

use std::collections::BTreeMap;

use crate::{Refusal, Result};

pub type Properties = BTreeMap<String, String>;

const LONGEST_KEY: usize = 2048;
const LONGEST_VALUE: usize = 8192;
const MOST_BYTES: usize = 64 << 10;
const SECRET_START: &str = "${secret:";

pub fn parse(field: &str, text: &str) -> Result<Properties> {
    let refuse = |message: String| Refusal::invalid(field, message);
    let pairs = penstock_files::properties::parse(text).map_err(|e| refuse(e.message.clone()))?;
    for (key, value) in &pairs {
        if !(1..=LONGEST_KEY).contains(&key.chars().count()) {
            return Err(refuse(format!("a key must have 1 to {LONGEST_KEY} characters")));
        }
        if value.chars().count() > LONGEST_VALUE {
            return Err(refuse(format!("the value of {key} has over {LONGEST_VALUE} characters")));
        }
        if key.starts_with("penstock.") {
            return Err(refuse(format!("{key} is reserved, as are all keys under penstock.")));
        }
    }
    within_limit(field, Properties::from_iter(pairs))
}

/// The keys of `text` win over those of `base`.
pub fn merge(mut base: Properties, field: &str, text: &str) -> Result<Properties> {
    base.extend(parse(field, text)?);
    within_limit(field, base)
}

fn within_limit(field: &str, properties: Properties) -> Result<Properties> {
    match properties.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() {
        ..=MOST_BYTES => Ok(properties),
        _ => Err(Refusal::invalid(field, "with what it inherits, it is larger than 64 KiB")),
    }
}

/// The text that [`parse`] reads as `properties`.
pub fn to_text(properties: &Properties) -> String {
    let escaped = |text: &str, special: &str| {
        let escape = |(index, letter): (usize, char)| match letter {
            '\\' | '\n' | '\r' | '\t' => letter.escape_default().to_string(),
            '\u{c}' => "\\f".to_owned(),
            _ if special.contains(letter) || (index, letter) == (0, ' ') => format!("\\{letter}"),
            _ => letter.to_string(),
        };
        text.chars().enumerate().map(escape).collect::<String>()
    };
    let line = |(key, value): (&String, &String)| {
        format!("{}={}\n", escaped(key, " =:#!"), escaped(value, ""))
    };
    properties.iter().map(line).collect()
}

/// Replaces each `${secret:NAME}`. The error is a name that `find` does not know.
pub fn with_secrets(
    value: &str,
    mut find: impl FnMut(&str) -> Option<String>,
) -> std::result::Result<String, String> {
    let (mut done, mut rest) = (String::new(), value);
    while let Some((before, after)) = rest.split_once(SECRET_START)
        && let Some((name, after)) = after.split_once('}')
    {
        done = done + before + &find(name).ok_or(name)?;
        rest = after;
    }
    Ok(done + rest)
}
