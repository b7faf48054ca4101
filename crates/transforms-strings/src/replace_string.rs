use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringViewArray, StringViewBuilder};
use penstock_core::{Batch, Error, Failure, Failures, Result, quoted};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::strings;
use penstock_masks::{JavaRegex, RegexError, RegexFlags, Replacement};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::as_text;
use crate::rewrite::{Rewrites, Sees};

/// Replaces every occurrence of a text or a Java regular expression.
///
/// In a replacement, `$1` and `${name}` stand for groups, and a backslash is an ordinary character.
///
/// # Differences from Hop
///
/// - A row on which the replacement is not valid, such as one with a lone `$`, goes to the error
///   hop if there is one. Hop stops.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReplaceString {
    /// The replacements. Each sees what the earlier ones changed in place.
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// The String field to search.
    #[schemars(extend("inject" = "FIELD_IN_STREAM"))]
    in_stream_name: String,
    /// A new field for the result. If it is empty, the field is changed in place.
    #[schemars(extend("inject" = "FIELD_OUT_STREAM"))]
    out_stream_name: String,
    /// Whether the search is a regular expression.
    #[schemars(extend("inject" = "USE_REGEX"))]
    use_regex: bool,
    /// What to search for.
    #[schemars(extend("inject" = "REPLACE_STRING"))]
    replace_string: String,
    /// What to put in its place.
    #[schemars(extend("inject" = "REPLACE_BY"))]
    replace_by_string: String,
    /// Whether to replace by nothing, whatever else is set.
    #[schemars(extend("inject" = "EMPTY_STRING"))]
    set_empty_string: bool,
    /// A field that holds the replacement. Where it is null, a text that matches whole becomes null.
    #[schemars(extend("inject" = "REPLACE_WITH_FIELD"))]
    replace_field_by_string: String,
    /// Whether the search must start and end at a word boundary.
    #[schemars(extend("inject" = "REPLACE_WHOLE_WORD"))]
    whole_word: bool,
    /// Whether letter case counts.
    #[schemars(extend("inject" = "CASE_SENSITIVE"))]
    case_sensitive: bool,
    /// Whether letter case, `\w`, `\d` and `\s` cover all of Unicode rather than ASCII.
    #[schemars(extend("inject" = "IS_UNICODE"))]
    is_unicode: bool,
}

impl Transform for ReplaceString {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut rewrites = Rewrites::new(cx);
        for line in &self.lines {
            let replacer = line.compile(cx)?;
            rewrites.add(
                &line.in_stream_name,
                &line.out_stream_name,
                -1,
                move |texts, batch, failures| replacer.apply(texts, batch, failures),
            )?;
        }
        Ok(rewrites.finish(Sees::Rewritten, "ReplaceString001"))
    }
}

impl Line {
    fn compile(&self, cx: &PlanContext) -> Result<Replacer> {
        let search = cx.resolve(&self.replace_string);
        let pattern = match (self.whole_word, self.use_regex) {
            (false, _) => search,
            (true, true) => format!(r"\b{search}\b"),
            (true, false) => format!(r"\b\Q{search}\E\b"),
        };
        let flags = RegexFlags {
            literal: !self.use_regex && !self.whole_word,
            case_insensitive: !self.case_sensitive,
            unicode_classes: self.is_unicode,
            ..RegexFlags::default()
        };
        let regex = JavaRegex::with_flags(&pattern, flags).map_err(Error::on_first_row)?;
        let by = match self.replace_field_by_string.as_str() {
            _ if self.set_empty_string => By::Constant(Replacement::literal("")),
            "" => By::Constant(replacement(&cx.resolve(&self.replace_by_string), &regex)),
            name => By::Field(Box::new(as_text(cx, cx.main().column(name)?)?)),
        };
        Ok(Replacer { name: self.in_stream_name.clone(), regex, by })
    }
}

fn replacement(text: &str, regex: &JavaRegex) -> Replacement {
    Replacement::new(&text.replace('\\', r"\\"), regex)
}

struct Replacer {
    name: String,
    regex: JavaRegex,
    by: By,
}

enum By {
    Constant(Replacement),
    Field(Box<Column>),
}

impl Replacer {
    fn apply(
        &self,
        texts: &StringViewArray,
        batch: &Batch,
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        match &self.by {
            By::Constant(by) => {
                self.each(texts, failures, |_, text, out| self.replace(text, by, out))
            }
            By::Field(column) => {
                let by = column.try_values(batch, failures)?;
                let by = strings(&by)?;
                self.each(texts, failures, |row, text, out| match by.is_valid(row) {
                    true => self.replace(text, &replacement(by.value(row), &self.regex), out),
                    false => Ok((!self.regex.matches(text)?).then_some(text)),
                })
            }
        }
    }

    fn replace<'a>(&self, text: &'a str, by: &Replacement, out: &'a mut String) -> Replaced<'a> {
        out.clear();
        Ok(Some(if self.regex.replace_into(text, by, usize::MAX, out)? { out } else { text }))
    }

    fn each(
        &self,
        texts: &StringViewArray,
        failures: &mut Failures,
        replace: impl for<'a> Fn(usize, &'a str, &'a mut String) -> Replaced<'a>,
    ) -> Result<ArrayRef> {
        let mut column = StringViewBuilder::with_capacity(texts.len());
        let mut buffer = String::new();
        for (row, text) in texts.iter().enumerate() {
            match text.map_or(Ok(None), |text| replace(row, text, &mut buffer)) {
                Ok(Some(replaced)) => column.try_append_value(replaced)?,
                Ok(None) => column.append_null(),
                Err(error) => {
                    let value = quoted(text.unwrap_or_default());
                    failures.push(Failure::new(
                        row,
                        format!("cannot replace in {value} of the field {:?}: {error}", self.name),
                    ));
                    column.append_null();
                }
            }
        }
        Ok(Arc::new(column.finish()))
    }
}

type Replaced<'a> = std::result::Result<Option<&'a str>, RegexError>;
