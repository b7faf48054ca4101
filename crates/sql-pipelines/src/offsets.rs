//! How far a flow has read each input, and what the input has gained since.

use std::collections::BTreeMap;
use std::path::Path;

use penstock_core::Result;
use penstock_delta::Changes;
use penstock_feeds::Progress;
use penstock_spark_formats::{FileSet, ListedFile};
use penstock_warehouse::{Contents, Found};
use serde::{Deserialize, Serialize};

use crate::inputs::Input;

/// By path: the size, and when it was modified. A path in the project is relative to it.
type Listing = BTreeMap<String, (u64, i64)>;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Offset {
    Delta { id: String, version: u64 },
    Files(Listing),
    Feed(Progress),
}

impl Offset {
    fn listing(&self) -> Listing {
        match self {
            Self::Files(listing) => listing.clone(),
            Self::Delta { .. } | Self::Feed(_) => Listing::new(),
        }
    }
}

/// An input that is unchanged has none.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum Change {
    Grew(Contents),
    /// With a phrase that says how.
    Other(String),
}

fn short_path(file: &ListedFile, home: &Path) -> String {
    let path = Path::new(&file.path);
    path.strip_prefix(home).unwrap_or(path).to_string_lossy().into_owned()
}

impl Input {
    pub fn offset(&self, home: &Path) -> Offset {
        match (&self.snapshot, &self.found) {
            (Some(own), _) => Offset::Delta { id: own.id().to_owned(), version: own.version() },
            (None, Found::Contents(Contents::Files(own))) => Offset::Files(Listing::from_iter(
                own.files.iter().map(|file| (short_path(file, home), (file.size, file.modified))),
            )),
            (None, Found::Contents(Contents::Delta(own))) => Offset::Files(Listing::from_iter(
                own.files
                    .iter()
                    .map(|file| (file.path.clone(), (file.size, file.modification_time))),
            )),
            (None, _) => Offset::Files(Listing::new()),
        }
    }

    /// For a view, to which every file matters. `name` is the input's.
    pub fn change_since(&self, offset: &Offset, name: &str, home: &Path) -> Result<Option<Change>> {
        let other = |how: String| Ok(Some(Change::Other(how)));
        match (offset, &self.snapshot, &self.found) {
            (Offset::Delta { id, version }, Some(snapshot), _)
                if id == snapshot.id() && self.is_feed =>
            {
                let feed = snapshot.change_feed(name, Some(*version))?;
                Ok((!feed.files.is_empty()).then_some(Change::Grew(Contents::Delta(feed))))
            }
            (Offset::Delta { id, version }, Some(snapshot), _) if id == snapshot.id() => {
                match snapshot.changes_since(*version)? {
                    Changes::Appended(files) => Ok((!files.is_empty())
                        .then(|| Change::Grew(Contents::Delta(snapshot.table_of(name, files))))),
                    Changes::Rewritten(version) => other(format!(
                        "rows of {name} were changed or deleted in version {version}"
                    )),
                    Changes::Unknown(why) => {
                        other(format!("what {name} gained is unknown ({why})"))
                    }
                }
            }
            (Offset::Files(seen), None, Found::Contents(Contents::Files(files))) => {
                let Offset::Files(now) = self.offset(home) else { return Ok(None) };
                match seen.iter().find(|(path, stamp)| now.get(*path) != Some(stamp)) {
                    Some((path, _)) => other(format!("the file {path} was changed or deleted")),
                    None => Ok(unseen(files, seen, home)),
                }
            }
            (_, _, Found::Contents(Contents::Jdbc(_) | Contents::Stream(_))) => {
                other(format!("{name} is on a server, where it may have changed"))
            }
            _ if self.offset(home) == *offset => Ok(None),
            _ => other(format!("{name} was dropped and created again")),
        }
    }
}

fn unseen(all: &FileSet, seen: &Listing, home: &Path) -> Option<Change> {
    let mut new = all.clone();
    new.files.retain(|file| !seen.contains_key(&short_path(file, home)));
    (!new.files.is_empty()).then_some(Change::Grew(Contents::Files(new)))
}

/// A stream's place in its sources.
pub(crate) struct StreamOffsets<'a> {
    pub before: &'a BTreeMap<String, Offset>,
    pub home: &'a Path,
    pub ignores_changed_files: bool,
}

/// What a stream finds in one source.
pub(crate) struct Advance {
    pub change: Option<Change>,
    pub offset: Offset,
    /// Files that have been read, and have a new time but their old size.
    pub touched: Vec<String>,
}

impl StreamOffsets<'_> {
    /// A file is read once. It may be removed afterwards, as when it is archived.
    pub fn advance(&self, key: &str, input: &Input) -> Result<Advance> {
        let (before, now) = (self.before.get(key), input.offset(self.home));
        let (
            Found::Contents(Contents::Files(files)),
            Offset::Files(listed),
            None | Some(Offset::Files(_)),
        ) = (&input.found, &now, before)
        else {
            let change = match (before, &input.found) {
                (Some(before), _) => input.change_since(before, key, self.home)?,
                (None, Found::Contents(all)) => Some(Change::Grew(all.clone())),
                (None, _) => None,
            };
            return Ok(Advance { change, offset: now, touched: Vec::new() });
        };
        // Under a new path or new options, the files that were read before are still not new.
        let mut seen = Listing::new();
        for offset in self.before.values().chain(before) {
            seen.extend(offset.listing());
        }
        let (mut change, mut touched) = (unseen(files, &seen, self.home), Vec::new());
        for (path, stamp) in listed {
            match seen.get(path) {
                Some(old) if old == stamp || self.ignores_changed_files => {}
                Some(old) if old.0 == stamp.0 => touched.push(path.clone()),
                Some(_) => change = Some(Change::Other(format!("the file {path} was changed"))),
                None => {}
            }
        }
        let seen = before.into_iter().chain([&now]).flat_map(Offset::listing).collect();
        Ok(Advance { change, offset: Offset::Files(seen), touched })
    }
}
