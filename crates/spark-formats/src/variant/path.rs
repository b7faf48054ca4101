//! Paths into a variant, such as `$.a[0]['b c']`.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::variant::Variant;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// `None` if it is malformed.
pub fn parse(path: &str) -> Option<Vec<Step<'_>>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let inner;
        if let Some(after) = rest.strip_prefix('.') {
            (inner, rest) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            steps.push((!inner.is_empty()).then_some(Step::Key(inner))?);
        } else if let Some(quote) = ["['", "[\""].into_iter().find(|own| rest.starts_with(own)) {
            (inner, rest) = rest[2..].split_once(&quote[1..])?;
            rest = rest.strip_prefix(']')?;
            steps.push(Step::Key(inner));
        } else {
            (inner, rest) = rest.strip_prefix('[')?.split_once(']')?;
            let index: i32 = inner.parse().ok().filter(|_| !inner.starts_with(['+', '-']))?;
            steps.push(Step::Index(index as usize));
        }
    }
    Some(steps)
}

pub fn invalid(path: &str, condition: &str) -> Error {
    Error::invalid(format!("{} is no path that this function takes", quoted(path)))
        .condition(condition)
        .hint("write as in $.items[0]['unit price']")
}

pub fn find<'a>(bytes: &'a [u8], path: &str) -> Result<Option<&'a [u8]>> {
    let steps = parse(path).ok_or_else(|| invalid(path, "INVALID_VARIANT_GET_PATH"))?;
    Ok(steps.into_iter().try_fold(bytes, |own, step| match (Variant::decode(own), step) {
        (Variant::Array(items), Step::Index(index)) => items.get(index).copied(),
        (Variant::Object(all), Step::Key(key)) => Some(all.iter().find(|own| own.0 == key)?.1),
        _ => None,
    }))
}
