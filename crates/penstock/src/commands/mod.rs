//! One module for each command.

pub mod check;
mod completions;
mod describe;
mod explain;
mod init;
mod job_server;
pub mod preview;
mod run;
mod serve;
pub mod sql;
pub mod sql_project;
mod task;
pub mod test;
mod ui;
pub mod worker;

use clap::Subcommand;
use penstock_core::Result;

use crate::exit::Exit;

#[derive(Subcommand)]
pub enum Command {
    /// Run a SQL project, a pipeline (.hpl) or a workflow (.hwf)
    Run(run::RunCommand),
    /// List every problem in a file or a project, and write nothing
    Check(check::CheckCommand),
    /// List every problem in a SQL project, as `spark-pipelines` spells it
    DryRun(sql_project::DryRunCommand),
    /// Run a project's pipeline unit tests
    Test(test::TestCommand),
    /// Print the first rows at a transform or a dataset, and write nothing
    Preview(preview::PreviewCommand),
    /// Show a SQL project's graph, or how a pipeline is cut into stages
    Explain(explain::ExplainCommand),
    /// Run Spark SQL on the warehouse, and print the last result
    Sql(sql::SqlCommand),
    /// Show the settings of a transform or an action, or list the SQL functions
    Describe(describe::DescribeCommand),
    /// Write a starter project
    Init(init::InitCommand),
    /// Open a project in the console, to draw, preview and run it
    Ui(ui::UiCommand),
    /// Keep a Flink or Spark job server up, for `--runner beam`
    JobServer(job_server::JobServerCommand),
    /// Run tasks for the Beam runners on this machine
    Worker(worker::WorkerCommand),
    /// Run the control plane, which keeps and schedules deployed pipelines
    Serve(serve::ServeCommand),
    /// Fill a new data folder from a backup
    Restore(serve::RestoreCommand),
    #[command(flatten)]
    Remote(crate::remote::RemoteCommand),
    /// Print the script with which a shell completes penstock's commands and flags
    Completions(completions::CompletionsCommand),
    #[command(name = penstock_control::protocol::JOB_COMMAND, hide = true)]
    RunJob(crate::job::JobCommand),
    #[command(name = penstock_control::protocol::INSPECT_COMMAND, hide = true)]
    InspectEntry,
    #[command(name = penstock_control::protocol::TABLE_COMMAND, hide = true)]
    ReadTable,
    #[command(name = penstock_studio::protocol::TASK_COMMAND, hide = true)]
    StudioTask(crate::studio::TaskCommand),
    #[command(hide = true)]
    Openapi(serve::OpenapiCommand),
    #[command(name = penstock_cluster::TASK_COMMAND, hide = true)]
    Task,
}

impl Command {
    /// An error means that nothing ran.
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Check(command) => command.execute(),
            Self::DryRun(command) => command.execute(),
            Self::Test(command) => command.execute(),
            Self::Preview(command) => command.execute(),
            Self::Explain(command) => command.execute(),
            Self::Sql(command) => command.execute(),
            Self::Describe(command) => command.execute(),
            Self::Init(command) => command.execute(),
            Self::Ui(command) => command.execute(),
            Self::JobServer(command) => command.execute(),
            Self::Worker(command) => command.execute(),
            Self::Task => task::execute(),
            Self::Serve(command) => command.execute(),
            Self::Restore(command) => command.execute(),
            Self::Remote(command) => command.execute(),
            Self::Completions(command) => command.execute(),
            Self::RunJob(command) => command.execute(),
            Self::InspectEntry => crate::job::inspect(),
            Self::ReadTable => crate::studio::rows::look_at_table(),
            Self::StudioTask(command) => command.execute(),
            Self::Openapi(command) => command.execute(),
        }
    }
}
