use std::cmp::Ordering;

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task};
use penstock_hop_pipeline::{Links, PlanContext, Step, Stream, Transform};
use penstock_hop_values::Schema;
use penstock_transforms_flow::layout::common_fields;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::fitting::{Conflict, Fitter, union};
use crate::merge::{Cursor, Gatherer, KeyField, KeyReader, Layout, Walk, key_fields};

/// Merges sorted streams, or the copies of a sort, into one sorted stream.
///
/// The direction and the case rule are those of the sorts that the streams came through. Unsorted
/// input is merged as it comes, as in Hop, and gives a warning.
///
/// # Differences from Hop
///
/// - The names and masks are those of the last hop, even if it brings no rows.
/// - A key that does not convert stops the run, where Hop counts it as equal to any other.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SortedMerge {
    /// The keys, the most significant first.
    #[serde(rename = "fields/field")]
    keys: Vec<MergeKey>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MergeKey {
    /// The field to merge by.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    /// The direction that later merges and joins assume. It does not steer this merge.
    #[schemars(extend("inject" = "ASCENDING"))]
    ascending: bool,
}

impl Transform for SortedMerge {
    fn links(&self) -> Links {
        Links { all_inputs_are_sides: true, ..Links::default() }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let streams = last_first(cx);
        let Some(&leader) = streams.first() else {
            return Ok(Step::new(Schema::new(), Task::identity()));
        };
        let mut output = common_fields(leader.schema(), &streams);
        let leading = key_fields(leader, self.keys.iter().map(|key| key.name.as_str()))?;
        for (key, KeyField { index, field }) in self.keys.iter().zip(&leading) {
            output.update(*index, |field| field.descending = !key.ascending);
            if field.descending == key.ascending {
                let message = format!("the direction chosen for {:?} has no effect", key.name);
                let hint = "the merge follows the Sort rows before it, and ascends without one";
                cx.warn(Error::warning(message).hint(hint));
            }
        }
        let at_same_positions = |stream: &Stream<'_>| {
            let key = |key: &KeyField| {
                let field = stream.column_at(key.index)?.stored_field().clone();
                Ok(KeyField { index: key.index, field })
            };
            leading.iter().map(key).collect()
        };
        let keys = streams.iter().map(at_same_positions).collect::<Result<Vec<_>>>()?;
        let fit = |stream| Fitter::by_position(cx.rules(), stream, &output);
        let merging = Merging::new(cx, &keys, &output, fit, Ties::AsFound)?;
        Ok(Step::new(output, Task::operator(merging)))
    }
}

/// Merges sorted streams with different fields into one sorted stream with the fields of them all.
///
/// Fields are matched by name, and those of the last hop come first. Among equal keys, so do its
/// rows. A field whose type differs between the streams becomes a String. Unsorted input is merged
/// as it comes, as in Hop, and gives a warning.
///
/// # Differences from Hop
///
/// - A stream without rows still adds its fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SortedSchemaMerge {
    /// The keys, the most significant first. Every stream must have them.
    #[serde(rename = "sort_keys/sort_key")]
    keys: Vec<SchemaMergeKey>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct SchemaMergeKey {
    /// The field to merge by.
    name: String,
    /// If off, reverses the direction of the field, which is that of the sort it came through.
    ascending: bool,
}

impl Default for SchemaMergeKey {
    fn default() -> Self {
        Self { name: String::new(), ascending: true }
    }
}

impl Transform for SortedSchemaMerge {
    fn links(&self) -> Links {
        Links { all_inputs_are_sides: true, ..Links::default() }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let streams = last_first(cx);
        if self.keys.is_empty() {
            return Err(Error::invalid("no sort key is given"));
        } else if streams.len() < 2 {
            return Err(Error::invalid("it needs at least two streams to merge"));
        }
        let directed_keys = |&stream: &Stream<'_>| {
            let mut keys = key_fields(stream, self.keys.iter().map(|key| key.name.as_str()))?;
            for (key, setting) in keys.iter_mut().zip(&self.keys) {
                key.field.descending ^= !setting.ascending;
            }
            Ok(keys)
        };
        let keys = streams.iter().map(directed_keys).collect::<Result<Vec<_>>>()?;
        let output = union(&streams, Conflict::Text);
        let fit = |stream| Fitter::by_name(cx.rules(), stream, &output, Conflict::Text);
        let merging = Merging::new(cx, &keys, &output, fit, Ties::ByStream)?;
        Ok(Step::new(output, Task::operator(merging)))
    }
}

/// Hop goes through the streams of both transforms backwards.
fn last_first<'a>(cx: &'a PlanContext<'a>) -> Vec<Stream<'a>> {
    cx.sides().into_iter().rev().collect()
}

/// Where a row goes among the waiting rows that have its key.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    /// Before the one that a binary search meets.
    AsFound,
    ByStream,
}

struct Merging {
    walks: Vec<Walk>,
    layout: Layout,
    ties: Ties,
}

impl Merging {
    fn new<'a>(
        cx: &'a PlanContext<'a>,
        keys: &[Vec<KeyField>],
        output: &Schema,
        fit: impl Fn(Stream<'a>) -> Result<Fitter>,
        ties: Ties,
    ) -> Result<Self> {
        let walk = |(stream, keys): (Stream<'a>, KeyReader)| {
            Ok(Walk { fitter: Some(fit(stream)?), ..Walk::new(stream.name(), keys.shared_only()) })
        };
        let readers = KeyReader::for_streams(cx.rules(), keys)?;
        let walks = last_first(cx).into_iter().zip(readers).map(walk).collect::<Result<_>>()?;
        Ok(Self { walks, layout: Layout::joined([output]), ties })
    }
}

impl Operator for Merging {
    fn run(self: Box<Self>, inputs: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let walks = self.walks.into_iter().zip(inputs.into_iter().rev());
        let cursors = walks.map(|(walk, input)| walk.start(input, out.cx()));
        let mut cursors = cursors.collect::<Result<Vec<_>>>()?;
        let mut out = Gatherer::new(self.layout, cursors.len(), out);
        let mut waiting = Vec::new();
        for stream in 0..cursors.len() {
            enqueue(&mut waiting, stream, &cursors, Ties::ByStream)?;
        }
        while !waiting.is_empty() {
            let stream = waiting.remove(0);
            let count = match waiting.first() {
                Some(&next) => cursors[stream].count_below(cursors[next].key()?),
                None => cursors[stream].left_in_batch(),
            };
            cursors[stream].pass_alone(count, 0, &mut out)?;
            enqueue(&mut waiting, stream, &cursors, self.ties)?;
        }
        out.flush()
    }
}

/// The search probes as Java's does, because that decides the order of rows with equal keys.
fn enqueue(waiting: &mut Vec<usize>, stream: usize, cursors: &[Cursor], ties: Ties) -> Result<()> {
    if cursors[stream].is_done() {
        return Ok(());
    }
    let key = cursors[stream].key()?;
    let (mut low, mut end) = (0, waiting.len());
    while low < end {
        let middle = (low + end - 1) / 2;
        let tie =
            if ties == Ties::ByStream { waiting[middle].cmp(&stream) } else { Ordering::Equal };
        match cursors[waiting[middle]].key()?.cmp(key).then(tie) {
            Ordering::Less => low = middle + 1,
            Ordering::Greater => end = middle,
            Ordering::Equal => (low, end) = (middle, middle),
        }
    }
    waiting.insert(low, stream);
    Ok(())
}
