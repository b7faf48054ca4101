//! `penstock explain`

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use penstock_core::Result;
use penstock_engine::{explain_dot, explain_text};
use penstock_hop_pipeline::{Launch, Purpose};
use penstock_sql_pipelines::Graph;

use super::sql_project::{SqlFlags, hop_file};
use crate::exit::Exit;
use crate::options::ProjectFlags;
use crate::placement::Here;
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock explain shop
  penstock explain orders.hpl --format dot | dot -Tsvg > orders.svg")]
pub struct ExplainCommand {
    /// A SQL project or a pipeline [default: the SQL project around the current folder]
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
    /// For Graphviz
    Dot,
}

impl ExplainCommand {
    pub fn execute(self) -> Result<Exit> {
        let path = self.path.as_deref();
        if let Some(project) = self.sql.find(path, &self.project)? {
            return project.explain(match self.format {
                Format::Text => Graph::explain_text,
                Format::Dot => Graph::explain_dot,
            });
        }
        let adapt = |launch| Launch { purpose: Purpose::Check, ..launch };
        let plan = session::plan(&self.project, hop_file(path)?, Arc::new(Here), adapt)?;
        plan.problems.iter().for_each(terminal::say);
        terminal::print(&match self.format {
            Format::Text => explain_text(&plan.dataflow),
            Format::Dot => explain_dot(&plan.dataflow),
        })?;
        Ok(Exit::Success)
    }
}
