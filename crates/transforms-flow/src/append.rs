use penstock_core::{Batches, Emitter, Error, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::layout::{Conformer, check_same_fields, common_fields};

/// Gives all rows of one stream and then all rows of another, with the names and masks of the first.
///
/// # Differences from Hop
///
/// - One stream may be read lazily and the other not; Hop refuses that.
/// - The head's names and masks apply even when it has no rows, where Hop takes the tail's. So a
///   tail with other fields is refused after an empty head too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Append {
    /// The transform whose rows come first.
    #[schemars(extend("inject" = "HEAD_TRANSFORM"))]
    head_name: String,
    /// The transform whose rows come last.
    #[schemars(extend("inject" = "TAIL_TRANSFORM"))]
    tail_name: String,
}

impl Transform for Append {
    fn links(&self) -> Links {
        Links::sides([&self.head_name, &self.tail_name])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let streams = [cx.side(0)?, cx.side(1)?];
        let [head, tail] = streams;
        let mismatch = check_same_fields(head.schema(), tail.schema()).err();
        mismatch.iter().for_each(|error| cx.warn(error.clone()));
        let output = common_fields(head.schema(), if mismatch.is_some() { &[] } else { &streams });
        let conformers = [Conformer::new(head, &output)?, Conformer::new(tail, &output)?];
        Ok(Step::new(output, Task::operator(Appending { conformers, mismatch })))
    }
}

struct Appending {
    conformers: [Conformer; 2],
    mismatch: Option<Error>,
}

impl Operator for Appending {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [_, head, mut tail] = inputs(all)?;
        let Self { conformers: [for_head, for_tail], mismatch } = *self;
        let had_head = pass_on(head, &for_head, out)?;
        match mismatch {
            None => pass_on(tail, &for_tail, out).map(drop),
            Some(_) if tail.next().transpose()?.is_none() => Ok(()),
            Some(mismatch) if had_head => Err(mismatch),
            Some(mismatch) => Err(Error::unsupported(format!(
                "a tail with other fields than its empty head is not implemented: {}",
                mismatch.message
            ))),
        }
    }
}

/// Returns whether there were any rows.
fn pass_on(mut batches: Batches, conformer: &Conformer, out: &mut Emitter) -> Result<bool> {
    batches.try_fold(false, |_, batch| out.emit(conformer.apply(batch?)?).map(|()| true))
}
