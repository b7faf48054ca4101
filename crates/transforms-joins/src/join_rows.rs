use std::sync::Arc;

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task};
use penstock_hop_pipeline::{Links, PlanContext, Step, Stream, Transform};
use penstock_hop_values::Schema;
use penstock_hop_values::text::equals_ignore_case;
use penstock_transforms_flow::condition::{Condition, Operand, Predicate};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::merge::{Gatherer, Group, Layout, combine, side_by_side};

/// Gives every combination of one row from each stream, or those that meet a condition.
///
/// # Differences from Hop
///
/// - `--memory` decides when the streams other than the main one spill, and `TMPDIR` where. Hop's
///   settings for the cache size, the folder and the prefix are accepted, and change nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JoinRows {
    /// The transform whose fields come first and whose rows change slowest. It trades places with
    /// the first hop, and is the only stream that is not held.
    #[schemars(extend("inject" = ["MAIN_TRANSFORM", "MAIN_STEP"]))]
    main: String,
    /// What a combination must meet. A repeated field goes by its numbered name, such as `id_1`.
    #[serde(rename = "compare/condition")]
    #[schemars(extend("inject" = "CONDITION"))]
    condition: Condition,
    /// Not used.
    #[serde(rename = "directory")]
    #[schemars(extend("inject" = "TEMP_DIR"))]
    _directory: String,
    /// Not used.
    #[serde(rename = "prefix")]
    #[schemars(extend("inject" = "TEMP_FILE_PREFIX"))]
    _prefix: String,
    /// Not used.
    #[serde(rename = "cache_size")]
    #[schemars(extend("inject" = "MAX_CACHE_SIZE"))]
    _cache_size: String,
}

impl Transform for JoinRows {
    fn links(&self) -> Links {
        Links { all_inputs_are_sides: true, ..Links::default() }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut streams = cx.sides();
        if streams.is_empty() {
            return Err(Error::invalid("no hop brings rows to join"));
        }
        let is_main = |stream: &Stream<'_>| equals_ignore_case(stream.name(), &self.main);
        let main = streams.iter().position(is_main).unwrap_or(0);
        streams.swap(0, main);
        let schemas = || streams.iter().map(Stream::schema);
        let output = Schema::from_iter(schemas().flatten().cloned());
        let layout = match self.predicate(cx, &streams, &output)? {
            None => Layout::joined(schemas()),
            Some(predicate) => Layout::new(schemas(), move |sides, out| {
                let rows = side_by_side(sides)?;
                let meets = predicate.evaluate(&rows, out)?;
                out.emit(rows.filter(&meets)?)
            }),
        };
        Ok(Step::new(output, Task::operator(Product { main, layout })))
    }
}

impl JoinRows {
    fn predicate(
        &self,
        cx: &PlanContext,
        streams: &[Stream<'_>],
        output: &Schema,
    ) -> Result<Option<Predicate>> {
        let places = |&stream| (0..Stream::schema(&stream).len()).map(move |at| (stream, at));
        let sources = Vec::from_iter(streams.iter().flat_map(places));
        let find = |name: &str| {
            let Some(index) = output.index_of(name) else {
                let message = format!("the condition names {name:?}, which no stream has");
                cx.warn(Error::warning(message));
                return Ok(None);
            };
            let (stream, at) = sources[index];
            stream.column_at(at)?;
            Ok(Some(Operand { index, field: output[index].clone() }))
        };
        (!self.condition.is_empty()).then(|| self.condition.compile(cx, &find)).transpose()
    }
}

struct Product {
    main: usize,
    layout: Layout,
}

impl Operator for Product {
    fn run(self: Box<Self>, inputs: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let mut streams = Vec::from_iter(inputs.into_iter().skip(1));
        streams.swap(0, self.main);
        let mut groups = Vec::from_iter(streams.iter().map(|_| Group::new(out.cx())));
        for (stream, group) in streams.iter_mut().zip(&mut groups).skip(1) {
            for batch in stream {
                let batch = Arc::new(batch?);
                group.push(&batch, 0..batch.len())?;
            }
        }
        let has_rows = !groups.iter().skip(1).any(Group::is_empty);
        let order = Vec::from_iter(0..groups.len());
        let mut out = Gatherer::new(self.layout, groups.len(), out);
        for batch in streams.into_iter().take(1).flatten() {
            let batch = Arc::new(batch?);
            if has_rows {
                groups[0].clear();
                groups[0].push(&batch, 0..batch.len())?;
                combine(&groups, &order, &mut out)?;
                out.flush()?;
            }
        }
        Ok(())
    }
}
