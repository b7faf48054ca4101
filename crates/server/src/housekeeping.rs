//! The threads that call the webhook and forget what is old.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use penstock_control::{Event, Job, Package, Refusal, Result};
use serde_json::json;

use crate::Server;
use crate::server::{complain, now};

const ALARM_PAUSE: Duration = Duration::from_secs(1);
const WEBHOOK_PATIENCE: Duration = Duration::from_secs(10);
/// With pauses that double, they span about four minutes.
const WEBHOOK_TRIES: u32 = 8;
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(3600);

impl Server {
    pub(crate) fn send_alarms(self: &Arc<Self>) {
        loop {
            std::thread::sleep(ALARM_PAUSE);
            for (number, event) in self.read(|records| records.unsent_alarms()).unwrap_or_default()
            {
                self.call_webhook(number, &event).inspect_err(complain).ok();
                self.write(|records| records.settle_alarm(number)).inspect_err(complain).ok();
            }
        }
    }

    fn call_webhook(&self, number: i64, event: &Event) -> Result<()> {
        let Some(url) = &self.configuration.webhook else { return Ok(()) };
        let body = json!({ "text": event.alarm(), "number": number, "event": event }).to_string();
        let send = || {
            let client = reqwest::blocking::Client::builder().timeout(WEBHOOK_PATIENCE).build()?;
            let request = client.post(url.expose()).header("content-type", "application/json");
            request.body(body.clone()).send()?.error_for_status().map(drop)
        };
        let mut outcome = send();
        for done in 1..WEBHOOK_TRIES {
            outcome = outcome.or_else(|_| {
                std::thread::sleep(ALARM_PAUSE * (1 << done));
                send()
            });
        }
        outcome.map_err(|cause| Refusal::new(502, "webhook", cause.without_url()))
    }

    pub(crate) fn keep_house(self: &Arc<Self>) {
        loop {
            self.sweep().inspect_err(complain).ok();
            std::thread::sleep(self.configuration.retention.min(LONGEST_SWEEP_PAUSE));
        }
    }

    fn sweep(&self) -> Result<()> {
        while self.write(|records| records.forget_before(now() - self.configuration.retention))? {}
        for entry in fs::read_dir(self.folder().jobs())? {
            let entry = entry?;
            let job =
                self.read(|records| records.get::<Job>(entry.file_name().display()).map(drop));
            if job.is_err_and(|refusal| refusal.status == 404) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        // A crash may come between a package's file and its row.
        let _turn = self.packages.lock();
        let packages: Vec<Package> = self.read(|records| records.every())?;
        let kept = std::collections::HashSet::<_>::from_iter(
            packages.iter().map(|own| self.folder().package(&own.sha256)),
        );
        let files = fs::read_dir(self.folder().packages())?.flatten().map(|entry| entry.path());
        Ok(files.filter(|path| !kept.contains(path)).try_for_each(fs::remove_file)?)
    }
}
