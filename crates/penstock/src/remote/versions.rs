//! `penstock version`

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, Subcommand};
use penstock_control::{
    Arguments, Operation, OperationState, OperationType, ScheduleType, Settings, Version,
    VersionState, word,
};
use penstock_core::{Error, Result};
use serde_json::Value;
use uuid::Uuid;

use super::client::typed;
use super::settings::{self, ConfigurationFlags, SettingsFlags};
use super::{Client, Verb, conf};
use crate::exit::Exit;
use crate::options::parse_duration;
use crate::terminal;

#[derive(Args)]
pub struct Which {
    pipeline: String,
    /// A number [default: the active version, or else the newest]
    version: Option<String>,
}

impl Which {
    pub fn find(&self, client: &Client) -> Result<Version> {
        let found = match &self.version {
            Some(number) => client.get(&["pipelines", &self.pipeline, "versions", number])?,
            None => client.get(&["pipelines", &self.pipeline])?["currentVersion"].take(),
        };
        typed::<Option<_>>(found)?
            .ok_or_else(|| Error::invalid(format!("{} has no version", self.pipeline)))
    }
}

#[derive(Args)]
pub struct Sending {
    #[command(flatten)]
    which: Which,
    /// Wait until the operation has ended, and the job too if it asks for one
    #[arg(long)]
    wait: bool,
}

#[derive(Args)]
pub struct JobFlags {
    /// Rebuild the output from all rows
    #[arg(long)]
    full_refresh: bool,
    /// Run even if the inputs do not agree
    #[arg(long)]
    allow_inconsistent: bool,
    #[command(flatten)]
    configuration: ConfigurationFlags,
}

#[derive(Subcommand)]
pub enum VersionVerb {
    Create {
        pipeline: String,
        #[arg(long, value_name = "NAME")]
        template: String,
        #[arg(long, value_name = "N")]
        template_version: String,
        /// A pipeline-config.conf, which binds the catalogs
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
        #[command(flatten)]
        settings: SettingsFlags,
    },
    /// Create a version from another, with what is given changed
    Copy {
        #[command(flatten)]
        which: Which,
        #[arg(long, value_name = "NAME", requires = "template_version")]
        template: Option<String>,
        #[arg(long, value_name = "N", requires = "template")]
        template_version: Option<String>,
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        #[command(flatten)]
        settings: SettingsFlags,
    },
    List {
        pipeline: String,
    },
    Show(Which),
    Delete {
        pipeline: String,
        version: String,
    },
    /// Show why jobs did or did not start
    Decisions(Which),
    /// Wait until the version is in a state
    Wait {
        #[command(flatten)]
        which: Which,
        /// ready, scheduled, running or paused
        #[arg(long, value_parser = settings::word::<VersionState>)]
        state: VersionState,
        #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "1h")]
        timeout: std::time::Duration,
    },
    /// Start the schedule, or run once
    Activate {
        #[command(flatten)]
        sending: Sending,
        /// Run once, on the catalog versions in this pipeline-job.conf
        #[arg(long, value_name = "FILE")]
        job: Option<PathBuf>,
        #[command(flatten)]
        flags: JobFlags,
    },
    /// End the schedule
    Deactivate(Sending),
    /// Let a batch job finish, or a stream save its state, and start no more
    Pause(Sending),
    Resume(Sending),
    /// Stop the job, and publish nothing more
    Cancel {
        #[command(flatten)]
        sending: Sending,
        /// Do not wait for a cluster to confirm that the job has stopped
        #[arg(long)]
        force: bool,
    },
    /// Go on with another version, which may be an older one
    Upgrade {
        #[command(flatten)]
        sending: Sending,
        #[arg(long, value_name = "N")]
        to: String,
    },
    /// Run a scheduled version now, on the newest consistent inputs
    Trigger {
        #[command(flatten)]
        sending: Sending,
        #[command(flatten)]
        flags: JobFlags,
    },
}

impl JobFlags {
    fn arguments(&self) -> Result<Arguments> {
        let (full_refresh, allow_inconsistent) = (self.full_refresh, self.allow_inconsistent);
        let runtime_configuration =
            Some(self.configuration.over("")?).filter(|text| !text.is_empty());
        Ok(Arguments {
            full_refresh,
            allow_inconsistent,
            runtime_configuration,
            ..Arguments::default()
        })
    }
}

