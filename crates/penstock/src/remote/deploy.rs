//! `penstock deploy`: takes each of the single steps that is still needed.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};

use clap::Args;
use penstock_control::protocol::Inspection;
use penstock_control::{
    Arguments, Mode, NewCatalog, NewTemplateVersion, Operation, OperationType, Refusal,
    ScheduleType, Settings, TemplateVersion, Version, VersionState, runtime_configuration, word,
};
use penstock_core::{Error, Result};
use penstock_files::text::rows::comparable;
use penstock_sql_pipelines::Spec;
use serde_json::json;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::client::typed;
use super::printer::Format;
use super::settings::{SettingsFlags, read_properties};
use super::versions::Path as VersionPath;
use super::zip_folder::zip_folder;
use super::{Client, Verb, conf};
use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  penstock deploy . --schedule on-change
  penstock deploy nightly --schedule \"15 2 * * *\" --tz Europe/Berlin --set REGION=north
  penstock deploy orders --schedule now --wait")]
pub struct Deploy {
    /// A Hop or SQL project, with its catalogs in pipeline-config.conf
    folder: PathBuf,
    /// The pipeline's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// What to run [default: the spark-pipeline.yml, or the only .hwf or .hpl at the top]
    #[arg(long, value_name = "FILE")]
    entry: Option<PathBuf>,
    /// For --schedule now: a pipeline-job.conf [default: the newest consistent inputs]
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
    /// Wait for an upgrade to end, and for a batch job that starts at once
    #[arg(long)]
    wait: bool,
    /// Say what would be done
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    settings: SettingsFlags,
}

struct Deployment<'a> {
    client: &'a Client,
    name: String,
    is_dry: bool,
    steps: Vec<String>,
}

impl Verb for Deploy {
    fn execute(self, client: &Client) -> Result<Exit> {
        let folder =
            self.folder.canonicalize().map_err(|cause| Error::io("read", &self.folder, cause))?;
        let name =
            self.name.unwrap_or(folder.file_name().unwrap_or_default().to_string_lossy().into());
        let named = Refusal::unless_name("name", &name, 3..=64);
        named.map_err(|own| {
            Error::invalid(format!("'{name}': {}", own.message)).hint("give --name")
        })?;
        if self.settings.schedule.is_none() {
            return Err(Error::invalid("--schedule is missing")
                .hint("give now, on-change, stream or a crontab expression"));
        }
        let config = optional_file(&folder, conf::CONFIG_FILE)?;
        let config = config.as_deref().map(conf::pipeline_config).transpose()?;
        let mut settings =
            self.settings.apply(Settings::new(Uuid::nil(), name.clone()), config.as_ref())?;
        let kind = settings.scheduler_configuration.kind;
        let catalog_versions = self.job.as_deref().map(conf::pipeline_job).transpose()?;
        if catalog_versions.is_some() && kind != ScheduleType::Now {
            return Err(Error::invalid("--job goes with --schedule now"));
        }
        let entry = find_entry(&folder, self.entry.as_deref())?;
        let mut template = template_of(&folder, &entry, &settings)?;
        let mut deployment = Deployment { client, name, is_dry: self.dry_run, steps: Vec::new() };
        let current = deployment.check(&folder, &template, &settings)?;
        let storage = Spec::read(&folder.join(&entry)).map(|spec| spec.storage).ok();
        template.package_id = deployment.package(zip_folder(&folder, storage.as_slice())?)?;
        settings.template_version_id = deployment.template_version(&template)?;
        let version = deployment.version(&settings, current.as_ref())?;
        let arguments = Arguments { catalog_versions, ..Arguments::default() };
        let mut sent = deployment.start(version.as_ref(), current, arguments)?;
        let mut exit = Exit::Success;
        if let (Some((to, operation)), Some(version), true) = (&mut sent, &version, self.wait) {
            exit = client.await_outcome(to, operation)?;
            if exit == Exit::Success && kind == ScheduleType::OnChange {
                exit = await_first_decision(client, version, operation)?;
            }
        }
        if client.format == Format::Json {
            let (number, operation) =
                (version.map(|own| own.number), sent.map(|(_, operation)| operation));
            let Deployment { name, steps, .. } = deployment;
            client.print(&json!({ "pipeline": name, "version": number, "operation": operation, "steps": steps }))?;
        }
        Ok(exit)
    }
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = folder.read_dir().map_err(|cause| Error::io("list", folder, cause))?;
    Ok(entries.flatten().map(|own| own.file_name().to_string_lossy().into_owned()).collect())
}

