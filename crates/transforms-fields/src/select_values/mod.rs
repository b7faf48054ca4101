mod change;

use std::collections::HashSet;

use penstock_core::{Batch, Error, Failures, Output, Result, Task, closest};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Schema, text};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::planning::fail_on_first_row;
use change::MetadataChange;

/// Selects, renames and removes fields, and changes their types and formats.
///
/// The three lists act in that order, each on the names that the one before left.
///
/// # Differences from Hop
///
/// - A number that becomes a Timestamp keeps its milliseconds and may be negative. Hop drops the
///   former and fails on the latter.
/// - A Timestamp's fraction keeps its leading zeros when a mask cuts it; Hop drops them.
/// - Removing a field twice removes it once.
/// - A field that is given the storage type `binary-string` stays as it is.
/// - A time zone that is not known means GMT, as in Hop, but with a warning.
/// - An error row has Hop's description for a text that is no Integer, Number or Timestamp. Other
///   failures, and those of lenient numbers and lazily read fields, are worded differently.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SelectValues {
    /// The fields to keep, in this order. All are kept if there is none.
    #[serde(rename = "fields/field")]
    selected: Vec<Selected>,
    /// Keeps the other fields too, after the selected ones and sorted by name.
    #[serde(rename = "fields/select_unspecified")]
    #[schemars(extend("inject" = "SELECT_UNSPECIFIED"))]
    keeps_others: bool,
    /// The fields to remove.
    #[serde(rename = "fields/remove")]
    removed: Vec<Removed>,
    /// The fields whose type or format changes.
    #[serde(rename = "fields/meta")]
    changes: Vec<MetadataChange>,
}

/// A length or a precision that leaves the field's own.
const KEEP: i32 = -2;

const ORDER_OF_LISTS: &str =
    "fields are selected, then removed, then changed, each by the names that are left";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Selected {
    /// The incoming field.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    /// Its new name.
    #[schemars(extend("inject" = "FIELD_RENAME"))]
    rename: String,
    /// Its new length. -2 keeps it.
    #[schemars(extend("inject" = "FIELD_LENGTH"))]
    length: Option<i32>,
    /// Its new precision. -2 keeps it.
    #[schemars(extend("inject" = "FIELD_PRECISION"))]
    precision: Option<i32>,
}

impl Selected {
    fn new_name(&self) -> &str {
        if self.rename.is_empty() { &self.name } else { &self.rename }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Removed {
    /// The field, by the name that it has after the selection.
    #[schemars(extend("inject" = "REMOVE_NAME"))]
    name: String,
}

/// The output's fields, and the incoming column of each.
struct Layout {
    fields: Schema,
    sources: Vec<usize>,
    /// The first thing that Hop would fail on, once a row arrives.
    mistake: Option<Error>,
}

struct Conversion {
    index: usize,
    new_name: String,
    converter: Converter,
}

impl Transform for SelectValues {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.selected.is_empty() && self.removed.is_empty() && self.changes.is_empty() {
            return Err(Error::invalid("no field is selected, removed or changed"));
        }
        let mut layout = self.select(cx)?;
        self.remove(&mut layout);
        let conversions = self.change(cx, &mut layout)?;
        let Layout { fields, sources, mistake } = layout;
        match mistake {
            Some(error) => fail_on_first_row(cx, fields, error),
            None => Ok(Step::new(
                fields,
                Task::map(move |batch, out| apply(&sources, &conversions, &batch, out)),
            )),
        }
    }
}

impl SelectValues {
    fn select(&self, cx: &PlanContext) -> Result<Layout> {
        let input = cx.input();
        if self.selected.is_empty() {
            return Ok(Layout {
                fields: input.clone(),
                sources: (0..input.len()).collect(),
                mistake: None,
            });
        }
        let mut layout = Layout { fields: Schema::new(), sources: Vec::new(), mistake: None };
        layout.forbid_repeats(self.selected.iter().map(Selected::new_name), "is selected");
        for line in &self.selected {
            let index = cx.main().index_of(&line.name)?;
            let mut field = input[index].clone();
            if !line.rename.is_empty() {
                field = field.with_name(&line.rename).with_origin(cx.name());
            }
            field.length = line.length.filter(|&length| length != KEEP).unwrap_or(field.length);
            field.precision =
                line.precision.filter(|&digits| digits != KEEP).unwrap_or(field.precision);
            layout.fields.push(field);
            layout.sources.push(index);
        }
        if self.keeps_others {
            let selected: HashSet<usize> = layout.sources.iter().copied().collect();
            let mut others =
                Vec::from_iter((0..input.len()).filter(|index| !selected.contains(index)));
            others.sort_by(|&a, &b| text::compare(&input[a].name, &input[b].name));
            layout.fields.extend(others.iter().map(|&index| input[index].clone()));
            layout.sources.extend(others);
        }
        Ok(layout)
    }

