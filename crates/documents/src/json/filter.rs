//! The conditions of JSONPath's `[?(...)]`.

use std::borrow::Cow;
use std::cmp::Ordering;

use penstock_core::{Error, Result};
use penstock_masks::{Decimal, JavaRegex};

use super::{Json, Path, Style};
use crate::cursor::Cursor;

const OPERATORS: [&str; 14] = [
    "==", "!=", "<=", ">=", "<", ">", "in", "nin", "contains", "subsetof", "anyof", "noneof",
    "size", "empty",
];

pub enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Operand),
    Matches(Operand, Box<JavaRegex>),
    Compares(Operand, &'static str, Operand),
}

pub enum Operand {
    Constant(Json<'static>),
    Path { path: Path, is_from_root: bool },
}

impl Filter {
    pub fn read(cursor: &mut Cursor) -> Result<Self> {
        let all = |cursor: &mut Cursor| {
            series(cursor, "&&", |own| own.nested(Self::read_one)).map(Self::All)
        };
        series(cursor, "||", all).map(Self::Any)
    }

    fn read_one(cursor: &mut Cursor) -> Result<Self> {
        if cursor.eat("!") {
            return Ok(Self::Not(Box::new(cursor.nested(Self::read_one)?)));
        }
        if cursor.eat("(") {
            return Self::read(cursor).and_then(|inner| cursor.expect(")").map(|()| inner));
        }
        let left = Operand::read(cursor)?;
        if cursor.eat("=~") {
            cursor.expect("/")?;
            let (pattern, flags) = (cursor.until('/', true)?, cursor.take(char::is_alphabetic));
            let regex = JavaRegex::new(&if flags.is_empty() {
                pattern.to_owned()
            } else {
                format!("(?{flags}){pattern}")
            });
            return Ok(Self::Matches(left, Box::new(regex.map_err(Error::invalid)?)));
        }
        Ok(
            match OPERATORS
                .into_iter()
                .find(|own| cursor.eat(own) || cursor.eat(&own.to_uppercase()))
            {
                Some(operator) => Self::Compares(left, operator, Operand::read(cursor)?),
                None => Self::Exists(left),
            },
        )
    }

    pub fn accepts(&self, item: &Json, root: &Json) -> bool {
        match self {
            Self::Any(parts) => parts.iter().any(|own| own.accepts(item, root)),
            Self::All(parts) => parts.iter().all(|own| own.accepts(item, root)),
            Self::Not(inner) => !inner.accepts(item, root),
            Self::Exists(operand) => operand.value(item, root).is_some(),
            Self::Matches(operand, regex) => operand.value(item, root).is_some_and(|own| {
                matches!(*own, Json::Text(_) | Json::Number(_) | Json::Boolean(_))
                    && regex.matches(&own.plain(Style::Compact)).unwrap_or(false)
            }),
            Self::Compares(left, operator, right) => holds(
                &left.value(item, root).unwrap_or_default(),
                operator,
                &right.value(item, root).unwrap_or_default(),
            ),
        }
    }
}

fn series<T>(
    cursor: &mut Cursor,
    separator: &str,
    read: impl Fn(&mut Cursor) -> Result<T>,
) -> Result<Vec<T>> {
    let mut parts = vec![read(cursor)?];
    while cursor.eat(separator) {
        parts.push(read(cursor)?);
    }
    Ok(parts)
}

impl Operand {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        if cursor.sees("@") || cursor.sees("$") {
            return Ok(Self::Path {
                is_from_root: cursor.sees("$"),
                path: Path::read(cursor, ".[() =!<>&|")?,
            });
        }
        constant(cursor).map(Self::Constant)
    }

    fn value<'v>(&'v self, item: &'v Json<'v>, root: &'v Json<'v>) -> Option<Cow<'v, Json<'v>>> {
        match self {
            Self::Constant(value) => Some(Cow::Borrowed(value)),
            Self::Path { path, is_from_root } => {
                let mut found = Vec::new();
                path.select_from(if *is_from_root { root } else { item }, root, false, &mut found);
                if path.is_definite() {
                    found.pop()
                } else {
                    Some(Cow::Owned(Json::Array(found.into_iter().map(Cow::into_owned).collect())))
                }
            }
        }
    }
}

fn constant(cursor: &mut Cursor) -> Result<Json<'static>> {
    if let Some(text) = cursor.literal(true)? {
        return Ok(Json::Text(
            text.replace("\\'", "'").replace("\\\"", "\"").replace("\\\\", "\\").into(),
        ));
    }
    if cursor.eat("[") {
        let items = if cursor.sees("]") {
            Vec::new()
        } else {
            series(cursor, ",", |own| own.nested(constant))?
        };
        return cursor.expect("]").map(|()| Json::Array(items));
    }
    match cursor.take(|own| own.is_alphanumeric() || "+-.".contains(own)) {
        "null" => Ok(Json::Null),
        word @ ("true" | "false") => Ok(Json::Boolean(word == "true")),
        word if word.parse::<f64>().is_ok() => Ok(Json::number(word)),
        _ => Err(cursor.expected("a value")),
    }
}

fn order(left: &Json, right: &Json) -> Option<Ordering> {
    match (left, right) {
        (Json::Text(left), Json::Text(right)) => Some(left.cmp(right)),
        (Json::Number(left) | Json::Text(left), Json::Number(right) | Json::Text(right)) => {
            Some(Decimal::parse(left).ok()?.cmp(&Decimal::parse(right).ok()?))
        }
        _ => None,
    }
}

fn holds(left: &Json, operator: &str, right: &Json) -> bool {
    let equal =
        |left: &Json, right: &Json| left == right || order(left, right) == Some(Ordering::Equal);
    let has = |list: &Json, item: &Json| list.children().any(|own| equal(own, item));
    let size = || match left {
        Json::Text(text) => Some(text.encode_utf16().count()),
        Json::Array(items) => Some(items.len()),
        _ => None,
    };
    match (operator, left, right) {
        ("==" | "!=", ..) => equal(left, right) == (operator == "=="),
        ("in" | "nin", ..) => has(right, left) == (operator == "in"),
        ("contains", Json::Text(left), Json::Text(right)) => left.contains(&**right),
        ("contains", ..) => has(left, right),
        ("subsetof", Json::Array(items), _) => items.iter().all(|own| has(right, own)),
        ("anyof" | "noneof", Json::Array(items), _) => {
            items.iter().any(|own| has(right, own)) == (operator == "anyof")
        }
        ("size", ..) => size().is_some_and(|size| Some(size as f64) == right.as_double()),
        ("empty", ..) => size().is_some_and(|size| *right == Json::Boolean(size == 0)),
        _ => order(left, right)
            .is_some_and(|order| operator.contains(["<", "=", ">"][(order as i8 + 1) as usize])),
    }
}
