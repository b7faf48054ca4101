//! How Fuzzy Match measures, and finds the best of its candidates.

use foldhash::HashMap;
use penstock_hop_values::{Value, ValueType};
use penstock_transforms_calculator::text::{self, Phonetic, lower_utf16, utf16};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    Levenshtein,
    DamerauLevenshtein,
    NeedlemanWunsch,
    Jaro,
    JaroWinkler,
    PairSimilarity,
    Metaphone,
    #[serde(rename = "doublemataphone", alias = "doublemetaphone")]
    DoubleMetaphone,
    Soundex,
    RefinedSoundex,
}

type Prepare = fn(&str) -> Vec<u16>;

#[derive(Clone, Copy)]
pub enum Measure {
    Distance { prepare: Prepare, between: fn(&[u16], &[u16]) -> usize, least: usize, most: usize },
    Similarity { prepare: Prepare, between: fn(&[u16], &[u16]) -> f64, least: f64, most: f64 },
    Sound(Phonetic),
}

impl Algorithm {
    pub fn measure(self, minds_case: bool, least: &str, most: &str) -> Measure {
        let cased: Prepare = if minds_case { utf16 } else { |text| utf16(&text.to_lowercase()) };
        let distance = |prepare, between| Measure::Distance {
            prepare,
            between,
            least: least.parse().unwrap_or(0),
            most: most.parse().unwrap_or(5),
        };
        let similarity = |prepare, between| Measure::Similarity {
            prepare,
            between,
            least: least.parse().unwrap_or(0.0),
            most: most.parse().unwrap_or(1.0),
        };
        match self {
            Self::Levenshtein => distance(cased, text::levenshtein),
            Self::DamerauLevenshtein => distance(cased, text::damerau_levenshtein),
            Self::NeedlemanWunsch => distance(lower_utf16, text::levenshtein),
            Self::Jaro => similarity(lower_utf16, text::second_string_jaro),
            Self::JaroWinkler => similarity(lower_utf16, text::second_string_jaro_winkler),
            Self::PairSimilarity => {
                similarity(|text| utf16(&text.to_uppercase()), text::letter_pair_similarity)
            }
            Self::Metaphone => Measure::Sound(Phonetic::Metaphone),
            Self::DoubleMetaphone => Measure::Sound(Phonetic::DoubleMetaphone),
            Self::Soundex => Measure::Sound(Phonetic::Soundex),
            Self::RefinedSoundex => Measure::Sound(Phonetic::RefinedSoundex),
        }
    }
}

impl Measure {
    pub fn kind(self) -> ValueType {
        match self {
            Self::Distance { .. } => ValueType::Integer,
            Self::Similarity { .. } => ValueType::Number,
            Self::Sound(_) => ValueType::String,
        }
    }
}

/// The lookup's texts, prepared for one measure.
pub struct Candidates {
    measure: Measure,
    units: Vec<Vec<u16>>,
    by_sound: HashMap<String, Vec<usize>>,
}

impl Candidates {
    pub fn new<'a>(measure: Measure, texts: impl Iterator<Item = &'a str>) -> Self {
        let mut candidates = Self { measure, units: Vec::new(), by_sound: HashMap::default() };
        for (row, text) in texts.enumerate() {
            match measure {
                Measure::Distance { prepare, .. } | Measure::Similarity { prepare, .. } => {
                    candidates.units.push(prepare(text))
                }
                Measure::Sound(sound) => {
                    candidates.by_sound.entry(sound.encode(text)).or_default().push(row)
                }
            }
        }
        candidates
    }

    /// The one best row with its measure. Of equals it is the first, but of like sounds the last.
    pub fn closest(&self, text: &str) -> Option<(usize, Value)> {
        let Measure::Sound(sound) = self.measure else { return self.best(text, 1).pop() };
        let code = sound.encode(text);
        Some((*self.by_sound.get(&code)?.last()?, Value::String(code)))
    }

    /// Up to `count` rows with their measures, the best first.
    pub fn best(&self, text: &str, count: usize) -> Vec<(usize, Value)> {
        let candidates = self.units.iter().enumerate();
        match self.measure {
            Measure::Distance { prepare, between, least, most } => {
                let units = prepare(text);
                let near =
                    candidates.filter(|(_, other)| other.len().abs_diff(units.len()) <= most);
                let scored = near
                    .map(|(row, other)| (row, between(other, &units)))
                    .filter(|(_, edits)| (least..=most).contains(edits));
                first(scored, count, |a, b| a < b)
                    .map(|(row, edits)| (row, Value::Integer(edits as i64)))
                    .collect()
            }
            Measure::Similarity { prepare, between, least, most } => {
                let units = prepare(text);
                let scored = candidates
                    .map(|(row, other)| (row, between(other, &units)))
                    .filter(|(_, share)| (least..=most).contains(share));
                first(scored, count, |a, b| a > b)
                    .map(|(row, share)| (row, Value::Number(share)))
                    .collect()
            }
            Measure::Sound(sound) => {
                let code = sound.encode(text);
                let rows = self.by_sound.get(&code).into_iter().flatten().take(count);
                rows.map(|row| (*row, Value::String(code.clone()))).collect()
            }
        }
    }
}

fn first<T>(
    scored: impl Iterator<Item = (usize, T)>,
    count: usize,
    beats: fn(&T, &T) -> bool,
) -> impl Iterator<Item = (usize, T)> {
    let mut best: Vec<(usize, T)> = Vec::new();
    for (row, score) in scored {
        best.insert(best.partition_point(|(_, held)| !beats(&score, held)), (row, score));
        best.truncate(count);
    }
    best.into_iter()
}
