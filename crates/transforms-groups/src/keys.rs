//! Reads fields as keys that Arrow can compare.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Result};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::{KeyEncoder, Rules};

/// Fields that are equal where Hop's `compare` says so.
pub struct Keys(Vec<(Column, KeyEncoder)>);

impl Keys {
    pub fn new(rules: &Rules, columns: Vec<Column>) -> Result<Self> {
        let key = |column: Column| KeyEncoder::new(rules, column.field()).map(|key| (column, key));
        columns.into_iter().map(key).collect::<Result<_>>().map(Self)
    }

    pub fn from_parts(keys: Vec<(Column, KeyEncoder)>) -> Self {
        Self(keys)
    }

    pub fn columns(&self) -> Vec<usize> {
        self.0.iter().map(|(column, _)| column.index()).collect()
    }

    pub fn encode(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        self.0.iter().map(|(column, encoder)| encoder.encode(&column.values(batch)?)).collect()
    }
}

pub fn columns_named<'a>(
    cx: &PlanContext,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<Column>> {
    names.into_iter().map(|name| cx.main().column(name)).collect()
}
