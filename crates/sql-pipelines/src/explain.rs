//! The graph, for people and for Graphviz.

use std::collections::BTreeSet;

use penstock_core::Result;
use penstock_sql_plan::optimise;

use crate::graph::Node;
use crate::{Graph, Kind};

impl Graph {
    /// Each dataset after those that it reads, with its columns and the plans of its flows.
    pub fn explain_text(&self) -> Result<String> {
        let mut lines = Vec::new();
        for &index in &self.order {
            let (dataset, node) = (&self.project.datasets[index], self.node(index)?);
            lines.push(format!("{} {} ({})", dataset.kind, dataset.label, dataset.position));
            let columns =
                node.definition.columns.iter().map(|own| format!("{} {}", own.name, own.data_type));
            lines.push(format!("  columns: {}", Vec::from_iter(columns).join(", ")));
            let read = |(name, is_streaming)| {
                format!("{}{name}", if is_streaming { "STREAM " } else { "" })
            };
            let reads = Vec::from_iter(self.sources_of(node).into_iter().map(read));
            lines.extend((!reads.is_empty()).then(|| format!("  reads: {}", reads.join(", "))));
            for (flow, analysed) in
                dataset.flows.iter().zip(&node.flows).filter(|_| node.target.is_some())
            {
                let kind = analysed.changes.as_ref().map_or("", |_| ", AUTO CDC of");
                lines.push(format!("  flow {}{kind}", flow.name));
                let plan = optimise(analysed.plan.clone())?.explain();
                lines.extend(plan.lines().map(|line| format!("    {line}")));
            }
            lines.push(String::new());
        }
        Ok(lines.join("\n"))
    }

    /// A stream is a bold edge. Views are part of the tables that read them.
    pub fn explain_dot(&self) -> Result<String> {
        let mut text = String::from("digraph {\n  rankdir=LR\n");
        for &index in &self.order {
            let (dataset, node) = (&self.project.datasets[index], self.node(index)?);
            if dataset.kind == Kind::TemporaryView {
                continue;
            }
            let label = format!("{}\n{}", dataset.label, dataset.kind);
            text += &format!("  {:?} [shape=box label={label:?}]\n", dataset.label);
            for (name, is_streaming) in self.sources_of(node) {
                let style = if is_streaming { " [style=bold]" } else { "" };
                text += &format!("  {name:?} -> {:?}{style}\n", dataset.label);
            }
        }
        Ok(text + "}\n")
    }

    /// The tables and files that it reads, each with whether as a stream.
    fn sources_of(&self, node: &Node) -> BTreeSet<(String, bool)> {
        let reads = node.flows.iter().flat_map(|flow| &flow.reads.all);
        let named = reads.map(|read| match read.dataset {
            Some(index) => (self.project.datasets[index].label.clone(), read.is_streaming),
            None => (read.table.name(), read.is_streaming),
        });
        named.collect()
    }

    /// Each dataset, view or outside table that a dataset names, and whether as a stream.
    pub fn sources(&self, index: usize) -> BTreeSet<(String, bool)> {
        let Ok(node) = self.node(index) else { return BTreeSet::new() };
        let views =
            node.reads().into_iter().filter(|&own| !self.project.datasets[own].kind.is_table());
        let views = Vec::from_iter(views.filter_map(|own| Some((own, self.node(own).ok()?))));
        let mut sources = self.sources_of(node);
        for (_, view) in &views {
            sources = &sources - &self.sources_of(view);
        }
        for (own, view) in &views {
            if !views.iter().any(|(_, other)| other.reads().contains(own)) {
                let is_stream = self.sources_of(view).iter().any(|(_, is_stream)| *is_stream);
                sources.insert((self.project.datasets[*own].label.clone(), is_stream));
            }
        }
        sources
    }
}
