use std::cmp::Ordering;

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::merge::{
    Cursor, Gatherer, Group, KeyReader, Layout, Walk, combine, key_fields, presorted,
    warn_of_unlisted_hops,
};

/// Joins two streams that are sorted by their keys.
///
/// Null keys match each other. The left keys decide how values compare: their types, and the
/// direction and case rule of the sort that they came through. Unsorted input misses matches, as
/// in Hop, and gives a warning. Under a Beam run configuration the streams need not be sorted.
///
/// # Differences from Hop
///
/// - Both streams may come from one transform that copies its rows; Hop can stall on that.
/// - Rows that share a key spill to disk when there are too many for `--memory`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeJoin {
    /// Which rows without a match are kept.
    #[schemars(extend("inject" = "JOIN_TYPE"))]
    join_type: Option<JoinType>,
    /// The transform that gives the left rows.
    #[serde(rename = "transform1")]
    #[schemars(extend("inject" = "LEFT_TRANSFORM"))]
    left: String,
    /// The transform that gives the right rows.
    #[serde(rename = "transform2")]
    #[schemars(extend("inject" = "RIGHT_TRANSFORM"))]
    right: String,
    /// The keys of the left rows. Without keys, every left row joins every right row.
    #[serde(rename = "keys_1/key")]
    #[schemars(extend("inject" = "KEY_FIELD1"))]
    left_keys: Vec<String>,
    /// The keys of the right rows.
    #[serde(rename = "keys_2/key")]
    #[schemars(extend("inject" = "KEY_FIELD2"))]
    right_keys: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
enum JoinType {
    #[serde(rename = "INNER")]
    Inner,
    #[serde(rename = "LEFT OUTER")]
    Left,
    #[serde(rename = "RIGHT OUTER")]
    Right,
    #[serde(rename = "FULL OUTER")]
    Full,
}

impl Transform for MergeJoin {
    fn links(&self) -> Links {
        Links::sides([&self.left, &self.right])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (left, right) = (cx.side(0)?, cx.side(1)?);
        warn_of_unlisted_hops(cx);
        let keeps = match self.join_type.ok_or_else(|| Error::invalid("no join type is chosen"))? {
            JoinType::Inner => [false, false],
            JoinType::Left => [true, false],
            JoinType::Right => [false, true],
            JoinType::Full => [true, true],
        };
        if self.left_keys.len() != self.right_keys.len() {
            let message = "one side has more keys than the other, and the surplus is not compared";
            cx.warn(Error::warning(message));
        }
        let keys = [
            key_fields(left, self.left_keys.iter().map(String::as_str))?,
            key_fields(right, self.right_keys.iter().map(String::as_str))?,
        ];
        let sorts_first = cx.execution().configuration.is_beam();
        let walk = |(keys, name): (KeyReader, &String)| {
            Walk::new(name, if sorts_first { keys.shared_only() } else { keys })
        };
        let readers = KeyReader::for_streams(cx.rules(), &keys)?;
        let walks = readers.into_iter().zip([&self.left, &self.right]).map(walk).collect();
        let mut output = left.schema().clone();
        output.merge(right.schema());
        let layout = Layout::joined([left.schema(), right.schema()]);
        Ok(Step::new(output, Task::operator(Joining { walks, layout, keeps, sorts_first })))
    }
}

struct Joining {
    walks: Vec<Walk>,
    layout: Layout,
    /// For each side, whether its rows without a match go out.
    keeps: [bool; 2],
    sorts_first: bool,
}

impl Operator for Joining {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [_, left, right] = inputs(all)?;
        let cx = out.cx().clone();
        let start = |(walk, input): (Walk, Batches)| {
            let input = if self.sorts_first { presorted(input, &walk.keys, &cx)? } else { input };
            walk.start(input, &cx)
        };
        let cursors = self.walks.into_iter().zip([left, right]).map(start);
        let mut cursors = cursors.collect::<Result<Vec<_>>>()?;
        let mut groups = [Group::new(&cx), Group::new(&cx)];
        let mut out = Gatherer::new(self.layout, cursors.len(), out);
        while !cursors.iter().any(Cursor::is_done) {
            let (left, right) = (cursors[0].key()?, cursors[1].key()?);
            let (side, count) = match left.cmp(right) {
                Ordering::Less => (0, cursors[0].count_below(right)),
                Ordering::Greater => (1, cursors[1].count_below(left)),
                Ordering::Equal => {
                    join_equal(&mut cursors, &mut groups, &mut out)?;
                    continue;
                }
            };
            match self.keeps[side] {
                true => cursors[side].pass_alone(count, side, &mut out)?,
                false => cursors[side].advance(count)?,
            }
        }
        for (side, cursor) in cursors.iter_mut().enumerate() {
            if self.keeps[side] {
                cursor.pass_rest(side, &mut out)?;
            }
        }
        out.flush()?;
        cursors.into_iter().try_for_each(Cursor::drain)
    }
}

/// Pairs the rows that have the key at which both cursors stand.
fn join_equal(cursors: &mut [Cursor], groups: &mut [Group], out: &mut Gatherer<'_>) -> Result<()> {
    let counts = [cursors[0].count_equal(), cursors[1].count_equal()];
    let ends_here = |side: usize| counts[side] < cursors[side].left_in_batch();
    // Most keys are unique on one side and end within the batches at hand, and so need no groups.
    if let Some(single) = counts.iter().position(|&count| count == 1)
        && ends_here(0)
        && ends_here(1)
    {
        let (batch, rows) = cursors[1 - single].rows(counts[1 - single]);
        out.add_repeated(single, Some(cursors[single].row()), rows.len());
        out.add_range(1 - single, batch, rows);
        out.settle()?;
        return cursors.iter_mut().zip(counts).try_for_each(|(side, count)| side.advance(count));
    }
    for (cursor, group) in cursors.iter_mut().zip(groups.iter_mut()) {
        cursor.take_equal(Some(group))?;
    }
    combine(groups, &[0, 1], out)?;
    groups.iter_mut().for_each(Group::clear);
    Ok(())
}
