//! What the routes and the background threads share.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use chrono::{SubsecRound, Utc};
use parking_lot::{Condvar, Mutex};
use penstock_control::{NewToken, Refusal, Result, Role, Runner, Time, Token};
use penstock_control_store::{Records, Store};
use penstock_core::Secret;
use penstock_layers::Watch;
use penstock_rest::{Access, new_secret};
use uuid::Uuid;

use crate::DataFolder;
use crate::jobs::Handle;

const ADMIN: &str = "admin";
/// No process that reads a user's project inherits these.
const OWN_VARIABLES: [&str; 4] =
    ["PENSTOCK_TOKEN", "PENSTOCK_WEBHOOK", "PENSTOCK_WAREHOUSE", "HOP_CONFIG_FOLDER"];

pub struct Configuration {
    pub folder: DataFolder,
    /// This binary.
    pub program: PathBuf,
    /// Where catalogs go that name no location.
    pub catalogs: PathBuf,
    pub secrets: PathBuf,
    pub runners: Vec<Runner>,
    pub units: u32,
    pub unit_memory: usize,
    pub retention: Duration,
    pub stall_after: Duration,
    pub webhook: Option<Secret>,
}

pub struct Server {
    pub(crate) configuration: Configuration,
    pub(crate) store: Store,
    pub(crate) up_since: Time,
    pub(crate) watch: Watch,
    /// The jobs that a thread is looking after.
    pub(crate) handles: Mutex<HashMap<Uuid, Arc<Handle>>>,
    /// Held while a package's file and its row disagree.
    pub(crate) packages: Mutex<()>,
    has_news: Mutex<bool>,
    bell: Condvar,
    _lock: File,
}

pub(crate) fn now() -> Time {
    Utc::now().trunc_subsecs(3)
}

/// For what goes wrong where there is no request to refuse.
pub(crate) fn complain(refusal: &Refusal) {
    use std::io::Write;
    writeln!(std::io::stderr(), "error: {}", penstock_core::redact(&refusal.to_string())).ok();
}

impl Server {
    pub fn open(configuration: Configuration) -> Result<Arc<Self>> {
        let server = Arc::new(Self {
            _lock: configuration.folder.claim()?,
            store: Store::open(&configuration.folder.database())?,
            configuration,
            up_since: now(),
            watch: Watch::default(),
            handles: Mutex::default(),
            packages: Mutex::default(),
            has_news: Mutex::default(),
            bell: Condvar::new(),
        });
        server.ensure_admin_token().map(|()| server)
    }

    /// Starts the scheduler, which first settles the jobs of the server before.
    pub fn start(self: &Arc<Self>) -> Result<()> {
        let works = [Self::supervise, Self::keep_house, Self::send_alarms];
        works.into_iter().try_for_each(|work| self.spawn(move |server| work(&server)))
    }

    /// Deleting the file is the way back in for whoever has lost every admin token.
    fn ensure_admin_token(&self) -> Result<()> {
        let (folder, secret) = (self.folder(), new_secret());
        if folder.admin_token().exists() {
            return Ok(());
        }
        self.write(|records| {
            records.named::<Token>(ADMIN).ok().map(|old| records.delete(&old)).transpose()?;
            records.add_token(
                NewToken { name: ADMIN.into(), role: Role::Admin, expires_at: None },
                &secret,
            )
        })?;
        folder.write_private(&folder.admin_token(), &secret)
    }

    pub(crate) fn folder(&self) -> &DataFolder {
        &self.configuration.folder
    }

    /// One of this binary's hidden commands, to be run in `folder`.
    pub(crate) fn command(&self, name: &str, folder: &Path) -> Command {
        let mut command = Command::new(&self.configuration.program);
        command.arg(name).current_dir(folder);
        for variable in OWN_VARIABLES {
            command.env_remove(variable);
        }
        command
    }

    pub(crate) fn runner(&self, name: &str) -> Result<&Runner> {
        let found = self.configuration.runners.iter().find(|runner| runner.name == name);
        found.ok_or_else(|| Refusal::missing("runner", name))
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&Records) -> Result<T>) -> Result<T> {
        self.store.read(now(), look)
    }

    pub(crate) fn write<T>(&self, change: impl FnOnce(&Records) -> Result<T>) -> Result<T> {
        self.store.write(now(), change).inspect(|_| self.ring())
    }

    pub(crate) fn spawn(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Self>) + Send + 'static,
    ) -> Result<()> {
        let server = self.clone();
        Ok(std::thread::Builder::new().spawn(move || work(server)).map(drop)?)
    }

    /// Has the supervisor look again.
    pub(crate) fn ring(&self) {
        *self.has_news.lock() = true;
        self.bell.notify_one();
    }

    pub(crate) fn await_news(&self, at_most: Duration) {
        let mut has_news = self.has_news.lock();
        self.bell.wait_while_for(&mut has_news, |has_news| !*has_news, at_most);
        *has_news = false;
    }
}

impl Access for Server {
    const KIND: &str = "server";

    fn token_of(&self, secret: &str) -> Result<Option<Token>> {
        self.read(|records| records.token_of(secret))
    }
}
