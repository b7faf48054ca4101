//! What must hold, whatever has happened.

use std::collections::{BTreeMap, BTreeSet};

use penstock_control::*;

use crate::world::World;

/// The specification's table, with where each kind of entity begins.
pub const LEGAL: [&str; 22] = [
    "version ready scheduled",
    "version ready paused",
    "version scheduled running",
    "version scheduled ready",
    "version scheduled paused",
    "version running scheduled",
    "version running ready",
    "version running paused",
    "version paused ready",
    "version paused scheduled",
    "job new starting",
    "job starting running",
    "job starting failed",
    "job starting canceled",
    "job running completed",
    "job running failed",
    "job running canceled",
    "operation new accepted",
    "operation accepted being_processed",
    "operation accepted failed",
    "operation being_processed succeeded",
    "operation being_processed failed",
];

#[derive(Default)]
pub struct Checks {
    last_event: i64,
    states: BTreeMap<String, String>,
    /// By pipeline.
    live_jobs: BTreeMap<String, (u64, uuid::Uuid)>,
    pub transitions: BTreeSet<String>,
}

impl Checks {
    pub fn follow_events(&mut self, world: &World) {
        while let events @ [_, ..] = &world.read(|own| own.events_after(self.last_event))[..] {
            for (number, event) in events {
                self.last_event = *number;
                self.follow(event);
            }
        }
        let versions: Vec<Version> = world.read(|own| own.every());
        for own in &versions {
            let told = self.states.get(&format!("{} {}", own.pipeline, own.number));
            assert_eq!(
                told.map_or("ready", String::as_str),
                word(own.state),
                "a transition left no event"
            );
            let has_job =
                self.live_jobs.get(&own.pipeline).is_some_and(|(number, _)| *number == own.number);
            assert_eq!(has_job, own.state == VersionState::Running, "{own:?}");
        }
        let active = Vec::from_iter(versions.iter().filter(|own| own.state != VersionState::Ready));
        assert_eq!(BTreeSet::from_iter(active.iter().map(|own| &own.pipeline)).len(), active.len());
    }

    fn follow(&mut self, event: &Event) {
        let (pipeline, number) =
            (event.pipeline.clone().unwrap_or_default(), event.version.unwrap_or(0));
        let (kind, key, state) = match &event.happening {
            Happening::Version { state } => {
                ("version", format!("{pipeline} {number}"), word(state))
            }
            Happening::Operation { id, state, .. } => ("operation", id.to_string(), word(state)),
            Happening::Job { id, state, .. } => {
                let other = match state {
                    JobState::Starting | JobState::Running => {
                        self.live_jobs.insert(pipeline, (number, *id))
                    }
                    _ => self.live_jobs.remove(&pipeline),
                };
                assert!(other.is_none_or(|(_, other)| other == *id), "two live jobs at {event:?}");
                ("job", id.to_string(), word(state))
            }
            _ => return,
        };
        let first = if kind == "version" { "ready" } else { "new" };
        let transition =
            format!("{kind} {} {state}", self.states.get(&key).map_or(first, String::as_str));
        assert!(LEGAL.contains(&&*transition), "{transition} at {event:?}");
        self.states.insert(key, state);
        self.transitions.insert(transition);
    }
}

pub fn history(world: &World) {
    let (jobs, published) =
        world.read(|own| Ok((own.every::<Job>()?, own.every::<CatalogVersion>()?)));
    let mut attempts: BTreeMap<_, Vec<&Job>> = BTreeMap::new();
    for job in &jobs {
        let earlier = attempts.entry((job.version_id, &job.cause)).or_default();
        assert_eq!(job.attempt as usize, earlier.len(), "{job:?}");
        earlier.push(job);
        if job.pipeline != "tail" {
            assert!(
                earlier.iter().rev().skip(1).all(|own| own.state == JobState::Failed),
                "run twice: {job:?}"
            );
            let count = published.iter().filter(|own| own.job_id == Some(job.id)).count();
            assert_eq!(count, usize::from(job.state == JobState::Completed), "{job:?}");
        }
    }
    for catalog in world.read(|own| own.every::<Catalog>()) {
        let versions = Vec::from_iter(published.iter().filter(|own| own.catalog == catalog.name));
        assert_eq!(catalog.latest_version, (versions.len() as u64).checked_sub(1));
        for (number, version) in (0..).zip(versions) {
            assert_eq!(
                [version.number, version.layers["a"].version, version.layers["b"].version],
                [number; 3]
            );
            let named = BTreeSet::from_iter(version.dependencies.iter().map(|own| &own.catalog));
            assert_eq!(named.len(), version.dependencies.len(), "inconsistent: {version:?}");
        }
    }
    for operation in world.read(|own| own.every::<Operation>()) {
        let asks = operation.kind == OperationType::Trigger
            || operation.arguments.catalog_versions.is_some();
        let has_job = jobs.iter().any(|job| job.cause.ends_with(&operation.id.to_string()));
        assert!(has_job || !asks, "missed: {operation:?}");
    }
}

pub fn nothing_is_left_undone(world: &World) {
    let latest = |name| world.read(|own| own.latest_version(name)).unwrap();
    let wanted = [("clean", true), ("geo", true), ("raw", false)].map(|(name, direct)| {
        Dependency { catalog: name.into(), version: latest(name).number, direct }
    });
    assert_eq!(latest("report").dependencies, wanted);
    assert!(world.read(|own| own.every::<Operation>()).iter().all(|own| !own.is_pending()));
}
