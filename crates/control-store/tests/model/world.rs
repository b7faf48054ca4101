//! A store with a clock and job processes that the test plays.

use chrono::TimeDelta;
use penstock_control::protocol::Publication;
use penstock_control::*;
use penstock_control_store::{Records, Store, Submission};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{from_value, json};
use tempfile::TempDir;
use uuid::Uuid;

const PIPELINES: [(&str, &[&str]); 4] =
    [("clean", &["raw"]), ("geo", &["raw"]), ("report", &["clean", "geo"]), ("tail", &["raw"])];

pub struct World {
    folder: TempDir,
    store: Store,
    random: StdRng,
    now: Time,
    up_since: Time,
    versions: Vec<Version>,
}

/// Both layers always have the same number, unless a publication is torn.
fn layers(version: u64) -> Layers {
    let layer = Layer { kind: LayerKind::Versioned, table_id: "table".into(), version };
    Layers::from([("a".into(), layer.clone()), ("b".into(), layer)])
}

fn define(records: &Records) -> Result<Vec<Version>> {
    let (id, created_at) = (Uuid::new_v4(), records.now);
    records.add_package(Package {
        id,
        file_name: "p".into(),
        size: 1,
        sha256: "0".into(),
        created_at,
    })?;
    let catalog = |name: &str, writer: &str| {
        let (id, location) = (Uuid::new_v4(), format!("/{name}"));
        let all = json!({ "id": id, "name": name, "location": location, "layers": {}, "writer": writer, "createdAt": created_at });
        records.add_catalog(from_value(all)?)
    };
    catalog("raw", "external")?;
    let (runners, mut versions) =
        ([Runner { name: "embedded".into(), ..Runner::default() }], Vec::new());
    for (name, inputs) in PIPELINES {
        catalog(name, name)?;
        let template = from_value::<NewTemplate>(json!({ "name": name }))?
            .create(Uuid::new_v4(), created_at)?;
        let pipeline = from_value::<NewPipeline>(json!({ "name": name }))?
            .create(Uuid::new_v4(), created_at)?;
        records.put(&template).and(records.put(&pipeline))?;
        let (mode, schedules) = match name {
            "tail" => {
                ("stream", json!([{ "type": "stream" }, { "type": "stream", "maxRestarts": 0 }]))
            }
            _ => (
                "batch",
                json!([
                    { "type": "on-change" },
                    { "type": "on-change", "maxRestarts": 0 },
                    { "type": "cron", "cron": "* * * * *" },
                    { "type": "cron", "cron": "* * * * *", "missedTicks": "once", "processingType": "changes" },
                    { "type": "now" },
                ]),
            ),
        };
        let settings =
            json!({ "packageId": id, "entry": "a.hpl", "mode": mode, "inputIds": inputs });
        let template = records.add_template_version(&template, from_value(settings)?)?;
        for schedule in from_value::<Vec<Schedule>>(schedules)? {
            let mut settings = Settings::new(template.id, name.into());
            settings.input_catalogs =
                inputs.iter().map(|own| (own.to_string(), own.to_string())).collect();
            settings.scheduler_configuration = schedule;
            versions.push(records.add_version(&pipeline, settings, &runners)?);
        }
    }
    Ok(versions)
}

impl World {
    pub fn new(seed: u64) -> Self {
        let (folder, now) = (TempDir::new().unwrap(), "2026-03-01T12:00:01Z".parse().unwrap());
        let store = Store::open(&folder.path().join("db")).unwrap();
        let versions = store.write(now, define).unwrap();
        Self { folder, store, random: StdRng::seed_from_u64(seed), now, up_since: now, versions }
    }

    pub fn read<T>(&self, look: impl FnOnce(&Records) -> Result<T>) -> T {
        self.store.read(self.now, look).unwrap()
    }

    /// Now and then the server dies before the commit.
    fn write<T>(&mut self, change: impl FnOnce(&Records) -> Result<T>) {
        let dies = self.random.random_ratio(1, 80);
        let death = || Refusal::storage("killed");
        let outcome = self.store.write(self.now, |own| {
            change(own).and_then(|_| (!dies).then_some(()).ok_or_else(death))
        });
        assert!(!outcome.as_ref().is_err_and(|own| own.status == 500), "{outcome:?}");
        if dies {
            self.restart();
        }
    }

    fn restart(&mut self) {
        self.now += TimeDelta::seconds(self.random.random_range(1..200));
        (self.store, self.up_since) =
            (Store::open(&self.folder.path().join("db")).unwrap(), self.now);
        for job in
            self.read(|own| own.live_jobs()).iter().filter(|job| job.state == JobState::Running)
        {
            self.write(|own| own.with_job(job.id, |own| own.end_job(Ending::Stopped)));
        }
    }

    pub fn step(&mut self) {
        match self.random.random_range(0..100) {
            0..30 => self.operate(),
            30..38 => self.write(publish_raw),
            38..58 => {
                let seconds = self.random.random_range(0..45);
                self.pass_time(seconds);
            }
            58..99 => self.play_a_job(),
            _ => self.restart(),
        }
    }

