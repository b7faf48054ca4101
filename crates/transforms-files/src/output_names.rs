//! What the transforms that write files have in common when they name them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use parking_lot::Mutex;
use penstock_core::{Error, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::mask_error;
use penstock_masks::{DateMask, java};

/// The start of the run, as `mask` writes it.
pub fn start_time(cx: &PlanContext, mask: &str) -> Result<String> {
    let mask = DateMask::new(mask, cx.rules().locale, cx.rules().zone, true).map_err(mask_error)?;
    let since_epoch = cx.execution().started.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(java::text_of(|out| mask.format(since_epoch.as_millis() as i64, out)))
}

/// The parts that go between the name and the extension of a text file.
pub struct NameSuffix<'a> {
    /// Takes the place of `date` and `time`, unless it is empty.
    pub date_mask: &'a str,
    pub date: bool,
    pub time: bool,
    pub copy: bool,
    pub partition: bool,
}

impl NameSuffix<'_> {
    pub fn text(&self, cx: &PlanContext) -> Result<String> {
        let mask = match (self.date_mask, self.date, self.time) {
            ("", true, true) => "_yyyyMMdd_HHmmss",
            ("", true, false) => "_yyyyMMdd",
            ("", false, true) => "_HHmmss",
            (mask, ..) => mask,
        };
        let mut text = if mask.is_empty() { String::new() } else { start_time(cx, mask)? };
        if self.copy {
            text += &format!("_{}", cx.lane().copy);
        }
        if self.partition {
            text += &format!("_{}", cx.lane().partition.as_deref().unwrap_or("null"));
        }
        Ok(text)
    }
}

/// Keeps two copies of a transform from overwriting each other's file.
#[derive(Clone)]
pub struct Claims {
    /// `None` where there is nothing to guard against.
    owners: Option<Arc<Mutex<HashMap<PathBuf, usize>>>>,
    copy: usize,
}

impl Claims {
    /// Copies can share a file to which each appends whole lines.
    pub fn new(cx: &PlanContext, can_share: bool) -> Self {
        let is_needed = cx.lane().copies > 1 && !can_share;
        let owners = is_needed.then(|| cx.execution().shared(cx.name(), Mutex::default));
        Self { owners, copy: cx.lane().copy }
    }

    pub fn claim(&self, path: &Path) -> Result<()> {
        let Some(owners) = &self.owners else { return Ok(()) };
        if *owners.lock().entry(path.to_owned()).or_insert(self.copy) == self.copy {
            return Ok(());
        }
        Err(Error::failed(format!("several copies would overwrite {}", path.display()))
            .hint("add the copy number to the file name, or run one copy"))
    }
}

/// The line end that Hop calls `DOS`, `UNIX`, `CR` or `None`.
pub fn line_end(format: &str) -> &'static str {
    match format.to_ascii_lowercase().as_str() {
        "dos" => "\r\n",
        "cr" => "\r",
        "none" => "",
        _ => "\n",
    }
}
