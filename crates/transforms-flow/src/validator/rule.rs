//! The checks on one field.

use arrow::array::Array;
use penstock_core::{
    Batch, Batches, Error, Failure, Failures, MemoryReservation, NodeContext, Result,
};
use penstock_hop_pipeline::{Column, PlanContext, Stream};
use penstock_hop_values::{
    Comparator, Comparison, Converter, Field, Formatter, Rules, Value, ValueType, is_null,
    non_empty,
};
use penstock_masks::JavaRegex;

use super::Validation;
use super::checks::{AllowedValues, Check, Subject};
use crate::memory::hold;
use crate::row_text::RowText;

/// How failures are described.
pub(super) struct Wording {
    pub hides_values: bool,
    /// If a description quotes whole rows.
    pub row_text: Option<RowText>,
}

pub(super) struct Rule {
    name: String,
    column: Column,
    formatter: Formatter,
    rules: Rules,
    checks: Vec<Check>,
    /// The column of the side input with the allowed values.
    source: Option<Column>,
    code: Option<String>,
    description: Option<String>,
}

impl Rule {
    pub fn new(
        settings: &Validation,
        source: Option<Stream<'_>>,
        cx: &PlanContext,
    ) -> Result<Self> {
        let column = cx.main().column(&settings.field)?;
        let source = source.map(|side| side.column(&settings.sourcing_field)).transpose()?;
        let checks = checks_of(settings, column.field(), source.as_ref(), cx).map_err(|error| {
            error.context(format!("in the rule {:?}", settings.validation_name))
        })?;
        Ok(Self {
            name: settings.field.clone(),
            formatter: Formatter::new(cx.rules(), column.field())?,
            column,
            rules: cx.rules().clone(),
            checks,
            source,
            code: non_empty(&cx.resolve(&settings.error_code)),
            description: non_empty(&cx.resolve(&settings.error_description)),
        })
    }

    pub fn has_source(&self) -> bool {
        self.source.is_some()
    }

    pub fn describes_rows(&self) -> bool {
        self.description.is_none() && self.checks.iter().any(Check::quotes_row)
    }

    pub fn read_allowed_values(
        &mut self,
        side: Batches,
        cx: &NodeContext,
    ) -> Result<MemoryReservation> {
        let reservation = cx.reserve_memory();
        let allowed = self.checks.iter_mut().find_map(|check| match check {
            Check::Allowed(allowed) => Some(allowed),
            _ => None,
        });
        if let Some((allowed, source)) = allowed.zip(self.source.as_ref()) {
            for batch in side {
                let batch = batch?;
                allowed.add(&source.values(&batch)?, &batch)?;
                hold(&reservation, allowed.memory_size(), "the allowed values")?;
            }
        }
        Ok(reservation)
    }

    pub fn apply(&self, batch: &Batch, wording: &Wording, failures: &mut Failures) -> Result<()> {
        let values = self.column.values(batch)?;
        let has_value = !is_null(&self.rules, self.column.field(), &values)?.values();
        let subject = Subject::new(values, has_value, &self.formatter);
        for check in &self.checks {
            let failed = check.failing_rows(&subject)?;
            let quotes_rows = check.quotes_row() && failed.count_set_bits() > 0;
            let rows = wording
                .row_text
                .as_ref()
                .filter(|_| quotes_rows)
                .map(|text| text.read(batch))
                .transpose()?;
            for row in failed.set_indices() {
                let description = match &self.description {
                    Some(own) => own.clone(),
                    None => {
                        let texts = subject.texts()?;
                        let text = if texts.is_null(row) { "" } else { texts.value(row) };
                        let shown = match &rows {
                            _ if wording.hides_values => "?".to_owned(),
                            Some(rows) => rows.bracketed(row),
                            None => text.to_owned(),
                        };
                        let finding = check.finding(&shown, text);
                        format!(
                            "During validation of field '{}' we found that {finding}",
                            self.name
                        )
                    }
                };
                let code = self.code.as_deref().unwrap_or(check.code());
                let message =
                    format!("the field {:?} is not valid ({code}): {description}", self.name);
                failures.push(
                    Failure::new(row, description).field(&self.name).code(code).message(message),
                );
            }
        }
        Ok(())
    }
}

