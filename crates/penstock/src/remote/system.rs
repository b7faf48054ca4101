//! `penstock catalog`, `token`, `usage` and `backup`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand};
use penstock_control::{LayerKind, NewCatalog, NewToken, Role};
use penstock_core::{Error, Result};
use reqwest::Method;

use super::client::typed;
use super::printer::Format;
use super::{Client, Verb, settings};
use crate::exit::Exit;
use crate::options::parse_duration;
use crate::terminal;

#[derive(Subcommand)]
pub enum CatalogVerb {
    Create {
        name: String,
        /// A folder on the server, with a Delta table for each layer [default: one under --catalogs]
        #[arg(long, value_name = "FOLDER")]
        location: Option<String>,
        /// The pipeline that writes it [default: external]
        #[arg(long, value_name = "PIPELINE")]
        writer: Option<String>,
        /// Layers that are read by offset
        #[arg(long, value_name = "LAYER,...", value_delimiter = ',')]
        stream: Vec<String>,
        /// Layers that are read as they are, and start no job
        #[arg(long, value_name = "LAYER,...", value_delimiter = ',')]
        volatile: Vec<String>,
    },
    /// List the catalogs, or the newest versions of one
    List { name: Option<String> },
    /// Show a catalog, or a version of it
    Show { name: String, version: Option<String> },
    /// Make the tables, as they are, the next version
    Adopt { name: String },
    /// Delete a catalog's record. Its data stays
    Delete { name: String },
}

impl Verb for CatalogVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::Create { name, location, writer, stream, volatile } => {
                let streams = stream.into_iter().map(|layer| (layer, LayerKind::Stream));
                let layers = streams
                    .chain(volatile.into_iter().map(|layer| (layer, LayerKind::Volatile)))
                    .collect();
                let whole = |own: String| {
                    Path::new(&own)
                        .canonicalize()
                        .ok()
                        .filter(|_| !own.starts_with('/'))
                        .map_or(own, |path| path.display().to_string())
                };
                client.create(
                    &["catalogs"],
                    &NewCatalog { name, location: location.map(whole), layers, writer },
                )
            }
            Self::List { name: None } => {
                let columns = [
                    ("name", "/name"),
                    ("writer", "/writer"),
                    ("version", "/latestVersion"),
                    ("layers", "/layers"),
                    ("location", "/location"),
                ];
                client.show_all(&["catalogs"], &columns)
            }
            Self::List { name: Some(name) } => {
                let columns = [
                    ("version", "/number"),
                    ("created", "/createdAt"),
                    ("built from", "/dependencies"),
                    ("job", "/jobId"),
                ];
                client.print_all(client.list(&["catalogs", &name, "versions"], &[], 100)?, &columns)
            }
            Self::Show { name, version: None } => client.show(&["catalogs", &name]),
            Self::Show { name, version: Some(number) } => {
                client.show(&["catalogs", &name, "versions", &number])
            }
            Self::Adopt { name } => client.create(&["catalogs", &name, "versions"], &()),
            Self::Delete { name } => client.delete(&["catalogs", &name]),
        }
    }
}

#[derive(Subcommand)]
pub enum TokenVerb {
    /// Create a token, and print it this once
    Create {
        name: String,
        /// viewer, operator, deployer or admin
        #[arg(long, value_parser = settings::word::<Role>)]
        role: Role,
        /// Such as 90d [default: never]
        #[arg(long, value_name = "TIME", value_parser = parse_duration)]
        expires_in: Option<Duration>,
    },
    List,
    Show {
        name: String,
    },
    /// Revoke a token
    Delete {
        name: String,
    },
}

impl Verb for TokenVerb {
    fn execute(self, client: &Client) -> Result<Exit> {
        match self {
            Self::Create { name, role, expires_in } => {
                let expires_at = expires_in.map(|lifetime| chrono::Utc::now() + lifetime);
                let token = client.post(&["tokens"], &NewToken { name, role, expires_at })?;
                match (client.format, token["secret"].as_str()) {
                    (Format::Table, Some(secret)) => {
                        terminal::print(&format!("{secret}\n")).map(|()| Exit::Success)
                    }
                    _ => client.print(&token),
                }
            }
            Self::List => {
                let columns = [
                    ("name", "/name"),
                    ("role", "/role"),
                    ("created", "/createdAt"),
                    ("expires", "/expiresAt"),
                ];
                client.show_all(&["tokens"], &columns)
            }
            Self::Show { name } => client.show(&["tokens", &name]),
            Self::Delete { name } => client.delete(&["tokens", &name]),
        }
    }
}

#[derive(Args)]
pub struct Usage {}

impl Verb for Usage {
    fn execute(self, client: &Client) -> Result<Exit> {
        let columns = [
            ("month", "/month"),
            ("tag", "/billingTag"),
            ("jobs", "/jobs"),
            ("CPU seconds", "/cpuSeconds"),
            ("rows read", "/rowsRead"),
            ("rows written", "/rowsWritten"),
        ];
        client.print_all(typed(client.get(&["usage"])?)?, &columns)
    }
}

#[derive(Args)]
pub struct Backup {
    /// The ZIP to write
    file: PathBuf,
}

impl Verb for Backup {
    fn execute(self, client: &Client) -> Result<Exit> {
        let mut response = client.send(client.request(Method::GET, &["backup"]))?;
        let mut save = || {
            let folder = std::path::absolute(&self.file)?.with_file_name("");
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            std::io::copy(&mut response, &mut draft)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&self.file)?)
        };
        save().map_err(|cause| Error::io("write", &self.file, cause)).map(|_| Exit::Success)
    }
}
