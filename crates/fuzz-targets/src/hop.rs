//! Hop's XML with the settings that it maps to, and the two languages of formulas.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use penstock_core::{Error, LogLevel, Reporter, Resources, Result, Run, Runner};
use penstock_hop_model::{Element, PipelineFile, Project, ProjectOptions, WorkflowFile};
use penstock_hop_pipeline::{
    Execution, Finished, Host, Inspection, Launch, Outcome, Pipeline, Plan, Purpose, Registry,
    Runners, Streams, Workflows,
};

use crate::expect_refusal;

const FIELDS: [(&str, &str, [&str; 3]); 6] = [
    ("s", "String", ["né 𝄞 1", "-12.5", ""]),
    ("i", "Integer", ["3", "-9223372036854775807", ""]),
    ("n", "Number", ["0.5", "-100000000000", ""]),
    ("b", "BigNumber", ["1.50", "0", ""]),
    ("d", "Date", ["2024/02/29 01:02:03.004", "1900/01/01 00:00:00.000", ""]),
    ("y", "Boolean", ["Y", "N", ""]),
];

/// Runs everything here, calls nothing and says nothing.
struct Alone;

impl Runners for Alone {
    fn runner_for(&self, _: &Execution) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(penstock_engine::Embedded))
    }
}

impl Workflows for Alone {
    fn run(
        &self,
        _: &Arc<Host>,
        _: &Arc<WorkflowFile>,
        _: Launch,
        _: &Arc<Run>,
    ) -> Result<Outcome> {
        Err(Error::unsupported("a workflow"))
    }

    fn inspect(&self, _: &Arc<Host>, _: &Arc<WorkflowFile>, _: Launch) -> Inspection {
        Inspection { problems: Vec::new(), calls: Vec::new() }
    }
}

impl Streams for Alone {
    fn is_one(&self, _: &PipelineFile) -> bool {
        false
    }

    fn follow(&self, _: &Arc<Host>, _: &Pipeline, _: Launch, _: &Arc<Run>) -> Result<Finished> {
        Err(Error::unsupported("a stream"))
    }
}

impl Reporter for Alone {
    fn line(&self, _: LogLevel, _: &str) {}

    fn problem(&self, _: &Error) {}
}

/// None of these transforms touches a file or a server.
static HOST: LazyLock<Arc<Host>> = LazyLock::new(|| {
    let plugins =
        [penstock_transforms_fields::transforms(), penstock_transforms_formula::transforms()];
    let (registry, alone) =
        (Registry::new(plugins.into_iter().flatten().collect()), Arc::new(Alone));
    Host::new(
        Project::open(&ProjectOptions::default()).unwrap(),
        registry,
        alone.clone(),
        alone.clone(),
        alone,
    )
});

fn plan_of(text: &str, purpose: Purpose) -> Option<Plan> {
    let file = PipelineFile::parse(text, Path::new("main.hpl")).inspect_err(expect_refusal).ok()?;
    let pipeline = Pipeline::new(Arc::new(file), &HOST.registry);
    let plan = Plan::new(&HOST, &pipeline, Launch { purpose, ..Launch::default() })
        .inspect_err(expect_refusal)
        .ok()?;
    plan.problems.iter().for_each(expect_refusal);
    Some(plan)
}

pub fn plan(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    plan_of(&text, Purpose::Check);
    WorkflowFile::parse(&text, Path::new("main.hwf")).err().iter().for_each(expect_refusal);
    if let Ok(mut root) = Element::parse(&text, "main.hpl") {
        assert!(text.contains(&root.to_xml()), "what is not edited stays as it was");
        root.set("info/name", "<a> & b");
        assert_eq!(
            Element::parse(&root.to_xml(), "main.hpl").unwrap().text("info/name"),
            Some("<a> & b")
        );
    }
}

/// The first byte chooses the language and the result's type.
pub fn evaluate(input: &[u8]) {
    let [choice, formula @ ..] = input else { return };
    let plugin = ["Formula", "Janino"][usize::from(choice & 1)];
    let kind = FIELDS[usize::from(choice >> 1) % FIELDS.len()].1;
    let formula = Element::leaf("formula_string", String::from_utf8_lossy(formula)).to_xml();
    let formula = match plugin {
        "Janino" => format!(
            "<formula><field_name>f</field_name>{formula}<value_type>{kind}</value_type></formula>"
        ),
        _ => format!(
            "<formulas><formula><field_name>f</field_name>{}<value_type>{kind}</value_type></formula></formulas>",
            formula.replace("formula_string>", "formula>")
        ),
    };
    let fields = FIELDS
        .map(|(name, kind, _)| format!("<field><name>{name}</name><type>{kind}</type></field>"))
        .concat();
    let line = |row: usize| {
        format!(
            "<line>{}</line>",
            FIELDS.map(|own| format!("<item>{}</item>", own.2[row])).concat()
        )
    };
    let text = format!(
        "<pipeline><order><hop><from>a</from><to>b</to><enabled>Y</enabled></hop></order>\
         <transform><name>a</name><type>DataGrid</type><fields>{fields}</fields><data>{}</data></transform>\
         <transform><name>b</name><type>{plugin}</type>{formula}</transform></pipeline>",
        [0, 1, 2].map(line).concat()
    );
    let run = Run::new(Resources::new(1, 1 << 28, Arc::new(Alone)), LogLevel::Nothing);
    plan_of(&text, Purpose::Run)
        .and_then(|plan| plan.run(&run).error)
        .iter()
        .for_each(expect_refusal);
}
