//! XPath's functions.

use std::ops::RangeInclusive;

use super::{Context, Value};
use crate::xml::{NodeId, local_name};

/// A call without arguments gets the context node as one.
pub type Function = for<'a> fn(Context<'a>, &[Value<'a>]) -> Value<'a>;

fn text<'a>(own: impl Into<String>) -> Value<'a> {
    Value::Text(own.into().into())
}

fn nodes<'v>(value: &'v Value) -> &'v [NodeId] {
    if let Value::Nodes(nodes) = value { nodes } else { &[] }
}

fn name<'a>(cx: Context<'a>, value: &Value) -> &'a str {
    nodes(value).first().map_or("", |&own| &cx.tree.nodes[own].name)
}

fn round(number: f64) -> f64 {
    (number + 0.5).floor()
}

/// How many arguments it takes, and the function.
pub fn named(called: &str) -> Option<(RangeInclusive<usize>, Function)> {
    Some(match called {
        "last" => (0..=0, |cx, _| Value::Number(cx.size as f64)),
        "position" => (0..=0, |cx, _| Value::Number(cx.position as f64)),
        "count" => (1..=1, |_, all| Value::Number(nodes(&all[0]).len() as f64)),
        "name" => (0..=1, |cx, all| text(name(cx, &all[0]))),
        "local-name" => (0..=1, |cx, all| text(local_name(name(cx, &all[0])))),
        "namespace-uri" => (0..=1, |cx, all| {
            text(
                nodes(&all[0])
                    .first()
                    .and_then(|&own| cx.tree.declaration(own))
                    .map(|own| cx.tree.text(own))
                    .unwrap_or_default(),
            )
        }),
        "string" => (0..=1, |cx, all| text(all[0].text(cx.tree))),
        "concat" => (2..=usize::MAX, |cx, all| {
            text(String::from_iter(all.iter().map(|own| own.text(cx.tree))))
        }),
        "starts-with" => (2..=2, |cx, all| {
            Value::Boolean(all[0].text(cx.tree).starts_with(&*all[1].text(cx.tree)))
        }),
        "ends-with" => (2..=2, |cx, all| {
            Value::Boolean(all[0].text(cx.tree).ends_with(&*all[1].text(cx.tree)))
        }),
        "contains" => {
            (2..=2, |cx, all| Value::Boolean(all[0].text(cx.tree).contains(&*all[1].text(cx.tree))))
        }
        "substring-before" => (2..=2, |cx, all| {
            text(all[0].text(cx.tree).split_once(&*all[1].text(cx.tree)).unwrap_or_default().0)
        }),
        "substring-after" => (2..=2, |cx, all| {
            text(all[0].text(cx.tree).split_once(&*all[1].text(cx.tree)).unwrap_or_default().1)
        }),
        "substring" => (2..=3, |cx, all| {
            let start = round(all[1].number(cx.tree));
            let range = start
                ..all.get(2).map_or(f64::INFINITY, |length| start + round(length.number(cx.tree)));
            text(String::from_iter(
                all[0]
                    .text(cx.tree)
                    .chars()
                    .zip(1..)
                    .filter(|(_, at)| range.contains(&f64::from(*at)))
                    .map(|(own, _)| own),
            ))
        }),
        "string-length" => {
            (0..=1, |cx, all| Value::Number(all[0].text(cx.tree).chars().count() as f64))
        }
        "normalize-space" => (0..=1, |cx, all| {
            text(Vec::from_iter(all[0].text(cx.tree).split_ascii_whitespace()).join(" "))
        }),
        "upper-case" => (1..=1, |cx, all| text(all[0].text(cx.tree).to_uppercase())),
        "lower-case" => (1..=1, |cx, all| text(all[0].text(cx.tree).to_lowercase())),
        "translate" => (3..=3, |cx, all| {
            let (from, to) = (all[1].text(cx.tree), all[2].text(cx.tree));
            let swap = |own: char| {
                from.chars()
                    .position(|other| other == own)
                    .map_or(Some(own), |at| to.chars().nth(at))
            };
            text(String::from_iter(all[0].text(cx.tree).chars().filter_map(swap)))
        }),
        "boolean" => (1..=1, |_, all| Value::Boolean(all[0].is_true())),
        "not" => (1..=1, |_, all| Value::Boolean(!all[0].is_true())),
        "true" => (0..=0, |_, _| Value::Boolean(true)),
        "false" => (0..=0, |_, _| Value::Boolean(false)),
        "number" => (0..=1, |cx, all| Value::Number(all[0].number(cx.tree))),
        "sum" => (1..=1, |cx, all| {
            Value::Number(
                nodes(&all[0])
                    .iter()
                    .map(|&own| Value::Text(cx.tree.text(own)).number(cx.tree))
                    .sum(),
            )
        }),
        "floor" => (1..=1, |cx, all| Value::Number(all[0].number(cx.tree).floor())),
        "ceiling" => (1..=1, |cx, all| Value::Number(all[0].number(cx.tree).ceil())),
        "round" => (1..=1, |cx, all| Value::Number(round(all[0].number(cx.tree)))),
        _ => return None,
    })
}
