mod checks;
mod rule;

use penstock_core::{
    Batch, Batches, Error, Failure, Failures, Kernel, Lookup, MemoryReservation, NodeContext,
    Output, Result, Task,
};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::row_text::RowText;
use rule::{Rule, Wording};

/// Checks fields against rules. A row that breaks one takes the error hop, with a code from
/// `KVD001` to `KVD015`, or else stops the run.
///
/// # Differences from Hop
///
/// - Rules that read allowed values from one transform each get their own field's values. Hop gives
///   them all those of the first.
/// - A rejected row is not logged.
///
/// # Limits
///
/// Allowed values from another transform must fit into `--memory`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Validator {
    /// Reports every check that a row fails, rather than the first.
    #[schemars(extend("inject" = "VALIDATE_ALL"))]
    validate_all: bool,
    /// Makes one error row of all of a row's errors.
    #[schemars(extend("inject" = "CONCATENATE_ERRORS"))]
    concat_errors: bool,
    /// What stands between the errors in that row.
    #[schemars(extend("inject" = "CONCATENATION_SEPARATOR"))]
    concat_separator: String,
    /// Shows `?` in place of the values in messages.
    #[schemars(extend("inject" = "SUPPRESS_LOG_FAILED_DATA"))]
    suppress_log_failed_data: bool,
    /// The rules, which are checked in this order.
    #[serde(rename = "validator_field")]
    validations: Vec<Validation>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Validation {
    /// The rule's name.
    #[schemars(extend("inject" = "NAME"))]
    validation_name: String,
    /// The field to check.
    #[serde(rename = "name")]
    #[schemars(extend("inject" = "FIELD_NAME"))]
    field: String,
    /// Lets null pass; it then skips the checks on values.
    #[schemars(extend("inject" = "NULL_ALLOWED"))]
    null_allowed: bool,
    /// Lets only null pass.
    #[schemars(extend("inject" = "ONLY_NULL_ALLOWED"))]
    only_null_allowed: bool,
    /// Lets only numeric types and text of digits pass.
    #[schemars(extend("inject" = "ONLY_NUMERIC_ALLOWED"))]
    only_numeric_allowed: bool,
    /// The type of the limits and the allowed values.
    #[schemars(extend("inject" = "DATA_TYPE"))]
    data_type: ValueType,
    /// Requires the field to have that type.
    #[schemars(extend("inject" = "DATA_TYPE_VERIFIED"))]
    data_type_verified: bool,
    /// The mask of the limits and the allowed values.
    #[schemars(extend("inject" = "CONVERSION_MASK"))]
    conversion_mask: String,
    /// Their decimal symbol.
    #[schemars(extend("inject" = "DECIMAL_SYMBOL"))]
    decimal_symbol: String,
    /// Their grouping symbol.
    #[schemars(extend("inject" = "GROUPING_SYMBOL"))]
    grouping_symbol: String,
    /// The least length of the value's text.
    #[schemars(extend("inject" = "MIN_LENGTH"))]
    min_length: String,
    /// The greatest length of the value's text.
    #[schemars(extend("inject" = "MAX_LENGTH"))]
    max_length: String,
    /// The least value.
    #[schemars(extend("inject" = "MIN_VALUE"))]
    min_value: String,
    /// The greatest value.
    #[schemars(extend("inject" = "MAX_VALUE"))]
    max_value: String,
    /// If there are any, the value must be one of them.
    #[serde(rename = "allowed_value/value")]
    allowed_values: Vec<String>,
    /// Reads the allowed values from another transform instead.
    #[schemars(extend("inject" = "SOURCING_VALUES"))]
    is_sourcing_values: bool,
    /// That transform.
    #[serde(alias = "sourcing_step")]
    #[schemars(extend("inject" = "SOURCING_TRANSFORM_NAME"))]
    sourcing_transform: String,
    /// Its field with the allowed values.
    #[schemars(extend("inject" = "SOURCING_FIELD"))]
    sourcing_field: String,
    /// What the text must start with.
    #[schemars(extend("inject" = "START_STRING"))]
    start_string: String,
    /// What the text must end with.
    #[schemars(extend("inject" = "END_STRING"))]
    end_string: String,
    /// What the text must not start with.
    #[schemars(extend("inject" = "START_STRING_NOT_ALLOWED"))]
    start_string_not_allowed: String,
    /// What the text must not end with.
    #[schemars(extend("inject" = "END_STRING_NOT_ALLOWED"))]
    end_string_not_allowed: String,
    /// A pattern that the whole text must match.
    #[schemars(extend("inject" = "REGULAR_EXPRESSION_EXPECTED"))]
    regular_expression: String,
    /// A pattern that it must not match.
    #[schemars(extend("inject" = "REGULAR_EXPRESSION_NOT_ALLOWED"))]
    regular_expression_not_allowed: String,
    /// Takes the place of the built-in error codes.
    #[schemars(extend("inject" = "ERROR_CODE"))]
    error_code: String,
    /// Takes the place of the built-in descriptions.
    #[schemars(extend("inject" = "ERROR_CODE_DESCRIPTION"))]
    error_description: String,
}

