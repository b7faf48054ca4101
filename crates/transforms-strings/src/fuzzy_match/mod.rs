mod algorithm;
mod matcher;

use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{Column, Links, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::as_text;
use algorithm::Algorithm;
use matcher::Search;

const MAX_MATCHES: i32 = 100;

/// Finds the texts of a lookup stream that are most like a field's.
///
/// Matches that are equally good come in the lookup's order.
///
/// # Differences from Hop
///
/// - When matches are joined, phonetic ones have the separator between them too, and no lookup
///   values are added.
///
/// # Limits
///
/// - The lookup stream must fit in memory.
/// - A row gets at most 100 matches, as in Hop.
/// - Damerau-Levenshtein takes texts of up to 5,000 characters.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FuzzyMatch {
    /// The transform that gives the lookup stream.
    from: String,
    /// The lookup's field to compare.
    lookupfield: String,
    /// The main stream's field to compare.
    mainstreamfield: String,
    /// How to compare.
    algorithm: Option<Algorithm>,
    /// Whether letter case counts in a Levenshtein or Damerau-Levenshtein distance.
    #[serde(rename = "caseSensitive")]
    minds_case: bool,
    /// The least distance or similarity that is a match.
    #[serde(rename = "minimalValue")]
    least: String,
    /// The greatest distance or similarity that is a match.
    #[serde(rename = "maximalValue")]
    most: String,
    /// Which matches to give, and how.
    #[serde(rename = "matchMode")]
    mode: Option<Mode>,
    /// Without a match mode: whether to give the closest match, or else all of them joined.
    closervalue: bool,
    /// How many matches to give at most; 10 by default.
    #[serde(rename = "maxMatches")]
    max_matches: String,
    /// What stands between joined matches.
    separator: String,
    /// The new field for the match.
    outputmatchfield: String,
    /// A new field for the distance, similarity or phonetic code.
    outputvaluefield: String,
    /// Further fields of the matching row to add.
    #[serde(rename = "lookup/value")]
    values: Vec<LookupValue>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// The best match.
    Closest,
    /// A row for each match.
    AllRows,
    /// The matches joined in one text.
    AllConcat,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct LookupValue {
    /// The lookup's field.
    name: String,
    /// Its name in the result.
    rename: String,
}

impl Transform for FuzzyMatch {
    fn links(&self) -> Links {
        Links::sides([&self.from])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let algorithm = self.algorithm.ok_or_else(|| Error::invalid("no algorithm is chosen"))?;
        let measure =
            algorithm.measure(self.minds_case, &cx.resolve(&self.least), &cx.resolve(&self.most));
        let mode =
            self.mode.unwrap_or(if self.closervalue { Mode::Closest } else { Mode::AllConcat });
        let (match_name, measure_name) =
            (cx.resolve(&self.outputmatchfield), cx.resolve(&self.outputvaluefield));
        if match_name.is_empty() {
            return Err(Error::invalid("the field for the match has no name"));
        }
        let measure_kind = (!measure_name.is_empty())
            .then(|| if mode == Mode::AllConcat { ValueType::String } else { measure.kind() });
        let mut output = cx.input().clone();
        output.push(Field::new(match_name, ValueType::String).with_origin(cx.name()));
        output.extend(measure_kind.map(|kind| {
            let length = if kind == ValueType::Integer { 10 } else { -1 };
            Field::new(measure_name, kind).with_length(length, -1).with_origin(cx.name())
        }));
        let search = Search {
            key: cx
                .side(0)?
                .column(&cx.resolve(&self.lookupfield))?
                .as_type(cx.rules(), ValueType::String)?,
            source: as_text(cx, cx.main().column(&cx.resolve(&self.mainstreamfield))?)?,
            values: if mode == Mode::AllConcat {
                Vec::new()
            } else {
                self.add_values(cx, &mut output)?
            },
            count: cx.resolve(&self.max_matches).parse().unwrap_or(10).clamp(1, MAX_MATCHES)
                as usize,
            separator: cx.resolve(&self.separator),
            limits_length: matches!(algorithm, Algorithm::DamerauLevenshtein),
            measure,
            measure_kind,
            mode,
        };
        Ok(Step::new(output, Task::lookup(search)))
    }
}

impl FuzzyMatch {
    fn add_values(&self, cx: &PlanContext, output: &mut Schema) -> Result<Vec<Column>> {
        let mut added = Vec::new();
        for LookupValue { name, rename } in &self.values {
            let column = cx.side(0)?.column(name)?;
            let new_name = if rename.is_empty() { name } else { rename };
            if let Some(taken) = output.index_of(name) {
                let message = format!(
                    "the lookup's {name:?} is not added: as in Hop, \
                     the main stream's {name:?} takes its place"
                );
                cx.warn(
                    Error::warning(message)
                        .hint("give the field another name in the lookup stream"),
                );
                output.update(taken, |field| field.name.clone_from(new_name));
            } else {
                let field = column.field().clone().with_fresh_id();
                output.push(field.with_name(new_name).with_origin(cx.name()));
                added.push(column);
            }
        }
        Ok(added)
    }
}
