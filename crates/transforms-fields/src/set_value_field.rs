use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::Field;
use schemars::JsonSchema;
use serde::Deserialize;

/// Gives fields the values of other fields of the same type. They keep their own masks.
///
/// # Differences from Hop
///
/// A lazily read field can be copied into one that is not, and the other way round.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetValueField {
    /// The lines act in order, so a later one reads what an earlier one set.
    #[serde(rename = "fields/field")]
    fields: Vec<CopyLine>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct CopyLine {
    /// The field to set.
    #[schemars(extend("inject" = ["FIELD_NAME", "name"]))]
    name: String,
    /// The field whose value it gets.
    #[serde(rename = "replaceby")]
    #[schemars(extend("inject" = ["REPLACE_BY_FIELD_VALUE", "replaceby"]))]
    source: String,
}

impl Transform for SetValueField {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut sources = Vec::from_iter(0..output.len());
        for line in &self.fields {
            let target = cx.main().index_of(&cx.resolve(&line.name))?;
            let source = cx.main().index_of(&cx.resolve(&line.source))?;
            let (to, from) = (&output[target], &output[source]);
            if to.kind != from.kind {
                let message = format!(
                    "the {} {:?} cannot be copied into the {} {:?}",
                    from.kind, from.name, to.kind, to.name
                );
                return Err(
                    Error::on_first_row(message).hint("give both one type with Select values")
                );
            }
            // The column moves as it is stored, so its id and its source's format go with it.
            let field = Field { id: from.id, lazy: from.lazy.clone(), ..to.clone() };
            output.update(target, |old| *old = field);
            sources[target] = sources[source];
        }
        Ok(Step::new(output, Task::map(move |batch, out| out.emit(batch.project(&sources)))))
    }
}
