//! Rewrites expectations to what the runs gave.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Result;
use super::format::Section;
use super::text::escape;

/// For each file, the new content of sections by the line on which they start.
type Changes = BTreeMap<PathBuf, BTreeMap<usize, (Section, Vec<u8>)>>;

#[derive(Default)]
pub struct Updates(Mutex<Changes>);

impl Updates {
    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, file: &Path, section: &Section, content: Vec<u8>) {
        let change = (section.clone(), content);
        self.changes().entry(file.to_owned()).or_default().insert(section.lines.start, change);
    }

    pub fn save(&self) -> Result<()> {
        for (file, changes) in self.changes().iter() {
            let mut lines: Vec<_> = fs::read_to_string(file)?.lines().map(str::to_owned).collect();
            for (section, content) in changes.values().rev() {
                let text = escape(content);
                if text.as_bytes() != content && !section.has("escaped") {
                    lines[section.lines.start - 1].push_str(" escaped");
                }
                lines.splice(section.lines.clone(), text.lines().map(str::to_owned));
            }
            fs::write(file, lines.join("\n") + "\n")?;
        }
        Ok(())
    }
}
