//! The commands that talk to a server.

mod client;
mod conf;
mod definitions;
mod deploy;
mod jobs;
mod printer;
mod settings;
mod system;
mod versions;
mod zip_folder;

use clap::{Args, Subcommand};
use penstock_core::Result;

use self::client::{Client, ConnectionFlags};
use crate::exit::Exit;

#[derive(Subcommand)]
pub enum RemoteCommand {
    /// Send a project to the server, and schedule it
    Deploy(Action<deploy::Deploy>),
    /// On the server: ZIPs of projects
    Package(Group<definitions::PackageVerb>),
    /// On the server: templates, whose versions name a package's entry file
    Template(Group<definitions::TemplateVerb>),
    /// On the server: pipelines
    Pipeline(Group<definitions::PipelineVerb>),
    /// On the server: a pipeline's versions, and operations on them
    Version(Group<versions::VersionVerb>),
    /// On the server: jobs and their logs
    Job(Group<jobs::JobVerb>),
    /// On the server: who asked for what
    Operation(Group<jobs::OperationVerb>),
    /// On the server: catalogs and their versions
    Catalog(Group<system::CatalogVerb>),
    /// On the server: tokens
    Token(Group<system::TokenVerb>),
    /// Show the server's events
    Events(Action<jobs::Events>),
    /// Show CPU time and rows, by billing tag and month
    Usage(Action<system::Usage>),
    /// Save the running server's database and packages
    Backup(Action<system::Backup>),
}

trait Verb {
    fn execute(self, client: &Client) -> Result<Exit>;
}

#[derive(Args)]
pub struct Group<V: Subcommand> {
    #[command(subcommand)]
    verb: V,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Args)]
pub struct Action<V: Args> {
    #[command(flatten)]
    verb: V,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl RemoteCommand {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Deploy(own) => own.verb.execute(&own.connection.connect()?),
            Self::Package(own) => own.verb.execute(&own.connection.connect()?),
            Self::Template(own) => own.verb.execute(&own.connection.connect()?),
            Self::Pipeline(own) => own.verb.execute(&own.connection.connect()?),
            Self::Version(own) => own.verb.execute(&own.connection.connect()?),
            Self::Job(own) => own.verb.execute(&own.connection.connect()?),
            Self::Operation(own) => own.verb.execute(&own.connection.connect()?),
            Self::Catalog(own) => own.verb.execute(&own.connection.connect()?),
            Self::Token(own) => own.verb.execute(&own.connection.connect()?),
            Self::Events(own) => own.verb.execute(&own.connection.connect()?),
            Self::Usage(own) => own.verb.execute(&own.connection.connect()?),
            Self::Backup(own) => own.verb.execute(&own.connection.connect()?),
        }
    }
}
