use arrow::array::{ArrayRef, BooleanArray, Scalar};
use arrow::compute::and;
use arrow::compute::kernels::zip::zip;
use penstock_core::{Batch, Error, Failures, Output, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Formatter, Rules, Value, ValueType, is_null};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{empty_string, read_value};
use crate::planning::{RowFault, row_fault};

/// Replaces nulls and empty strings: in listed fields, in the fields of listed types, or in all.
///
/// A replacement that does not convert fails only the rows that need it.
///
/// # Differences from Hop
///
/// - A null in a lazily read field is replaced; Hop fails on it.
/// - The option to set an empty string leaves null in a field that is not a String.
/// - If both the fields and the types are chosen, the fields count.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IfNull {
    /// The replacement in all fields.
    #[serde(rename = "replaceAllByValue")]
    #[schemars(extend("inject" = "REPLACE_ALL_BY_VALUE"))]
    value: Option<String>,
    /// The mask with which that replacement is read in date fields.
    #[serde(rename = "replaceAllMask")]
    #[schemars(extend("inject" = "REPLACE_ALL_MASK"))]
    date_mask: String,
    /// Makes the replacement in all fields an empty string.
    #[serde(rename = "setEmptyStringAll")]
    #[schemars(extend("inject" = "SET_EMPTY_STRING_ALL"))]
    set_empty_string: bool,
    /// Replaces in the listed fields only.
    #[serde(rename = "selectFields")]
    #[schemars(extend("inject" = "SELECT_FIELDS"))]
    by_field: bool,
    /// Replaces in the fields of the listed types only.
    #[serde(rename = "selectValuesType")]
    #[schemars(extend("inject" = "SELECT_VALUES_TYPE"))]
    by_type: bool,
    /// The replacement in each field.
    #[serde(rename = "fields/field")]
    fields: Vec<FieldLine>,
    /// The replacement for each type.
    #[serde(rename = "valuetypes/valuetype")]
    types: Vec<TypeLine>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FieldLine {
    /// The incoming field.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    /// The replacement.
    #[schemars(extend("inject" = "REPLACE_VALUE"))]
    value: Option<String>,
    /// The mask with which it is read; the field's own if empty.
    #[schemars(extend("inject" = "REPLACE_MASK"))]
    mask: String,
    /// Makes the replacement an empty string.
    #[schemars(extend("inject" = "SET_EMPTY_STRING"))]
    set_empty_string: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct TypeLine {
    /// The type.
    #[serde(rename = "name")]
    #[schemars(extend("inject" = "TYPE_NAME"))]
    kind: ValueType,
    /// The replacement.
    #[schemars(extend("inject" = "TYPE_REPLACE_VALUE"))]
    value: Option<String>,
    /// The mask with which it is read; the field's own if empty.
    #[schemars(extend("inject" = "TYPE_REPLACE_MASK"))]
    mask: String,
    /// Makes the replacement an empty string.
    #[schemars(extend("inject" = "SET_TYPE_EMPTY_STRING"))]
    set_type_empty_string: bool,
}

/// What replaces the nulls in the incoming field number `index`.
struct Line<'a> {
    index: usize,
    value: Option<&'a str>,
    mask: &'a str,
    set_empty_string: bool,
}

impl IfNull {
    fn lines(&self, cx: &PlanContext) -> Result<Vec<Line<'_>>> {
        let line = |index, value, mask, set_empty_string| Line {
            index,
            value: Option::as_deref(value),
            mask,
            set_empty_string,
        };
        let kinds = cx.input().iter().map(|field| field.kind).enumerate();
        match (self.by_field, self.by_type) {
            (true, _) if self.fields.is_empty() => Err(Error::on_first_row("no field is listed")),
            (false, true) if self.types.is_empty() => Err(Error::on_first_row("no type is listed")),
            (true, _) => (self.fields.iter())
                .map(|of| {
                    Ok(line(
                        cx.main().index_of(&of.name)?,
                        &of.value,
                        of.mask.as_str(),
                        of.set_empty_string,
                    ))
                })
                .collect(),
            (false, true) => Ok(Vec::from_iter(kinds.filter_map(|(index, kind)| {
                let of = self.types.iter().rfind(|of| of.kind == kind)?;
                Some(line(index, &of.value, &of.mask, of.set_type_empty_string))
            }))),
            (false, false) => Ok(Vec::from_iter(kinds.map(|(index, kind)| match kind.is_date() {
                true => line(index, &self.value, &self.date_mask, false),
                false => line(index, &self.value, "", self.set_empty_string),
            }))),
        }
    }
}

impl Transform for IfNull {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut fills = Vec::new();
        for line in self.lines(cx)? {
            cx.main().column_at(line.index)?;
            let field = output[line.index].clone();
            let text = line.value.map(|text| cx.resolve(text));
            let value = match line.set_empty_string {
                true => Ok(empty_string(&field)),
                false => row_fault(read_value(
                    cx.rules(),
                    &field,
                    &cx.resolve(line.mask),
                    text.as_deref(),
                ))?,
            };
            let lazy_text =
                value.as_ref().ok().and_then(|value| source_text(cx.rules(), &field, value));
            let parses = field.lazy.is_some() && value.is_ok() && lazy_text.is_none();
            let result = if parses { field.eager() } else { field.clone() };
            fills.push(Fill {
                index: line.index,
                parser: Converter::parsing(cx.rules(), &field)?,
                parses,
                replacement: match value {
                    Ok(value) => {
                        Ok(Scalar::new(lazy_text.unwrap_or(value).repeat(result.stored_kind(), 1)?))
                    }
                    Err(fault) => Err(fault),
                },
                field: field.eager(),
            });
            output.set(line.index, result);
        }
        let rules = cx.rules().clone();
        let task = Task::map(move |batch, out| apply(&rules, &fills, batch, out));
        Ok(Step::new(output.clone(), task).rejecting(output))
    }
}

/// How the source of a lazy field would spell `value`, if it can. That keeps the other rows' spelling.
fn source_text(rules: &Rules, field: &Field, value: &Value) -> Option<Value> {
    let source = field.lazy.as_ref()?.retyped(field.kind).with_length(-1, -1);
    let text = Formatter::new(rules, &source)
        .ok()?
        .format_value(value)
        .ok()?
        .map_or(Value::Null, Value::String);
    let read = Converter::parsing(rules, field).ok()?.convert_value(&text).ok()?;
    (read == *value).then_some(text)
}

struct Fill {
    index: usize,
    field: Field,
    parser: Converter,
    /// Whether a lazy column goes out parsed.
    parses: bool,
    replacement: Result<Scalar<ArrayRef>, RowFault>,
}

fn apply(rules: &Rules, fills: &[Fill], mut batch: Batch, out: &mut Output<'_>) -> Result<()> {
    let mut failures = Failures::new();
    for fill in fills {
        let values = fill.parser.convert(batch.column(fill.index), &mut failures)?;
        let mut missing: BooleanArray = is_null(rules, &fill.field, &values)?;
        if !failures.is_empty() {
            // A row is rejected as it stood when it failed.
            missing = and(&missing, &failures.survivors(missing.len()))?;
        }
        if fill.parses {
            batch.replace(fill.index, values);
        }
        match &fill.replacement {
            _ if missing.true_count() == 0 => {}
            Ok(value) => batch.replace(fill.index, zip(&missing, value, batch.column(fill.index))?),
            Err(fault) => {
                missing.values().set_indices().for_each(|row| failures.push(fault.at(row)))
            }
        }
    }
    failures.default_code("IFNULL001");
    out.emit_checked(&batch, batch.clone(), failures)
}
