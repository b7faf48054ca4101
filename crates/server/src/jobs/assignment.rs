//! Gathers what a job needs, and builds its command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use penstock_control::protocol::{AssignedInput, Assignment, JOB_COMMAND};
use penstock_control::runtime_configuration::{Properties, with_secrets};
use penstock_control::{
    GcProfile, Job, Package, ProcessingType, Refusal, Result, Runner, RunnerKind, TemplateVersion,
    Version, word,
};
use penstock_control_store::Records;

use super::files;
use crate::{Server, package};

pub struct Prepared {
    pub folder: PathBuf,
    pub assignment: Assignment,
    pub command: Command,
}

impl Server {
    pub(super) fn prepare(&self, job: &Job) -> Result<Prepared> {
        let (version, folder) =
            (self.read(|own| own.get::<Version>(job.version_id))?, self.folder().job(job.id));
        let project = folder.join("project");
        let mut assignment = self.assignment(job, &version, &project)?;
        files::write_configuration(&folder, &version.settings, &assignment)?;
        self.reveal_secrets(&mut assignment)?;
        let mut command = self.command(JOB_COMMAND, &project);
        command.arg("--lock").arg(self.folder().pipeline_lock(job.pipeline_id));
        command.arg("--graph").arg(folder.join(files::GRAPH));
        self.size(&mut command, &version, self.runner(&version.settings.runner)?);
        Ok(Prepared { folder, assignment, command })
    }

    /// Unpacks the version's package into `project`. The secrets are not yet filled in.
    pub(crate) fn assignment(
        &self,
        job: &Job,
        version: &Version,
        project: &Path,
    ) -> Result<Assignment> {
        let (package, assignment) = self.read(|records| {
            let template =
                records.get::<TemplateVersion>(version.settings.template_version_id)?.settings;
            let package: Package = records.get(template.package_id)?;
            Ok((package, gather(records, job, version, project.join(template.entry))?))
        })?;
        package::unpack(&self.folder().package(&package.sha256), project).map(|()| assignment)
    }

    pub(crate) fn reveal_secrets(&self, assignment: &mut Assignment) -> Result<()> {
        let path = &self.configuration.secrets;
        let bytes = if path.exists() { std::fs::read(path)? } else { Vec::new() };
        let text = penstock_files::saved::text_of(&bytes, path)
            .map_err(|error| Refusal::conflict("no_secret", &error.message))?;
        let unreadable = |_| Refusal::storage(format!("{} is no properties file", path.display()));
        let known =
            Properties::from_iter(penstock_files::properties::parse(&text).map_err(unreadable)?);
        for value in assignment.properties.values_mut() {
            let find = |name: &str| {
                known.get(name).cloned().inspect(|own| assignment.secrets.push(own.clone()))
            };
            *value = with_secrets(value, find).map_err(|name| {
                Refusal::conflict(
                    "no_secret",
                    format!("there is no secret '{name}' in {}", path.display()),
                )
            })?;
        }
        Ok(())
    }

    fn size(&self, command: &mut Command, version: &Version, runner: &Runner) {
        let (cluster, unit) =
            (&version.settings.cluster_configuration, self.configuration.unit_memory);
        let units = runner.units_taken(cluster, self.configuration.units) as usize;
        let is_embedded = runner.kind == RunnerKind::Embedded;
        // On a cluster, these two size each task.
        let own_units = if is_embedded { units } else { 1 };
        let flags = [
            ("runner", Some(word(runner.kind))),
            ("master", runner.master.clone()),
            ("job-endpoint", runner.endpoint.clone()),
            ("exchange", runner.exchange.clone()),
            ("worker", runner.worker.clone()),
            ("parallelism", (!is_embedded).then(|| cluster.units().to_string())),
            ("threads", Some(own_units.to_string())),
            ("memory", Some((own_units * unit).to_string())),
        ];
        command.args(
            flags.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))),
        );
        if runner.starts_cluster() {
            let collector = match cluster.gc_profile {
                GcProfile::G1gc => "G1",
                GcProfile::Parallel => "Parallel",
                GcProfile::Zgc => "Z",
            };
            // The supervisor and the workers share one JVM there.
            let heap = ((cluster.supervisor_units as usize + units) * unit) >> 20;
            command.env(
                penstock_job_server::JAVA_OPTIONS_VARIABLE,
                format!("-XX:+Use{collector}GC -Xmx{heap}m"),
            );
        }
    }
}

fn gather(records: &Records, job: &Job, version: &Version, entry: PathBuf) -> Result<Assignment> {
    let output = records.catalog(&version.settings.output_catalog)?;
    let mut reserved = vec![
        ("job.id".to_owned(), Some(job.id.to_string())),
        ("output.location".to_owned(), Some(output.location.clone())),
        ("output.base-version".to_owned(), job.base_version().map(|own| own.to_string())),
    ];
    let mut inputs = BTreeMap::new();
    for (id, name) in &version.settings.input_catalogs {
        let Some(input) = job.catalog_versions.input_catalogs.get(id) else { continue };
        let (catalog, find) = (records.catalog(name)?, |number| records.numbered(name, number));
        let since = match input.processing_type {
            ProcessingType::NoChanges => Some(input.version),
            _ => input.since_version,
        };
        let facts = [
            ("location", Some(catalog.location.clone())),
            ("version", Some(input.version.to_string())),
            ("since-version", input.since_version.map(|own| own.to_string())),
            ("processing-type", Some(word(input.processing_type))),
        ];
        reserved.extend(facts.map(|(key, value)| (format!("input.{id}.{key}"), value)));
        let (pinned, since) = (find(input.version)?, since.map(find).transpose()?);
        inputs.insert(id.clone(), AssignedInput { catalog, pinned, since });
    }
    let mut properties = job.runtime_configuration.clone();
    properties.extend(
        reserved.into_iter().filter_map(|(key, value)| Some((format!("penstock.{key}"), value?))),
    );
    let base = records.latest_version(&output.name)?;
    Ok(Assignment {
        job: job.clone(),
        mode: version.mode,
        entry,
        properties,
        secrets: Vec::new(),
        output,
        base,
        inputs,
    })
}
