//! What is kept of the past beside entities: events, first answers and usage.

use penstock_control::{Event, Happening, Job, JobMetrics, Refusal, Result, Usage, Version};
use rusqlite::params;
use uuid::Uuid;

use crate::Records;
use crate::records::seconds;

const EVENTS_AT_ONCE: u32 = 500;

/// Identifies a request that may be repeated.
pub struct Answer<'a> {
    pub token: Uuid,
    pub key: &'a str,
    /// A digest of its path and body.
    pub request: &'a str,
}

impl Records<'_> {
    pub fn announce(&self, version: Option<Uuid>, happening: Happening) -> Result<()> {
        let version = version.map(|id| self.get::<Version>(id)).transpose()?;
        let (pipeline, version) = version.map(|own| (own.pipeline, own.number)).unzip();
        let event = Event { at: self.now, pipeline, version, happening };
        let values =
            params![serde_json::to_string(&event)?, seconds(self.now), event.alarm().is_some()];
        self.execute("INSERT INTO events (body, at, awaits_webhook) VALUES (?, ?, ?)", values)
            .map(drop)
    }

    /// The next few, each with its number.
    pub fn events_after(&self, number: i64) -> Result<Vec<(i64, Event)>> {
        self.events("seq > ?", number)
    }

    pub fn last_event(&self) -> Result<i64> {
        let last = self.rows("SELECT coalesce(max(seq), 0) FROM events", [], |row| row.get(0));
        Ok(last?.pop().unwrap_or(0))
    }

    pub fn unsent_alarms(&self) -> Result<Vec<(i64, Event)>> {
        self.events("awaits_webhook AND seq > ?", 0)
    }

    pub fn settle_alarm(&self, number: i64) -> Result<()> {
        self.execute("UPDATE events SET awaits_webhook = false WHERE seq = ?", [number]).map(drop)
    }

    fn events(&self, test: &str, after: i64) -> Result<Vec<(i64, Event)>> {
        let query = format!("SELECT seq, body FROM events WHERE {test} ORDER BY seq LIMIT ?");
        let rows: Vec<(i64, String)> =
            self.rows(&query, (after, EVENTS_AT_ONCE), |row| row.try_into())?;
        rows.iter().map(|(number, body)| Ok((*number, serde_json::from_str(body)?))).collect()
    }

    pub fn first_answer(&self, to: &Answer) -> Result<Option<String>> {
        let query = "SELECT request, body FROM answers WHERE token = ? AND key = ?";
        let mut found: Vec<(String, String)> =
            self.rows(query, params![to.token.to_string(), to.key], |row| row.try_into())?;
        match found.pop() {
            Some((request, _)) if request != to.request => {
                let message = "another request was sent with this key";
                Err(Refusal::conflict("key_reused", message).at("Idempotency-Key"))
            }
            found => Ok(found.map(|(_, body)| body)),
        }
    }

    pub fn remember_answer(&self, to: &Answer, body: &str) -> Result<()> {
        let values = params![to.token.to_string(), to.key, to.request, body, seconds(self.now)];
        self.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Adds `jobs`, and what `metrics` have over the job's stored ones, to its tag.
    pub(crate) fn charge(&self, job: &Job, jobs: u32, metrics: JobMetrics) -> Result<()> {
        let statement =
            "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
                         jobs = jobs + ?3, cpu_seconds = cpu_seconds + ?4,
                         rows_read = rows_read + ?5, rows_written = rows_written + ?6";
        let values = params![
            job.billing_tag.as_deref().unwrap_or_default(),
            self.now.format("%Y-%m").to_string(),
            jobs,
            metrics.cpu_seconds - job.metrics.cpu_seconds,
            metrics.rows_read as i64 - job.metrics.rows_read as i64,
            metrics.rows_written as i64 - job.metrics.rows_written as i64,
        ];
        self.execute(statement, values).map(drop)
    }

    pub fn usage(&self) -> Result<Vec<Usage>> {
        self.rows("SELECT * FROM usage ORDER BY month DESC, billing_tag", [], |row| {
            let (billing_tag, month, jobs, cpu_seconds, read, written): (_, _, _, _, i64, i64) =
                row.try_into()?;
            let (rows_read, rows_written) = (read.max(0) as u64, written.max(0) as u64);
            Ok(Usage { billing_tag, month, jobs, cpu_seconds, rows_read, rows_written })
        })
    }
}
