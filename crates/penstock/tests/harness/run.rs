//! Carries out the sections of one case.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::Result;
use super::compare::difference;
use super::format::{Case, Section};
use super::server::Server;
use super::shorthand::{self, Kind};
use super::update::Updates;

const PROJECT: &str = "{PROJECT}";
const PORT: &str = "{PORT}";
const PROJECT_CONFIG: &str = r#"{
  "metadataBaseFolder": "${PROJECT_HOME}/metadata",
  "unitTestsBasePath": "${PROJECT_HOME}",
  "dataSetsCsvFolder": "${PROJECT_HOME}/datasets"
}
"#;
const TIMEOUT: Duration = Duration::from_secs(60);
const EXPECTATIONS: [&str; 9] = [
    "status",
    "expect",
    "exists",
    "absent",
    "stdout",
    "stdout-has",
    "stdout-lacks",
    "stderr-has",
    "stderr-lacks",
];
const WITHOUT_TEXT: [&str; 8] =
    ["folder", "remove", "env", "serve", "timeout", "status", "exists", "absent"];

fn is_expectation(section: &Section) -> bool {
    EXPECTATIONS.contains(&section.kind.as_str())
}

pub fn run(case: &Case, updates: Option<&Updates>) -> Result<()> {
    if !case.sections.iter().any(is_expectation) {
        return Err("the case expects nothing".into());
    }
    let scratch = tempfile::Builder::new().prefix("penstock-case-").tempdir()?;
    let mut run = Run::new(case, scratch.path().canonicalize()?, updates)?;
    for (index, section) in case.sections.iter().enumerate() {
        run.section(section, &case.sections[index..]).map_err(|error| {
            let place = format!("{}:{}", case.file.display(), section.lines.start);
            let log = run.last.as_ref().map(|last| format!("\nstderr:\n{}", last.stderr));
            format!("{place}: {error}{}", log.unwrap_or_default())
        })?;
    }
    Ok(())
}

struct Run<'a> {
    case: &'a Case,
    updates: Option<&'a Updates>,
    /// Holds the project, the temporary folder and the captured streams.
    scratch: PathBuf,
    project: PathBuf,
    environment: Vec<(String, String)>,
    timeout: Duration,
    server: Option<Server>,
    last: Option<Output>,
}

struct Output {
    stdout: Vec<u8>,
    stderr: String,
}

impl<'a> Run<'a> {
    fn new(case: &'a Case, scratch: PathBuf, updates: Option<&'a Updates>) -> Result<Self> {
        let project = scratch.join("project");
        fs::create_dir_all(project.join("out"))?;
        fs::create_dir(scratch.join("tmp"))?;
        fs::write(project.join("project-config.json"), PROJECT_CONFIG)?;
        let environment = Vec::new();
        Ok(Self {
            case,
            updates,
            scratch,
            project,
            environment,
            timeout: TIMEOUT,
            server: None,
            last: None,
        })
    }

    /// `rest` is this section and those after it.
    fn section(&mut self, section: &Section, rest: &[Section]) -> Result<()> {
        let has_text = section.text.lines().any(|line| !line.is_empty() && !line.starts_with('#'));
        if has_text && WITHOUT_TEXT.contains(&section.kind.as_str()) {
            return Err("this section takes arguments on its own line, and no text".into());
        }
        if section.kind == "penstock" {
            return self.command(&section.arguments, &section.text, &rest[1..]);
        }
        if !is_expectation(section) {
            return self.prepare(section);
        }
        if self.last.is_none() {
            let main = if self.project.join("main.hwf").exists() { "main.hwf" } else { "main.hpl" };
            self.command(&["run".to_owned(), main.to_owned()], "", rest)?;
        }
        self.check(section)
    }

    fn prepare(&mut self, section: &Section) -> Result<()> {
        let paths = section.arguments.iter().map(|path| self.project.join(path));
        match section.kind.as_str() {
            "pipeline" => self.write_definition(section, Kind::Pipeline, "main.hpl")?,
            "workflow" => self.write_definition(section, Kind::Workflow, "main.hwf")?,
            "file" => {
                section.allow(1, &["escaped", "gzip", "executable"])?;
                self.write(section.path()?, &section.bytes()?, section.has("gzip"))?;
                if section.has("executable") {
                    let path = self.project.join(section.path()?);
                    fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
                }
            }
            "folder" => paths.into_iter().try_for_each(fs::create_dir_all)?,
            "remove" => paths.into_iter().try_for_each(|path| {
                if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
            })?,
            "env" => {
                for assignment in &section.arguments {
                    let (name, value) = assignment.split_once('=').ok_or("expected NAME=VALUE")?;
                    self.environment.push((name.to_owned(), self.expand(value)));
                }
            }
            "serve" => self.server = Some(Server::start(&section.arguments, &self.project)?),
            "timeout" => self.timeout = Duration::from_secs(section.arguments.concat().parse()?),
            other => return Err(format!("there is no section called {other}").into()),
        }
        Ok(())
    }

    fn write_definition(&self, section: &Section, kind: Kind, default_path: &str) -> Result<()> {
        section.allow(1, &[])?;
        let xml = shorthand::expand(kind, &section.text)?;
        self.write(section.path().unwrap_or(default_path), xml.as_bytes(), false)
    }