/// Refuses to go without the file if it is there under nearly its name, as Notepad saves it.
fn optional_file(folder: &Path, name: &str) -> Result<Option<PathBuf>> {
    if folder.join(name).exists() {
        return Ok(Some(folder.join(name)));
    }
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let alike = ["", ".txt", extension].map(|end| comparable(&format!("{name}{end}")));
    let is_alike = |own: &String| {
        alike.contains(&comparable(own)) || own.eq_ignore_ascii_case(&format!("{stem}.txt"))
    };
    match names_in(folder)?.into_iter().filter(|own| !own.ends_with('~')).find(is_alike) {
        None => Ok(None),
        Some(own) => {
            Err(Error::invalid(format!("{} would be ignored", folder.join(own).display()))
                .hint(format!("rename it to {name}, or move it away")))
        }
    }
}

fn find_entry(folder: &Path, given: Option<&Path>) -> Result<PathBuf> {
    if let Some(given) = given {
        let found = folder.join(given).canonicalize().or_else(|_| given.canonicalize());
        let found = found.map_err(|cause| Error::io("read", given, cause))?;
        let outside =
            |_| Error::invalid(format!("{} is not in {}", given.display(), folder.display()));
        return found.strip_prefix(folder).map(Path::to_owned).map_err(outside);
    }
    let names = names_in(folder)?;
    for end in ["spark-pipeline.yml", "spark-pipeline.yaml", ".hwf", ".hpl"] {
        match Vec::from_iter(names.iter().filter(|name| name.to_lowercase().ends_with(end)))[..] {
            [] => {}
            [only] => return Ok(only.into()),
            _ => break,
        }
    }
    Err(Error::invalid(format!("it is not clear what to run in {}", folder.display()))
        .hint("give --entry"))
}

/// The project's `application.properties` are the template's defaults.
fn template_of(folder: &Path, entry: &Path, settings: &Settings) -> Result<NewTemplateVersion> {
    let path = optional_file(folder, "application.properties")?;
    let defaults = path.as_deref().map(read_properties).transpose()?;
    let is_stream = settings.scheduler_configuration.kind == ScheduleType::Stream;
    Ok(NewTemplateVersion {
        package_id: Uuid::nil(),
        entry: entry.to_string_lossy().into_owned(),
        mode: if is_stream { Mode::Stream } else { Mode::Batch },
        input_ids: settings.input_catalogs.keys().cloned().collect(),
        default_runtime_configuration: defaults.unwrap_or_default(),
        minimum_cluster: None,
    })
}

fn await_first_decision(client: &Client, version: &Version, operation: &Operation) -> Result<Exit> {
    let is_decided = |own: &serde_json::Value| {
        let decided_at = typed(own["progress"]["latestDecision"]["at"].clone()).ok();
        decided_at >= operation.ended_at || own["state"] != word(VersionState::Scheduled)
    };
    let version: Version =
        typed(client.await_until(&VersionPath::of(version).with(&[]), is_decided)?)?;
    let decisions = client.list(&VersionPath::of(&version).with(&["decisions"]), &[], 10)?;
    let decisions: Vec<penstock_control::Decision> = typed(decisions.into())?;
    let Some(first) = decisions.iter().rfind(|own| Some(own.at) >= operation.ended_at) else {
        return Ok(Exit::Success);
    };
    terminal::say(&first.reason);
    first.job_id.map_or(Ok(Exit::Success), |job| client.watch_job(&job.to_string()))
}

