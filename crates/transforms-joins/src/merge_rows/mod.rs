mod flagging;
mod json;

use std::cmp::Ordering;

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{Links, PlanContext, Step, Stream, Transform};
use penstock_hop_values::{Field, Schema, ValueType};
use penstock_transforms_flow::layout::{check_same_fields, common_fields};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::fitting::{Conflict, Fitter, union};
use crate::merge::{Cursor, Gatherer, KeyField, KeyReader, Layout, Walk, warn_of_unlisted_hops};
use flagging::{Compared, Flagging};

const KEEP_REFERENCE: &str = "HOP_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL";

/// Compares two sorted streams, and flags each row as `identical`, `changed`, `new` or `deleted`.
///
/// A deleted row has the values of the reference stream, and any other those of the compare stream.
/// Rows with equal keys are paired one to one. Unsorted input misses matches, as in Hop, and gives
/// a warning.
///
/// # Differences from Hop
///
/// - One stream may be read lazily and the other not; Hop refuses that.
/// - The reference's names and masks apply even when it has no rows. So a compare stream with other
///   fields is then refused too, unless the layouts are aligned.
/// - In the list of differences a date is quoted, so that the text is valid JSON.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeRows {
    /// The transform that gives the old rows.
    #[schemars(extend("inject" = "REFERENCE_TRANSFORM"))]
    reference: String,
    /// The transform that gives the new rows.
    #[schemars(extend("inject" = "COMPARE_TRANSFORM"))]
    compare: String,
    /// The fields by which rows are paired.
    #[serde(rename = "keys/key")]
    #[schemars(extend("inject" = ["KEY_FIELDS", "KEY_FIELD"]))]
    keys: Vec<String>,
    /// The fields in which a difference makes a row `changed`.
    #[serde(rename = "values/value")]
    #[schemars(extend("inject" = ["VALUE_FIELDS", "VALUE_FIELD"]))]
    values: Vec<String>,
    /// The name of the field that gets the flag.
    #[schemars(extend("inject" = "FLAG_FIELD"))]
    flag_field: String,
    /// If given, the name of a field that lists each changed value as JSON.
    #[serde(rename = "diff-field")]
    #[schemars(extend("inject" = "DIFF_FIELD"))]
    difference_field: String,
    /// Matches the fields of the streams by name, and converts them to the reference's types.
    align_input_layouts: bool,
    /// Fields of one side that are added after the flag.
    #[serde(rename = "passthrough-fields/passthrough-field")]
    passed: Vec<PassedField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct PassedField {
    /// The field to add. It is null where its side has no row.
    source_field: String,
    /// Its new name, if it is to have one.
    rename_to: String,
    /// Takes it from the reference stream, and not from the compare stream.
    reference_field: bool,
}

impl Transform for MergeRows {
    fn links(&self) -> Links {
        Links::sides([&self.reference, &self.compare])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let streams = [cx.side(0)?, cx.side(1)?];
        let [reference, compare] = streams;
        if self.flag_field.is_empty() {
            return Err(Error::on_first_row("the flag field has no name"));
        }
        warn_of_unlisted_hops(cx);
        let mismatch = check_same_fields(reference.schema(), compare.schema()).err();
        let mismatch = mismatch.filter(|_| !self.align_input_layouts);
        mismatch.iter().for_each(|error| cx.warn(error.clone()));
        let common = match self.align_input_layouts {
            true => union(&streams, Conflict::Convert),
            false => common_fields(reference.schema(), &streams),
        };
        let fit = |stream| match self.align_input_layouts {
            true => Fitter::by_name(cx.rules(), stream, &common, Conflict::Convert),
            false if mismatch.is_none() => Fitter::by_position(cx.rules(), stream, &common),
            false => Fitter::by_name(cx.rules(), stream, &common, Conflict::Text),
        };
        let keys = self.keys.iter().map(|name| read(&streams, &common, name));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let readers = KeyReader::for_streams(cx.rules(), &[keys.clone(), keys])?;
        let walks = streams.iter().zip(readers).map(|(side, keys)| Walk::new(side.name(), keys));
        let (output, flagging) = self.flagging(cx, &streams, &common)?;
        let layout = Layout::new([&common; 2], move |sides, out| out.emit(flagging.apply(sides)?));
        let pairing = Pairing { walks: walks.collect(), layout, mismatch: mismatch.clone() };
        Ok(Step::new(output, Task::operator(pairing))
            .prepared_by(1, fit(reference)?.into_task())
            .prepared_by(2, fit(compare)?.into_task()))
    }
}

