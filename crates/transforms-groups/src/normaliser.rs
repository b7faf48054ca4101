//! Row Normaliser.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringViewArray, UInt32Array};
use arrow::compute::{interleave, take};
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, Error, Operator, Result, Spread, Task, inputs,
};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType, nulls};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::keys::columns_named;

/// Turns fields into rows: each row becomes one for each type, in the order listed.
///
/// # Differences from Hop
///
/// A value is converted to the type of its new field. Hop leaves it as it is, and a later transform
/// then fails on it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Normaliser {
    /// The new field that holds the type.
    typefield: String,
    /// The fields to turn into rows.
    #[serde(rename = "fields/field")]
    fields: Vec<NormalisedField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct NormalisedField {
    /// The field's name.
    #[schemars(extend("inject" = "NAME"))]
    name: String,
    /// The type of the row that its value goes in.
    #[schemars(extend("inject" = "VALUE"))]
    value: String,
    /// The new field. The values of a type fill the new fields in the order listed, whichever they
    /// name.
    #[schemars(extend("inject" = "NORMALISED"))]
    norm: String,
}

impl Transform for Normaliser {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let columns = columns_named(cx, self.fields.iter().map(|field| &field.name))?;
        let types = self.lines_by(|line| &line.value);
        let names = self.lines_by(|line| &line.norm);
        self.check_placement(cx, &types, &names)?;

        let mut output = cx.input().clone();
        let longest = types.iter().map(|(name, _)| name.encode_utf16().count()).max().unwrap_or(0);
        let type_field =
            Field::new(&self.typefield, ValueType::String).with_length(longest as i32, -1);
        output.push(type_field.with_origin(cx.name()));
        let mut targets = Vec::new();
        for (position, (name, lines)) in names.iter().enumerate() {
            let sources = types.iter().map(|(_, of_type)| Some(&columns[*of_type.get(position)?]));
            let target = Target::new(cx, &columns[lines[0]], sources.collect())?;
            output.push(target.field.clone().with_name(*name).with_origin(cx.name()));
            targets.push(target);
        }
        let is_kept = |index: &usize| columns.iter().all(|column| column.index() != *index);
        let (kept, removed): (Vec<_>, Vec<_>) = (0..cx.input().len()).partition(is_kept);
        for index in removed.into_iter().rev() {
            output.remove(index);
        }
        let types = StringViewArray::from_iter_values(types.iter().map(|(name, _)| name));
        Ok(Step::new(output, Task::operator(Unpivot { kept, types, targets })))
    }
}

type Lines<'a> = Vec<(&'a str, Vec<usize>)>;

impl Normaliser {
    /// The different values of one setting, in the order listed, each with its lines.
    fn lines_by(&self, setting: fn(&NormalisedField) -> &String) -> Lines<'_> {
        let mut found: Lines = Vec::new();
        for (index, value) in self.fields.iter().map(setting).enumerate() {
            match found.iter_mut().find(|(known, _)| known == value) {
                Some((_, lines)) => lines.push(index),
                None => found.push((value, vec![index])),
            }
        }
        found
    }

    fn check_placement(&self, cx: &PlanContext, types: &Lines, names: &Lines) -> Result<()> {
        if let Some((name, _)) = types.iter().find(|(_, lines)| lines.len() > names.len()) {
            let message = format!("the type {name:?} has more values than there are new fields");
            return Err(
                Error::on_first_row(message).hint("give each of its fields another new field")
            );
        }
        let mut placed = types.iter().flat_map(|(_, lines)| lines.iter().zip(names));
        if let Some((&line, (name, _))) =
            placed.find(|(line, (name, _))| self.fields[**line].norm != *name)
        {
            let NormalisedField { name: source, norm, .. } = &self.fields[line];
            let warning = Error::warning(format!("{source:?} goes in {name:?}, not in {norm:?}"));
            cx.warn(warning.hint("list the new fields in the same order for every type"));
        }
        Ok(())
    }
}

/// A new field.
struct Target {
    /// It is lazy only if all its sources are.
    field: Field,
    /// For each type, the column that fills it.
    sources: Vec<Option<Column>>,
}

impl Target {
    fn new(cx: &PlanContext, model: &Column, sources: Vec<Option<&Column>>) -> Result<Self> {
        let kind = model.field().kind;
        let is_alike =
            |source: &&Column| source.stored_field().lazy.is_some() && source.field().kind == kind;
        let is_lazy = sources.iter().flatten().all(is_alike);
        let field = if is_lazy { model.stored_field() } else { model.field() };
        let convert = |source: &Column| source.clone().as_type(cx.rules(), kind);
        let sources = sources.into_iter().map(|source| source.map(convert).transpose());
        Ok(Self { field: field.clone().with_fresh_id(), sources: sources.collect::<Result<_>>()? })
    }

    /// `places` has, for each output row, its type and its row in `batch`.
    fn values(&self, batch: &Batch, places: &[(usize, usize)]) -> Result<ArrayRef> {
        let read = |source: &Option<Column>| match source {
            Some(column) if self.field.lazy.is_some() => Ok(column.stored(batch).clone()),
            Some(column) => column.values(batch),
            None => Ok(nulls(&self.field, batch.len())),
        };
        let sources = self.sources.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(interleave(&sources.iter().map(AsRef::as_ref).collect::<Vec<_>>(), places)?)
    }
}

struct Unpivot {
    kept: Vec<usize>,
    types: StringViewArray,
    targets: Vec<Target>,
}

impl Operator for Unpivot {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [input] = inputs(all)?;
        let step = BATCH_ROWS.div_ceil(self.types.len().max(1));
        let unpivot: Arc<Self> = self.into();
        for batch in input {
            let batch = batch?;
            for start in (0..batch.len()).step_by(step) {
                let rows = batch.slice(start, step.min(batch.len() - start));
                let unpivot = unpivot.clone();
                out.defer(move |out| out.emit(unpivot.apply(&rows)?))?;
            }
        }
        Ok(())
    }

    fn spread(&self) -> Spread {
        Spread::Any
    }
}

impl Unpivot {
    fn apply(&self, batch: &Batch) -> Result<Batch> {
        let places_of = |row| (0..self.types.len()).map(move |kind| (kind, row));
        let places: Vec<(usize, usize)> = (0..batch.len()).flat_map(places_of).collect();
        let kinds: UInt32Array = places.iter().map(|&(kind, _)| kind as u32).collect();
        let rows: UInt32Array = places.iter().map(|&(_, row)| row as u32).collect();
        let mut added = vec![take(&self.types, &kinds, None)?];
        for target in &self.targets {
            added.push(target.values(batch, &places)?);
        }
        Ok(batch.project(&self.kept).take(&rows)?.append(added))
    }
}
