//! The configuration that a query is resolved under.

use std::collections::BTreeMap;

use penstock_core::{Error, Result, quoted};
use penstock_masks::Zone;

#[derive(Clone, Debug)]
pub struct Settings {
    pub ansi: bool,
    pub zone: Zone,
    /// What `current_timestamp()` gives, in microseconds. It is one value for a whole run.
    pub now: i64,
    /// The current database.
    pub database: String,
    /// Everything that was set, also what penstock does not read.
    values: BTreeMap<String, String>,
}

impl Settings {
    pub fn new(now: i64) -> Self {
        let database = "default".to_owned();
        Self { ansi: true, zone: Zone::system(), now, database, values: BTreeMap::new() }
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let invalid = || {
            Error::invalid(format!("{} is no value for {key}", quoted(value)))
                .condition("INVALID_CONF_VALUE")
        };
        match key {
            "spark.sql.ansi.enabled" => {
                self.ansi = value.trim().to_lowercase().parse().map_err(|_| invalid())?;
            }
            "spark.sql.session.timeZone" => {
                self.zone = Zone::parse(value).map_err(|_| invalid())?
            }
            _ => {}
        }
        self.values.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }
}
