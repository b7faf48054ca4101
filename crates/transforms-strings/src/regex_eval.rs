use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, StringViewArray};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{is_not_null, nullif};
use penstock_core::{
    Batch, Error, Failure, Failures, Kernel, Output, Result, Task, quoted, unused_column,
};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Formatter, Rules, Schema, ValueType, is_null};
use penstock_masks::{JavaRegex, RegexFlags};
use penstock_transforms_calculator::text::edit_column;
use schemars::JsonSchema;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::substrings::Substrings;
use crate::typed_part::TypedPart;

/// Tests whether a whole value matches a Java regular expression, and makes fields of its groups.
///
/// # Differences from Hop
///
/// - With canonical equivalence, groups are given in Unicode's composed form (NFC).
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RegexEval {
    /// The regular expression.
    script: String,
    /// The field to test. A null never matches.
    matcher: String,
    /// The Boolean field for whether it matches.
    resultfieldname: String,
    /// Whether to resolve variables in the expression.
    usevar: bool,
    /// Whether to make a field of each group.
    allowcapturegroups: bool,
    /// Whether results overwrite fields of their names. A group without a match keeps the old value.
    replacefields: bool,
    /// Whether a letter with an accent matches both its composed and its decomposed form.
    canoneq: bool,
    /// Whether to ignore the case of ASCII letters.
    caseinsensitive: bool,
    /// Whether white space and `#` comments in the expression are ignored.
    comment: bool,
    /// Whether `.` matches line ends too.
    dotall: bool,
    /// Whether `^` and `$` match at each line.
    multiline: bool,
    /// Whether ignoring case covers all letters.
    unicode: bool,
    /// Whether only a line feed ends a line.
    unix: bool,
    /// One field for each group, in the order of their opening brackets.
    #[serde(rename = "fields/field")]
    groups: Vec<TypedPart>,
}

impl Transform for RegexEval {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let regex = self.regex(cx)?;
        let source = cx.main().column(&self.matcher)?;
        let mut output = cx.input().clone();
        let result = match cx.resolve(&self.resultfieldname) {
            name if !name.is_empty() => {
                let (index, _) = self.place(&mut output, &name, |old| {
                    let new = || Field::new(&name, ValueType::Boolean);
                    old.map_or_else(new, |old| old.retyped(ValueType::Boolean).with_fresh_id())
                        .with_origin(cx.name())
                });
                Some(index)
            }
            _ if self.allowcapturegroups => None,
            _ => return Err(Error::on_first_row("the result field has no name")),
        };
        let listed = if self.allowcapturegroups { self.groups.as_slice() } else { &[] };
        let mut groups = Vec::new();
        for (number, part) in (1..).zip(listed).filter(|(_, part)| !part.name.is_empty()) {
            let (index, field) =
                self.place(&mut output, &part.name, |old| part.field(old, cx.name()));
            let old =
                (index < cx.input().len()).then(|| Old::new(cx, index, &field)).transpose()?;
            groups.push(Group {
                number,
                index,
                converter: part.converter(cx.rules(), &field)?,
                old,
            });
        }
        let mismatch =
            (self.allowcapturegroups && listed.len() != regex.group_count()).then(|| {
                format!(
                    "the regular expression has {} groups, but {} fields are listed",
                    regex.group_count(),
                    listed.len()
                )
            });
        mismatch.iter().for_each(|message| cx.warn(Error::warning(message)));
        let formatter = Formatter::new(cx.rules(), source.field())?;
        let (rules, composes, width) = (cx.rules().clone(), self.canoneq, output.len());
        let kernel = Evaluator {
            regex,
            source,
            formatter,
            rules,
            composes,
            result,
            groups,
            mismatch,
            width,
        };
        Ok(Step::new(output, Task::kernel(kernel)))
    }
}

impl RegexEval {
    fn regex(&self, cx: &PlanContext) -> Result<JavaRegex> {
        let pattern = if self.usevar { cx.resolve(&self.script) } else { self.script.clone() };
        let pattern = if self.canoneq { pattern.nfc().collect() } else { pattern };
        let flags = RegexFlags {
            case_insensitive: self.caseinsensitive,
            comments: self.comment,
            dot_all: self.dotall,
            multiline: self.multiline,
            unicode_case: self.unicode,
            unix_lines: self.unix,
            ..RegexFlags::default()
        };
        JavaRegex::with_flags(&pattern, flags).map_err(Error::invalid)
    }

