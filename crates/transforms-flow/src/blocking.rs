use penstock_core::{BatchStore, Batches, Emitter, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

/// Holds its rows back until its input has ended.
///
/// # Differences from Hop
///
/// The cache size, folder, prefix and compression are not used: rows go to `TMPDIR` when they do
/// not fit into `--memory`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Blocking {
    /// Passes on all rows, rather than only the last.
    #[schemars(extend("inject" = "PASS_ALL_ROWS"))]
    pass_all_rows: bool,
}

impl Transform for Blocking {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let task =
            if self.pass_all_rows { Task::operator(AllRows) } else { Task::operator(LastRow) };
        Ok(Step::new(cx.input().clone(), task))
    }
}

struct AllRows;

impl Operator for AllRows {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        let mut store = BatchStore::new(out.cx());
        let kept = main.map(|batch| store.keep(&batch?)).collect::<Result<Vec<_>>>()?;
        kept.into_iter().try_for_each(|stored| out.defer(move |out| out.emit(stored.load()?)))
    }
}

struct LastRow;

impl Operator for LastRow {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut main] = inputs(all)?;
        let last = main.try_fold(None, |_, batch| batch.map(Some))?;
        last.map_or(Ok(()), |last| out.emit(last.slice(last.len() - 1, 1)))
    }
}
