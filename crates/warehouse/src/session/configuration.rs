//! `SET` and `RESET`

use penstock_core::Result;
use penstock_spark_values::Settings;
use penstock_sql_plan::Plan;

use super::{Session, texts};

impl Session {
    pub(super) fn set(&mut self, key: Option<&str>, value: Option<&str>) -> Result<Plan> {
        if let Some((key, value)) = key.zip(value) {
            self.settings.set(key, value)?;
        }
        let row = |key: &str| {
            let value = match (self.settings.get(key), key) {
                (Some(value), _) => shown(key, value),
                (None, "spark.sql.ansi.enabled") => self.settings.ansi.to_string(),
                (None, "spark.sql.session.timeZone") => self.settings.zone.to_string(),
                (None, _) => "<undefined>".to_owned(),
            };
            [Some(key.to_owned()), Some(value)]
        };
        let all = || self.settings.values().keys().map(|key| row(key)).collect();
        Ok(texts(["key", "value"], key.map_or_else(all, |key| vec![row(key)])))
    }

    pub(super) fn reset(&mut self, key: Option<&str>) -> Result<()> {
        let mut settings = Settings::new(self.settings.now);
        settings.database.clone_from(&self.settings.database);
        let mut kept =
            self.settings.values().iter().filter(|own| key.is_some_and(|key| key != own.0));
        kept.try_for_each(|(key, value)| settings.set(key, value))?;
        self.settings = settings;
        Ok(())
    }
}

/// The value of a setting, an option or a property, unless its key suggests a secret.
pub fn shown(key: &str, value: &str) -> String {
    const SECRETS: [&str; 6] =
        ["secret", "password", "token", "credential", "accesskey", "accountkey"];
    let key = key.to_lowercase().replace(['.', '_', '-'], "");
    let is_secret = SECRETS.iter().any(|word| key.contains(word));
    if is_secret { "*********(redacted)" } else { value }.to_owned()
}
