//! A pipeline's unit tests, with the rows that differ.

use std::collections::BTreeMap;
use std::time::Instant;

use penstock_core::Result;
use penstock_hop_pipeline::Host;
use penstock_hop_testing::{Differences, UnitTest};
use penstock_studio::answers::{Comparison, RowDifference, Verdict};

use super::{Task, problems, within_project};
use crate::commands::test::prepare;
use crate::placement::Placement;
use crate::session;

/// The names of the project's tests, by the console's name for their pipeline.
pub fn tests_by_pipeline(host: &Host) -> BTreeMap<String, Vec<String>> {
    let (project, mut tests) = (&host.project, BTreeMap::<_, Vec<_>>::new());
    for name in UnitTest::names(project) {
        let test = UnitTest::load(project, &name);
        let path = test.and_then(|own| own.pipeline_path(project, project.variables()));
        if let Some(path) = path.ok().and_then(|own| within_project(&own)) {
            tests.entry(path).or_default().push(name);
        }
    }
    tests
}

impl Task {
    pub(super) fn test(&self) -> Result<Vec<Verdict>> {
        let host = self.host(Placement::new(&self.flags.engine))?;
        let names = tests_by_pipeline(&host).remove(&*self.question.path.to_string_lossy());
        let launch = self.hop_options()?.launch(&host, &[]);
        let (run, _) = session::start_run(&self.flags.engine)?;
        let verdict = |name: String| {
            let started = Instant::now();
            let (errors, differences) = match prepare(&host, &name, launch.clone(), false) {
                Ok(test) => test.run_and_compare(&run.child(None)?),
                Err(refusals) => (refusals, Vec::new()),
            };
            let comparisons = differences.into_iter().map(comparison).collect();
            let seconds = started.elapsed().as_secs_f64();
            Ok(Verdict { name, problems: problems(&errors), comparisons, seconds })
        };
        names.into_iter().flatten().map(verdict).collect()
    }
}

fn comparison(found: Differences) -> Comparison {
    let Differences { transform, data_set, fields, expected_rows, actual_rows, rows } = found;
    let differences = rows.into_iter().map(|own| RowDifference {
        number: own.index + 1,
        expected: own.expected,
        actual: own.actual,
        unequal: own.unequal,
    });
    let differences = differences.collect();
    Comparison { transform, data_set, fields, expected_rows, actual_rows, differences }
}