    /// Adds a field to `output`, or replaces the one of that name.
    fn place(
        &self,
        output: &mut Schema,
        name: &str,
        make: impl Fn(Option<&Field>) -> Field,
    ) -> (usize, Field) {
        let replaced = output.index_of(name).filter(|_| self.replacefields);
        let field = make(replaced.and_then(|index| output.get(index)));
        let index = match replaced {
            Some(index) => {
                output.set(index, field.clone());
                index
            }
            None => output.push(field.clone()),
        };
        (index, field)
    }
}

struct Group {
    number: usize,
    index: usize,
    converter: Converter,
    old: Option<Old>,
}

/// The incoming field that a group replaces.
struct Old {
    column: Column,
    formatter: Formatter,
    has_same_type: bool,
}

impl Old {
    fn new(cx: &PlanContext, index: usize, new: &Field) -> Result<Self> {
        let column = cx.main().column_at(index)?;
        let has_same_type = column.field().kind == new.kind;
        let formatter =
            Formatter::new(cx.rules(), if has_same_type { new } else { column.field() })?;
        Ok(Self { column, formatter, has_same_type })
    }
}

impl Group {
    /// As in Hop, a row whose input is null gets no default.
    fn values(
        &self,
        parts: ArrayRef,
        no_input: &BooleanArray,
        batch: &Batch,
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        let Some(old) = &self.old else {
            return Ok(nullif(&self.converter.convert(&parts, failures)?, no_input)?);
        };
        let old_values = old.column.try_values(batch, failures)?;
        let old_texts = old.formatter.try_format(&old_values, failures)?;
        let values =
            self.converter.convert(&zip(&is_not_null(&parts)?, &parts, &old_texts)?, failures)?;
        Ok(if old.has_same_type { zip(no_input, &old_values, &values)? } else { values })
    }
}

struct Evaluator {
    regex: JavaRegex,
    source: Column,
    formatter: Formatter,
    rules: Rules,
    composes: bool,
    result: Option<usize>,
    groups: Vec<Group>,
    /// Fails every row that is not null.
    mismatch: Option<String>,
    width: usize,
}

impl Kernel for Evaluator {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let values = self.source.try_values(&batch, &mut failures)?;
        let no_input = is_null(&self.rules, self.source.field(), &values)?;
        let mut texts = self.formatter.try_format(&nullif(&values, &no_input)?, &mut failures)?;
        if self.composes {
            texts = edit_column(&texts, |text, out| out.extend(text.nfc()))?;
        }
        let (matches, parts) = self.evaluate(&texts, &mut failures);

        let added = (batch.columns().len()..self.width).map(|_| unused_column(batch.len()));
        let mut result = batch.append(added);
        for (group, parts) in self.groups.iter().zip(parts) {
            result.replace(
                group.index,
                group.values(parts.finish(), &no_input, &batch, &mut failures)?,
            );
        }
        if let Some(index) = self.result {
            result.replace(index, Arc::new(BooleanArray::from(matches)));
        }
        failures.iter_mut().for_each(|failure| failure.field = None);
        failures.default_code("REGEX001");
        out.emit_checked(&batch, result, failures)
    }
}

impl Evaluator {
    fn evaluate<'a>(
        &self,
        texts: &'a StringViewArray,
        failures: &mut Failures,
    ) -> (Vec<bool>, Vec<Substrings<'a>>) {
        let mut parts = Vec::from_iter(self.groups.iter().map(|_| Substrings::of(texts)));
        let mut matches = Vec::new();
        for (row, text) in texts.iter().enumerate() {
            let outcome = match (text, &self.mismatch) {
                (None, _) => Ok((false, None)),
                (_, Some(mismatch)) => Err(mismatch.clone()),
                (Some(text), _) if parts.is_empty() => self
                    .regex
                    .matches(text)
                    .map(|is_match| (is_match, None))
                    .map_err(|error| error.to_string()),
                (Some(text), _) => self
                    .regex
                    .captures_whole(text)
                    .map(|found| (found.is_some(), found))
                    .map_err(|error| error.to_string()),
            };
            let (is_match, found) = outcome.unwrap_or_else(|reason| {
                let (value, name) = (quoted(text.unwrap_or_default()), &self.source.field().name);
                failures.push(Failure::new(
                    row,
                    format!("cannot match {value} of the field {name:?}: {reason}"),
                ));
                (false, None)
            });
            matches.push(is_match);
            for (group, parts) in self.groups.iter().zip(&mut parts) {
                parts.push(row, found.as_ref().and_then(|found| found.get(group.number)));
            }
        }
        (matches, parts)
    }
}