/// In the order in which Hop makes them.
fn checks_of(
    settings: &Validation,
    field: &Field,
    source: Option<&Column>,
    cx: &PlanContext,
) -> Result<Vec<Check>> {
    let rules = cx.rules();
    let given = |text: &str| non_empty(&cx.resolve(text));
    let field = &Field { descending: false, ..field.clone() };
    let constants = Field::new(&settings.field, settings.data_type.or(ValueType::String))
        .with_mask(&cx.resolve(&settings.conversion_mask))
        .with_symbols(
            &cx.resolve(&settings.decimal_symbol),
            &cx.resolve(&settings.grouping_symbol),
            "",
        );
    let parser = Converter::new(rules, &constants.retyped(ValueType::String), &constants)?;
    let constant = |text: String| {
        parser.convert_value(&Value::String(text)).map_err(|e| Error::invalid(&e.message))
    };
    let one_row = Batch::new(Vec::new(), 1);

    let mut checks = Vec::new();
    checks.extend((!settings.null_allowed).then_some(Check::NotNull));
    checks.extend(settings.only_null_allowed.then_some(Check::OnlyNull));
    if settings.data_type_verified && ![ValueType::None, field.kind].contains(&settings.data_type) {
        checks.push(Check::WrongType {
            found: field.type_description(),
            expected: constants.type_description(),
        });
    }
    checks.extend(length(given(&settings.min_length))?.map(Check::MinLength));
    checks.extend(length(given(&settings.max_length))?.map(Check::MaxLength));
    for (limit, beyond) in
        [(&settings.min_value, Comparison::Less), (&settings.max_value, Comparison::Greater)]
    {
        let Some(limit) = given(limit).map(constant).transpose()? else { continue };
        let comparator = Box::new(Comparator::new(rules, field, &constants)?);
        let mut failures = Failures::new();
        let key = comparator.right_keys(&limit.repeat(constants.kind, 1)?, &mut failures)?;
        failures.check(&one_row).map_err(|error| Error::on_first_row(&error.message))?;
        let shown = Formatter::new(rules, &constants)?.format_value(&limit)?.unwrap_or_default();
        checks.push(Check::Limit { beyond, comparator, key, shown });
    }
    if source.is_some() || !settings.allowed_values.is_empty() {
        let listed = source.map_or(&constants, Column::field);
        let mut allowed = AllowedValues::new(Comparator::new(rules, field, listed)?);
        for text in settings
            .allowed_values
            .iter()
            .filter(|_| source.is_none())
            .filter_map(|text| given(text))
        {
            let value = constant(text)?.repeat(constants.kind, 1)?;
            allowed.add(&value, &one_row).map_err(|error| Error::on_first_row(&error.message))?;
        }
        checks.push(Check::Allowed(Box::new(allowed)));
    }
    if settings.only_numeric_allowed && !field.kind.is_numeric() {
        checks.push(Check::Digits { kind: field.type_description() });
    }
    checks.extend(given(&settings.start_string).map(Check::Start));
    checks.extend(given(&settings.end_string).map(Check::End));
    checks.extend(given(&settings.start_string_not_allowed).map(Check::NoStart));
    checks.extend(given(&settings.end_string_not_allowed).map(Check::NoEnd));
    for (pattern, is_wanted) in
        [(&settings.regular_expression, true), (&settings.regular_expression_not_allowed, false)]
    {
        if let Some(pattern) = given(pattern) {
            checks.push(Check::Pattern {
                regex: Box::new(JavaRegex::new(&pattern).map_err(Error::invalid)?),
                is_wanted,
            });
        }
    }
    Ok(checks)
}

/// A negative length sets no limit.
fn length(text: Option<String>) -> Result<Option<usize>> {
    let Some(text) = text else { return Ok(None) };
    let length = text.trim().parse::<i64>();
    let length =
        length.map_err(|_| Error::invalid(format!("the length {text:?} is no whole number")))?;
    Ok(usize::try_from(length).ok())
}
