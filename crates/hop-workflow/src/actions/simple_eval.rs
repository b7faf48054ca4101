//! The Simple evaluation action.

use penstock_core::{Error, Result, quoted};
use penstock_hop_pipeline::Outcome;
use penstock_hop_values::{Field, ValueType, mask_error};
use penstock_masks::JavaRegex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::condition::{Condition, number};
use crate::results::each_row;
use crate::{Action, ActionContext};

/// Succeeds if a variable, a result field, the number of result files or the log meets a condition.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SimpleEval {
    /// What to look at.
    valuetype: Subject,
    /// The field of the first result row.
    fieldname: String,
    /// The variable. If it is not set, its value is its own `${NAME}`.
    variablename: String,
    /// Succeeds if the variable is set, even to nothing, and ignores the conditions.
    successwhenvarset: bool,
    /// How to read the value.
    fieldtype: Kind,
    /// The mask of the dates.
    mask: String,
    /// What a string must be like.
    successcondition: TextCondition,
    /// What a Boolean must be. `Y`, `yes`, `true` and `1` are true.
    successbooleancondition: Option<bool>,
    #[serde(rename = ".")]
    condition: Condition,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Subject {
    #[default]
    Field,
    Variable,
    /// The number of result files.
    ResultFiles,
    /// The log of the actions before.
    LogText,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    String,
    Number,
    DateTime,
    Boolean,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TextCondition {
    #[default]
    Equal,
    Different,
    Contains,
    NotContains,
    StartsWith,
    #[serde(rename = "notstatwith", alias = "notstartwith")]
    NotStartsWith,
    EndsWith,
    #[serde(rename = "notendwith")]
    NotEndsWith,
    /// Matches a regular expression as a whole.
    Regexp,
    /// Among values that commas separate.
    InList,
    NotInList,
}

impl Action for SimpleEval {
    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let value = match self.valuetype {
            Subject::Field => match each_row(&cx.rules()?, &outcome.rows).next() {
                Some(row) => row.field(&cx.resolve(&self.fieldname)?)?,
                None => return Err(Error::failed("there is no result row to look at")),
            },
            Subject::Variable => match self.variable() {
                "" => return Err(Error::invalid("no variable is named")),
                name if self.successwhenvarset => return Ok(cx.variables.get(name).is_some()),
                _ if self.variablename.contains("${") => cx.resolve(&self.variablename)?,
                name => cx.resolve(&format!("${{{name}}}"))?,
            },
            Subject::ResultFiles => outcome.files.len().to_string(),
            Subject::LogText => outcome.log_text.clone(),
        };
        match self.fieldtype {
            Kind::String => self.text_holds(&value, &cx.resolve(&self.condition.comparevalue)?),
            Kind::Number => self.condition.holds(cx, number(&value)?, number),
            Kind::DateTime => self.date_holds(cx, &value),
            Kind::Boolean => {
                let value = penstock_hop_values::text::is_true(&value);
                Ok(value == self.successbooleancondition.unwrap_or(true))
            }
        }
    }
}

impl SimpleEval {
    fn variable(&self) -> &str {
        let name = self.variablename.trim();
        let inside = |open, close| name.strip_prefix(open)?.strip_suffix(close);
        inside("${", "}").or_else(|| inside("%%", "%%")).unwrap_or(name)
    }

    fn text_holds(&self, value: &str, other: &str) -> Result<bool> {
        let is_listed = || other.trim_end_matches(',').split(',').any(|item| item.trim() == value);
        Ok(match self.successcondition {
            TextCondition::Equal => value == other,
            TextCondition::Different => value != other,
            TextCondition::Contains => value.contains(other),
            TextCondition::NotContains => !value.contains(other),
            TextCondition::StartsWith => value.starts_with(other),
            TextCondition::NotStartsWith => !value.starts_with(other),
            TextCondition::EndsWith => value.ends_with(other),
            TextCondition::NotEndsWith => !value.ends_with(other),
            TextCondition::InList => is_listed(),
            TextCondition::NotInList => !is_listed(),
            TextCondition::Regexp => JavaRegex::new(other)
                .and_then(|regex| regex.matches(value))
                .map_err(Error::invalid)?,
        })
    }

    fn date_holds(&self, cx: &ActionContext, value: &str) -> Result<bool> {
        let pattern = match cx.resolve(&self.mask)? {
            pattern if pattern.is_empty() => "M/d/yy, h:mm a".to_owned(),
            pattern => pattern,
        };
        let mut field = Field::new("value", ValueType::Date).with_mask(&pattern);
        field.date_lenient = true;
        let mask = cx.rules()?.date_mask(&field).map_err(mask_error)?;
        let read = |text: &str| {
            let invalid = || format!("{} is not a date like {}", quoted(text), quoted(&pattern));
            mask.parse(text).map(|(millis, _)| millis).ok_or_else(|| Error::bad_value(invalid()))
        };
        self.condition.holds(cx, read(value)?, read)
    }
}
