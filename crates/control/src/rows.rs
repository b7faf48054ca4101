//! A sample of rows as text, with a profile of each column.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const ROW_COUNTS: RangeInclusive<usize> = 1..=10_000;
const LONGEST_CELL: usize = 1000;
const BINS: usize = 12;

#[derive(Default, Deserialize, JsonSchema, Serialize)]
pub struct Rows {
    pub columns: Vec<SampledColumn>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SampledColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub is_numeric: bool,
    /// A long one is cut, and ends in an ellipsis.
    pub cells: Vec<Option<String>>,
    pub nulls: usize,
    /// Null is not counted.
    pub distinct: usize,
    /// The least and the greatest, for numbers and times.
    pub range: Option<[String; 2]>,
    /// Equal parts of the range if there is one, or else the most frequent values.
    pub bars: Vec<Bar>,
}

#[derive(Clone, Default, Deserialize, JsonSchema, Serialize)]
pub struct Bar {
    /// The value, or the least and the greatest of those that are counted.
    pub label: String,
    pub count: usize,
}

/// A value that is not null.
pub struct Cell {
    pub text: String,
    /// Where a number or a time lies on its axis.
    pub magnitude: Option<f64>,
}

/// Asks for the first rows of a Delta table.
#[derive(Deserialize, Serialize)]
pub struct TableLook {
    pub location: PathBuf,
    pub version: Option<u64>,
    pub rows: usize,
}

impl SampledColumn {
    pub fn new(name: &str, kind: String, is_numeric: bool, cells: &[Option<Cell>]) -> Self {
        let values = || cells.iter().flatten();
        // A mask may give two numbers one text.
        let distinct = HashSet::<_>::from_iter(
            values().map(|own| (&own.text, own.magnitude.map(f64::to_bits))),
        );
        let placed = values().filter_map(|own| Some((own.magnitude?, own.text.trim())));
        let mut placed = Vec::from_iter(placed.filter(|(place, _)| place.is_finite()));
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let range = placed.first().zip(placed.last());
        Self {
            name: name.to_owned(),
            kind,
            is_numeric,
            cells: cells.iter().map(|own| own.as_ref().map(|own| cut(&own.text))).collect(),
            nulls: cells.len() - values().count(),
            distinct: distinct.len(),
            range: range.map(|(least, greatest)| [cut(least.1), cut(greatest.1)]),
            bars: match range {
                Some((least, greatest)) => histogram(&placed, least.0, greatest.0),
                None => most_frequent(values()),
            },
        }
    }
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn histogram(sorted: &[(f64, &str)], least: f64, greatest: f64) -> Vec<Bar> {
    let bin =
        |place: f64| (((place - least) / (greatest - least) * BINS as f64) as usize).min(BINS - 1);
    let mut bars = vec![Bar::default(); if least < greatest { BINS } else { 1 }];
    for run in sorted.chunk_by(|a, b| bin(a.0) == bin(b.0)) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let label = if first.1 == last.1 {
            first.1.to_owned()
        } else {
            format!("{} to {}", first.1, last.1)
        };
        bars[bin(first.0)] = Bar { label: cut(&label), count: run.len() };
    }
    bars
}

fn most_frequent<'a>(values: impl Iterator<Item = &'a Cell>) -> Vec<Bar> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    values.for_each(|own| *counts.entry(&own.text).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(text, count)| (std::cmp::Reverse(count), text));
    counts.into_iter().take(BINS).map(|(text, count)| Bar { label: cut(text), count }).collect()
}
