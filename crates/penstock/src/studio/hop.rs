//! What a pipeline or a workflow is, as its editor holds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_control::rows::Rows;
use penstock_core::Result;
use penstock_hop_model::{
    Element, Parameter, PipelineFile, TransformEntry, Variables, WorkflowFile,
};
use penstock_hop_pipeline::{
    Host, Inspection, Launch, Pipeline, Plan, Purpose, Runners, is_workflow, survey_calls,
};
use penstock_hop_values::Field;
use penstock_studio::answers::{Analysis, FieldFacts, NodeFacts, Origin};

use super::{Task, problems, rows, within_project};
use crate::commands::preview::tap;
use crate::hop_run::HopOptions;
use crate::placement::{Here, Placement};
use crate::session;

/// Those that settings name.
const METADATA: [&str; 6] = [
    "rdbms",
    "pipeline-run-configuration",
    "workflow-run-configuration",
    "schema-definition",
    "file-definition",
    "dataset",
];

impl Task {
    pub(super) fn host(&self, runners: Arc<dyn Runners>) -> Result<Arc<Host>> {
        session::open_host(&self.flags.project, Some(&self.question.path), runners)
    }

    pub(super) fn hop_options(&self) -> Result<HopOptions> {
        let parameters = self.question.parameters.clone().into_iter().collect();
        Ok(HopOptions { parameters, ..self.flags.project.hop_options()? })
    }

    fn launch(&self, host: &Host, declared: &[Parameter], purpose: Purpose) -> Result<Launch> {
        Ok(Launch { purpose, ..self.hop_options()?.launch(host, declared) })
    }

    fn pipeline(&self, host: &Host) -> Result<Pipeline> {
        let (path, draft) = (&self.question.path, self.question.draft.as_deref());
        let file =
            draft.map_or_else(|| PipelineFile::load(path), |own| PipelineFile::parse(own, path));
        Ok(Pipeline::new(Arc::new(file?), &host.registry))
    }

    /// Those that the pipeline's transforms start with.
    pub(super) fn variables(&self) -> Result<Variables> {
        let host = self.host(Arc::new(Here))?;
        let file = self.pipeline(&host)?.file;
        let mut variables = self.launch(&host, &file.parameters, Purpose::Check)?.variables;
        file.set_internal_variables(&mut variables);
        Ok(variables)
    }

    pub(super) fn analyse_hop(&self) -> Result<Analysis> {
        let (host, path) = (self.host(Placement::new(&self.flags.engine))?, &self.question.path);
        let mut nodes: BTreeMap<String, NodeFacts> = BTreeMap::new();
        let (drawing, declared, inspection) = if is_workflow(path) {
            let parse = |text| WorkflowFile::parse(text, path);
            let file =
                self.question.draft.as_deref().map_or_else(|| WorkflowFile::load(path), parse);
            let file = Arc::new(file?);
            let launch = self.launch(&host, &file.parameters, Purpose::Check)?;
            let inspection = host.workflows.inspect(&host, &file, launch);
            (penstock_drawing::of_workflow(&file), file.parameters.clone(), inspection)
        } else {
            let pipeline = self.pipeline(&host)?;
            let launch = self.launch(&host, &pipeline.file.parameters, Purpose::Check)?;
            let inspection = match Plan::new(&host, &pipeline, launch) {
                Ok(plan) => {
                    nodes = fields_of(&plan);
                    Inspection { problems: plan.problems, calls: plan.calls }
                }
                Err(error) => Inspection { problems: vec![error], calls: Vec::new() },
            };
            for entry in &pipeline.file.transforms {
                nodes.entry(entry.name.clone()).or_default().relocated = relocated(&host, entry);
            }
            (penstock_drawing::of_pipeline(&pipeline), pipeline.file.parameters.clone(), inspection)
        };
        for call in &inspection.calls {
            let calls = &mut nodes.entry(call.caller.name.clone()).or_default().calls;
            calls.extend(within_project(&call.path).filter(|own| !calls.contains(own)));
        }
        let called = survey_calls(&host, path, inspection.calls);
        Ok(Analysis {
            drawing,
            problems: problems(inspection.problems.iter().chain(&called)),
            nodes,
            parameters: declared.into_iter().map(|own| (own.name, own.default)).collect(),
            metadata: METADATA
                .map(|kind| (kind.to_owned(), host.project.metadata_names(kind)))
                .into(),
            home: within_project(host.project.home()),
        })
    }

    pub(super) fn preview_hop(&self, node: &str, wanted: usize) -> Result<Rows> {
        let (host, cells) = (self.host(Arc::new(Here))?, Arc::new(Mutex::default()));
        let pipeline = self.pipeline(&host)?;
        let launch = Launch {
            taps: vec![(node.to_owned(), tap(cells.clone(), wanted))],
            ..self.launch(&host, &pipeline.file.parameters, Purpose::Preview)?
        };
        let plan = Plan::new(&host, &pipeline, launch)?;
        let schema = plan.schema_of(node).cloned().unwrap_or_default();
        plan.run(&session::start_run(&self.flags.engine)?.0).error.map_or(Ok(()), Err)?;
        Ok(rows::of_hop(&schema, std::mem::take(&mut *cells.lock())))
    }
}

/// The tags that the transform only has once it is upgraded.
fn relocated(host: &Host, TransformEntry { plugin, element, .. }: &TransformEntry) -> Vec<String> {
    let mut upgraded = element.clone();
    host.registry.find(plugin).iter().for_each(|own| (own.upgrade)(&mut upgraded));
    let is_new = |tag: &&Element| !tag.is_empty() && element.child(tag.name()).is_none();
    upgraded.elements().iter().filter(is_new).map(|tag| tag.name().to_owned()).collect()
}

fn fields_of(plan: &Plan) -> BTreeMap<String, NodeFacts> {
    let facts = |field: &Field| FieldFacts {
        name: field.name.clone(),
        kind: field.kind.to_string(),
        format: field.mask.clone().filter(|_| !field.mask_is_default),
        origins: Vec::from_iter(field.origin.clone().map(|node| Origin { node, field: None })),
    };
    let planned = plan.execution.file.transforms.iter().filter_map(|own| {
        let fields = plan.schema_of(&own.name)?.iter().map(facts).collect();
        Some((own.name.clone(), NodeFacts { fields, ..NodeFacts::default() }))
    });
    planned.collect()
}
