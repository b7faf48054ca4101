//! `penstock package`, `template` and `pipeline`

use std::fs::File;
use std::path::PathBuf;

use clap::Subcommand;
use penstock_control::{
    ClusterConfiguration, Mode, NewPipeline, NewTemplate, NewTemplateVersion, PipelinePatch,
    TemplatePatch,
};
use penstock_core::{Error, Result};
use reqwest::Method;
use uuid::Uuid;

use super::settings::ConfigurationFlags;
use super::zip_folder::zip_folder;
use super::{Client, Verb};
use crate::exit::Exit;

#[derive(Subcommand)]
pub enum PackageVerb {
    /// Upload a ZIP, or a folder as one
    Create {
        path: PathBuf,
    },
    List,
    Show {
        id: String,
    },
    Delete {
        id: String,
    },
}

impl Verb for PackageVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::Create { path } => {
                let unreadable = |cause| Error::io("read", &path, cause);
                let path = path.canonicalize().map_err(unreadable)?;
                let zip = if path.is_dir() {
                    zip_folder(&path, &[])?
                } else {
                    File::open(&path).map_err(unreadable)?
                };
                client.print(
                    &client.upload(&path.file_name().unwrap_or_default().to_string_lossy(), zip)?,
                )
            }
            Self::List => {
                let columns = [
                    ("id", "/id"),
                    ("file", "/fileName"),
                    ("bytes", "/size"),
                    ("created", "/createdAt"),
                ];
                client.show_all(&["packages"], &columns)
            }
            Self::Show { id } => client.show(&["packages", &id]),
            Self::Delete { id } => client.delete(&["packages", &id]),
        }
    }
}

#[derive(Subcommand)]
pub enum TemplateVerb {
    Create {
        name: String,
        #[arg(long, default_value = "")]
        description: String,
    },
    /// Add a version
    AddVersion {
        name: String,
        #[arg(long, value_name = "ID")]
        package: Uuid,
        /// A .hpl, a .hwf or a spark-pipeline.yml in the package
        #[arg(long, value_name = "FILE")]
        entry: String,
        #[arg(long)]
        stream: bool,
        #[arg(long, value_name = "ID,...", value_delimiter = ',')]
        inputs: Vec<String>,
        /// The fewest workers that it should get
        #[arg(long, value_name = "N")]
        min_workers: Option<u32>,
        /// The fewest units that each worker should get
        #[arg(long, value_name = "N")]
        min_worker_units: Option<u32>,
        #[command(flatten)]
        defaults: ConfigurationFlags,
    },
    /// List the templates, or the versions of one
    List { name: Option<String> },
    /// Show a template, or a version of it
    Show { name: String, version: Option<String> },
    Update {
        name: String,
        #[arg(long)]
        description: String,
    },
    /// Delete a template, or a version of it
    Delete { name: String, version: Option<String> },
}

fn template_path<'a>(name: &'a str, version: Option<&'a str>) -> Vec<&'a str> {
    ["templates", name]
        .into_iter()
        .chain(version.into_iter().flat_map(|own| ["versions", own]))
        .collect()
}

impl Verb for TemplateVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::Create { name, description } => {
                client.create(&["templates"], &NewTemplate { name, description })
            }
            Self::AddVersion {
                name,
                package,
                entry,
                stream,
                inputs,
                min_workers,
                min_worker_units,
                defaults,
            } => {
                let minimum = min_workers.or(min_worker_units).map(|_| ClusterConfiguration {
                    workers: min_workers.unwrap_or(1),
                    worker_units: min_worker_units.unwrap_or(1),
                    ..ClusterConfiguration::default()
                });
                let settings = NewTemplateVersion {
                    package_id: package,
                    entry,
                    mode: if stream { Mode::Stream } else { Mode::Batch },
                    input_ids: inputs.into_iter().collect(),
                    default_runtime_configuration: defaults.over("")?,
                    minimum_cluster: minimum,
                };
                client.create(&["templates", &name, "versions"], &settings)
            }
            Self::List { name: None } => client
                .show_all(&["templates"], &[("name", "/name"), ("description", "/description")]),
            Self::List { name: Some(name) } => {
                let columns = [
                    ("version", "/number"),
                    ("id", "/id"),
                    ("entry", "/settings/entry"),
                    ("mode", "/settings/mode"),
                    ("inputs", "/settings/inputIds"),
                    ("created", "/createdAt"),
                ];
                client.show_all(&["templates", &name, "versions"], &columns)
            }
            Self::Show { name, version } => client.show(&template_path(&name, version.as_deref())),
            Self::Update { name, description } => client.print(&client.write(
                Method::PATCH,
                &["templates", &name],
                &TemplatePatch { description },
            )?),
            Self::Delete { name, version } => {
                client.delete(&template_path(&name, version.as_deref()))
            }
        }
    }
}

#[derive(Subcommand)]
pub enum PipelineVerb {
    Create {
        name: String,
        #[arg(long)]
        description: Option<String>,
        #[arg(long)]
        contact: Option<String>,
    },
    /// List the pipelines, each with its state and the scheduler's latest decision
    List,
    Show {
        name: String,
    },
    Update {
        name: String,
        #[arg(long)]
        description: Option<String>,
        #[arg(long)]
        contact: Option<String>,
    },
    /// Delete a pipeline with its versions and jobs. Its catalog stays
    Delete {
        name: String,
    },
}

impl Verb for PipelineVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::Create { name, description, contact } => {
                client.create(&["pipelines"], &NewPipeline { name, description, contact })
            }
            Self::List => {
                let columns = [
                    ("name", "/name"),
                    ("version", "/currentVersion/number"),
                    ("state", "/currentVersion/state"),
                    ("last job", "/recentJobs/0/state"),
                    ("next tick", "/currentVersion/progress/nextTick"),
                    ("decision", "/currentVersion/progress/latestDecision/reason"),
                ];
                client.show_all(&["pipelines"], &columns)
            }
            Self::Show { name } => client.show(&["pipelines", &name]),
            Self::Update { name, description, contact } => {
                let patch = PipelinePatch { description, contact };
                client.print(&client.write(Method::PATCH, &["pipelines", &name], &patch)?)
            }
            Self::Delete { name } => client.delete(&["pipelines", &name]),
        }
    }
}
