//! Reads users' projects in a process of its own, where a crash or a hang costs nothing.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use penstock_control::protocol::{INSPECT_COMMAND, Inspection};
use penstock_control::{Job, NewTemplateVersion, Refusal, Result, Version, runtime_configuration};
use penstock_core::{Code, Error};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Server, package};

const PATIENCE: Duration = Duration::from_secs(60);

impl Server {
    pub(crate) fn check_entry(&self, settings: &NewTemplateVersion) -> Result<()> {
        settings.check()?;
        let file =
            self.folder().package(&self.read(|records| records.package_of(settings))?.sha256);
        if !package::has_file(&file, &settings.entry)? {
            return Err(Refusal::invalid("entry", "the package has no such file"));
        }
        let project = tempfile::tempdir_in(self.folder().scratch())?;
        package::unpack(&file, project.path())?;
        let properties = runtime_configuration::parse("", &settings.default_runtime_configuration)?;
        let entry = project.path().join(&settings.entry);
        let problems =
            self.inspect(project.path(), &Inspection { entry, properties, assignment: None })?;
        let code = if problems.iter().any(|own| own.code == Code::Unsupported) {
            "unsupported"
        } else {
            "invalid"
        };
        in_words(project.path(), &problems)
            .map_or(Ok(()), |text| Err(Refusal::new(400, code, text).at("entry")))
    }

    /// Why `target` cannot go on from what the pipeline's stream has saved.
    pub(crate) fn incompatibility(&self, target: &Version) -> Result<Option<String>> {
        self.poll_inputs(target)?;
        let history = self.read(|records| records.history(target, None))?;
        let Ok(set) = history.unresolved(false) else { return Ok(None) };
        let job = Job::new(target, set, crate::server::now());
        let project = tempfile::tempdir_in(self.folder().scratch())?;
        let mut assignment = self.assignment(&job, target, project.path())?;
        self.reveal_secrets(&mut assignment)?;
        let (entry, properties) = (assignment.entry.clone(), assignment.properties.clone());
        let problems = self.inspect(
            project.path(),
            &Inspection { entry, properties, assignment: Some(assignment) },
        )?;
        Ok(in_words(project.path(), &problems))
    }

    fn inspect(&self, project: &Path, inspection: &Inspection) -> Result<Vec<Error>> {
        Ok(self.ask(INSPECT_COMMAND, project, inspection)?.unwrap_or_else(|| {
            vec![Error::limit("reading the project crashed, or took over a minute")]
        }))
    }

    /// There is no answer from a process that crashes or takes too long.
    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        command: &str,
        folder: &Path,
        question: &impl Serialize,
    ) -> Result<Option<T>> {
        let (mut ours, theirs) = UnixStream::pair()?;
        let mut child = self
            .command(command, folder)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let (question, mut answer) = (serde_json::to_string(question)? + "\n", String::new());
        let asked = ours
            .set_read_timeout(Some(PATIENCE))
            .and_then(|()| ours.write_all(question.as_bytes()));
        let answered = asked.and_then(|()| ours.read_to_string(&mut answer));
        child.kill().and_then(|()| child.wait())?;
        Ok(answered.ok().and_then(|_| serde_json::from_str(&answer).ok()))
    }
}

fn in_words(project: &Path, problems: &[Error]) -> Option<String> {
    let text = Vec::from_iter(problems.iter().map(Error::to_string)).join("\n");
    (!problems.is_empty()).then(|| text.replace(&format!("{}/", project.display()), ""))
}
