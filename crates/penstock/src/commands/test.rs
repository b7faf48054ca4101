//! `penstock test`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use penstock_core::{Code, Error, Result, Run};
use penstock_hop_pipeline::{Host, Launch, survey_calls};
use penstock_hop_testing::{TestPlan, UnitTest};

use crate::exit::Exit;
use crate::options::{EngineFlags, ProjectFlags};
use crate::placement::Placement;
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock test
  penstock test -e dev 'orders UNIT' --junit results.xml")]
pub struct TestCommand {
    /// Tests in the project's metadata/unit-test folder [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

struct Verdict {
    name: String,
    exit: Exit,
    problems: Vec<Error>,
    elapsed: Duration,
}

impl TestCommand {
    pub fn execute(self) -> Result<Exit> {
        let host = session::open_host(&self.project, None, Placement::new(&self.engine))?;
        let names = self.chosen(&host)?;
        let launch = session::launch(&host, &self.project, &[])?;
        let (run, _) = session::start_run(&self.engine)?;
        let mut verdicts = Vec::new();
        for name in names {
            let started = Instant::now();
            let (exit, problems) =
                match prepare(&host, &name, launch.clone(), self.project.allow_unsupported) {
                    Ok(test) => attempt(test, &run.child(None)?),
                    Err(refusals) => (Exit::Refused, refusals),
                };
            problems.iter().for_each(|problem| run.report(problem));
            let word = match exit {
                Exit::Success => "passed ",
                Exit::Failed => "FAILED ",
                Exit::Refused => "REFUSED",
                Exit::Interrupted => return Ok(exit),
            };
            terminal::print(&format!("{word} {name}\n"))?;
            verdicts.push(Verdict { name, exit, problems, elapsed: started.elapsed() });
        }
        if let Some(path) = &self.junit {
            std::fs::write(path, junit(&verdicts))
                .map_err(|cause| Error::io("write", path, cause))?;
        }
        let passed = count(&verdicts, Exit::Success);
        terminal::print(&format!("{passed} passed, {} failed\n", verdicts.len() - passed))?;
        let worst =
            [Exit::Failed, Exit::Refused].into_iter().find(|&exit| count(&verdicts, exit) > 0);
        Ok(worst.unwrap_or(Exit::Success))
    }

    fn chosen(&self, host: &Host) -> Result<Vec<String>> {
        for name in &self.names {
            UnitTest::load(&host.project, name)?;
        }
        let names =
            if self.names.is_empty() { UnitTest::names(&host.project) } else { self.names.clone() };
        if names.is_empty() {
            let error =
                Error::invalid(format!("{} has no unit tests", host.project.home().display()));
            return Err(
                error.hint("they are kept in metadata/unit-test; name another project with -j")
            );
        }
        Ok(names)
    }
}

pub fn prepare(
    host: &Arc<Host>,
    name: &str,
    launch: Launch,
    allows_unsupported: bool,
) -> Result<TestPlan, Vec<Error>> {
    let test = UnitTest::load(&host.project, name).and_then(|test| test.plan(host, launch));
    let test = test.map_err(|error| vec![error])?;
    let mut refusals: Vec<_> = test.plan.refusals().cloned().collect();
    if !allows_unsupported {
        let called = survey_calls(host, &test.plan.execution.file.path, test.plan.calls.clone());
        refusals.extend(called.into_iter().filter(|problem| problem.code == Code::Unsupported));
    }
    if refusals.is_empty() { Ok(test) } else { Err(refusals) }
}

fn attempt(test: TestPlan, run: &Arc<Run>) -> (Exit, Vec<Error>) {
    let problems = test.run(run);
    (problems.first().map_or(Exit::Success, Exit::after), problems)
}

fn count(verdicts: &[Verdict], exit: Exit) -> usize {
    verdicts.iter().filter(|verdict| verdict.exit == exit).count()
}

/// A test that was refused is an `error`, and one that ran and failed a `failure`.
fn junit(verdicts: &[Verdict]) -> String {
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuite name=\"penstock\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3}\">\n",
        verdicts.len(),
        count(verdicts, Exit::Failed),
        count(verdicts, Exit::Refused),
        verdicts.iter().map(|verdict| verdict.elapsed).sum::<Duration>().as_secs_f64(),
    );
    for Verdict { name, exit, problems, elapsed } in verdicts {
        let (name, seconds) = (escaped(name), elapsed.as_secs_f64());
        xml +=
            &format!("  <testcase classname=\"penstock\" name=\"{name}\" time=\"{seconds:.3}\">");
        if let Some(first) = problems.first() {
            let tag = if *exit == Exit::Refused { "error" } else { "failure" };
            let text = escaped(&Vec::from_iter(problems.iter().map(Error::to_string)).join("\n"));
            xml += &format!("<{tag} message=\"{}\">{text}</{tag}>", escaped(&first.message));
        }
        xml += "</testcase>\n";
    }
    xml + "</testsuite>\n"
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
