//! Data set input.

use penstock_core::{Batches, Emitter, Operator, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::Rules;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::data_set::DataSet;

/// Reads the rows of one of the project's data sets.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DataSetInput {
    /// The name of the data set.
    #[serde(rename = "dataSetName")]
    data_set: String,
}

impl Transform for DataSetInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let set = DataSet::load(&cx.host().project, &cx.resolve(&self.data_set), cx.variables())?;
        cx.expect_file(&set.path);
        Ok(Step::new(set.schema.clone(), Task::operator(Reader { set, rules: cx.rules().clone() })))
    }
}

struct Reader {
    set: DataSet,
    rules: Rules,
}

impl Operator for Reader {
    fn run(self: Box<Self>, _: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        out.cx().run().files().settle(&self.set.path)?;
        let rows = self.set.read(&self.rules, &Vec::from_iter(0..self.set.schema.len()))?;
        out.cx().counters().input.add(rows.len());
        out.emit(rows)
    }
}
