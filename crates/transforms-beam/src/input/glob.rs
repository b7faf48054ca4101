//! Beam's patterns for file names.

use std::path::{Path, PathBuf};

use penstock_core::{Code, Error, Result, Run};
use penstock_hop_model::file_url;
use penstock_hop_pipeline::file_list::{FileEntry, FileList, Kinds};
use penstock_storage::{Kind, find};
use regex::Regex;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

pub struct Glob {
    whole: PathBuf,
    /// The folder before the first wildcard, or the whole name if there is none.
    base: PathBuf,
    /// For the names below `base`. `None` if there is no wildcard.
    pattern: Option<Regex>,
    is_deep: bool,
}

impl Glob {
    pub fn new(whole: PathBuf) -> Result<Self> {
        let text = whole.to_string_lossy().into_owned();
        let Some(slash) = text.find(WILDCARDS).and_then(|first| text[..first].rfind('/')) else {
            return Ok(Self { base: whole.clone(), whole, pattern: None, is_deep: false });
        };
        let (base, rest) = (&text[..slash.max(1)], &text[slash + 1..]);
        let pattern = Regex::new(&translate(rest)).map_err(|_| {
            Error::invalid(format!("{text} is no pattern for file names"))
                .hint("close each [ and {")
        })?;
        let is_deep = rest.contains('/') || rest.contains("**");
        Ok(Self { whole, base: base.into(), pattern: Some(pattern), is_deep })
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    /// In the order of their names, and never none. `run` may have written some of them.
    pub fn files(&self, run: Option<&Run>) -> Result<Vec<PathBuf>> {
        run.map(|run| run.files().settle(&self.base)).transpose()?;
        // A file that has the very name wins, whatever characters are in it.
        let (kind, whole) = (find(&self.whole)?.map(|found| found.kind), self.whole.display());
        let missing = |message| Error::new(Code::MissingFile, message);
        let pattern = match (kind, &self.pattern) {
            (Some(Kind::File | Kind::Other), _) => return Ok(vec![self.whole.clone()]),
            (_, Some(pattern)) => pattern,
            (None, None) => return Err(missing(format!("{whole} does not exist"))),
            (Some(Kind::Folder), None) => {
                let error = missing(format!("{whole} is a folder"));
                return Err(error.hint("add /* to read the files in it"));
            }
        };
        let name = file_url(&self.base);
        let mut list = FileList::default();
        list.add(
            &FileEntry { name, subfolders: self.is_deep, ..Default::default() },
            Kinds::Files,
            run,
        )?;
        if let Some(unlisted) = list.warnings.pop() {
            return Err(unlisted.with_code(Code::Io));
        }
        let matches = |path: &PathBuf| {
            path.strip_prefix(&self.base)
                .is_ok_and(|rest| pattern.is_match(&rest.to_string_lossy()))
        };
        let files: Vec<_> = list.files.into_iter().map(|file| file.path).filter(matches).collect();
        if files.is_empty() { Err(missing(format!("no file matches {whole}"))) } else { Ok(files) }
    }
}

fn translate(glob: &str) -> String {
    let mut pattern = String::from("(?s)^");
    let (mut in_class, mut in_choice) = (false, false);
    let mut letters = glob.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            ']' if in_class => {
                pattern.push(']');
                in_class = false;
            }
            '-' if in_class => pattern.push('-'),
            '*' if !in_class && letters.next_if_eq(&'*').is_some() => pattern += ".*",
            '*' if !in_class => pattern += "[^/]*",
            '?' if !in_class => pattern += "[^/]",
            '[' if !in_class => {
                pattern += if letters.next_if_eq(&'!').is_some() { "[^/" } else { "[" };
                in_class = true;
            }
            '{' if !in_class && !in_choice => {
                pattern += "(?:";
                in_choice = true;
            }
            ',' if !in_class && in_choice => pattern.push('|'),
            '}' if !in_class && in_choice => {
                pattern.push(')');
                in_choice = false;
            }
            _ => pattern += &regex::escape(letter.encode_utf8(&mut [0; 4])),
        }
    }
    pattern + "$"
}
