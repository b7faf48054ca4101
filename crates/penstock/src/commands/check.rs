//! `penstock check`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use penstock_core::{Code, Error, Result};
use penstock_hop_model::Variables;
use penstock_hop_pipeline::{Host, is_workflow, survey};
use penstock_sql_pipelines::Selection;
use penstock_transforms_compose::templates;
use serde::Serialize;
use walkdir::WalkDir;

use super::sql_project::SqlFlags;
use crate::exit::Exit;
use crate::options::ProjectFlags;
use crate::placement::AsConfigured;
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock check
  penstock check orders.hpl -e prod --format json")]
pub struct CheckCommand {
    /// A SQL project, a pipeline, a workflow, or a folder of them [default: the project]
    path: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    sql: SqlFlags,
    #[command(flatten)]
    project: ProjectFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    files: Vec<FileReport>,
}

#[derive(Serialize)]
pub struct FileReport {
    pub path: PathBuf,
    #[serde(skip)]
    noun: &'static str,
    /// A missing data file does not count against it: an earlier step may make the file.
    can_run: bool,
    /// Whether another of the files fills it in by injection. Only what is refused counts then.
    is_template: bool,
    pub problems: Vec<Error>,
}

impl CheckCommand {
    pub fn execute(self) -> Result<Exit> {
        let path = self.path.as_deref();
        let names_hop_project = path.is_none() && self.project.project.is_some();
        let spec = if names_hop_project { None } else { self.sql.spec(path)? };
        let folder = path.unwrap_or(Path::new("."));
        let is_sql_only = spec.is_some()
            && (self.sql.names_spec() || !folder.is_dir() || hop_files(folder).is_err());
        let mut files = if is_sql_only { Vec::new() } else { self.check_hop_files()? };
        files.extend(spec.map(|spec| self.check_sql_project(spec)));
        let is_clean = files.iter().flat_map(|file| &file.problems).all(Error::is_warning);
        match self.format {
            Format::Text => describe(&files),
            Format::Json => {
                let json = serde_json::to_string_pretty(&Report { version: 1, files });
                terminal::print(&(json.map_err(Error::internal)? + "\n"))
            }
        }?;
        Ok(if is_clean { Exit::Success } else { Exit::Refused })
    }

    fn check_sql_project(&self, path: PathBuf) -> FileReport {
        let graph = self.sql.open(&path).and_then(|project| project.graph(&Selection::default()));
        let problems = graph.map_or_else(|problem| vec![problem], |graph| graph.problems);
        let can_run = problems.iter().all(Error::is_warning);
        FileReport { path, noun: "SQL project", can_run, is_template: false, problems }
    }

    fn check_hop_files(&self) -> Result<Vec<FileReport>> {
        let host = session::open_host(&self.project, self.path.as_deref(), Arc::new(AsConfigured))?;
        let root = match &self.path {
            Some(path) => session::locate(&host, path)?,
            None => host.project.home().to_owned(),
        };
        check_hop_files(&host, &self.project, hop_files(&root)?)
    }
}

pub fn check_hop_files(
    host: &Arc<Host>,
    flags: &ProjectFlags,
    paths: Vec<PathBuf>,
) -> Result<Vec<FileReport>> {
    let parameters = flags.parameters()?;
    let launch = session::launch(host, flags, &[])?;
    let templates = templates_among(host, &paths, &launch.variables);
    let check = |path: PathBuf| {
        let mut problems = survey(host, &path, launch.clone(), &parameters);
        let is_template = path.canonicalize().is_ok_and(|path| templates.contains(&path));
        // Any other fault of a transform may be gone once its settings are injected.
        problems.retain(|p| !is_template || p.subject.is_none() || p.code == Code::Unsupported);
        let can_run = problems.iter().all(|p| p.is_warning() || p.code == Code::MissingFile);
        let noun = if is_workflow(&path) { "workflow" } else { "pipeline" };
        FileReport { path, noun, can_run, is_template, problems }
    };
    Ok(paths.into_iter().map(check).collect())
}

fn hop_files(root: &Path) -> Result<Vec<PathBuf>> {
    if root.is_file() {
        return Ok(vec![root.to_owned()]);
    }
    let is_pipeline = |path: &Path| path.extension().is_some_and(|e| e.eq_ignore_ascii_case("hpl"));
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.map_err(|cause| Error::io("list", root, cause.into()))?.into_path();
        files.extend((is_pipeline(&path) || is_workflow(&path)).then_some(path));
    }
    match files.is_empty() {
        true => Err(Error::invalid(format!("{} holds no .hpl or .hwf file", root.display()))),
        false => Ok(files),
    }
}

/// The canonical paths of the templates that the pipelines at `paths` fill in.
fn templates_among(host: &Host, paths: &[PathBuf], variables: &Variables) -> HashSet<PathBuf> {
    let pipelines = paths.iter().filter(|path| !is_workflow(path));
    let files = pipelines.filter_map(|path| host.project.pipeline(path).ok());
    let named = files.flat_map(|file| templates(&file, variables.clone()));
    named.filter_map(|path| path.canonicalize().ok()).collect()
}

fn describe(files: &[FileReport]) -> Result<()> {
    let mut problems: Vec<&Error> = files.iter().flat_map(|file| &file.problems).collect();
    // A file that others call shows its problems to each of them; say each once, most directly.
    let mut seen = HashSet::new();
    problems.sort_by_key(|problem| problem.callers.len());
    problems.retain(|p| seen.insert((p.position.as_ref().map(ToString::to_string), &p.message)));
    problems.iter().for_each(terminal::say);

    let warnings = problems.iter().filter(|problem| problem.is_warning()).count();
    let mut summary = Vec::new();
    for noun in ["pipeline", "workflow", "SQL project"] {
        let of_kind = || files.iter().filter(|file| file.noun == noun);
        let (total, can_run) = (of_kind().count(), of_kind().filter(|file| file.can_run).count());
        summary.extend((total > 0).then(|| format!("{can_run} of {}", counted(total, noun))));
    }
    let (errors, warnings) =
        (counted(problems.len() - warnings, "error"), counted(warnings, "warning"));
    terminal::print(&format!("{} can run; {errors}, {warnings}\n", summary.join(" and ")))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
