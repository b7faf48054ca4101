//! What the commands do for a SQL project.

mod refresh;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use penstock_core::{Error, Result, Run};
use penstock_engine::Embedded;
use penstock_sql_pipelines::{Graph, Project, Selection, spec_around};
use penstock_sql_plan::{Plan, on_deep_stack};
use penstock_sql_syntax::ast::{Statement, StatementKind};
use penstock_warehouse::{Session, Warehouse};

pub use self::refresh::RefreshFlags;
use super::sql::printer::{self, Format};
use crate::exit::Exit;
use crate::options::{EngineFlags, ProjectFlags};
use crate::{session, terminal};

#[derive(Args)]
#[command(next_help_heading = "SQL project")]
pub struct SqlFlags {
    /// The project's spark-pipeline.yml [default: the one at or above PATH]
    #[arg(long, value_name = "FILE", conflicts_with = "path")]
    spec: Option<PathBuf>,
    /// The folder of the databases [default: $PENSTOCK_WAREHOUSE, or `warehouse` in the project]
    #[arg(long, value_name = "FOLDER")]
    warehouse: Option<PathBuf>,
}

pub struct SqlProject {
    pub project: Arc<Project>,
    pub warehouse: Warehouse,
}

impl SqlFlags {
    /// The spec that `--spec` names, or that of the SQL project that `path` is part of.
    pub fn spec(&self, path: Option<&Path>) -> Result<Option<PathBuf>> {
        let path = path.unwrap_or(Path::new("."));
        let spec = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            _ if self.spec.is_some() => self.spec.clone(),
            Some("sql") => Some(spec_around(path)?.ok_or_else(|| no_project(Some(path)))?),
            _ if path.is_dir() => spec_around(path)?,
            Some("yml" | "yaml") => Some(path.to_owned()),
            _ => None,
        };
        match (&spec, &self.warehouse) {
            (None, Some(_)) => Err(no_project(Some(path)).context("--warehouse")),
            _ => Ok(spec),
        }
    }

    pub fn names_spec(&self) -> bool {
        self.spec.is_some()
    }

    pub fn open(&self, spec: &Path) -> Result<SqlProject> {
        let project = on_deep_stack(|| Project::open(spec))?;
        let warehouse = Warehouse::locate(self.warehouse.as_deref(), &project.spec.home)?;
        Ok(SqlProject { project, warehouse })
    }

    /// `None` if `path` is for Hop.
    pub fn find(&self, path: Option<&Path>, hop: &ProjectFlags) -> Result<Option<SqlProject>> {
        let Some(spec) = self.spec(path)? else { return Ok(None) };
        if hop.are_given() {
            let error = Error::invalid("-j, -e, -r, -p and -s are for Hop's files, not for SQL");
            return Err(error.hint("a SQL project takes values from `configuration` in its spec"));
        }
        self.open(&spec).map(Some)
    }
}

/// For a `path` that is part of no SQL project.
pub fn hop_file(path: Option<&Path>) -> Result<&Path> {
    path.filter(|path| !path.is_dir()).ok_or_else(|| no_project(path))
}

fn no_project(path: Option<&Path>) -> Error {
    let place = path.map_or("the current folder".into(), Path::to_string_lossy);
    Error::invalid(format!("there is no spark-pipeline.yml at or above {place}"))
        .condition("PIPELINE_SPEC_FILE_NOT_FOUND")
        .hint("name a SQL project, a .hpl or a .hwf file; `penstock init` starts a project")
}

impl SqlProject {
    /// With every problem that can be known before a run.
    pub fn graph(&self, selection: &Selection) -> Result<Graph> {
        let mut graph = self.resolve(selection)?;
        graph.check_streams();
        Ok(graph)
    }

    fn resolve(&self, selection: &Selection) -> Result<Graph> {
        Graph::resolve(&self.project, &self.warehouse, &Arc::new(session::functions()), selection)
    }

    /// Shows the problems. `None` if they keep it from running.
    fn sound_graph(&self) -> Result<Option<Graph>> {
        let graph = self.graph(&Selection::default())?;
        graph.problems.iter().for_each(terminal::say);
        Ok(graph.can_run().then_some(graph))
    }

    pub fn explain(&self, show: fn(&Graph) -> Result<String>) -> Result<Exit> {
        let Some(graph) = self.sound_graph()? else { return Ok(Exit::Refused) };
        terminal::print(&on_deep_stack(|| show(&graph))?).map(|()| Exit::Success)
    }

    pub fn preview(
        &self,
        dataset: &str,
        rows: u64,
        format: Format,
        engine: &EngineFlags,
    ) -> Result<Exit> {
        let Some(graph) = self.sound_graph()? else { return Ok(Exit::Refused) };
        let (run, _) = session::start_run(engine)?;
        on_deep_stack(|| {
            let plan =
                Plan::Limit { input: graph.preview(dataset)?.into(), offset: 0, count: Some(rows) };
            let session = self.session(dataset, run)?;
            let failure = printer::print(&session, Some(plan), format).err();
            Ok(failure.inspect(terminal::say).as_ref().map_or(Exit::Success, Exit::after))
        })
    }

    /// For reading a preview of `dataset`.
    pub fn session(&self, dataset: &str, run: Arc<Run>) -> Result<Session> {
        let (warehouse, functions) = (self.warehouse.clone(), session::functions());
        let mut session = Session::new(warehouse, functions, Arc::new(Embedded), run);
        // Times are shown in the project's zone.
        let position = self.project.datasets[self.project.index_of(dataset)?].position.clone();
        for (key, value) in self.project.spec.configuration.clone() {
            let kind = StatementKind::Set { key: Some(key), value: Some(value) };
            session.execute(&Statement { kind, text: "".into(), position: position.clone() })?;
        }
        Ok(session)
    }
}

#[derive(Args)]
#[command(after_help = "Example:
  penstock dry-run --spec shop/spark-pipeline.yml")]
pub struct DryRunCommand {
    /// A SQL project [default: the one around the current folder]
    path: Option<PathBuf>,
    #[command(flatten)]
    sql: SqlFlags,
}

impl DryRunCommand {
    pub fn execute(self) -> Result<Exit> {
        let path = self.path.as_deref();
        let project = self.sql.open(&self.sql.spec(path)?.ok_or_else(|| no_project(path))?)?;
        if project.sound_graph()?.is_none() {
            return Ok(Exit::Refused);
        }
        terminal::say(&format!("{} can run", project.project.spec.name));
        Ok(Exit::Success)
    }
}
