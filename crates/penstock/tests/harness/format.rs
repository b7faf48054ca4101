//! Splits a `.cases` file into cases and sections.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Result;
use super::text::{unescape, words};

pub struct Case {
    pub name: String,
    pub file: PathBuf,
    pub sections: Vec<Section>,
}

#[derive(Clone)]
pub struct Section {
    pub kind: String,
    pub arguments: Vec<String>,
    pub text: String,
    /// The indices of the lines of `text` in the file. The start is also the heading's line number.
    pub lines: Range<usize>,
}

impl Section {
    pub fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|argument| argument == option)
    }

    pub fn path(&self) -> Result<&str> {
        Ok(self.arguments.first().ok_or("the section needs a path")?)
    }

    /// Fails on any argument after the first `paths` that is not one of `options`.
    pub fn allow(&self, paths: usize, options: &[&str]) -> Result<()> {
        match self.arguments.iter().skip(paths).find(|word| !options.contains(&word.as_str())) {
            Some(word) => Err(format!("{word} is not an option of this section").into()),
            None => Ok(()),
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        if self.has("escaped") { unescape(&self.text) } else { Ok(self.text.clone().into_bytes()) }
    }
}

pub fn read(path: &Path) -> Result<Vec<Case>> {
    let content = std::fs::read_to_string(path)?;
    let lines: Vec<_> = content.lines().collect();
    let is_heading = |line: &&str| line.starts_with("--- ") || line.starts_with("=== ");
    let mut shared = Vec::new();
    let mut cases: Vec<Case> = Vec::new();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        index += 1;
        let fault = |message: &str| format!("{}:{index}: {message}", path.display());
        if let Some(name) = line.strip_prefix("=== ") {
            if cases.iter().any(|case| case.name == name) {
                return Err(fault("an earlier case has this name").into());
            }
            cases.push(Case { name: name.into(), file: path.into(), sections: shared.clone() });
        } else if let Some(heading) = line.strip_prefix("--- ") {
            let mut words = words(heading).map_err(|error| fault(&error.to_string()))?.into_iter();
            let body = &lines[index..];
            let body = &body[..body.iter().position(is_heading).unwrap_or(body.len())];
            let length = body.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
            cases.last_mut().map_or(&mut shared, |case| &mut case.sections).push(Section {
                kind: words.next().unwrap_or_default(),
                arguments: words.collect(),
                text: body[..length].iter().flat_map(|line| [line, "\n"]).collect(),
                lines: index..index + length,
            });
            index += length;
        } else if !line.trim().is_empty() && !line.starts_with('#') {
            return Err(fault("this text is in no section").into());
        }
    }
    if cases.is_empty() {
        return Err(format!("{} holds no case", path.display()).into());
    }
    Ok(cases)
}
