//! Flags that several commands share. They keep the spelling of `hop-run`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use penstock_core::{Error, LogLevel, Result};
use penstock_hop_pipeline::ALLOW_UNSUPPORTED;

use penstock_server::DataFolder;

use crate::hop_run::HopOptions;
use crate::placement::ClusterFlags;

#[derive(Args)]
#[command(next_help_heading = "Project")]
pub struct ProjectFlags {
    /// A project's name in hop-config.json, or its folder [default: the one around the file]
    #[arg(short = 'j', long, value_name = "NAME")]
    pub project: Option<String>,
    /// A lifecycle environment's name, or its configuration file
    #[arg(short, long, value_name = "NAME")]
    pub environment: Option<String>,
    /// The run configuration [default: the project's]
    #[arg(short = 'r', long = "runconfig", value_name = "NAME")]
    pub run_configuration: Option<String>,
    /// Parameters; a name that the file does not declare becomes a variable
    #[arg(short, long, value_name = "NAME=VALUE,...")]
    parameters: Vec<String>,
    /// What stands between parameters (also -ps)
    #[arg(long, value_name = "TEXT", default_value = ",")]
    parameters_separator: String,
    /// Java system properties, which are variables too
    #[arg(short, long, value_name = "NAME=VALUE,...")]
    system_properties: Vec<String>,
    /// Only warn of what the run configuration's engine excludes. Start even if a called file holds
    /// what is not implemented, and fail only if the run gets there (also -au)
    #[arg(long)]
    pub allow_unsupported: bool,
}

impl ProjectFlags {
    pub fn are_given(&self) -> bool {
        let names = [&self.project, &self.environment, &self.run_configuration];
        names.iter().any(|name| name.is_some())
            || !self.parameters.is_empty()
            || !self.system_properties.is_empty()
    }

    pub fn parameters(&self) -> Result<Vec<(String, String)>> {
        assignments(&self.parameters, &self.parameters_separator)
    }

    pub fn hop_options(&self) -> Result<HopOptions> {
        Ok(HopOptions {
            parameters: self.parameters()?,
            run_configuration: self.run_configuration.clone(),
            start_action: None,
            allows_unsupported: self.allow_unsupported,
        })
    }

    pub fn system_properties(&self) -> Result<Vec<(String, String)>> {
        let mut properties = assignments(&self.system_properties, ",")?;
        properties.extend(self.allow_unsupported.then(|| (ALLOW_UNSUPPORTED.into(), "Y".into())));
        Ok(properties)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Engine")]
pub struct EngineFlags {
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// What sorts, groups, joins and buffers may hold before they spill, such as 4GB
    /// [default: half of the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<usize>,
    /// Nothing, Error, Minimal, Basic, Detailed, Debug or Rowlevel
    #[arg(short, long, value_parser = parse_level, default_value = "Basic")]
    pub level: LogLevel,
    /// Also write the log to this file (also -lf)
    #[arg(long, value_name = "FILE")]
    pub logfile: Option<PathBuf>,
    #[command(flatten)]
    pub cluster: ClusterFlags,
}

/// Turns the two-letter flags of `hop-run` into their long forms.
pub fn respell_hop_flag(argument: OsString) -> OsString {
    const FLAGS: [(&str, &str); 3] =
        [("-ps", "--parameters-separator"), ("-lf", "--logfile"), ("-au", "--allow-unsupported")];
    let respell = |(short, long): &(&str, &str)| {
        let value = argument.to_str()?.strip_prefix(short)?;
        (value.is_empty() || value.starts_with('=')).then(|| format!("{long}{value}").into())
    };
    FLAGS.iter().find_map(respell).unwrap_or(argument)
}

/// A piece with no `=` continues the value before it, so that a value may hold the separator.
fn assignments(flags: &[String], separator: &str) -> Result<Vec<(String, String)>> {
    let mut all: Vec<(String, String)> = Vec::new();
    for flag in flags {
        let first = all.len();
        for piece in flag.split(separator) {
            let is_open = all[first..].last().is_some_and(|(_, value)| is_open_quote(value));
            match (piece.split_once('=').filter(|_| !is_open), all[first..].last_mut()) {
                (Some((name, value)), _) => all.push((name.trim().to_owned(), value.to_owned())),
                (None, _) if piece.is_empty() && !is_open => {}
                (None, Some((_, value))) => value.extend([separator, piece]),
                (None, None) => {
                    let error = Error::invalid(format!("{piece:?} has no value"));
                    return Err(error.hint("write NAME=VALUE"));
                }
            }
        }
    }
    let unquoted = |value: &str| Some(value.strip_prefix('"')?.strip_suffix('"')?.to_owned());
    Ok(all.into_iter().map(|(name, value)| (name, unquoted(&value).unwrap_or(value))).collect())
}

fn is_open_quote(value: &str) -> bool {
    value.strip_prefix('"').is_some_and(|rest| !rest.contains('"'))
}

fn parse_level(text: &str) -> Result<LogLevel, String> {
    LogLevel::parse(text).ok_or_else(|| "that is no log level".to_owned())
}

pub fn parse_memory(text: &str) -> Result<usize, String> {
    Some(parse_bytes(text)?)
        .filter(|&size| size >= 1 << 20)
        .ok_or_else(|| "write at least 1MB".into())
}

/// Units are powers of 1024, as in Java's `-Xmx`.
pub fn parse_bytes(text: &str) -> Result<usize, String> {
    let text = text.trim().to_ascii_uppercase();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let shift = match text[digits.len()..].trim_end_matches('B').trim_end_matches('I') {
        "" => Some(0),
        "K" => Some(10),
        "M" => Some(20),
        "G" => Some(30),
        "T" => Some(40),
        _ => None,
    };
    let size = digits.trim().parse::<f64>().ok().zip(shift).map(|(n, s)| n * (1u64 << s) as f64);
    match size {
        Some(size) if size >= 1.0 => Ok(size as usize),
        _ => Err("write a size such as 512MB or 4GB".to_owned()),
    }
}

#[derive(Args)]
pub struct DataFlag {
    /// The server's data folder [default: ~/.local/share/penstock]
    #[arg(long, value_name = "FOLDER", env = "PENSTOCK_DATA", global = true)]
    data: Option<PathBuf>,
}

impl DataFlag {
    pub fn folder(&self) -> Result<DataFolder> {
        let shared =
            std::env::var_os("XDG_DATA_HOME").filter(|own| !own.is_empty()).map(PathBuf::from);
        let shared = shared.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let folder = self.data.clone().or(shared.map(|shared| shared.join("penstock")));
        let folder =
            folder.ok_or_else(|| Error::invalid("there is no home folder").hint("give --data"))?;
        let whole = folder.canonicalize().or_else(|_| std::path::absolute(&folder));
        whole.map(DataFolder).map_err(|cause| Error::io("find", &folder, cause))
    }
}

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
    let seconds = units.iter().find_map(|(unit, seconds)| {
        let count: u16 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
        (count > 0).then_some(u64::from(count) * seconds)
    });
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| "write a time such as 90s, 15m, 12h or 30d".into())
}
