//! Dates and times in file names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use penstock_core::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;

/// What is added to a file's name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stamp {
    /// Adds `_yyyyMMdd`.
    #[serde(alias = "adddate")]
    pub add_date: bool,
    /// Adds `_HHmmssSSS`.
    #[serde(alias = "addtime")]
    pub add_time: bool,
    /// Adds the time in a format of your own instead.
    #[serde(rename = "SpecifyFormat")]
    pub has_format: bool,
    /// That format, as a date mask.
    #[serde(rename = "date_time_format")]
    pub format: String,
}

#[derive(Clone, Copy)]
pub enum Place {
    BeforeExtension,
    AtEnd,
}

impl Place {
    pub fn before_extension(wanted: bool) -> Self {
        if wanted { Self::BeforeExtension } else { Self::AtEnd }
    }

    fn insert(self, path: &Path, text: &str) -> PathBuf {
        let mut name = OsString::new();
        match (self, path.file_stem(), path.extension()) {
            (Self::BeforeExtension, Some(stem), Some(extension)) => {
                name.extend([stem, text.as_ref(), ".".as_ref(), extension]);
            }
            _ => name.extend([path.file_name().unwrap_or_default(), text.as_ref()]),
        }
        path.with_file_name(name)
    }
}

impl Stamp {
    pub fn now(&self, cx: &ActionContext, path: &Path, place: Place) -> Result<PathBuf> {
        self.at(cx, path, place, chrono::Utc::now().timestamp_millis())
    }

    pub fn at(
        &self,
        cx: &ActionContext,
        path: &Path,
        place: Place,
        millis: i64,
    ) -> Result<PathBuf> {
        let mask = match (self.add_date, self.add_time) {
            _ if self.has_format && !self.format.is_empty() => &self.format,
            (true, true) => "_yyyyMMdd_HHmmssSSS",
            (true, false) => "_yyyyMMdd",
            (false, true) => "_HHmmssSSS",
            (false, false) => return Ok(path.to_owned()),
        };
        Ok(place.insert(path, &cx.format_time(millis, &cx.resolve(mask)?)?))
    }
}

/// Adds the time, by a mask that has milliseconds, so that no file has the name.
pub fn unused_name(cx: &ActionContext, path: &Path, place: Place, mask: &str) -> Result<PathBuf> {
    loop {
        let candidate = place.insert(path, &cx.format_now(mask)?);
        if !candidate.exists() {
            return Ok(candidate);
        }
        cx.run.sleep(Duration::from_millis(1))?;
    }
}
