//! Fits a child's rows to the fields that the parent was planned with.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, NodeContext, Result};
use penstock_hop_pipeline::{Column, Demand, PlanContext};
use penstock_hop_values::{Converter, Field, Rules, Schema, nulls};

/// The batch with its lazy fields parsed. `columns` are all of the input's.
pub fn parsed(columns: &[Column], batch: &Batch) -> Result<Batch> {
    let values = columns.iter().map(|column| column.values(batch));
    Ok(batch.with_columns(values.collect::<Result<_>>()?))
}

/// The same fields, for columns of another pipeline.
pub fn detached(schema: &Schema) -> Schema {
    Schema::verbatim(schema.iter().map(|field| field.eager().with_fresh_id()).collect())
}

fn names_of(schema: &Schema) -> String {
    Vec::from_iter(schema.iter().map(|field| field.name.as_str())).join(", ")
}

pub struct Layout {
    pub schema: Schema,
    demands: Vec<Demand>,
    rules: Rules,
}

impl Layout {
    pub fn new(cx: &PlanContext, schema: Schema) -> Self {
        let demands = schema.iter().map(|field| cx.demand(field)).collect();
        Self { schema, demands, rules: cx.rules().clone() }
    }

    /// A field that the child lacks is an error only if something reads it.
    pub fn by_name(&self, given: &Schema, batch: &Batch, cx: &NodeContext) -> Result<Batch> {
        if self.schema.is_empty() && !given.is_empty() {
            return Err(Error::unsupported(
                "the child's fields could not be learnt before the run",
            )
            .hint(format!("list them in the transform; they are {}", names_of(given))));
        }
        if let Some(extra) = given.iter().find(|field| self.schema.index_of(&field.name).is_none())
        {
            let message = format!("the child's field {:?} is not passed on", extra.name);
            cx.warn(Error::warning(message).hint("add it to the transform's list of fields"));
        }
        self.fit(given, batch, |_, field| given.index_of(&field.name))
    }

    pub fn by_position(&self, given: &Schema, batch: &Batch) -> Result<Batch> {
        self.fit(given, batch, |index, _| (index < given.len()).then_some(index))
    }

    fn fit(
        &self,
        given: &Schema,
        batch: &Batch,
        source: impl Fn(usize, &Field) -> Option<usize>,
    ) -> Result<Batch> {
        let column = |(index, field): (usize, &Field)| -> Result<ArrayRef> {
            match source(index, field) {
                Some(at) if given[at].kind == field.kind => Ok(batch.column(at).clone()),
                _ if !self.demands[index].is_wanted() => Ok(nulls(field, batch.len())),
                Some(at) => {
                    Converter::new(&self.rules, &given[at], field)?.convert_all(batch.column(at))
                }
                None => {
                    Err(Error::failed(format!("the child's rows have no field {:?}", field.name))
                        .hint(format!("their fields are {}", names_of(given))))
                }
            }
        };
        let columns = self.schema.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(batch.with_columns(columns))
    }
}
