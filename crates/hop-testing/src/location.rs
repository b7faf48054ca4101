//! Where in a pipeline a unit test puts a data set, and how their fields pair up.

use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::compute::{SortColumn, lexsort_to_indices};
use penstock_core::{Batch, Error, Result, Task, quoted};
use penstock_hop_pipeline::{PlanContext, Step};
use penstock_hop_values::{Field, KeyEncoder, Rules};
use serde::Deserialize;

use crate::data_set::DataSet;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Location {
    pub transform_name: String,
    pub data_set_name: String,
    pub field_mappings: Vec<FieldMapping>,
    /// Names fields of the data set.
    field_order: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct FieldMapping {
    pub transform_field: String,
    data_set_field: String,
}

/// A column for each field mapping.
pub struct Table {
    pub fields: Vec<Field>,
    pub rows: Batch,
}

impl Location {
    /// The set's mapped fields, sorted.
    pub fn read(&self, set: &DataSet, rules: &Rules) -> Result<Table> {
        let indices = self.field_mappings.iter().map(|pair| set.index_of(&pair.data_set_field));
        let indices = indices.collect::<Result<Vec<_>>>()?;
        let fields = indices.iter().map(|&index| set.schema[index].clone()).collect();
        self.sorted(Table { fields, rows: set.read(rules, &indices)? }, rules)
    }

    /// Gives the set's rows in place of the transform's.
    pub fn plan_input(&self, cx: &PlanContext) -> Result<Step> {
        let set = DataSet::load(&cx.host().project, &self.data_set_name, cx.variables())?;
        if !set.path.exists() {
            let message = format!("{} does not exist, so there are no rows", set.path.display());
            cx.warn(Error::warning(message));
        }
        let Table { fields, rows } = self.read(&set, cx.rules())?;
        let pairs = fields.into_iter().zip(&self.field_mappings);
        let output =
            pairs.map(|(field, pair)| field.with_name(&pair.transform_field).with_fresh_id());
        Ok(Step::new(output.collect(), Task::rows(vec![rows])))
    }

    /// A stable sort, on which the flags that a pipeline's own sort has left do not bear.
    pub fn sorted(&self, table: Table, rules: &Rules) -> Result<Table> {
        let mut keys = Vec::new();
        for name in self.field_order.iter().filter(|name| !name.is_empty()) {
            let index = self.mapping_of(name)?;
            let plain = Field::new(name, table.fields[index].kind);
            let values = KeyEncoder::new(rules, &plain)?.encode(table.rows.column(index))?;
            keys.push(SortColumn { values, options: None });
        }
        if keys.is_empty() {
            return Ok(table);
        }
        let arrival = UInt32Array::from_iter_values((0..).take(table.rows.len()));
        keys.push(SortColumn { values: Arc::new(arrival), options: None });
        Ok(Table { rows: table.rows.take(&lexsort_to_indices(&keys, None)?)?, ..table })
    }

    fn mapping_of(&self, field: &str) -> Result<usize> {
        let lower = field.to_lowercase();
        let mut names = self.field_mappings.iter().map(|pair| pair.data_set_field.to_lowercase());
        names.position(|name| name == lower).ok_or_else(|| {
            let set = quoted(&self.data_set_name);
            Error::invalid(format!(
                "the data set {set} is sorted by {field:?}, which is not mapped"
            ))
            .hint("add it to the test's field mappings, or take it out of the field order")
        })
    }
}