    fn remove(&self, layout: &mut Layout) {
        let removed: HashSet<usize> =
            self.removed.iter().filter_map(|line| layout.find(&line.name)).collect();
        let all = std::mem::take(&mut layout.fields).into_iter().zip(&layout.sources).enumerate();
        let (fields, sources) =
            all.filter(|(index, _)| !removed.contains(index)).map(|(_, kept)| kept).unzip();
        (layout.fields, layout.sources) = (Schema::verbatim(fields), sources);
    }

    fn change(&self, cx: &PlanContext, layout: &mut Layout) -> Result<Vec<Conversion>> {
        layout.forbid_repeats(self.changes.iter().map(|line| line.name.as_str()), "is changed");
        let indices = Vec::from_iter(self.changes.iter().map(|line| layout.find(&line.name)));
        let mut conversions = Vec::new();
        for (line, index) in self.changes.iter().zip(indices) {
            let Some(index) = index else { continue };
            let (from, to) = line.apply(cx, &layout.fields[index])?;
            if from.stored_kind() != to.stored_kind() || from.lazy.is_some() != to.lazy.is_some() {
                cx.main().column_at(layout.sources[index])?;
                let converter = match from.kind == to.kind {
                    true => Converter::parsing(cx.rules(), &from)?,
                    false => Converter::new(cx.rules(), &from, &to)?.worded_as_hop(&from, &to),
                };
                conversions.push(Conversion { index, new_name: to.name.clone(), converter });
            }
            // Hop only notices that a new name is taken when it replaces the field with another type.
            match from.kind == to.kind {
                true => layout.fields.update(index, |field| *field = to),
                false => layout.fields.set(index, to),
            }
        }
        Ok(conversions)
    }
}

impl Layout {
    fn find(&mut self, name: &str) -> Option<usize> {
        let index = self.fields.index_of(name);
        if index.is_none() && self.mistake.is_none() {
            let hint = match closest(name, self.fields.iter().map(|field| field.name.as_str())) {
                Some(similar) => format!("did you mean {similar:?}?"),
                None => ORDER_OF_LISTS.to_owned(),
            };
            self.mistake =
                Some(Error::on_first_row(format!("there is no field {name:?}")).hint(hint));
        }
        index
    }

    fn forbid_repeats<'a>(&mut self, mut names: impl Iterator<Item = &'a str>, verb: &str) {
        let mut seen = HashSet::new();
        if let Some(name) = names.find(|name| !seen.insert(*name)) {
            self.mistake.get_or_insert(Error::on_first_row(format!("field {name:?} {verb} twice")));
        }
    }
}

fn apply(
    sources: &[usize],
    conversions: &[Conversion],
    batch: &Batch,
    out: &mut Output<'_>,
) -> Result<()> {
    let mut result = batch.project(sources);
    let mut failures = Failures::new();
    for Conversion { index, new_name, converter } in conversions {
        result.replace(*index, converter.convert(result.column(*index), &mut failures)?);
        for failure in failures.iter_mut().filter(|failure| failure.code.is_none()) {
            failure.field = Some(new_name.clone());
        }
        failures.default_code("SELECT001");
    }
    out.emit_checked(batch, result, failures)
}
