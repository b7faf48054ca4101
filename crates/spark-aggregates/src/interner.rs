//! Numbers distinct keys.

use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::{Field, Schema};
use datafusion_expr::EmitTo;
use datafusion_physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion_physical_plan::aggregates::order::GroupOrdering;
use penstock_core::{Error, Result};
use penstock_spark_values::Type;

/// Its keys must be `comparable`. Without any columns, all rows have the same key.
pub struct Interner {
    types: Vec<Type>,
    table: Option<Box<dyn GroupValues>>,
    count: usize,
}

impl Interner {
    pub fn new(types: Vec<Type>) -> Self {
        Self { types, table: None, count: 0 }
    }

    /// The number of each of `len` rows' keys. New keys get the next numbers.
    pub fn intern(&mut self, keys: &[ArrayRef], len: usize) -> Result<Vec<usize>> {
        let mut numbers = vec![0; len];
        if keys.is_empty() || len == 0 {
            self.count = self.count.max(len.min(1));
            return Ok(numbers);
        }
        let table = match &mut self.table {
            Some(table) => table,
            absent => {
                // DataFusion cannot give such keys back.
                if self.types.iter().any(|own| own.contains(&|part| *part == Type::structure([]))) {
                    return Err(Error::unsupported("grouping by a struct without fields"));
                }
                let fields = self.types.iter().map(|own| Field::new("", own.arrow(), true));
                let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
                absent.insert(new_group_values(schema, &GroupOrdering::None)?)
            }
        };
        table.intern(keys, &mut numbers)?;
        self.count = table.len();
        Ok(numbers)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.table.as_ref().map_or(0, |table| table.size())
    }

    /// In the order of their numbers.
    pub fn into_keys(self) -> Result<Vec<ArrayRef>> {
        match self.table {
            Some(mut table) => Ok(table.emit(EmitTo::All)?),
            None => Ok(self.types.iter().map(|own| new_empty_array(&own.arrow())).collect()),
        }
    }
}
