//! Which operations are refused. A refusal creates no operation.

use crate::version::PlannedRun;
use crate::{
    Arguments, History, Mode, OperationType, Refusal, Result, RunnerKind, ScheduleType, Situation,
    Version, VersionState, runtime_configuration, word,
};

/// An operation that is asked of one version, with what is needed to judge it.
pub struct Request<'a> {
    pub kind: OperationType,
    pub arguments: Arguments,
    pub token: String,
    /// The pipeline's active version, whichever it is.
    pub active: Option<&'a Version>,
    /// The version that `toVersionId` names, if there is one.
    pub target: Option<Version>,
    pub runner: RunnerKind,
    pub history: &'a History,
    /// Why the target cannot read the stream's saved state.
    pub incompatibility: Option<String>,
}

impl Request<'_> {
    /// Returns the one job that the operation asks for, if it does. Its cause is left open.
    pub(crate) fn admit(&self, situation: &Situation) -> Result<Option<PlannedRun>> {
        let version = &situation.version;
        self.check_arguments(version)?;
        self.check_state(situation)?;
        match self.kind {
            OperationType::Upgrade => self.check_target(version).map(|()| None),
            OperationType::Activate if self.arguments.catalog_versions.is_none() => {
                let is_now = version.schedule().kind == ScheduleType::Now;
                let has_inputs = !version.settings.input_catalogs.is_empty();
                if is_now && has_inputs && !self.arguments.allow_inconsistent {
                    return Err(Refusal::invalid("catalogVersions", "Run Now needs them"));
                }
                is_now.then(|| self.plan(situation)).transpose()
            }
            OperationType::Activate | OperationType::Trigger => self.plan(situation).map(Some),
            _ => Ok(None),
        }
    }

    fn check_arguments(&self, version: &Version) -> Result<()> {
        use OperationType::{Activate, Cancel, Trigger, Upgrade};
        let (own, kind) = (&self.arguments, self.kind);
        let has_versions = own.catalog_versions.is_some();
        let is_now = has_versions || version.schedule().kind == ScheduleType::Now;
        let is_one_job = kind == Trigger || (kind == Activate && is_now);
        let uses = [
            ("catalogVersions", has_versions, kind == Activate && version.mode == Mode::Batch),
            ("runtimeConfiguration", own.runtime_configuration.is_some(), is_one_job),
            ("allowInconsistent", own.allow_inconsistent, is_one_job),
            ("fullRefresh", own.full_refresh, matches!(kind, Activate | Trigger)),
            ("toVersionId", own.to_version_id.is_some(), kind == Upgrade),
            ("force", own.force, kind == Cancel),
        ];
        match uses.iter().find(|(_, is_given, is_used)| *is_given && !is_used) {
            Some((field, ..)) => {
                Err(Refusal::invalid(field, format!("this {} does not take it", word(kind))))
            }
            None if kind == Upgrade && own.to_version_id.is_none() => {
                Err(Refusal::invalid("toVersionId", "an upgrade needs it"))
            }
            None => Ok(()),
        }
    }

    fn check_state(&self, situation: &Situation) -> Result<()> {
        use OperationType::{Activate, Cancel, Deactivate, Pause, Resume, Trigger, Upgrade};
        use VersionState::{Paused, Ready, Running, Scheduled};
        let (version, kind) = (&situation.version, self.kind);
        let refuse = |code: &str, message: String| Err(Refusal::conflict(code, message));
        if let Some(pending) = &situation.operation
            && (kind != Cancel || (pending.kind == Cancel && !self.arguments.force))
        {
            let message = format!("the {} {} is under way", word(pending.kind), pending.id);
            return refuse("operation_pending", message);
        }
        let is_once = version.progress.runs_once || version.schedule().kind == ScheduleType::Now;
        if is_once && matches!(kind, Pause | Resume | Upgrade) {
            return refuse("not_scheduled", format!("a Run Now takes no {}", word(kind)));
        }
        let allowed: &[VersionState] = match kind {
            Activate => &[Ready],
            Deactivate | Trigger => &[Scheduled],
            Pause => &[Scheduled, Running],
            Resume => &[Paused],
            Cancel => &[Running, Paused],
            Upgrade => &[Scheduled, Running, Paused],
        };
        let is_stream = version.mode == Mode::Stream;
        if is_stream && kind == Trigger {
            return refuse("wrong_state", "a stream takes no trigger".to_owned());
        }
        if !allowed.contains(&version.state) {
            let (state, allowed) = (word(version.state), Vec::from_iter(allowed.iter().map(word)));
            let needs = format!("{} needs {}", word(kind), allowed.join(" or "));
            return refuse(
                "wrong_state",
                format!("version {} is {state}; {needs}", version.number),
            );
        }
        if let Some(other) = self.active.filter(|_| kind == Activate) {
            let message = format!("version {} is active; upgrade or stop it", other.number);
            return refuse("sibling_active", message);
        }
        if is_stream && matches!(kind, Pause | Upgrade) && self.runner != RunnerKind::Embedded {
            return refuse("unsupported", "Beam's job API cannot save a stream's state".to_owned());
        }
        Ok(())
    }

    fn check_target(&self, version: &Version) -> Result<()> {
        let fault = match &self.target {
            None => "does not exist",
            Some(own) if own.pipeline_id != version.pipeline_id => "is of another pipeline",
            Some(own) if own.state != VersionState::Ready => "is not ready",
            Some(own) if own.mode != version.mode => "has another mode",
            Some(own) if own.settings.output_catalog != version.settings.output_catalog => {
                "has another output catalog"
            }
            Some(own) if own.schedule().kind == ScheduleType::Now => {
                return Err(Refusal::conflict("not_scheduled", "the target is a Run Now"));
            }
            Some(_) => {
                let refuse = |why| Err(Refusal::conflict("incompatible_state", why));
                return self.incompatibility.as_ref().map_or(Ok(()), refuse);
            }
        };
        Err(Refusal::conflict("bad_target", format!("the target {fault}")).at("toVersionId"))
    }

    fn plan(&self, situation: &Situation) -> Result<PlannedRun> {
        let (version, own, history) = (&situation.version, &self.arguments, self.history);
        let set = match (&own.catalog_versions, own.allow_inconsistent) {
            (Some(set), is_lenient) => {
                Ok(history.check(version, set, is_lenient).map(|()| set.clone())?)
            }
            (None, true) => history.unresolved(own.full_refresh),
            (None, false) => history.resolve(version, own.full_refresh),
        };
        let merged = runtime_configuration::merge(
            version.merged_runtime_configuration.clone(),
            "runtimeConfiguration",
            own.runtime_configuration.as_deref().unwrap_or_default(),
        );
        Ok(PlannedRun {
            at: situation.now,
            catalog_versions: Some(
                set.map_err(|why| Refusal::conflict("inconsistent_inputs", why))?,
            ),
            runtime_configuration: Some(merged?),
            ..PlannedRun::default()
        })
    }
}
