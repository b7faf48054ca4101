//! `penstock serve` and `penstock restore`

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use penstock_control::{Refusal, Runner, RunnerKind, word};
use penstock_core::{Error, Result, Secret};
use penstock_files::saved::read_text;
use penstock_rest::{Api, Assets, Listener, Tls};
use penstock_server::{Configuration, Server};

use crate::exit::Exit;
use crate::options::{DataFlag, parse_duration, parse_memory};
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock serve
  penstock serve --bind 0.0.0.0 --host-name etl.example.org --tls-cert cert.pem --tls-key key.pem")]
pub struct ServeCommand {
    #[command(flatten)]
    data: DataFlag,
    /// Any address but loopback needs TLS or --behind-proxy
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// 0 takes any that is free
    #[arg(long, value_name = "N", default_value_t = 7878)]
    port: u16,
    /// A name by which clients reach the server, beyond localhost and addresses
    #[arg(long, value_name = "NAME")]
    host_name: Vec<String>,
    /// The certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A proxy ends TLS, and passes the Host header on
    #[arg(long)]
    behind_proxy: bool,
    /// How many units the jobs may take at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    units: Option<NonZeroU32>,
    /// The memory of a unit
    #[arg(long, value_name = "SIZE", value_parser = parse_memory, default_value = "2GB")]
    unit_memory: usize,
    /// Where catalogs go that name no location [default: catalogs in the data folder]
    #[arg(long, value_name = "FOLDER")]
    catalogs: Option<PathBuf>,
    /// The values of ${secret:NAME} [default: secrets.properties in the data folder]
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// Clusters to run jobs on [default: runners.yml in the data folder]
    #[arg(long, value_name = "FILE")]
    runners: Option<PathBuf>,
    /// How long ended jobs and their logs are kept
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "30d")]
    retention: Duration,
    /// After how long without progress a stream counts as stalled
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "5m")]
    stall_after: Duration,
    /// Gets a POST when a job fails or a stream stalls
    #[arg(long, value_name = "URL", env = "PENSTOCK_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
}

fn refused(refusal: Refusal) -> Error {
    Error::invalid(refusal.message)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::io("find", path, cause))
}

impl ServeCommand {
    pub fn execute(self) -> Result<Exit> {
        let files = self.tls_cert.as_ref().zip(self.tls_key.as_ref());
        let tls =
            files.map(|(chain, key)| Tls::load(chain, key).map_err(|e| Error::io("use", chain, e)));
        let (tls, is_secure) = (tls.transpose()?, files.is_some() || self.behind_proxy);
        if !self.bind.is_loopback() && !is_secure {
            let error = Error::invalid(format!("tokens would reach {} in the clear", self.bind));
            return Err(error.hint("give --tls-cert and --tls-key, or --behind-proxy"));
        }
        let configuration = self.configuration()?;
        let folder = configuration.folder.clone();
        let server = Server::open(configuration).map_err(refused)?;
        let address = SocketAddr::new(self.bind, self.port);
        let unusable = |cause| Error::io("listen on", address.to_string(), cause);
        let listener = Listener::bind(address, tls).map_err(unusable)?;
        let url = listener.url();
        folder.write_private(&folder.url(), &url).and_then(|()| server.start()).map_err(refused)?;
        let (endpoints, host_names) = (penstock_server::endpoints(), self.host_name);
        let api = Api {
            state: server,
            endpoints,
            host_names,
            is_secure,
            assets: Assets(penstock_console::FILES),
        };
        let announce = || {
            terminal::say(&format!(
                "serving until Ctrl-C; the admin token is in {}",
                folder.admin_token().display()
            ));
            terminal::print(&format!("{url}\n")).ok();
        };
        listener.serve(api, announce).map_err(unusable).map(|()| Exit::Success)
    }

    fn configuration(&self) -> Result<Configuration> {
        let folder = self.data.folder()?;
        if self
            .webhook
            .as_deref()
            .is_some_and(|url| !url.starts_with("http") || url::Url::parse(url).is_err())
        {
            return Err(Error::invalid("the webhook is no http or https URL"));
        }
        let runners = self.runners.clone().or(Some(folder.runners()).filter(|path| path.exists()));
        Ok(Configuration {
            program: std::env::current_exe().map_err(Error::internal)?,
            catalogs: absolute(&self.catalogs.clone().unwrap_or(folder.catalogs()))?,
            secrets: absolute(&self.secrets.clone().unwrap_or(folder.secrets()))?,
            runners: read_runners(runners.as_deref())?,
            units: self.units.map_or(session::core_count() as u32, u32::from),
            unit_memory: self.unit_memory,
            retention: self.retention,
            stall_after: self.stall_after,
            webhook: self.webhook.clone().map(Secret::new),
            folder,
        })
    }
}

fn read_runners(path: Option<&Path>) -> Result<Vec<Runner>> {
    let usual = [RunnerKind::Embedded, RunnerKind::Flink, RunnerKind::Spark];
    let mut all =
        BTreeMap::from(usual.map(|kind| (word(kind), Runner { kind, ..Runner::default() })));
    if let Some(path) = path {
        let text = read_text(path)?;
        let listed: Result<Option<BTreeMap<String, Runner>>, _> = serde_saphyr::from_str(&text);
        all.extend(
            listed
                .map_err(|cause| Error::invalid(cause).context(path.display()))?
                .unwrap_or_default(),
        );
    }
    let checked = |(name, runner): (String, Runner)| {
        let takes_master = matches!(runner.kind, RunnerKind::Flink | RunnerKind::Spark);
        if runner.endpoint.is_some() != (runner.kind == RunnerKind::Beam)
            || (runner.master.is_some() && !takes_master)
        {
            let message = "the kind beam, and only that, needs an endpoint; flink and spark may have a master";
            return Err(Error::invalid(message).context(format!("the runner {name}")));
        }
        Ok(Runner { name, ..runner })
    };
    all.into_iter().map(checked).collect()
}

#[derive(Args)]
#[command(after_help = "Example:
  penstock restore backup.zip --data /var/lib/penstock")]
pub struct RestoreCommand {
    /// What `penstock backup` wrote
    file: PathBuf,
    #[command(flatten)]
    data: DataFlag,
}

impl RestoreCommand {
    pub fn execute(self) -> Result<Exit> {
        let folder = self.data.folder()?;
        penstock_server::restore(&self.file, &folder).map_err(refused)?;
        terminal::say(&format!(
            "Restored. Start it with: penstock serve --data {}",
            folder.0.display()
        ));
        Ok(Exit::Success)
    }
}

#[derive(Args)]
pub struct OpenapiCommand {
    /// Add the routes of `penstock ui`
    #[arg(long)]
    console: bool,
}

impl OpenapiCommand {
    pub fn execute(self) -> Result<Exit> {
        let (server, studio) = (penstock_server::endpoints(), penstock_studio::endpoints());
        let studio = studio.iter().map(|own| &own.description).filter(|_| self.console);
        let all = server.iter().map(|own| &own.description).chain(studio);
        terminal::print(&format!("{:#}\n", penstock_rest::openapi("penstock", all)))
            .map(|()| Exit::Success)
    }
}
