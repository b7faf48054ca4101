//! YAML 1.1, as SnakeYAML reads it.

use std::collections::HashMap;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use penstock_core::{Error, Result};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::json::{Json, Members, Style};

/// Aliases may add this many values to a text.
const MOST_COPIED: usize = 1_000_000;
const MOST_COPIED_BYTES: usize = 256 << 20;

/// Each document of `text`. `typed` sees each scalar that is no text, as written and as read.
pub fn parse(text: &str, mut typed: impl FnMut(&str, &Json)) -> Result<Vec<Json<'static>>> {
    // The first list holds the documents. An object is a list of names and values until it ends.
    let (mut open, mut anchors, mut copied) =
        (vec![(0, Vec::new())], HashMap::new(), Copied::default());
    for event in Parser::new_from_str(text) {
        let (event, _) =
            event.map_err(|cause| Error::bad_value(format!("this is not YAML: {cause}")))?;
        let (anchor, value) = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                crate::deeper(open.len())?;
                open.push((anchor_id, Vec::new()));
                continue;
            }
            Event::SequenceEnd { .. } => {
                open.pop().map(|(anchor, items)| (anchor, Json::Array(items))).unwrap_or_default()
            }
            Event::MappingEnd { .. } => {
                open.pop().map(|(anchor, items)| (anchor, object(items))).unwrap_or_default()
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_typed = tag.map_or(matches!(style, ScalarStyle::Plain { .. }), |tag| {
                    !tag.to_string().ends_with("str")
                });
                (
                    anchor_id,
                    is_typed
                        .then(|| scalar(&value))
                        .flatten()
                        .inspect(|read| typed(&value, read))
                        .unwrap_or_else(|| Json::Text(value.into_owned().into())),
                )
            }
            Event::Alias { anchor_id, .. } => {
                let value: Option<&Json> = anchors.get(&anchor_id);
                value.map(|own| copied.add(own, open.len())).transpose()?;
                (0, value.cloned().unwrap_or_default())
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        if let Some((_, items)) = open.last_mut() {
            items.push(value);
        }
    }
    Ok(open.pop().unwrap_or_default().1)
}

/// What the aliases so far stand for.
#[derive(Default)]
struct Copied {
    values: usize,
    bytes: usize,
}

impl Copied {
    fn add(&mut self, value: &Json, depth: usize) -> Result<()> {
        self.values += 1;
        self.bytes += match value {
            Json::Number(text) | Json::Text(text) => text.len(),
            Json::Object(members) => members.iter().map(|(name, _)| name.len()).sum(),
            _ => 0,
        };
        if self.values > MOST_COPIED || self.bytes > MOST_COPIED_BYTES {
            return Err(Error::limit(
                "the aliases stand for more than a million values or 256 MiB",
            ));
        }
        value.children().try_for_each(|child| self.add(child, crate::deeper(depth)?))
    }
}

fn object(items: Vec<Json<'static>>) -> Json<'static> {
    let (mut items, mut merged, mut own) = (items.into_iter(), Members::new(), Members::new());
    while let (Some(name), Some(value)) = (items.next(), items.next()) {
        match (&*name.plain(Style::Compact), value) {
            ("<<", Json::Object(members)) => merged.extend(members),
            // Of several merged objects, the first counts.
            ("<<", Json::Array(all)) => all.into_iter().rev().for_each(|part| {
                if let Json::Object(members) = part {
                    merged.extend(members);
                }
            }),
            (name, value) => own.push((name.to_owned().into(), value)),
        }
    }
    merged.extend(own);
    Json::object(merged)
}

fn scalar(text: &str) -> Option<Json<'static>> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Json::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Json::Boolean(true)
        }
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Json::Boolean(false)
        }
        ".nan" | ".NaN" | ".NAN" => Json::double(f64::NAN),
        _ => return number(text).or_else(|| time(text).map(Json::Time)),
    })
}

fn number(text: &str) -> Option<Json<'static>> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
    let digits = digits
        .starts_with(|own: char| own.is_ascii_digit() || own == '.')
        .then(|| digits.replace('_', ""))?;
    let (radix, bare) = [(16, "0x"), (2, "0b"), (8, "0")]
        .into_iter()
        .find_map(|(radix, start)| {
            Some((radix, digits.strip_prefix(start).filter(|rest| !rest.is_empty())?))
        })
        .unwrap_or((10, &digits));
    if let Ok(whole) = i128::from_str_radix(bare, radix)
        && !bare.starts_with(['+', '-'])
    {
        return Some(Json::number(sign * whole));
    }
    if digits.contains(':') && radix == 10 {
        let add = |sum: f64, (at, part): (usize, &str)| {
            part.parse::<f64>()
                .ok()
                .filter(|own| at == 0 || *own < 60.0)
                .map(|own| sum * 60.0 + own)
        };
        let sum = digits.split(':').enumerate().try_fold(0.0, add)? * sign as f64;
        return Some(if digits.contains('.') {
            Json::double(sum)
        } else {
            Json::number(sum as i64)
        });
    }
    let fraction = if digits.eq_ignore_ascii_case(".inf") {
        f64::INFINITY
    } else {
        digits.contains(['.', 'e', 'E']).then(|| digits.parse().ok())??
    };
    Some(Json::double(sign as f64 * fraction))
}

fn time(text: &str) -> Option<i64> {
    if text.len() < 10 || text.find('-') != Some(4) {
        return None;
    }
    let text = text.replacen(['T', 't'], " ", 1);
    let local = NaiveDateTime::parse_from_str(&text, "%F %T%.f").or_else(|_| {
        NaiveDate::parse_from_str(&text, "%F").map(|day| day.and_time(NaiveTime::MIN))
    });
    local
        .map(|own| own.and_utc().timestamp_millis())
        .or_else(|_| {
            DateTime::parse_from_str(&text, "%F %T%.f %#z").map(|own| own.timestamp_millis())
        })
        .ok()
}
