//! The Run pipeline unit tests action.

use penstock_core::{Code, Error, LogLevel, Result, quoted};
use penstock_hop_pipeline::{Launch, Outcome, Purpose};
use penstock_hop_workflow::{Action, ActionContext, InspectContext};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::UnitTest;

/// Runs pipeline unit tests, and succeeds if all of them pass. A test that fails does not keep the
/// others from running. Their pipelines get the result rows and files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunPipelineTests {
    /// The tests, in the order in which they run.
    #[serde(rename = "test_names/test_name")]
    tests: Vec<TestName>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct TestName {
    /// The test's name in the project's metadata.
    name: String,
}

impl Action for RunPipelineTests {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        for TestName { name } in &self.tests {
            let launch = Launch { purpose: Purpose::Check, ..Launch::new(cx.variables.clone()) };
            match UnitTest::load(&cx.host.project, name).and_then(|t| t.plan(cx.host, launch)) {
                Ok(test) => {
                    test.plan.problems.into_iter().for_each(|problem| cx.report(problem));
                    test.plan.calls.into_iter().for_each(|call| cx.call(call.path, call.variables));
                }
                Err(error) => cx.report(error),
            }
        }
        Ok(())
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let mut failed = Vec::new();
        for TestName { name } in &self.tests {
            let problems = cx.in_child(None, |run| {
                let launch = Launch {
                    previous: outcome.clone(),
                    parent: Some(cx.scope.clone()),
                    ..Launch::new(cx.variables.clone()).with_globals(run)
                };
                let test = UnitTest::load(&cx.host.project, name);
                let test = test.and_then(|test| test.plan(cx.host, launch));
                Ok(test.map_or_else(|error| vec![error], |test| test.run(run)))
            })?;
            if problems.is_empty() {
                cx.log(LogLevel::Basic, &format!("Unit test '{name}' passed"));
            } else {
                failed.push(quoted(name));
            }
            for problem in problems {
                match problem.code {
                    Code::Unsupported | Code::Cancelled => return Err(problem),
                    _ => cx.report(problem),
                }
            }
        }
        match failed.as_slice() {
            [] => Ok(true),
            [only] => Err(Error::failed(format!("the unit test {only} failed"))),
            all => Err(Error::failed(format!("the unit tests {} failed", all.join(", ")))),
        }
    }
}
