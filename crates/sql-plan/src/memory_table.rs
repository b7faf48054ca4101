//! A table over batches that are in memory.

use penstock_core::{Batch, Batches, NodeContext, Result, Source, Splits, splits_of};
use penstock_spark_values::Field;

use crate::{ScanRequest, Table};

pub struct MemoryTable {
    name: String,
    fields: Vec<Field>,
    batches: Vec<Batch>,
}

impl MemoryTable {
    /// Each batch has a column for each field.
    pub fn new(name: impl Into<String>, fields: Vec<Field>, batches: Vec<Batch>) -> Self {
        Self { name: name.into(), fields, batches }
    }
}

impl Table for MemoryTable {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimated_rows(&self) -> u64 {
        self.batches.iter().map(|batch| batch.len() as u64).sum()
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        let indices = Vec::from_iter(request.columns.iter().map(|own| own.0));
        Ok(Box::new(Held(self.batches.iter().map(|batch| batch.project(&indices)).collect())))
    }
}

struct Held(Vec<Batch>);

impl Source for Held {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        Ok(splits_of(self.0.into_iter().map(Ok)))
    }
}
