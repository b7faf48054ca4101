//! Pipelines, workflows and SQL projects as pictures.

use penstock_control::drawing::{Drawing, DrawnEdge, DrawnNode, DrawnNote, EdgeKind, Point};
use penstock_hop_model::{Element, PipelineHop, WorkflowFile};
use penstock_hop_pipeline::Pipeline;
use penstock_sql_pipelines::{Flow, Graph};

pub fn of_pipeline(pipeline: &Pipeline) -> Drawing {
    let file = &pipeline.file;
    let node = |own: &penstock_hop_model::TransformEntry| DrawnNode {
        name: own.name.clone(),
        kind: own.plugin.clone(),
        position: Some(point(own.element.child("GUI").unwrap_or(&own.element))),
        flows: Vec::new(),
    };
    let edge = |hop: &PipelineHop| DrawnEdge {
        from: hop.from.clone(),
        to: hop.to.clone(),
        kind: role(pipeline, hop),
        enabled: hop.enabled,
    };
    Drawing {
        name: file.name.clone(),
        nodes: file.transforms.iter().map(node).collect(),
        edges: file.hops.iter().map(edge).collect(),
        notes: notes(&file.root),
    }
}

fn role(pipeline: &Pipeline, hop: &PipelineHop) -> EdgeKind {
    let (file, names) = (&pipeline.file, |own: &String, name: &str| own.eq_ignore_ascii_case(name));
    let mut handlers = file.error_handling.iter().filter(|own| own.enabled);
    if handlers.any(|own| names(&own.source, &hop.from) && names(&own.target, &hop.to)) {
        return EdgeKind::Error;
    }
    let is_filter = file.transform(&hop.from).is_some_and(|own| own.plugin.contains("Filter"));
    match pipeline.links_of(&hop.from).targets.iter().position(|own| names(own, &hop.to)) {
        Some(0) if is_filter => EdgeKind::True,
        Some(1) if is_filter => EdgeKind::False,
        Some(_) => EdgeKind::Target,
        None if pipeline.links_of(&hop.to).sides.iter().any(|own| names(own, &hop.from)) => {
            EdgeKind::Info
        }
        None => EdgeKind::Main,
    }
}

pub fn of_workflow(file: &WorkflowFile) -> Drawing {
    let nodes = file.actions.iter().map(|own| DrawnNode {
        name: own.name.clone(),
        kind: own.plugin.clone(),
        position: Some(point(&own.element)),
        flows: Vec::new(),
    });
    let edges = file.hops.iter().map(|hop| {
        let kind = match (hop.unconditional, hop.evaluation) {
            (true, _) => EdgeKind::Always,
            (false, true) => EdgeKind::True,
            (false, false) => EdgeKind::False,
        };
        DrawnEdge { from: hop.from.clone(), to: hop.to.clone(), kind, enabled: hop.enabled }
    });
    let (nodes, edges) = (nodes.collect(), edges.collect());
    Drawing { name: file.name.clone(), nodes, edges, notes: notes(&file.root) }
}

pub fn of_sql(graph: &Graph) -> Drawing {
    let mut drawing = Drawing { name: graph.project.spec.name.clone(), ..Drawing::default() };
    let node = |name: &str, kind: String, flows: &[Flow]| DrawnNode {
        name: name.to_owned(),
        kind,
        position: None,
        flows: flows.iter().map(|own| own.name.clone()).collect(),
    };
    let datasets = &graph.project.datasets;
    drawing
        .nodes
        .extend(datasets.iter().map(|own| node(&own.label, own.kind.to_string(), &own.flows)));
    for (index, dataset) in datasets.iter().enumerate() {
        for (from, is_stream) in graph.sources(index) {
            if drawing.nodes.iter().all(|own| own.name != from) {
                drawing.nodes.push(node(&from, "source".to_owned(), &[]));
            }
            let kind = if is_stream { EdgeKind::Stream } else { EdgeKind::Batch };
            drawing.edges.push(DrawnEdge { from, to: dataset.label.clone(), kind, enabled: true });
        }
    }
    drawing
}

fn point(element: &Element) -> Point {
    let number = |tag| element.text(tag).and_then(|text| text.trim().parse().ok()).unwrap_or(0);
    Point { x: number("xloc"), y: number("yloc") }
}

fn notes(root: &Element) -> Vec<DrawnNote> {
    let note = |own: &Element| DrawnNote {
        text: own.text("note").unwrap_or("").into(),
        position: point(own),
    };
    root.children("notepads/notepad").map(note).collect()
}