impl Verb for VersionVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        let template_id = |name: &str, number: &str| -> Result<Uuid> {
            typed(client.get(&["templates", name, "versions", number])?["id"].take())
        };
        let none = Arguments::default();
        let (sending, kind, arguments) = match self {
            Self::Create { pipeline, template, template_version, config, settings } => {
                let blank =
                    Settings::new(template_id(&template, &template_version)?, String::new());
                let settings = settings.apply(blank, Some(&conf::pipeline_config(&config)?))?;
                return client.print(&client.create_version(&pipeline, &settings)?);
            }
            Self::Copy { which, template, template_version, config, settings } => {
                let mut old = which.find(client)?.settings;
                if let Some((name, number)) = template.zip(template_version) {
                    old.template_version_id = template_id(&name, &number)?;
                }
                let config = config.as_deref().map(conf::pipeline_config).transpose()?;
                return client.print(
                    &client
                        .create_version(&which.pipeline, &settings.apply(old, config.as_ref())?)?,
                );
            }
            Self::List { pipeline } => {
                let columns = [
                    ("version", "/number"),
                    ("state", "/state"),
                    ("schedule", "/settings/schedulerConfiguration/type"),
                    ("runner", "/settings/runner"),
                    ("created", "/createdAt"),
                    ("decision", "/progress/latestDecision/reason"),
                ];
                return client.show_all(&["pipelines", &pipeline, "versions"], &columns);
            }
            Self::Show(which) => return client.show(&Path::of(&which.find(client)?).with(&[])),
            Self::Delete { pipeline, version } => {
                return client.delete(&["pipelines", &pipeline, "versions", &version]);
            }
            Self::Decisions(which) => {
                let decisions =
                    client.list(&Path::of(&which.find(client)?).with(&["decisions"]), &[], 100)?;
                let columns = [
                    ("first", "/firstAt"),
                    ("last", "/at"),
                    ("reason", "/reason"),
                    ("job", "/jobId"),
                ];
                return client.print_all(decisions, &columns);
            }
            Self::Wait { which, state, timeout } => {
                let (path, started) = (Path::of(&which.find(client)?), Instant::now());
                let is_there = |own: &Value| own["state"] == word(state);
                let found = client.await_until(&path.with(&[]), |own| {
                    is_there(own) || started.elapsed() > timeout
                })?;
                return client
                    .print(&found)
                    .map(|exit| if is_there(&found) { exit } else { Exit::Failed });
            }
            Self::Activate { sending, job, flags } => {
                let catalog_versions = job.as_deref().map(conf::pipeline_job).transpose()?;
                (
                    sending,
                    OperationType::Activate,
                    Arguments { catalog_versions, ..flags.arguments()? },
                )
            }
            Self::Deactivate(sending) => (sending, OperationType::Deactivate, none),
            Self::Pause(sending) => (sending, OperationType::Pause, none),
            Self::Resume(sending) => (sending, OperationType::Resume, none),
            Self::Cancel { sending, force } => {
                (sending, OperationType::Cancel, Arguments { force, ..none })
            }
            Self::Upgrade { sending, to } => {
                let target = Which { pipeline: sending.which.pipeline.clone(), version: Some(to) }
                    .find(client)?;
                (
                    sending,
                    OperationType::Upgrade,
                    Arguments { to_version_id: Some(target.id), ..none },
                )
            }
            Self::Trigger { sending, flags } => {
                (sending, OperationType::Trigger, flags.arguments()?)
            }
        };
        let version = sending.which.find(client)?;
        let mut operation = client.operate(&version, kind, arguments)?;
        let exit = if sending.wait {
            client.await_outcome(&version, &mut operation)?
        } else {
            Exit::Success
        };
        client.print(&serde_json::json!(operation)).map(|_| exit)
    }
}

/// Of a version.
pub struct Path([String; 2]);

impl Path {
    pub fn of(version: &Version) -> Self {
        Self([version.pipeline.clone(), version.number.to_string()])
    }

    pub fn with<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&["pipelines", &self.0[0], "versions", &self.0[1]], rest].concat()
    }
}

impl Client {
    pub fn create_version(&self, pipeline: &str, settings: &Settings) -> Result<Value> {
        let created = self.post(&["pipelines", pipeline, "versions"], settings)?;
        let warnings =
            created["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
        warnings.for_each(|warning| terminal::say(&Error::warning(warning)));
        Ok(created)
    }

    /// A Run Now that names no catalog versions gets the newest consistent set.
    pub fn operate(
        &self,
        version: &Version,
        kind: OperationType,
        mut arguments: Arguments,
    ) -> Result<Operation> {
        let path = Path::of(version);
        let is_now =
            kind == OperationType::Activate && version.schedule().kind == ScheduleType::Now;
        if is_now && arguments.catalog_versions.is_none() && !arguments.allow_inconsistent {
            arguments.catalog_versions = typed(self.get(&path.with(&["inputs"]))?)?;
        }
        typed(self.post(&path.with(&["operations", &word(kind)]), &arguments)?)
    }

    /// Waits for the operation's end, and for that of the one job that it may ask for.
    pub fn await_outcome(&self, version: &Version, operation: &mut Operation) -> Result<Exit> {
        let (path, id) = (Path::of(version), operation.id.to_string());
        *operation = typed(
            self.await_until(&path.with(&["operations", &id]), |own| !own["endedAt"].is_null())?,
        )?;
        if operation.state == OperationState::Failed {
            terminal::say(&Error::failed(
                operation.message.as_deref().unwrap_or("the operation failed"),
            ));
            return Ok(Exit::Failed);
        }
        if operation.kind != OperationType::Trigger
            && operation.arguments.catalog_versions.is_none()
            && !operation.arguments.allow_inconsistent
        {
            return Ok(Exit::Success);
        }
        let jobs = self.list(&path.with(&["jobs"]), &[], 100)?;
        let job = jobs
            .iter()
            .rfind(|job| job["cause"].as_str().is_some_and(|cause| cause.ends_with(&id)));
        job.and_then(|job| job["id"].as_str()).map_or(Ok(Exit::Success), |job| self.watch_job(job))
    }
}
