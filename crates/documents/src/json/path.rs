//! JSONPath, in Jayway's dialect.

use std::borrow::Cow;

use penstock_core::{Error, Result};

use super::Json;
use super::filter::Filter;
use crate::cursor::Cursor;

pub struct Path {
    steps: Vec<Step>,
    function: Option<fn(&Json) -> Json<'static>>,
}

enum Step {
    Names(Vec<String>),
    Indices(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    All,
    Filter(Filter),
    /// Applies the next step at every depth.
    Descend,
}

type Found<'v, 'a> = Vec<Cow<'v, Json<'a>>>;

impl Path {
    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim();
        let rooted =
            if text.starts_with(['$', '@']) { text.to_owned() } else { format!("$.{text}") };
        Cursor::parse("JSONPath", &rooted, |cursor| Self::read(cursor, ".[("))
    }

    /// Reads from the `$` or `@` on. One of `ends` ends a name.
    pub(super) fn read(cursor: &mut Cursor, ends: &str) -> Result<Self> {
        let mut path = Self { steps: Vec::new(), function: None };
        let _ = cursor.eat("$") || cursor.eat("@");
        while cursor.rest.starts_with(['.', '[']) {
            crate::deeper(path.steps.len())?;
            if cursor.eat("..") {
                path.steps.push(Step::Descend);
            } else {
                cursor.eat(".");
            }
            if cursor.eat("[") {
                path.steps.push(cursor.nested(bracket)?);
                cursor.expect("]")?;
                continue;
            }
            match cursor.take(|own| !ends.contains(own)) {
                "" => return Err(cursor.expected("a name")),
                "*" => path.steps.push(Step::All),
                name if cursor.eat("()") => {
                    return Ok(Self { function: Some(function(name)?), ..path });
                }
                name => path.steps.push(Step::Names(vec![name.to_owned()])),
            }
        }
        Ok(path)
    }

    /// Whether it can match one value at most.
    pub fn is_definite(&self) -> bool {
        self.steps.iter().all(|step| match step {
            Step::Names(names) => names.len() == 1,
            Step::Indices(indices) => indices.len() == 1,
            _ => false,
        })
    }

    /// The keys that it passes, from the outside in.
    pub fn names(&self) -> Vec<&str> {
        let names = self.steps.iter().filter_map(|step| match step {
            Step::Names(names) => names.first(),
            _ => None,
        });
        names.map(String::as_str).collect()
    }

    /// Whether it takes only some of an array's items, or computes its result.
    pub fn is_selective(&self) -> bool {
        let selects =
            |step| matches!(step, &Step::Indices(_) | &Step::Slice(..) | &Step::Filter(_));
        self.function.is_some() || self.steps.iter().any(selects)
    }

    /// Whether it has a `..`.
    pub fn descends(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Descend))
    }

    /// Adds the matches to `found`. With `null_leaves`, an object that lacks the last name gives a null.
    pub fn select<'v, 'a>(&self, root: &'v Json<'a>, null_leaves: bool, found: &mut Found<'v, 'a>) {
        self.select_from(root, root, null_leaves, found);
    }

    pub(super) fn select_from<'v, 'a>(
        &self,
        start: &'v Json<'a>,
        root: &Json,
        null_leaves: bool,
        found: &mut Found<'v, 'a>,
    ) {
        let first = found.len();
        Walk { root, null_leaves, found }.step(&self.steps, start);
        if let Some(function) = self.function {
            found[first..].iter_mut().for_each(|own| *own = Cow::Owned(function(own)));
        }
    }
}

fn bracket(cursor: &mut Cursor) -> Result<Step> {
    if cursor.eat("*") {
        return Ok(Step::All);
    }
    if cursor.eat("?") {
        return Filter::read(cursor).map(Step::Filter);
    }
    let mut names = Vec::new();
    while let Some(name) = cursor.literal(true)? {
        names.push(name.replace("\\'", "'").replace("\\\\", "\\"));
        cursor.eat(",");
    }
    if !names.is_empty() {
        return Ok(Step::Names(names));
    }
    let text = cursor.take(|own| own != ']');
    let number = |text: &str| text.trim().parse::<i64>().map_err(|_| cursor.expected("an index"));
    let bound = |text: &str| (!text.trim().is_empty()).then(|| number(text)).transpose();
    match text.split_once(':') {
        Some((from, to)) => Ok(Step::Slice(bound(from)?, bound(to)?)),
        None => text.split(',').map(number).collect::<Result<_>>().map(Step::Indices),
    }
}

