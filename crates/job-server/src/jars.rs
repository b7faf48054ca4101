//! Fetches jars from a Maven repository. `scripts/list-jars` writes the lists.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use penstock_core::{Code, Error, LogLevel, Result, Run};
use reqwest::blocking::Client;
use sha2::{Digest, Sha256};

use crate::{Engine, cache};

const MAVEN_CENTRAL: &str = "https://repo.maven.apache.org/maven2";
const MIRROR_VARIABLE: &str = "PENSTOCK_MAVEN_MIRROR";
const CONNECTIONS: usize = 8;
const TRIES: usize = 3;
/// How long a server may stay silent.
const TIMEOUT: Duration = Duration::from_secs(30);
/// Several times the largest jar.
const MOST_BYTES: u64 = 256 << 20;

/// Each line holds a SHA-256 checksum and a path in the repository, as `sha256sum` writes them.
#[derive(Clone, Copy)]
pub struct JarList(pub &'static str);

struct Jar {
    checksum: &'static str,
    path: &'static str,
}

impl JarList {
    pub const COMPILER: Self = Self(include_str!("../jars/compiler.sha256"));

    pub fn of(engine: Engine) -> Self {
        Self(match engine {
            Engine::Flink => include_str!("../jars/flink.sha256"),
            Engine::Spark => include_str!("../jars/spark.sha256"),
        })
    }

    fn jars(self) -> impl Iterator<Item = Jar> {
        let lines = self.0.lines().filter_map(|line| line.split_once("  "));
        lines.map(|(checksum, path)| Jar { checksum, path })
    }

    /// Returns the class path, once every jar is in the cache.
    pub fn fetch(self, run: &Run) -> Result<Vec<PathBuf>> {
        let folder = cache::folder("jars")?;
        let missing = Vec::from_iter(self.jars().filter(|jar| !folder.join(jar.path).is_file()));
        if !missing.is_empty() {
            let text = format!("fetching {} jars into {}", missing.len(), folder.display());
            run.log(LogLevel::Minimal, "job server", &text);
            Repository::new(folder.clone(), run)?.fetch_all(missing)?;
        }
        Ok(self.jars().map(|jar| folder.join(jar.path)).collect())
    }
}

struct Repository<'a> {
    address: String,
    client: Client,
    folder: PathBuf,
    run: &'a Run,
}

impl<'a> Repository<'a> {
    fn new(folder: PathBuf, run: &'a Run) -> Result<Self> {
        let mirror = std::env::var(MIRROR_VARIABLE).ok().filter(|mirror| !mirror.is_empty());
        let address = mirror.as_deref().unwrap_or(MAVEN_CENTRAL).trim_end_matches('/').to_owned();
        let client = Client::builder().timeout(TIMEOUT).build().map_err(|cause| reason(&cause));
        Ok(Self { address, client: client.map_err(Error::failed)?, folder, run })
    }

    fn fetch_all(&self, jars: Vec<Jar>) -> Result<()> {
        let (queue, failure) = (Mutex::new(jars), Mutex::new(None));
        let next = || queue.lock().pop().filter(|_| failure.lock().is_none());
        std::thread::scope(|scope| {
            for _ in 0..CONNECTIONS {
                scope.spawn(|| {
                    while let Some(jar) = next() {
                        if let Err(error) = self.fetch(&jar) {
                            failure.lock().get_or_insert(error);
                        }
                    }
                });
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn fetch(&self, jar: &Jar) -> Result<()> {
        let path = self.folder.join(jar.path);
        let mut outcome = Ok(());
        // Another process may be fetching too.
        for _ in (0..TRIES).take_while(|_| !path.is_file()) {
            outcome = cache::publish(&path, |file| self.download(jar, file));
            if !outcome.as_ref().is_err_and(|error| error.code == Code::Io) {
                break;
            }
        }
        outcome
    }

    fn download(&self, jar: &Jar, file: &mut File) -> Result<()> {
        // The address is not shown, as it may hold a password.
        let source = match self.address.as_str() {
            MAVEN_CENTRAL => "Maven Central",
            _ => "the mirror",
        };
        let failed = |cause: &dyn std::error::Error| {
            let text = format!("cannot fetch {} from {source}: {}", jar.path, reason(cause));
            let hint = format!("{MIRROR_VARIABLE} gives the URL of a mirror of Maven Central");
            Error::new(Code::Io, text).hint(hint)
        };
        self.run.check()?;
        let response = self.client.get(format!("{}/{}", self.address, jar.path)).send();
        let response = response.and_then(|response| response.error_for_status());
        let mut body = response.map_err(|cause| failed(&cause.without_url()))?.take(MOST_BYTES);
        let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = body.read(&mut buffer).map_err(|cause| failed(&cause))? {
            self.run.check()?;
            digest.update(&buffer[..length]);
            let written = file.write_all(&buffer[..length]);
            written.map_err(|cause| Error::io("write to", &self.folder, cause))?;
        }
        match hex::encode(digest.finalize()) {
            found if found == jar.checksum => Ok(()),
            found => Err(Error::invalid(format!(
                "{} from {source} has the wrong checksum: {found} instead of {}",
                jar.path, jar.checksum
            ))),
        }
    }
}

/// The innermost cause, which is the one that says something.
fn reason(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), reason)
}
