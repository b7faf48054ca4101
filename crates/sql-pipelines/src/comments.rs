//! A column that a flow passes on unchanged keeps its comment, as in Spark.

use std::sync::Arc;

use penstock_delta::{Definition, Snapshot};
use penstock_spark_values::{Column, ColumnId};
use penstock_sql_plan::{Aggregation, Plan, Scan};

use crate::Graph;
use crate::analysis::Analysed;

impl Graph {
    pub(crate) fn inherit_comments(&self, flow: &Analysed, table: &mut Definition) {
        for column in flow.plan.columns() {
            let own = table.index_of(&column.name).map(|index| &mut table.columns[index].comment);
            if let Some(own @ None) = own {
                *own = self.comment_of(flow, &column);
            }
        }
    }

    fn comment_of(&self, flow: &Analysed, column: &Column) -> Option<String> {
        let (scan, field) = origin(&flow.plan, column.id)?;
        let read = flow.reads.all.iter().find(|read| Arc::ptr_eq(&read.table, &scan.table))?;
        let source = match read.dataset {
            Some(index) => &self.nodes[index].as_ref()?.definition,
            None => {
                flow.reads.inputs.get(&read.key)?.snapshot.as_ref().map(Snapshot::definition)?
            }
        };
        source.columns[source.index_of(&scan.table.fields().get(field)?.name)?].comment.clone()
    }
}

/// The scan, and the field of its table, that the column `id` of `plan` is a copy of.
fn origin(plan: &Plan, id: ColumnId) -> Option<(&Scan, usize)> {
    match plan {
        Plan::Scan(scan) => {
            let (field, _) = scan.request.columns.iter().find(|(_, own)| own.id == id)?;
            Some((scan, *field))
        }
        Plan::Project { input, columns }
        | Plan::Aggregate(Aggregation { input, keys: columns, .. }) => {
            origin(input, columns.iter().find(|(own, _)| own.id == id)?.1.as_column()?)
        }
        Plan::Union { columns, .. } | Plan::Shared { columns, .. } => {
            let place = columns.iter().position(|own| own.id == id)?;
            let first = *plan.inputs().first()?;
            origin(first, first.columns().get(place)?.id)
        }
        _ => plan.inputs().into_iter().find_map(|input| origin(input, id)),
    }
}
