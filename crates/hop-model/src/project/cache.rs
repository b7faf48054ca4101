//! Parsed files, kept for as long as they do not change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use penstock_core::{Error, Result};

use crate::paths::absolute;
use crate::xml::read_text;

/// A file's time moves in steps, so one this fresh could change again and keep its time.
const CLOCK_STEP: Duration = Duration::from_millis(20);

#[derive(PartialEq, Eq)]
struct Stamp {
    length: u64,
    modified: SystemTime,
}

/// One without a stamp is read again.
type Parsed<T> = (Option<Stamp>, Arc<T>);

pub(super) struct FileCache<T>(Mutex<HashMap<PathBuf, Parsed<T>>>);

impl<T> Default for FileCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> FileCache<T> {
    pub fn get(&self, path: &Path, parse: fn(&str, &Path) -> Result<T>) -> Result<Arc<T>> {
        let stamp = std::fs::metadata(path)
            .and_then(|file| Ok(Stamp { length: file.len(), modified: file.modified()? }))
            .map_err(|cause| Error::io("read", path, cause))?;
        let is_current = |(known, _): &&Parsed<T>| known.as_ref() == Some(&stamp);
        if let Some((_, parsed)) = self.0.lock().get(path).filter(is_current) {
            return Ok(parsed.clone());
        }
        let fresh = stamp.modified.elapsed().is_ok_and(|age| age < CLOCK_STEP);
        let parsed = Arc::new(parse(&read_text(path)?, path)?);
        self.0.lock().insert(path.to_owned(), ((!fresh).then_some(stamp), parsed.clone()));
        Ok(parsed)
    }

    /// Every file that has been read.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.lock().keys().map(|path| absolute(path)).collect()
    }
}
