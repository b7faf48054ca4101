//! The replacement text of `Matcher.replaceAll`.

use super::{Captures, JavaRegex, RegexError, Result};

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Group(usize),
}

/// A compiled replacement. As in Java, a fault in it shows only once something matches.
#[derive(Clone, Debug)]
pub struct Replacement(Result<Vec<Part>>);

impl Replacement {
    /// `$1` and `${name}` stand for groups of `regex`, and a backslash quotes the next character.
    pub fn new(text: &str, regex: &JavaRegex) -> Self {
        Self(parse(text, regex).map_err(|reason| {
            RegexError(format!("the replacement \"{text}\" is not valid: {reason}"))
        }))
    }

    /// A replacement in which no character is special.
    pub fn literal(text: &str) -> Self {
        Self(Ok(vec![Part::Text(text.to_owned())]))
    }

    pub(super) fn uses_groups(&self) -> bool {
        self.0.iter().flatten().any(|part| matches!(part, Part::Group(_)))
    }

    pub(super) fn expand(&self, groups: Option<&Captures>, out: &mut String) -> Result<()> {
        for part in self.0.as_ref().map_err(RegexError::clone)? {
            out.push_str(match part {
                Part::Text(text) => text,
                Part::Group(group) => groups.and_then(|all| all.get(*group)).unwrap_or_default(),
            });
        }
        Ok(())
    }
}

fn parse(text: &str, regex: &JavaRegex) -> std::result::Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    let mut literal = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => literal.push(chars.next().ok_or("it ends in a backslash")?),
            '$' => {
                let (group, rest) = reference(chars.as_str(), regex)?;
                parts.extend([Part::Text(std::mem::take(&mut literal)), Part::Group(group)]);
                chars = rest.chars();
            }
            _ => literal.push(c),
        }
    }
    parts.push(Part::Text(literal));
    Ok(parts)
}

/// The group that the text after a `$` names, and what follows the reference.
fn reference<'a>(
    text: &'a str,
    regex: &JavaRegex,
) -> std::result::Result<(usize, &'a str), String> {
    if let Some(named) = text.strip_prefix('{') {
        let (name, rest) = named.split_once('}').ok_or("a ${ is not closed")?;
        let group = regex.group_named(name).ok_or_else(|| format!("no group is named {name}"))?;
        return Ok((group, rest));
    }
    let mut digits = text.chars().map_while(|c| c.to_digit(10)).map(|digit| digit as usize);
    let mut group = digits.next().ok_or("a $ must be followed by the number of a group")?;
    if group > regex.group_count() {
        return Err(format!("there is no group {group}"));
    }
    let mut length = 1;
    for digit in digits {
        if group * 10 + digit > regex.group_count() {
            break;
        }
        (group, length) = (group * 10 + digit, length + 1);
    }
    Ok((group, text.get(length..).unwrap_or_default()))
}
