//! `check`, for each file of a folder that may hold several projects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Error, Result};
use penstock_hop_pipeline::Host;
use penstock_sql_pipelines::{Selection, spec_around};
use penstock_studio::FileKind;
use penstock_studio::answers::{Checks, FileCheck};

use super::tests::tests_by_pipeline;
use super::{Task, problems, within_project};
use crate::commands::check::check_hop_files;
use crate::placement::AsConfigured;
use crate::session;

fn failed(error: &Error) -> FileCheck {
    FileCheck { problems: problems([error]), tests: Vec::new() }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Task {
    pub(super) fn check(&self, paths: &[PathBuf]) -> Checks {
        let mut checks = Checks::new();
        let mut hosts: BTreeMap<Option<&Path>, Result<Arc<Host>>> = BTreeMap::new();
        let mut projects: BTreeMap<PathBuf, (Arc<Host>, Vec<PathBuf>)> = BTreeMap::new();
        for path in paths {
            let open =
                || session::open_host(&self.flags.project, Some(path), Arc::new(AsConfigured));
            match FileKind::of(path) {
                Some(FileKind::Spec) => drop(checks.insert(key(path), self.check_spec(path))),
                Some(FileKind::Sql) | None => {}
                _ => match hosts.entry(path.parent()).or_insert_with(open) {
                    Ok(host) => {
                        let project = projects.entry(host.project.home().to_owned());
                        project.or_insert_with(|| (host.clone(), Vec::new())).1.push(path.clone());
                    }
                    Err(error) => drop(checks.insert(key(path), failed(error))),
                },
            }
        }
        for (host, paths) in projects.into_values() {
            let mut tests = tests_by_pipeline(&host);
            match check_hop_files(&host, &self.flags.project, paths.clone()) {
                Ok(reports) => checks.extend(reports.iter().map(|report| {
                    let tests = tests.remove(&key(&report.path)).unwrap_or_default();
                    (key(&report.path), FileCheck { problems: problems(&report.problems), tests })
                })),
                Err(error) => checks.extend(paths.iter().map(|path| (key(path), failed(&error)))),
            }
        }
        for path in paths.iter().filter(|own| FileKind::of(own) == Some(FileKind::Sql)) {
            let spec = spec_around(path).ok().flatten().and_then(|own| within_project(&own));
            let Some(whole) = spec.and_then(|spec| checks.get(&spec)) else { continue };
            let mut problems = whole.problems.clone();
            problems.retain(|own| own.position.as_ref().is_some_and(|at| at.file == key(path)));
            checks.insert(key(path), FileCheck { problems, tests: Vec::new() });
        }
        checks
    }

    fn check_spec(&self, spec: &Path) -> FileCheck {
        match self.sql_project(spec).and_then(|project| project.graph(&Selection::default())) {
            Ok(graph) => FileCheck { problems: problems(&graph.problems), tests: Vec::new() },
            Err(error) => failed(&error),
        }
    }
}