impl MergeRows {
    fn flagging(
        &self,
        cx: &PlanContext,
        streams: &[Stream<'_>; 2],
        common: &Schema,
    ) -> Result<(Schema, Flagging)> {
        let compared = |name: &String| {
            let KeyField { index, field } = read(streams, common, name)?;
            Compared::new(cx.rules(), index, &field)
        };
        let text = |name: &str| Field::new(name, ValueType::String).with_origin(cx.name());
        let mut output = common.clone();
        let lists_changes = !self.difference_field.is_empty();
        output.extend(lists_changes.then(|| text(&self.difference_field)));
        output.push(text(&self.flag_field));
        let mut passed = Vec::new();
        for PassedField { source_field, rename_to, reference_field } in &self.passed {
            let side = usize::from(!reference_field);
            let KeyField { index, field } = read(streams, common, source_field)?;
            let own = streams[side].schema().field(source_field).filter(|f| f.kind == field.kind);
            let field = Field { lazy: field.lazy.clone(), ..own.unwrap_or(&field).clone() };
            let name = if rename_to.is_empty() { source_field } else { rename_to };
            output.push(field.with_fresh_id().with_name(name));
            passed.push((side, index));
        }
        let keeps_reference = cx.variables().get(KEEP_REFERENCE);
        let flagging = Flagging {
            compared: self.values.iter().map(compared).collect::<Result<_>>()?,
            keeps_reference: keeps_reference
                .is_some_and(|value| !value.is_empty() && !value.eq_ignore_ascii_case("N")),
            lists_changes,
            passed,
        };
        Ok((output, flagging))
    }
}

/// Finds a field of the common layout, and declares it as read in the streams that have it.
fn read(streams: &[Stream<'_>; 2], common: &Schema, name: &str) -> Result<KeyField> {
    let index = common.index_of(name).map_or_else(|| streams[0].index_of(name), Ok)?;
    for stream in streams.iter().filter(|stream| stream.schema().field(name).is_some()) {
        stream.column(name)?;
    }
    Ok(KeyField { index, field: common[index].clone() })
}

struct Pairing {
    walks: Vec<Walk>,
    layout: Layout,
    mismatch: Option<Error>,
}

impl Operator for Pairing {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [_, reference, mut compare] = inputs(all)?;
        if let Some(mismatch) = self.mismatch
            && compare.next().transpose()?.is_some()
        {
            return Err(mismatch);
        }
        let walks = self.walks.into_iter().zip([reference, compare]);
        let cursors = walks.map(|(walk, input)| walk.start(input, out.cx()));
        let mut cursors = cursors.collect::<Result<Vec<_>>>()?;
        let mut out = Gatherer::new(self.layout, cursors.len(), out);
        while !cursors.iter().any(Cursor::is_done) {
            let (old, new) = (cursors[0].key()?, cursors[1].key()?);
            let (side, count) = match old.cmp(new) {
                Ordering::Less => (0, cursors[0].count_below(new)),
                Ordering::Greater => (1, cursors[1].count_below(old)),
                Ordering::Equal => {
                    out.add_row(&[Some(cursors[0].row()), Some(cursors[1].row())])?;
                    cursors.iter_mut().try_for_each(|cursor| cursor.advance(1))?;
                    continue;
                }
            };
            cursors[side].pass_alone(count, side, &mut out)?;
        }
        for (side, cursor) in cursors.iter_mut().enumerate() {
            cursor.pass_rest(side, &mut out)?;
        }
        out.flush()
    }
}
