use penstock_core::{Batches, Emitter, Operator, Result, Task};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::fitting::{Conflict, Fitter, union};
use crate::merge::warn_of_unlisted_hops;

/// Gives the rows of streams with different fields as one stream that has the fields of them all.
///
/// Fields are matched by name, and are null in the rows of a stream that lacks them. A field whose
/// type differs between the streams becomes a String, and its values lose their masks.
///
/// # Differences from Hop
///
/// - The streams follow each other in the order in which they are listed. In Hop timing decides.
/// - A stream without rows still adds its fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StreamSchema {
    /// The streams to merge.
    #[serde(rename = "transforms/transform")]
    streams: Vec<NamedStream>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct NamedStream {
    /// The transform that the rows come from.
    name: String,
}

impl Transform for StreamSchema {
    fn links(&self) -> Links {
        Links::sides(self.streams.iter().map(|stream| &stream.name))
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        warn_of_unlisted_hops(cx);
        let streams = (0..self.streams.len().max(1)).map(|index| cx.side(index));
        let streams = streams.collect::<Result<Vec<_>>>()?;
        let output = union(&streams, Conflict::Text);
        let step = Step::new(output.clone(), Task::operator(OneAfterAnother));
        streams.into_iter().zip(1..).try_fold(step, |step, (stream, input)| {
            let fitter = Fitter::by_name(cx.rules(), stream, &output, Conflict::Text)?;
            Ok(step.prepared_by(input, fitter.into_task()))
        })
    }
}

struct OneAfterAnother;

impl Operator for OneAfterAnother {
    fn run(self: Box<Self>, inputs: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        inputs.into_iter().skip(1).flatten().try_for_each(|batch| out.emit(batch?))
    }
}
