//! A pipeline unit test: how it rewrites its pipeline, and running it.

use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::{Error, Result, Run, Task, quoted};
use penstock_hop_model::{PipelineFile, Project, Variables, activate_parameters, local_path};
use penstock_hop_pipeline::{Host, Launch, Override, Pipeline, Plan, PlanContext, Step};
use serde::Deserialize;

use crate::Differences;
use crate::golden::{Expectation, Golden};
use crate::location::Location;

const KIND: &str = "unit-test";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UnitTest {
    #[serde(skip)]
    pub name: String,
    pipeline_filename: String,
    #[serde(rename = "basePath")]
    base_path: String,
    input_data_sets: Vec<Location>,
    golden_data_sets: Vec<Location>,
    #[serde(rename = "trans_test_tweaks")]
    tweaks: Vec<Tweak>,
    database_replacements: Vec<DatabaseReplacement>,
    #[serde(rename = "variableValues")]
    variables: Vec<Variable>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tweak {
    tweak: TweakKind,
    transform_name: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum TweakKind {
    #[default]
    None,
    BypassTransform,
    RemoveTransform,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DatabaseReplacement {
    original_connection: String,
    replacement_connection: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Variable {
    key: String,
    value: String,
}

/// A test that is ready to run.
pub struct TestPlan {
    pub plan: Plan,
    expectations: Vec<Expectation>,
}

impl UnitTest {
    /// Those of all the project's tests, sorted.
    pub fn names(project: &Project) -> Vec<String> {
        project.metadata_names(KIND)
    }

    pub fn load(project: &Project, name: &str) -> Result<Self> {
        let test: Self = project.required_metadata(KIND, name)?;
        Ok(Self { name: name.to_owned(), ..test })
    }

    /// Plans the pipeline with the data sets in place. Its parameters are activated here.
    pub fn plan(&self, host: &Arc<Host>, mut launch: Launch) -> Result<TestPlan> {
        let file = host.project.pipeline(&self.pipeline_path(&host.project, &launch.variables)?)?;
        activate_parameters(&file.parameters, &[], &mut launch.variables);
        for Variable { key, value } in self.variables.iter().filter(|v| !v.key.is_empty()) {
            let [key, value] = [key, value].map(|text| launch.variables.resolve(text));
            launch.variables.set(key, value);
        }
        if launch.run_configuration.is_none() {
            launch.run_configuration = local_run_configuration(&host.project);
        }

        let file = Arc::new(self.rewritten(&file, &launch.variables));
        let golden = |location: &Location| {
            let transform = file.transform(&location.transform_name)?;
            Some(Golden::new(location.clone(), transform.position.clone()))
        };
        let goldens: Vec<_> = self.golden_data_sets.iter().filter_map(golden).collect();
        launch.unit_test = Some(self.name.clone());
        launch.replacements = self.stand_ins();
        launch.replacements.extend(goldens.iter().map(Golden::replacement));

        let mut plan = Plan::new(host, &Pipeline::new(file.clone(), &host.registry), launch)?;
        let skipped = self.golden_data_sets.iter().map(|location| &location.transform_name);
        plan.problems.extend(skipped.filter(|name| file.transform(name).is_none()).map(|name| {
            let (test, file) = (quoted(&self.name), &file.file);
            Error::warning(format!(
                "the test {test} has golden data for {name:?}, which is not in {file}"
            ))
            .hint("nothing is compared with that data; point it at another transform")
        }));
        let expectations = goldens.into_iter().map(|golden| golden.expect(&plan.execution));
        Ok(TestPlan { expectations: expectations.collect::<Result<_>>()?, plan })
    }

    pub fn pipeline_path(&self, project: &Project, variables: &Variables) -> Result<PathBuf> {
        let name = variables.resolve(&self.pipeline_filename);
        if name.is_empty() {
            return Err(Error::invalid(format!(
                "the test {} names no pipeline",
                quoted(&self.name)
            )));
        }
        if name.starts_with('/') || name.starts_with("file:") {
            return local_path(&name);
        }
        let bases = [Some(self.base_path.as_str()), variables.get("HOP_UNIT_TESTS_FOLDER")];
        let base = match bases.into_iter().flatten().find(|base| !base.is_empty()) {
            Some(base) => variables.resolve(base),
            None => project.home().to_string_lossy().into_owned(),
        };
        local_path(&format!("{base}/{name}"))
    }

    /// Without the removed transforms, and with the other connections.
    fn rewritten(&self, original: &PipelineFile, variables: &Variables) -> PipelineFile {
        let mut file = original.clone();
        for removed in
            self.tweaked(TweakKind::RemoveTransform).filter_map(|name| original.transform(name))
        {
            file.transforms.retain(|transform| transform.name != removed.name);
            file.hops.retain(|hop| hop.from != removed.name && hop.to != removed.name);
        }
        for transform in &mut file.transforms {
            let Some(used) = transform.element.text("connection") else { continue };
            let used = variables.resolve(used);
            let mut replacements = self.database_replacements.iter();
            if let Some(swap) =
                replacements.find(|swap| variables.resolve(&swap.original_connection) == used)
            {
                transform.element.set("connection", &swap.replacement_connection);
            }
        }
        file
    }

    /// The replacements of bypassed transforms, and of those that an input data set feeds.
    fn stand_ins(&self) -> Vec<(String, Override)> {
        let dummy: Override =
            Arc::new(|cx: &PlanContext| Ok(Step::new(cx.input().clone(), Task::identity())));
        let bypassed =
            self.tweaked(TweakKind::BypassTransform).map(|name| (name.to_owned(), dummy.clone()));
        let inputs = self.input_data_sets.iter().cloned().map(|location| {
            let name = location.transform_name.clone();
            (name, Arc::new(move |cx: &PlanContext| location.plan_input(cx)) as Override)
        });
        bypassed.chain(inputs).collect()
    }

    fn tweaked(&self, kind: TweakKind) -> impl Iterator<Item = &str> {
        let tweaks = self.tweaks.iter().filter(move |tweak| tweak.tweak == kind);
        tweaks.map(|tweak| tweak.transform_name.as_str())
    }
}

impl TestPlan {
    /// Runs the test as `run`, which must be its alone. Returns why it failed, not yet reported.
    pub fn run(self, run: &Arc<Run>) -> Vec<Error> {
        match self.plan.run(run).error {
            Some(error) => vec![error],
            None => self.expectations.iter().flat_map(Expectation::differences).collect(),
        }
    }

    /// As [`run`](Self::run), and also gives the rows of each data set that could be compared.
    pub fn run_and_compare(self, run: &Arc<Run>) -> (Vec<Error>, Vec<Differences>) {
        if let Some(error) = self.plan.run(run).error {
            return (vec![error], Vec::new());
        }
        let all = || self.expectations.iter();
        (
            all().flat_map(Expectation::differences).collect(),
            all().flat_map(Expectation::side_by_side).collect(),
        )
    }
}

/// A test runs on the local engine, even where the project's default is another. `None` is the default.
fn local_run_configuration(project: &Project) -> Option<String> {
    let is_local = |name: Option<&str>| {
        project.pipeline_run_configuration(name).is_ok_and(|found| found.engine == "Local")
    };
    if is_local(None) {
        return None;
    }
    let stored = project.metadata_names("pipeline-run-configuration");
    // `local` needs no file.
    stored.into_iter().chain(["local".to_owned()]).find(|name| is_local(Some(name)))
}