fn function(name: &str) -> Result<fn(&Json) -> Json<'static>> {
    fn fold(json: &Json, with: fn(f64, f64) -> f64) -> Option<f64> {
        json.children().filter_map(Json::as_double).reduce(with)
    }
    Ok(match name {
        "length" | "size" => |json| {
            if matches!(json, Json::Array(_) | Json::Object(_)) {
                Json::number(json.children().count())
            } else {
                Json::Null
            }
        },
        "min" => |json| fold(json, f64::min).map_or(Json::Null, Json::double),
        "max" => |json| fold(json, f64::max).map_or(Json::Null, Json::double),
        "sum" => |json| fold(json, |a, b| a + b).map_or(Json::Null, Json::double),
        "avg" => |json| {
            let count = json.children().filter_map(Json::as_double).count() as f64;
            fold(json, |a, b| a + b).map_or(Json::Null, |sum| Json::double(sum / count))
        },
        "keys" => |json| match json {
            Json::Object(members) => Json::Array(
                members.iter().map(|(name, _)| Json::Text(name.to_string().into())).collect(),
            ),
            _ => Json::Null,
        },
        _ => return Err(Error::unsupported(format!("the JSONPath function {name}()"))),
    })
}

struct Walk<'w, 'v, 'a> {
    root: &'w Json<'w>,
    null_leaves: bool,
    found: &'w mut Found<'v, 'a>,
}

impl<'v, 'a> Walk<'_, 'v, 'a> {
    fn step(&mut self, steps: &[Step], value: &'v Json<'a>) {
        let Some((step, rest)) = steps.split_first() else {
            return self.found.push(Cow::Borrowed(value));
        };
        match (step, value) {
            (Step::Names(names), Json::Object(_)) if names.len() > 1 && rest.is_empty() => {
                let member = |name: &String| {
                    Some((
                        name.clone().into(),
                        value.get(name).cloned().or(self.null_leaves.then_some(Json::Null))?,
                    ))
                };
                let merged = Json::Object(names.iter().filter_map(member).collect());
                self.found.push(Cow::Owned(merged));
            }
            (Step::Names(names), Json::Object(_)) => {
                for name in names {
                    match value.get(name) {
                        Some(child) => self.step(rest, child),
                        None if self.null_leaves && rest.is_empty() => {
                            self.found.push(Cow::Owned(Json::Null))
                        }
                        None => {}
                    }
                }
            }
            (Step::Indices(indices), Json::Array(items)) => {
                let item = |&index: &i64| {
                    items.get(
                        usize::try_from(if index < 0 { index + items.len() as i64 } else { index })
                            .ok()?,
                    )
                };
                indices.iter().filter_map(item).for_each(|own| self.step(rest, own));
            }
            (Step::Slice(from, to), Json::Array(items)) => {
                let length = items.len() as i64;
                let place = |index: i64| {
                    (if index < 0 { index + length } else { index }).clamp(0, length) as usize
                };
                let chosen = items.get(place(from.unwrap_or(0))..place(to.unwrap_or(length)));
                chosen.into_iter().flatten().for_each(|own| self.step(rest, own));
            }
            (Step::All, _) => value.children().for_each(|own| self.step(rest, own)),
            (Step::Filter(filter), Json::Array(items)) => {
                let root = self.root;
                items
                    .iter()
                    .filter(|own| filter.accepts(own, root))
                    .for_each(|own| self.step(rest, own));
            }
            (Step::Filter(filter), Json::Object(_)) if filter.accepts(value, self.root) => {
                self.step(rest, value)
            }
            (Step::Descend, _) => {
                // The items of an array meet a filter when their own turn comes.
                if !matches!((rest.first(), value), (Some(Step::Filter(_)), Json::Array(_))) {
                    self.step(rest, value);
                }
                value.children().for_each(|own| self.step(steps, own));
            }
            _ => {}
        }
    }
}
