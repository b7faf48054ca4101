//! What a SQL project is, with one file as its editor holds it.

use std::path::Path;

use penstock_control::rows::Rows;
use penstock_core::{Error, Result};
use penstock_sql_pipelines::{Graph, Project, Selection, Spec, spec_around};
use penstock_sql_plan::on_deep_stack;
use penstock_studio::FileKind;
use penstock_studio::answers::{Analysis, FieldFacts, NodeFacts, Origin, Statement};
use penstock_warehouse::Warehouse;

use super::{Task, problems, rows, within_project};
use crate::commands::sql_project::SqlProject;
use crate::session;

impl Task {
    /// The project that `path` is part of.
    pub(super) fn sql_project(&self, path: &Path) -> Result<SqlProject> {
        let lone =
            || Error::warning("this file is not checked, as no spark-pipeline.yml is above it");
        let mut spec = Spec::read(&spec_around(path)?.ok_or_else(lone)?)?;
        spec.configuration.extend(self.question.parameters.clone());
        let warehouse = Warehouse::locate(None, &spec.home)?;
        let draft =
            self.question.draft.as_deref().filter(|_| FileKind::of(path) == Some(FileKind::Sql));
        let project = on_deep_stack(|| match draft {
            Some(text) => Project::with_draft(spec, path, text),
            None => Project::of(spec),
        })?;
        Ok(SqlProject { project, warehouse })
    }

    pub(super) fn analyse_sql(&self) -> Result<Analysis> {
        let graph = self.sql_project(&self.question.path)?.graph(&Selection::default())?;
        let spec = &graph.project.spec;
        let mut analysis = Analysis {
            drawing: penstock_drawing::of_sql(&graph),
            problems: problems(&graph.problems),
            parameters: spec.configuration.keys().map(|key| (key.clone(), String::new())).collect(),
            home: within_project(&spec.path),
            ..Analysis::default()
        };
        for (index, dataset) in graph.project.datasets.iter().enumerate() {
            analysis.nodes.insert(dataset.label.clone(), facts_of(&graph, index));
            for (source, fields) in graph.outside_fields(index) {
                let fields = fields.into_iter().map(|own| field_facts(own, Vec::new())).collect();
                analysis
                    .nodes
                    .entry(source)
                    .or_insert(NodeFacts { fields, ..NodeFacts::default() });
            }
        }
        Ok(analysis)
    }

    pub(super) fn preview_sql(&self, dataset: &str, wanted: usize) -> Result<Rows> {
        let project = self.sql_project(&self.question.path)?;
        let graph = project.graph(&Selection::default())?;
        let (run, _) = session::start_run(&self.flags.engine)?;
        on_deep_stack(|| {
            let fault = graph.problems.iter().find(|own| !own.is_warning());
            let plan = graph.preview(dataset).map_err(|error| fault.cloned().unwrap_or(error))?;
            rows::of_sql(&project.session(dataset, run)?, plan, wanted)
        })
    }
}

fn field_facts(field: penstock_spark_values::Field, origins: Vec<Origin>) -> FieldFacts {
    FieldFacts {
        name: field.name.to_string(),
        kind: field.data_type.to_string(),
        format: None,
        origins,
    }
}

fn facts_of(graph: &Graph, index: usize) -> NodeFacts {
    let dataset = &graph.project.datasets[index];
    let fields = graph.lineage(index).into_iter().map(|(field, origins)| {
        let origins = origins.into_iter().map(|(node, own)| Origin { node, field: Some(own) });
        field_facts(field, origins.collect())
    });
    let is_apart = dataset.flows.iter().all(|flow| flow.position != dataset.position);
    let declaration =
        is_apart.then(|| Statement { position: (&dataset.position).into(), text: None });
    let flows = dataset.flows.iter().map(|flow| Statement {
        position: (&flow.position).into(),
        text: Some(flow.text.to_string()),
    });
    let statements = declaration.into_iter().chain(flows).collect();
    NodeFacts { fields: fields.collect(), statements, ..NodeFacts::default() }
}
