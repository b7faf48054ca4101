use std::cmp::Ordering;

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use penstock_hop_values::Schema;
use penstock_hop_values::text::equals_ignore_case;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::merge::{
    Cursor, Gatherer, Group, KeyReader, Layout, Walk, combine, key_fields, warn_of_unlisted_hops,
};

/// Joins any number of streams that are sorted by their keys.
///
/// Among rows with equal keys the first stream changes fastest. A stream whose hop is disabled is
/// left out. Unsorted input misses matches, as in Hop, and gives a warning.
///
/// # Differences from Hop
///
/// - Where the keys of the streams differ in type or case rule, those of the first stream always
///   decide. In Hop that changes from comparison to comparison.
/// - Spaces around the commas in a list of keys are ignored, where Hop does not find the field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MultiwayMergeJoin {
    /// Whether a key that some streams lack is kept.
    #[schemars(extend("inject" = "JOIN_TYPE"))]
    join_type: Option<JoinType>,
    /// The transforms that give the rows, in the order in which their fields come out.
    #[serde(rename = "transforms/transform")]
    #[schemars(extend("inject" = "INPUT_TRANSFORMS"))]
    streams: Vec<String>,
    /// For each stream, its key fields with commas between them.
    #[serde(rename = "keys/key")]
    #[schemars(extend("inject" = "KEY_FIELDS"))]
    keys: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
enum JoinType {
    #[serde(rename = "INNER")]
    Inner,
    #[serde(rename = "FULL OUTER")]
    Full,
}

impl Transform for MultiwayMergeJoin {
    fn upgrade(element: &mut Element) {
        if element.child("transforms/transform").is_some() {
            return;
        }
        let count = element.text("number_input").and_then(|count| count.trim().parse().ok());
        for number in 0..count.unwrap_or(0usize) {
            let Some(name) = element.text(&format!("transform{number}")) else { break };
            let stream = Element::leaf("transform", name);
            element.ensure("transforms").push(stream);
        }
    }

    fn links(&self) -> Links {
        Links::sides(&self.streams)
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let join_type = self.join_type.ok_or_else(|| Error::invalid("no join type is chosen"))?;
        if self.streams.is_empty() {
            return Err(Error::invalid("no transform is chosen to read from"));
        }
        warn_of_unlisted_hops(cx);
        let (mut used, mut schemas, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for (index, name) in self.streams.iter().enumerate() {
            let stream = match cx.side(index) {
                Err(_) if has_hop_from(cx, name) => continue,
                stream => stream?,
            };
            let listed = self.keys.get(index).filter(|listed| !listed.is_empty());
            let listed = listed
                .ok_or_else(|| Error::on_first_row(format!("no keys are given for {name:?}")))?;
            let names = listed.split_terminator(',');
            let exact = |key| if stream.schema().field(key).is_some() { key } else { key.trim() };
            keys.push(key_fields(stream, names.map(exact))?);
            schemas.push(stream.schema());
            used.push(index);
        }
        let readers = KeyReader::for_streams(cx.rules(), &keys)?;
        let walk = |(&index, keys): (&usize, _)| (index + 1, Walk::new(&self.streams[index], keys));
        let joining = Joining {
            walks: used.iter().zip(readers).map(walk).collect(),
            layout: Layout::joined(schemas.iter().copied()),
            is_outer: join_type == JoinType::Full,
        };
        let output = Schema::from_iter(schemas.into_iter().flatten().cloned());
        Ok(Step::new(output, Task::operator(joining)))
    }
}

/// Disabled hops count too.
fn has_hop_from(cx: &PlanContext, name: &str) -> bool {
    let mut hops = cx.execution().file.hops.iter();
    hops.any(|hop| equals_ignore_case(&hop.from, name) && equals_ignore_case(&hop.to, cx.name()))
}

struct Joining {
    /// Each with the number of its input.
    walks: Vec<(usize, Walk)>,
    layout: Layout,
    is_outer: bool,
}

impl Operator for Joining {
    fn run(self: Box<Self>, inputs: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let cx = out.cx().clone();
        let mut inputs = inputs.into_iter().enumerate();
        let start = |(number, walk): (usize, Walk)| {
            let (_, input) = inputs.find(|(at, _)| *at == number)?;
            Some(walk.start(input, &cx))
        };
        let mut cursors = self.walks.into_iter().filter_map(start).collect::<Result<Vec<_>>>()?;
        let mut groups = Vec::from_iter(cursors.iter().map(|_| Group::new(&cx)));
        let first_fastest = Vec::from_iter((0..cursors.len()).rev());
        let mut out = Gatherer::new(self.layout, cursors.len(), out);
        let mut least = Vec::new();
        while self.is_outer || !cursors.iter().any(Cursor::is_done) {
            find_least(&cursors, &mut least)?;
            if least.is_empty() {
                break;
            }
            let is_kept = self.is_outer || least.len() == cursors.len();
            for &side in &least {
                cursors[side].take_equal(is_kept.then_some(&mut groups[side]))?;
            }
            if is_kept {
                combine(&groups, &first_fastest, &mut out)?;
                groups.iter_mut().for_each(Group::clear);
            }
        }
        out.flush()?;
        cursors.into_iter().try_for_each(Cursor::drain)
    }
}

/// Lists the cursors that stand at the least key.
fn find_least(cursors: &[Cursor], least: &mut Vec<usize>) -> Result<()> {
    least.clear();
    for (side, cursor) in cursors.iter().enumerate().filter(|(_, cursor)| !cursor.is_done()) {
        if let Some(&known) = least.first() {
            match cursor.key()?.cmp(cursors[known].key()?) {
                Ordering::Less => least.clear(),
                Ordering::Equal => {}
                Ordering::Greater => continue,
            }
        }
        least.push(side);
    }
    Ok(())
}