    fn write(&self, path: &str, content: &[u8], gzip: bool) -> Result<()> {
        let content = map_text(content, |text| self.expand(text));
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.project))?;
        if gzip {
            let mut encoder = GzEncoder::new(File::create(path)?, Compression::fast());
            encoder.write_all(&content)?;
            return Ok(encoder.try_finish()?);
        }
        Ok(fs::write(path, content)?)
    }

    fn expand(&self, text: &str) -> String {
        let mut text = text.replace(PROJECT, &self.project.to_string_lossy());
        for name in [
            "POSTGRES_PORT",
            "MARIADB_PORT",
            "SERVICES_CA",
            "KAFKA_PORT",
            "KAFKA_SECURE_PORT",
            "MQTT_PORT",
        ] {
            let mark = format!("{{{name}}}");
            if text.contains(&mark) {
                let value = env::var(name).unwrap_or_default();
                assert!(!value.is_empty(), "{name} is not set; use scripts/test");
                text = text.replace(&mark, &value);
            }
        }
        self.server.iter().fold(text, |text, server| text.replace(PORT, &server.port))
    }

    fn mask(&self, content: &[u8]) -> Vec<u8> {
        map_text(content, |text| text.replace(&*self.project.to_string_lossy(), PROJECT))
    }

    /// Runs the binary and checks its status against the sections that follow.
    fn command(&mut self, arguments: &[String], input: &str, following: &[Section]) -> Result<()> {
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|s| self.scratch.join(s));
        fs::write(&stdin, input)?;
        let built = || OsString::from(env!("CARGO_BIN_EXE_penstock"));
        let binary = std::path::absolute(env::var_os("PENSTOCK_BIN").unwrap_or_else(built))?;
        let mut child = Command::new(binary)
            .args(arguments.iter().map(|argument| self.expand(argument)))
            .current_dir(&self.project)
            .env_clear()
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("TZ", "UTC"), ("LANG", "en_US.UTF-8")])
            .envs([("HOME", self.scratch.clone()), ("TMPDIR", self.scratch.join("tmp"))])
            .envs(self.environment.iter().cloned())
            .stdin(File::open(stdin)?)
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()?;
        let status = wait(&mut child, self.timeout);
        let stderr = String::from_utf8_lossy(&self.mask(&fs::read(stderr)?)).into_owned();
        let panicked = ["panicked at", " crashed"].iter().any(|sign| stderr.contains(sign));
        self.last = Some(Output { stdout: self.mask(&fs::read(stdout)?), stderr });

        let status = status?;
        let mut own = following.iter().take_while(|section| section.kind != "penstock");
        let wanted = own.find(|section| section.kind == "status");
        let wanted = wanted.map_or(vec!["0".to_owned()], |section| section.arguments.clone());
        if panicked || !status.code().is_some_and(|code| wanted.contains(&code.to_string())) {
            let (command, wanted) = (arguments.join(" "), wanted.join(" or "));
            return Err(
                format!("`{command}` ended with {status}; wanted {wanted}, no panic").into()
            );
        }
        Ok(())
    }

    fn check(&self, section: &Section) -> Result<()> {
        let last = self.last.as_ref().ok_or("no command has run")?;
        let stdout = String::from_utf8_lossy(&last.stdout);
        match section.kind.as_str() {
            "expect" => {
                section.allow(1, &["escaped", "gzip", "unordered"])?;
                let content = self.read(section.path()?, section.has("gzip"))?;
                self.check_equal(section, section.path()?, content)
            }
            "stdout" => {
                section.allow(0, &["escaped", "unordered"])?;
                self.check_equal(section, "stdout", last.stdout.clone())
            }
            "exists" => self.check_presence(section, true),
            "absent" => self.check_presence(section, false),
            "stdout-has" | "stdout-lacks" => check_parts(section, &stdout)
                .map_err(|error| format!("{error}\nstdout:\n{stdout}").into()),
            "stderr-has" | "stderr-lacks" => check_parts(section, &last.stderr),
            // A status is checked as its command ends.
            _ => Ok(()),
        }
    }

    fn read(&self, path: &str, gzip: bool) -> Result<Vec<u8>> {
        let mut file = File::open(self.project.join(path)).map_err(|e| format!("{path}: {e}"))?;
        let mut content = Vec::new();
        match gzip {
            true => MultiGzDecoder::new(file).read_to_end(&mut content)?,
            false => file.read_to_end(&mut content)?,
        };
        Ok(self.mask(&content))
    }

    fn check_equal(&self, section: &Section, what: &str, got: Vec<u8>) -> Result<()> {
        match (difference(&section.bytes()?, &got, section.has("unordered")), self.updates) {
            (Some(report), None) => return Err(format!("{what} {report}").into()),
            (Some(_), Some(updates)) => updates.record(&self.case.file, section, got),
            (None, _) => {}
        }
        Ok(())
    }

    fn check_presence(&self, section: &Section, wanted: bool) -> Result<()> {
        section.path()?;
        match section.arguments.iter().find(|path| self.project.join(path).exists() != wanted) {
            Some(path) if wanted => Err(format!("{path} does not exist").into()),
            Some(path) => Err(format!("{path} exists").into()),
            None => Ok(()),
        }
    }
}

fn check_parts(section: &Section, stream: &str) -> Result<()> {
    section.allow(0, &[])?;
    if section.text.is_empty() {
        return Err("the section lists no text".into());
    }
    let wanted = section.kind.ends_with("-has");
    match section.text.lines().find(|part| !part.is_empty() && stream.contains(part) != wanted) {
        Some(part) => Err(format!("{} does not hold for: {part}", section.kind).into()),
        None => Ok(()),
    }
}

fn wait(child: &mut Child, timeout: Duration) -> Result<ExitStatus> {
    let start = Instant::now();
    while start.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    Err(format!("the command did not end within {timeout:?}").into())
}

/// Changes the text within bytes that need not all be text.
fn map_text(content: &[u8], change: impl Fn(&str) -> String) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(content.len());
    for chunk in content.utf8_chunks() {
        replaced.extend(change(chunk.valid()).bytes());
        replaced.extend(chunk.invalid());
    }
    replaced
}
