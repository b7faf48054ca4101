//! The flags that make up a pipeline version's settings.

use std::path::{Path, PathBuf};

use clap::Args;
use penstock_control::runtime_configuration::{self, Properties};
use penstock_control::{ScheduleType, Settings};
use penstock_core::{Error, Result};
use penstock_files::properties;
use penstock_files::saved::read_text;
use serde::de::DeserializeOwned;

use super::conf::PipelineConfig;
use crate::terminal;

/// The text of a properties file, after any warning about it.
pub fn read_properties(path: &Path) -> Result<String> {
    let text = read_text(path)?;
    properties::doubt(&text, &path.to_string_lossy()).iter().for_each(terminal::say);
    Ok(text)
}

/// Reads a word as the API spells it.
pub fn word<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|cause| cause.to_string())
}

#[derive(Args)]
#[command(next_help_heading = "Runtime configuration")]
pub struct ConfigurationFlags {
    /// A Java properties file
    #[arg(long, value_name = "FILE")]
    properties: Option<PathBuf>,
    /// One property. A value may hold ${secret:NAME}
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl ConfigurationFlags {
    /// The properties text `base`, with these over it.
    pub fn over(&self, base: &str) -> Result<String> {
        let parse = |name: &str, text: &str| {
            runtime_configuration::parse(name, text).map_err(Error::invalid)
        };
        let mut all: Properties = parse("runtimeConfiguration", base)?;
        if let Some(path) = &self.properties {
            all.extend(parse(&path.to_string_lossy(), &read_properties(path)?)?);
        }
        for pair in &self.set {
            let (key, value) =
                pair.split_once('=').ok_or_else(|| Error::invalid("--set takes KEY=VALUE"))?;
            all.insert(key.trim().to_owned(), value.to_owned());
        }
        Ok(runtime_configuration::to_text(&all))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Schedule and size")]
pub struct SettingsFlags {
    /// now, on-change, stream, or a crontab expression such as "15 2 * * *"
    #[arg(long, value_name = "WHEN")]
    pub schedule: Option<String>,
    /// The crontab expression's time zone [default: UTC]
    #[arg(long, value_name = "ZONE")]
    tz: Option<String>,
    /// At a tick, run always (force) or only if inputs changed (changes) [default: force]
    #[arg(long, value_name = "TYPE", value_parser = word::<penstock_control::TickProcessing>)]
    processing_type: Option<penstock_control::TickProcessing>,
    /// skip, or once for one job in place of all ticks that were missed [default: skip]
    #[arg(long, value_name = "HOW", value_parser = word::<penstock_control::MissedTicks>)]
    missed_ticks: Option<penstock_control::MissedTicks>,
    /// How often external catalogs are looked at [default: 300]
    #[arg(long, value_name = "N")]
    poll_seconds: Option<u32>,
    /// How often in a row a failed job is restarted [default: 3]
    #[arg(long, value_name = "N")]
    max_restarts: Option<u32>,
    /// Catalogs that the inputs may name at several versions
    #[arg(long, value_name = "CATALOG,...", value_delimiter = ',')]
    ignore_conflicts_on: Option<Vec<String>>,
    /// embedded, flink, spark, or one of the server's runners.yml [default: embedded]
    #[arg(long, value_name = "NAME")]
    runner: Option<String>,
    /// 1 to 199 [default: 1]
    #[arg(long, value_name = "N")]
    workers: Option<u32>,
    /// 1 to 15, each a CPU and the server's --unit-memory [default: 1]
    #[arg(long, value_name = "N")]
    worker_units: Option<u32>,
    /// 1 to 15 [default: 1]
    #[arg(long, value_name = "N")]
    supervisor_units: Option<u32>,
    /// g1gc, parallel or zgc [default: g1gc]
    #[arg(long, value_name = "NAME", value_parser = word::<penstock_control::GcProfile>)]
    gc_profile: Option<penstock_control::GcProfile>,
    #[command(flatten)]
    configuration: ConfigurationFlags,
}

impl SettingsFlags {
    /// What is not given stays as it is.
    pub fn apply(
        self,
        mut settings: Settings,
        config: Option<&PipelineConfig>,
    ) -> Result<Settings> {
        if let Some(config) = config {
            settings.billing_tag = config.billing_tag.clone();
            settings.output_catalog = config.output_catalog.name();
            settings.input_catalogs =
                config.input_catalogs.iter().map(|(id, own)| (id.clone(), own.name())).collect();
        }
        settings.runtime_configuration =
            self.configuration.over(&settings.runtime_configuration)?;
        settings.runner = self.runner.unwrap_or(settings.runner);
        let own = &mut settings.scheduler_configuration;
        if let Some(when) = self.schedule {
            own.kind = word(&when).unwrap_or(ScheduleType::Cron);
            own.cron = (own.kind == ScheduleType::Cron).then_some(when);
        }
        own.timezone = self.tz.unwrap_or(own.timezone.clone());
        own.processing_type = self.processing_type.unwrap_or(own.processing_type);
        own.missed_ticks = self.missed_ticks.unwrap_or(own.missed_ticks);
        own.poll_seconds = self.poll_seconds.unwrap_or(own.poll_seconds);
        own.max_restarts = self.max_restarts.unwrap_or(own.max_restarts);
        own.ignore_conflicts_on = self
            .ignore_conflicts_on
            .map_or(own.ignore_conflicts_on.clone(), FromIterator::from_iter);
        let own = &mut settings.cluster_configuration;
        own.workers = self.workers.unwrap_or(own.workers);
        own.worker_units = self.worker_units.unwrap_or(own.worker_units);
        own.supervisor_units = self.supervisor_units.unwrap_or(own.supervisor_units);
        own.gc_profile = self.gc_profile.unwrap_or(own.gc_profile);
        Ok(settings)
    }
}
