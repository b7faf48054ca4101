//! Where a Parquet file's bytes come from.
//!
//! The decoder reads page by page, which would be a request each. So the parts of an object that
//! it needs are first copied to a temporary file, at their own offsets and with holes between.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::is_url;
use penstock_storage::{Input, Object, ObjectReader};
use tempfile::NamedTempFile;

/// A file ends in the length of its footer, and these letters.
const MAGIC: &[u8; 4] = b"PAR1";
const TAIL_BYTES: u64 = 8;

/// The slices of a row group are read one after another, and some side by side.
const MOST_EXCERPTS: usize = 4;

type Ranges = Vec<Range<u64>>;
type Excerpt = Arc<Mutex<Option<NamedTempFile>>>;

pub enum Origin {
    Disk(PathBuf),
    Store { object: Box<ObjectReader>, excerpts: Mutex<VecDeque<(Ranges, Excerpt)>> },
}

impl Origin {
    pub fn open(path: &Path) -> io::Result<Self> {
        if !is_url(path) {
            return Ok(Self::Disk(path.to_owned()));
        }
        let object = Box::new(ObjectReader::open(Object::at(path)?)?);
        Ok(Self::Store { object, excerpts: Mutex::default() })
    }

    /// A file in which at least the footer can be read, if there is one.
    pub fn with_footer(&self) -> io::Result<File> {
        let Self::Store { object, .. } = self else { return self.with_ranges(Vec::new()) };
        let (size, mut tail) = (object.size(), Vec::new());
        read(object, size.saturating_sub(TAIL_BYTES)..size)?.read_to_end(&mut tail)?;
        let length = tail.strip_suffix(MAGIC).and_then(|length| length.try_into().ok());
        let length = TAIL_BYTES + u64::from(length.map_or(0, u32::from_le_bytes));
        self.with_ranges(std::iter::once(size.saturating_sub(length)..size).collect())
    }

    /// A file in which at least these rising ranges can be read.
    pub fn with_ranges(&self, ranges: Ranges) -> io::Result<File> {
        let (object, mut excerpts) = match self {
            Self::Disk(path) => return File::open(path),
            Self::Store { object, excerpts } => (object, excerpts.lock()),
        };
        let known = excerpts.iter().find(|(held, _)| *held == ranges).map(|(_, it)| it.clone());
        let excerpt = known.unwrap_or_else(|| {
            let excerpt = Excerpt::default();
            excerpts.truncate(MOST_EXCERPTS - 1);
            excerpts.push_front((ranges.clone(), excerpt.clone()));
            excerpt
        });
        drop(excerpts);
        let mut excerpt = excerpt.lock();
        let file = excerpt.take().map_or_else(|| copy(object, &ranges), Ok)?;
        excerpt.insert(file).reopen()
    }
}

fn copy(object: &ObjectReader, ranges: &[Range<u64>]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.as_file().set_len(object.size())?;
    for run in ranges.chunk_by(|before, after| before.end == after.start) {
        let range = run[0].start..run[run.len() - 1].end;
        file.seek(SeekFrom::Start(range.start))?;
        io::copy(&mut read(object, range)?, file.as_file_mut())?;
    }
    Ok(file)
}

fn read(object: &ObjectReader, range: Range<u64>) -> io::Result<impl Read> {
    Input::Object(Box::new(object.reopen())).range(range)
}