    fn operate(&mut self) {
        let any = self.versions.choose(&mut self.random).unwrap().clone();
        let active = self.read(|own| own.active_version(any.pipeline_id));
        let version = active.filter(|_| self.random.random_ratio(4, 5)).unwrap_or(any.clone());
        let kind = match version.state {
            VersionState::Ready if self.random.random() => OperationType::Activate,
            VersionState::Running if version.mode == Mode::Stream && self.random.random() => {
                *[OperationType::Pause, OperationType::Cancel].choose(&mut self.random).unwrap()
            }
            _ => *OperationType::ALL.choose(&mut self.random).unwrap(),
        };
        let mut arguments = Arguments::default();
        match kind {
            OperationType::Upgrade => arguments.to_version_id = Some(any.id),
            OperationType::Trigger => arguments.full_refresh = self.random.random_ratio(1, 4),
            OperationType::Activate if version.schedule().kind == ScheduleType::Now => {
                arguments.catalog_versions =
                    self.read(|own| own.history(&version, None)).resolve(&version, false).ok();
            }
            _ => {}
        }
        let submission = Submission {
            kind,
            arguments,
            token: "test".into(),
            runner: RunnerKind::Embedded,
            incompatibility: None,
        };
        self.write(|records| records.submit(records.get(version.id)?, submission));
    }

    /// Also checks that a tick which finds its version idle is not missed.
    fn pass_time(&mut self, seconds: i64) {
        self.now += TimeDelta::seconds(seconds);
        for before in self.read(|own| own.due_versions(100)) {
            let (now, up_since) = (self.now, self.up_since);
            self.write(|own| own.schedule(before.id, up_since));
            let Some(tick) =
                before.progress.next_tick.filter(|tick| *tick <= now && now == self.now)
            else {
                continue;
            };
            let after: Version = self.read(|own| own.get(before.id));
            assert!(after.progress.next_tick > Some(now));
            assert_eq!(
                after.progress.latest_decision.unwrap().at,
                now,
                "the tick {tick} left no decision"
            );
            let has_inputs =
                self.read(|own| own.history(&before, None)).resolve(&before, false).is_ok();
            let is_on_time = tick >= up_since && now - tick <= TimeDelta::minutes(1);
            if has_inputs
                && is_on_time
                && before.schedule().processing_type == TickProcessing::Force
            {
                assert_eq!(after.state, VersionState::Running, "the tick {tick} was missed");
            }
        }
    }

    fn play_a_job(&mut self) {
        let Some(job) = self.read(|own| own.live_jobs()).choose(&mut self.random).cloned() else {
            return;
        };
        let must_stop = self.read(|own| own.situation_of(job.id)).unwrap().stop_wanted().is_some();
        match self.random.random_range(0..10) {
            0 => self.write(|own| {
                own.with_job(job.id, |own| own.end_job(Ending::Failed("broke".into())))
            }),
            1..6 if must_stop => {
                self.write(|own| own.with_job(job.id, |own| own.end_job(Ending::Stopped)))
            }
            1 if job.pipeline == "tail" && job.state == JobState::Running => {
                self.write(|own| own.with_job(job.id, |own| own.end_job(Ending::Completed)));
            }
            _ => self.write(|own| advance(own, &job)),
        }
    }

    /// Puts every batch pipeline on change, adds data once more, and lets all jobs succeed.
    pub fn settle(&mut self) {
        self.store.write(self.now, publish_raw).unwrap();
        for _ in 0..12 {
            self.now += TimeDelta::seconds(301);
            let (now, up_since) = (self.now, self.up_since);
            let round = |records: &Records| {
                for job in records.live_jobs()? {
                    match records.situation_of(job.id)?.unwrap().stop_wanted() {
                        Some(_) => records
                            .with_job(job.id, |own| own.end_job(Ending::Stopped))
                            .map(drop)?,
                        None => (0..2).try_for_each(|_| advance(records, &records.get(job.id)?))?,
                    }
                }
                for wanted in
                    self.versions.iter().filter(|own| own.number == 1 && own.mode == Mode::Batch)
                {
                    let active = records.active_version(wanted.pipeline_id)?;
                    let (to, kind) = match active {
                        None => (records.get(wanted.id)?, OperationType::Activate),
                        Some(own) if own.id != wanted.id => (own, OperationType::Upgrade),
                        Some(own) if own.state == VersionState::Paused => {
                            (own, OperationType::Resume)
                        }
                        Some(_) => continue,
                    };
                    let to_version_id = (kind == OperationType::Upgrade).then_some(wanted.id);
                    let arguments = Arguments { to_version_id, ..Arguments::default() };
                    let runner = RunnerKind::Embedded;
                    records.submit(
                        to,
                        Submission {
                            kind,
                            arguments,
                            token: "test".into(),
                            runner,
                            incompatibility: None,
                        },
                    )?;
                }
                records
                    .due_versions(100)?
                    .iter()
                    .try_for_each(|own| records.schedule(own.id, up_since))
            };
            self.store.write(now, round).unwrap();
        }
    }
}

fn publish_raw(records: &Records) -> Result<()> {
    let base = records.catalog("raw")?.latest_version;
    let layers = layers(base.map_or(0, |own| own + 1));
    records.observe("raw", Observation { base, layers, has_changed: true, has_job_commits: false })
}

fn advance(records: &Records, job: &Job) -> Result<()> {
    let layers = layers(job.base_version().map_or(0, |base| base + 1));
    match job.state {
        JobState::Starting => records.with_job(job.id, Situation::start_job).map(drop),
        JobState::Running => {
            records.publish(job.id, Publication { layers, ..Publication::default() }).map(drop)
        }
        _ => Ok(()),
    }
}
