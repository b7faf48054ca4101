//! Forgets what is old.

use chrono::TimeDelta;
use penstock_control::{Result, Time};

use crate::Records;
use crate::records::seconds;

/// Keeps a transaction short.
const ROWS_AT_ONCE: usize = 2000;
const ANSWERS_LAST: TimeDelta = TimeDelta::days(1);

impl Records<'_> {
    /// Says whether there may be more to forget.
    pub fn forget_before(&self, time: Time) -> Result<bool> {
        // A catalog version stays while it is the latest, was so lately, or was a reader's last.
        let unneeded = "EXISTS (SELECT * FROM catalog_versions later WHERE later.at < ?1
                AND later.parent = catalog_versions.parent AND later.number > catalog_versions.number)
            AND (parent, number) NOT IN (
                SELECT named.value ->> 'catalog', named.value ->> 'version'
                FROM catalogs JOIN catalog_versions latest
                  ON latest.parent = catalogs.name AND latest.number = catalogs.body ->> 'latestVersion',
                  json_each(latest.body, '$.inputs') named)";
        let is_not_last =
            "seq < (SELECT max(seq) FROM jobs later WHERE later.parent = jobs.parent)";
        let mut has_more = false;
        for (table, before, test) in [
            ("jobs", time, is_not_last),
            ("decisions", time, "true"),
            ("events", time, "true"),
            ("catalog_versions", time, unneeded),
            ("answers", self.now - ANSWERS_LAST, "true"),
        ] {
            let statement = format!(
                "DELETE FROM {table} WHERE rowid IN
                 (SELECT rowid FROM {table} WHERE at < ?1 AND {test} LIMIT {ROWS_AT_ONCE})"
            );
            has_more |= self.execute(&statement, [seconds(before)])? == ROWS_AT_ONCE;
        }
        Ok(has_more)
    }
}