impl Transform for Validator {
    fn links(&self) -> Links {
        let sourcing = self.validations.iter().filter(|rule| rule.is_sourcing_values);
        Links::sides(sourcing.map(|rule| &rule.sourcing_transform))
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut sides = (0..).map(|index| cx.side(index));
        let mut rules = Vec::new();
        for validation in &self.validations {
            let source =
                validation.is_sourcing_values.then(|| sides.next()).flatten().transpose()?;
            rules.push(Rule::new(validation, source, cx)?);
        }
        let shows_rows = !self.suppress_log_failed_data && rules.iter().any(Rule::describes_rows);
        let wording = Wording {
            hides_values: self.suppress_log_failed_data,
            row_text: shows_rows.then(|| RowText::of_all_fields(cx)).transpose()?,
        };
        let separator = (self.concat_errors && self.validate_all).then(|| self.separator(cx));
        let validating = Validating {
            rules,
            wording,
            reports_all: self.validate_all,
            separator,
            reservations: Vec::new(),
        };
        Ok(Step::new(cx.input().clone(), Task::lookup(validating)))
    }
}

impl Validator {
    fn separator(&self, cx: &PlanContext) -> String {
        if !self.concat_separator.is_empty() {
            return self.concat_separator.clone();
        }
        cx.warn(Error::warning("errors are joined by the word \"null\"").hint("give a separator"));
        "null".to_owned()
    }
}

struct Validating {
    rules: Vec<Rule>,
    wording: Wording,
    reports_all: bool,
    /// If a row's errors are joined.
    separator: Option<String>,
    reservations: Vec<MemoryReservation>,
}

impl Lookup for Validating {
    fn build(
        mut self: Box<Self>,
        sides: Vec<Batches>,
        cx: &NodeContext,
    ) -> Result<Box<dyn Kernel>> {
        for (rule, side) in self.rules.iter_mut().filter(|rule| rule.has_source()).zip(sides) {
            self.reservations.push(rule.read_allowed_values(side, cx)?);
        }
        Ok(self)
    }
}

impl Kernel for Validating {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = if self.reports_all { Failures::keeping_all() } else { Failures::new() };
        for rule in &self.rules {
            rule.apply(&batch, &self.wording, &mut failures)?;
        }
        if let Some(separator) = &self.separator {
            failures = joined(&failures.into_rows(), separator);
        }
        out.emit_checked(&batch, batch.clone(), failures)
    }
}

/// One failure for each row.
fn joined(failures: &[Failure], separator: &str) -> Failures {
    let mut joined = Failures::new();
    for of_row in failures.chunk_by(|a, b| a.row == b.row) {
        let join = |part: fn(&Failure) -> Option<&str>| {
            Vec::from_iter(of_row.iter().filter_map(part)).join(separator)
        };
        let failure = Failure::new(of_row[0].row, join(|failure| Some(&failure.description)))
            .field(join(|failure| failure.field.as_deref()))
            .code(join(|failure| failure.code.as_deref()));
        joined.push(Failure { count: of_row.len() as i64, ..failure });
    }
    joined
}
