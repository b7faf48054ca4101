//! Which columns of which tables each column of a dataset is computed from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use penstock_spark_values::{Column, ColumnId, Expr, Field};
use penstock_sql_plan::{Plan, WindowedFunction};

use crate::Graph;
use crate::analysis::Analysed;

/// Each as a table and its column. Views are looked through.
pub type Origins = BTreeSet<(String, String)>;

#[derive(Default)]
struct Derivations {
    parents: BTreeMap<ColumnId, Vec<ColumnId>>,
    scanned: BTreeMap<ColumnId, (String, String)>,
}

impl Graph {
    /// A dataset that has a problem has no columns. Conditions and keys are no origins.
    pub fn lineage(&self, index: usize) -> Vec<(Field, Origins)> {
        let Ok(node) = self.node(index) else { return Vec::new() };
        let mut columns =
            Vec::from_iter(node.definition.fields().into_iter().map(|own| (own, Origins::new())));
        for flow in &node.flows {
            let (derivations, given) = (self.derivations(flow), flow.plan.columns());
            for (place, (field, origins)) in columns.iter_mut().enumerate() {
                // A view may rename its query's columns, and a table takes them by name.
                let column = match node.target {
                    None => given.get(place),
                    Some(_) => given.iter().find(|own| own.name.eq_ignore_ascii_case(&field.name)),
                };
                origins.extend(column.into_iter().flat_map(|own| derivations.origins(own.id)));
            }
        }
        columns
    }

    /// The fields of each table or folder outside the project that a dataset reads.
    pub fn outside_fields(&self, index: usize) -> Vec<(String, Vec<Field>)> {
        let flows = self.node(index).into_iter().flat_map(|node| &node.flows);
        let reads = flows.flat_map(|flow| &flow.reads.all).filter(|read| read.dataset.is_none());
        let fields = reads.map(|read| {
            let all = read.table.fields();
            (read.table.name(), all[..all.len() - read.table.hidden_fields()].to_vec())
        });
        fields.collect()
    }

    fn derivations(&self, flow: &Analysed) -> Derivations {
        let mut found = Derivations::default();
        flow.plan.walk(&mut |plan| {
            let Plan::Scan(scan) = plan else { return found.note(plan) };
            let read = flow.reads.all.iter().find(|read| Arc::ptr_eq(&read.table, &scan.table));
            let dataset = read.and_then(|read| self.project.datasets.get(read.dataset?));
            let table = dataset.map_or_else(|| scan.table.name(), |own| own.label.clone());
            for (_, column) in &scan.request.columns {
                found.scanned.insert(column.id, (table.clone(), column.name.to_string()));
            }
        });
        found
    }
}

impl Derivations {
    fn add<'a>(&mut self, column: &Column, from: impl IntoIterator<Item = &'a Expr>) {
        self.parents.entry(column.id).or_default().extend(from.into_iter().flat_map(Expr::columns));
    }

    fn note(&mut self, plan: &Plan) {
        match plan {
            Plan::Project { columns, .. } => {
                columns.iter().for_each(|(to, from)| self.add(to, [from]))
            }
            Plan::Aggregate(own) => {
                own.keys.iter().for_each(|(to, from)| self.add(to, [from]));
                own.measures.iter().for_each(|(to, from)| self.add(to, &from.call.arguments));
            }
            Plan::Window { functions, .. } => {
                functions.iter().for_each(|(to, from)| match &from.function {
                    WindowedFunction::Aggregate(measure) => self.add(to, &measure.call.arguments),
                    WindowedFunction::Window(call) => self.add(to, &call.arguments),
                });
            }
            Plan::Expand { columns, projections, .. } => {
                let pairs = projections.iter().flat_map(|own| columns.iter().zip(own));
                pairs.for_each(|(to, from)| self.add(to, [from]));
            }
            Plan::Generate { array, columns, .. } => {
                columns.iter().for_each(|to| self.add(to, [array]))
            }
            Plan::Sessions { time, session, .. } => self.add(session, [time]),
            Plan::Union { columns, .. }
            | Plan::Shared { columns, .. }
            | Plan::Recursive { columns, .. } => {
                let pairs =
                    plan.inputs().into_iter().flat_map(|own| columns.iter().zip(own.columns()));
                pairs.for_each(|(to, from)| self.add(to, [&from.expr()]));
            }
            _ => {}
        }
    }

    fn origins(&self, column: ColumnId) -> Origins {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![column]);
        while let Some(own) = pending.pop() {
            if seen.insert(own) {
                pending.extend(self.parents.get(&own).into_iter().flatten());
            }
        }
        seen.iter().filter_map(|own| self.scanned.get(own).cloned()).collect()
    }
}