impl Deployment<'_> {
    /// Says what comes next, and whether to do it.
    fn step(&mut self, what: String) -> bool {
        terminal::say(&format!("{}{what}", if self.is_dry { "would " } else { "" }));
        self.steps.push(what);
        !self.is_dry
    }

    /// Refuses, before anything is created, what would fail later. Returns the current version.
    fn check(
        &self,
        folder: &Path,
        template: &NewTemplateVersion,
        settings: &Settings,
    ) -> Result<Option<Version>> {
        let schedule = &settings.scheduler_configuration;
        let checked = (template
            .check()
            .and_then(|()| schedule.check(template.mode, chrono::Utc::now())))
        .and_then(|()| settings.cluster_configuration.check("clusterConfiguration", template.mode))
        .and_then(|()| runtime_configuration::parse("", &template.default_runtime_configuration))
        .and_then(|own| {
            runtime_configuration::merge(own, "--set", &settings.runtime_configuration)
        });
        let (entry, properties) = (folder.join(&template.entry), checked.map_err(Error::invalid)?);
        let mut problems =
            crate::job::problems(&Inspection { entry, properties, assignment: None })?;
        let last = problems.pop();
        problems.iter().for_each(terminal::say);
        last.map_or(Ok(()), Err)?;
        for name in settings.input_catalogs.values() {
            let hint = format!(
                "deploy what writes it first, or run: penstock catalog create {name} --location FOLDER"
            );
            self.client
                .find(&["catalogs", name])?
                .ok_or(Error::invalid(format!("there is no catalog '{name}'")).hint(hint))?;
        }
        let pipeline = self.client.find(&["pipelines", &self.name])?;
        typed(pipeline.unwrap_or_default()["currentVersion"].take())
    }

    fn package(&mut self, mut zip: File) -> Result<Uuid> {
        let digest =
            sha256(&mut zip).map_err(|cause| Error::io("read", std::env::temp_dir(), cause))?;
        let known = self.client.list(&["packages"], &[("sha256", Some(digest))], 1)?.pop();
        match known {
            Some(mut known) => typed(known["id"].take()),
            None if self.step("upload the package".into()) => {
                typed(self.client.upload(&format!("{}.zip", self.name), zip)?["id"].take())
            }
            None => Ok(Uuid::nil()),
        }
    }

    /// Says whether it is there now.
    fn ensure(&mut self, noun: &str, name: &str, body: serde_json::Value) -> Result<bool> {
        let collection = format!("{noun}s");
        let is_there = self.client.find(&[&collection, name])?.is_some();
        if !is_there && self.step(format!("create the {noun} {name}")) {
            return self.client.post(&[&collection], &body).map(|_| true);
        }
        Ok(is_there)
    }

    fn template_version(&mut self, wanted: &NewTemplateVersion) -> Result<Uuid> {
        let name = self.name.clone();
        let path = ["templates", &name, "versions"];
        if self.ensure("template", &name, json!({ "name": name }))? {
            let all: Vec<TemplateVersion> = typed(self.client.all(&path)?.into())?;
            if let Some(same) = all.iter().find(|own| own.settings == *wanted) {
                return Ok(same.id);
            }
        }
        match self.step("create a template version".into()) {
            true => typed(self.client.post(&path, wanted)?["id"].take()),
            false => Ok(Uuid::nil()),
        }
    }

    /// There is none if a dry run would have created it.
    fn version(
        &mut self,
        settings: &Settings,
        current: Option<&Version>,
    ) -> Result<Option<Version>> {
        let (name, output) = (self.name.clone(), &settings.output_catalog);
        let catalog = NewCatalog {
            name: output.clone(),
            writer: Some(name.clone()),
            ..NewCatalog::default()
        };
        self.ensure("catalog", output, json!(catalog))?;
        if self.ensure("pipeline", &name, json!({ "name": name }))? {
            let newest = self.client.list(&["pipelines", &name, "versions"], &[], 1)?.pop();
            let candidates = current.cloned().into_iter().chain(newest.map(typed).transpose()?);
            if let Some(same) = candidates.into_iter().find(|own| own.settings == *settings) {
                return Ok(Some(same));
            }
        }
        let creates = self.step("create a pipeline version".into());
        creates.then(|| typed(self.client.create_version(&name, settings)?)).transpose()
    }

    /// Returns the operation, with the version that it was sent to.
    fn start(
        &mut self,
        version: Option<&Version>,
        current: Option<Version>,
        arguments: Arguments,
    ) -> Result<Option<(Version, Operation)>> {
        let number =
            version.map_or("the new version".into(), |own| format!("version {}", own.number));
        let (what, to, kind, arguments) = match current
            .filter(|own| own.state != VersionState::Ready)
        {
            Some(active) if version.is_some_and(|own| own.id == active.id) => {
                terminal::say(&format!("nothing has changed: {number} is {}", word(active.state)));
                return Ok(None);
            }
            Some(active) => {
                let upgrade =
                    Arguments { to_version_id: version.map(|own| own.id), ..Arguments::default() };
                (
                    format!("upgrade version {} to {number}", active.number),
                    Some(active),
                    OperationType::Upgrade,
                    upgrade,
                )
            }
            None => {
                (format!("activate {number}"), version.cloned(), OperationType::Activate, arguments)
            }
        };
        let (true, Some(to)) = (self.step(what), to) else { return Ok(None) };
        self.client.operate(&to, kind, arguments).map(|operation| Some((to, operation)))
    }
}

fn sha256(file: &mut File) -> std::io::Result<String> {
    use std::io::BufRead;
    let (mut input, mut digest) = (BufReader::with_capacity(1 << 16, &*file), Sha256::new());
    while let part @ [_, ..] = input.fill_buf()? {
        digest.update(part);
        let length = part.len();
        input.consume(length);
    }
    file.rewind().map(|()| hex::encode(digest.finalize()))
}
