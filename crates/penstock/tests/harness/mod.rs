//! Turns `.cases` files into tests.

mod compare;
mod format;
mod run;
mod server;
mod shorthand;
mod text;
mod update;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

use update::Updates;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FOLDER: &str = "tests/cases";

pub fn main() -> ExitCode {
    let updates = std::env::var_os("UPDATE_CASES").map(|_| Arc::new(Updates::default()));
    let files = WalkDir::new(FOLDER).sort_by_file_name().into_iter().flatten();
    let trials = files
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "cases"))
        .flat_map(|file| trials(file.path(), updates.as_ref()))
        .collect();
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    if let Some(Err(error)) = updates.map(|updates| updates.save()) {
        eprintln!("cannot update the cases: {error}");
        return ExitCode::FAILURE;
    }
    conclusion.exit_code()
}

/// A file that cannot be read gives one failing test, so that the others still run.
fn trials(path: &Path, updates: Option<&Arc<Updates>>) -> Vec<Trial> {
    let group = path.strip_prefix(FOLDER).unwrap_or(path).with_extension("").display().to_string();
    let cases = match format::read(path) {
        Ok(cases) => cases,
        Err(error) => return vec![Trial::test(group, move || Err(error.into()))],
    };
    let trial = |case: format::Case| {
        let updates = updates.cloned();
        Trial::test(format!("{group}: {}", case.name), move || {
            Ok(run::run(&case, updates.as_deref())?)
        })
    };
    cases.into_iter().map(trial).collect()
}
