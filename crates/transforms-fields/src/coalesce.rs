use arrow::array::{Array, ArrayRef, BooleanArray, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::zip::zip;
use arrow::compute::nullif;
use penstock_core::{Batch, Error, Failures, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Schema, ValueType, empty_to_null};
use schemars::JsonSchema;
use serde::Deserialize;

/// Gives the first of several fields that is not null.
///
/// # Differences from Hop
///
/// An empty value in a lazily read field counts as null.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Coalesce {
    /// The results. Each reads the row as it came in.
    #[serde(rename = "fields/field")]
    fields: Vec<CoalesceLine>,
    /// Skips empty strings too.
    #[schemars(extend("inject" = "EMPTY_STRING_AS_NULLS"))]
    empty_is_null: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct CoalesceLine {
    /// The result's name. It takes the place of an incoming field of that name.
    #[schemars(extend("inject" = "NAME"))]
    name: String,
    /// The result's type. `None` is the widest of the inputs' types, or String if they are unrelated.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "TYPE"))]
    kind: ValueType,
    /// Removes the inputs from the row.
    #[schemars(extend("inject" = "REMOVE_INPUT_FIELDS"))]
    remove: bool,
    /// The incoming fields, with commas between them.
    #[schemars(extend("inject" = "INPUT_FIELDS"))]
    input: String,
}

impl CoalesceLine {
    fn inputs(&self) -> impl Iterator<Item = &str> {
        self.input.split(',').map(str::trim).filter(|name| !name.is_empty())
    }
}

fn widest(a: ValueType, b: ValueType) -> ValueType {
    match (a, b) {
        _ if a == b => a,
        (ValueType::Integer, ValueType::Number) | (ValueType::Number, ValueType::Integer) => {
            ValueType::Number
        }
        _ if a.is_numeric() && b.is_numeric() => ValueType::BigNumber,
        _ if a.is_date() && b.is_date() => ValueType::Timestamp,
        _ => ValueType::String,
    }
}

impl Transform for Coalesce {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let input = cx.input();
        let mut is_kept = vec![true; input.len()];
        let mut choices = Vec::new();
        for line in &self.fields {
            let name = cx.resolve(&line.name);
            if name.is_empty() {
                return Err(Error::on_first_row("a result has no name"));
            }
            for removed in line.inputs().filter(|&other| line.remove && other != name) {
                is_kept[cx.main().index_of(removed)?] = false;
            }
            choices.push(self.choice(cx, line, name)?);
        }
        // Indices into the incoming columns with the results after them.
        let mut sources = Vec::from_iter((0..input.len()).filter(|&index| is_kept[index]));
        let mut output =
            Schema::verbatim(sources.iter().map(|&index| input[index].clone()).collect());
        for (choice, source) in choices.iter().zip(input.len()..) {
            if let Some(index) = output.index_of(&choice.field.name) {
                output.set(index, choice.field.clone());
                sources[index] = source;
            } else {
                output.push(choice.field.clone());
                sources.push(source);
            }
        }
        Ok(Step::new(
            output,
            Task::map(move |batch, out| {
                let mut failures = Failures::new();
                let results = choices.iter().map(|choice| choice.column(&batch, &mut failures));
                let result = batch.append(results.collect::<Result<Vec<_>>>()?).project(&sources);
                out.emit_checked(&batch, result, failures)
            }),
        ))
    }
}

impl Coalesce {
    fn choice(&self, cx: &PlanContext, line: &CoalesceLine, name: String) -> Result<Choice> {
        let columns =
            line.inputs().map(|name| cx.main().column(name)).collect::<Result<Vec<_>>>()?;
        let common = columns.iter().map(|column| column.field().kind).reduce(widest);
        let kind = line.kind.or(common.unwrap_or_default()).or(ValueType::String);
        let field = Field::new(name, kind).with_origin(cx.name());
        let mut candidates = Vec::new();
        for column in columns {
            let stored = column.stored_field();
            candidates.push(Candidate {
                index: column.index(),
                skips_empty: stored.lazy.is_some()
                    || (self.empty_is_null && stored.kind == ValueType::String),
                converter: Converter::new(cx.rules(), stored, &field)?,
            });
        }
        Ok(Choice { field, candidates })
    }
}

struct Choice {
    field: Field,
    candidates: Vec<Candidate>,
}

struct Candidate {
    index: usize,
    skips_empty: bool,
    converter: Converter,
}

impl Choice {
    /// Only the value that wins is converted, so no other can fail.
    fn column(&self, batch: &Batch, failures: &mut Failures) -> Result<ArrayRef> {
        let mut result = None;
        let mut open = BooleanBuffer::new_set(batch.len());
        for Candidate { index, skips_empty, converter } in &self.candidates {
            let stored = batch.column(*index);
            let values = if *skips_empty { empty_to_null(stored)? } else { stored.clone() };
            let wins = values.nulls().map_or_else(|| open.clone(), |valid| &open & valid.inner());
            let winners = nullif(&values, &BooleanArray::new(!&wins, None))?;
            let converted = converter.convert(&winners, failures)?;
            open = &open ^ &wins;
            result = Some(match result {
                Some(earlier) => zip(&BooleanArray::new(wins, None), &converted, &earlier)?,
                None => converted,
            });
            if open.count_set_bits() == 0 {
                break;
            }
        }
        Ok(result.unwrap_or_else(|| new_null_array(&self.field.data_type(), batch.len())))
    }
}
