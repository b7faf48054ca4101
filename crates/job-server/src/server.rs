//! The job server's process.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_core::{Error, POLL_INTERVAL, Result, Run};
use tempfile::TempDir;

use crate::java::{Java, class_path};
use crate::{Engine, Target, cache, launcher};

const TIME_TO_START: Duration = Duration::from_secs(300);
/// The launcher itself waits five seconds for its jobs to be cancelled.
const TIME_TO_STOP: Duration = Duration::from_secs(10);

/// The packages of `java.base` that the runners and the launcher reach into.
const OPENED_PACKAGES: [&str; 14] = [
    "java.io",
    "java.lang",
    "java.lang.invoke",
    "java.lang.reflect",
    "java.net",
    "java.nio",
    "java.util",
    "java.util.concurrent",
    "java.util.concurrent.atomic",
    "jdk.internal.ref",
    "sun.nio.ch",
    "sun.nio.cs",
    "sun.security.action",
    "sun.util.calendar",
];

const JVM_FLAGS: [&str; 7] = [
    "-XX:+UnlockDiagnosticVMOptions",
    // The jars' checksums have been verified, which is cheaper.
    "-XX:-BytecodeVerificationRemote",
    // Each of the steps up to this size would cost a full collection.
    "-XX:MetaspaceSize=256m",
    "-XX:ReservedCodeCacheSize=128m",
    "-XX:+ExitOnOutOfMemoryError",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
];

/// Where a job server listens.
pub struct Address {
    pub host: String,
    /// 0 is any that is free.
    pub port: u16,
}

impl Default for Address {
    fn default() -> Self {
        Self { host: "127.0.0.1".to_owned(), port: 0 }
    }
}

/// The JVM ends when its standard input does: when this is dropped, or when this process dies.
pub struct RunningServer {
    engine: Engine,
    process: Mutex<Child>,
    endpoint: String,
    log: PathBuf,
    _scratch: TempDir,
}

impl RunningServer {
    /// Returns once it takes jobs.
    pub fn start(target: &Target, address: &Address, run: &Run) -> Result<Self> {
        let (engine, java) = (target.engine, Java::find()?);
        target.check_reachable()?;
        let jars = launcher::jars(engine, &java, run)?;
        let (log_file, log) = cache::new_log(&format!("{engine}-").to_lowercase())?;
        let scratch = TempDir::with_prefix("penstock-job-server-")
            .map_err(|cause| Error::io("write to", std::env::temp_dir(), cause))?;
        let process = java
            .command()
            .args(JVM_FLAGS)
            .args(OPENED_PACKAGES.map(|name| format!("--add-opens=java.base/{name}=ALL-UNNAMED")))
            .arg(format!("-Djava.io.tmpdir={}", scratch.path().display()))
            .arg("-classpath")
            .arg(class_path(&jars)?)
            .args([launcher::MAIN_CLASS, &launcher::invoker_class(engine)])
            .args([&address.host, &address.port.to_string(), &target.master()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log_file)
            // Ctrl-C must not reach it before its jobs are cancelled.
            .process_group(0)
            .spawn()
            .map_err(|cause| Error::io("run", "java", cause))?;
        let process = Mutex::new(process);
        let mut server = Self { engine, process, endpoint: String::new(), log, _scratch: scratch };
        server.endpoint = server.await_endpoint(run)?;
        Ok(server)
    }

    /// As HOST:PORT.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Holds what the JVM says.
    pub fn log(&self) -> &Path {
        &self.log
    }

    pub fn check_alive(&self) -> Result<()> {
        match self.process.lock().try_wait() {
            Ok(None) => Ok(()),
            Ok(Some(status)) => Err(self.failure(&format!("ended with {status}"))),
            Err(cause) => Err(self.failure(&format!("is lost: {cause}"))),
        }
    }

    fn await_endpoint(&self, run: &Run) -> Result<String> {
        let (sender, lines) = channel();
        let output = self.process.lock().stdout.take().map(BufReader::new);
        std::thread::spawn(move || {
            // This reads to the end, so that the JVM never blocks on a full pipe.
            for line in output.into_iter().flat_map(BufRead::lines).map_while(Result::ok) {
                sender.send(line).ok();
            }
        });
        let started = Instant::now();
        while started.elapsed() < TIME_TO_START {
            run.check()?;
            match lines.recv_timeout(POLL_INTERVAL).as_ref().map(|line| line.split_once(' ')) {
                Ok(Some(("listening", endpoint))) => return Ok(endpoint.to_owned()),
                Ok(Some(("failed", why))) => {
                    return Err(self.failure(&format!("did not start: {why}")));
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.failure("did not start")),
                _ => {}
            }
        }
        Err(self.failure(&format!("did not start within {TIME_TO_START:?}")))
    }

    fn failure(&self, what: &str) -> Error {
        Error::failed(format!("the {} job server {what}", self.engine))
            .hint(format!("its log is {}", self.log.display()))
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        drop(self.process.get_mut().stdin.take());
        let asked = Instant::now();
        while self.check_alive().is_ok() && asked.elapsed() < TIME_TO_STOP {
            std::thread::sleep(POLL_INTERVAL);
        }
        let process = self.process.get_mut();
        process.kill().and_then(|()| process.wait()).ok();
    }
}
