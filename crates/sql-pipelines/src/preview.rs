//! A dataset's rows, computed from the project's sources without reading or writing its tables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_delta::TableFiles;
use penstock_spark_values::Column;
use penstock_sql_plan::Plan;
use penstock_sql_streams::{Past, Step, by_name};

use crate::Graph;
use crate::recipe::{self, Mode};

impl Graph {
    /// Streams are read as batches, so no watermark drops a row or holds one back.
    pub fn preview(&self, name: &str) -> Result<Plan> {
        let index = self.project.index_of(name)?;
        let mut needed = BTreeSet::from([index]);
        for &own in self.order.iter().rev() {
            if needed.contains(&own) {
                needed.extend(self.node(own)?.reads());
            }
        }
        let mut plans = BTreeMap::new();
        for &own in self.order.iter().filter(|own| needed.contains(own)) {
            plans.insert(own, self.rows_of(own, &plans)?.share());
        }
        plans.remove(&index).ok_or_else(|| Error::invalid(format!("{name} has problems")))
    }

    fn rows_of(&self, index: usize, earlier: &BTreeMap<usize, Plan>) -> Result<Plan> {
        let (dataset, node) = (&self.project.datasets[index], self.node(index)?);
        let mut inputs = Vec::new();
        for analysed in &node.flows {
            let plan = analysed.plan.clone().transform(&mut |mut plan| {
                let Plan::Scan(scan) = &mut plan else { return Ok(plan) };
                scan.is_streaming = false;
                let read =
                    analysed.reads.all.iter().find(|read| Arc::ptr_eq(&read.table, &scan.table));
                Ok(match read.and_then(|read| earlier.get(&read.dataset?)) {
                    Some(rows) => by_name(rows.reader(), &plan.columns()),
                    None => plan,
                })
            })?;
            if node.target.is_none() {
                inputs.push(plan);
                continue;
            }
            let past = Past::default();
            let mut step = Step::new(&past, &self.functions, &analysed.settings);
            let table =
                TableFiles::new(&dataset.label, Path::new(""), &node.definition, Vec::new());
            inputs.extend(recipe::rows(
                &mut step,
                Mode::Plain,
                plan,
                table,
                dataset,
                analysed,
                &self.functions,
            )?);
        }
        let columns =
            node.definition.fields().into_iter().map(|own| Column::new(own.name, own.data_type));
        Ok(Plan::Union { inputs, columns: columns.collect() })
    }
}
