//! Opens a file of text, and cuts it into records.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::read::ZlibDecoder;
use penstock_core::{Error, Position, Result};
use penstock_files::charset::Charset;
use penstock_files::compression::{Compression, Reader};
use penstock_files::text::{Chunk, Chunks, Dialect, Framing};

use crate::Options;
use crate::documents::Documents;

const CODECS: [&str; 10] =
    ["gz", "gzip", "deflate", "zst", "zstd", "bz2", "lz4", "snappy", "xz", "zip"];

/// How the records of a format lie in its files.
#[derive(Clone)]
pub struct Layout {
    pub framing: Framing,
    pub charset: Charset,
    pub dialect: Dialect,
    pub skips_blanks: bool,
    pub comment: Option<u8>,
    /// How many records come before the header.
    pub titles: usize,
    pub has_header: bool,
    /// Turns each file into JSON lines first.
    pub documents: Option<Arc<Documents>>,
}

impl Layout {
    pub fn new(framing: Framing) -> Self {
        Self {
            framing,
            charset: Charset::default(),
            dialect: Dialect::default(),
            skips_blanks: false,
            comment: None,
            titles: 0,
            has_header: false,
            documents: None,
        }
    }

    /// Lines, unless the option `lineSep` says what ends them.
    pub fn lines(options: &Options) -> Result<Framing> {
        match options.get("lineSep") {
            None => Ok(Framing::Lines),
            Some("") => Err(options.invalid("lineSep", "at least one character")),
            Some(end) => Ok(Framing::Terminated(end.as_bytes().into())),
        }
    }

    /// Reads the first `size` bytes, which are those that the file had when it was listed.
    pub fn open(&self, path: &str, size: u64) -> Result<Records> {
        let mut doubts = Vec::new();
        let bytes = match &self.documents {
            Some(own) => Box::new(Cursor::new(own.lines(path, size, &mut doubts)?)),
            None => unpack(path, size)?,
        };
        let chunks = Chunks::new(bytes, path.into(), self.charset.clone(), self.dialect.clone());
        Ok(Records {
            chunks: chunks.with_framing(self.framing.clone()),
            layout: self.clone(),
            header: None,
            doubts,
        })
    }
}

/// The chunks of one file, without titles, header, comments and blank lines. None is empty.
pub struct Records {
    pub chunks: Chunks,
    /// Its titles and header are those that are yet to come.
    layout: Layout,
    pub header: Option<(Vec<u8>, Position)>,
    /// What was odd about a document.
    pub doubts: Vec<Error>,
}

impl Records {
    /// For a part of a file that starts after the header.
    pub fn expect_rows(&mut self) {
        (self.layout.titles, self.layout.has_header) = (0, false);
    }

    fn drop_other_lines(&mut self, chunk: &mut Chunk) {
        let Layout { skips_blanks, comment, titles, has_header, .. } = &mut self.layout;
        *titles -= chunk.records.drain(..chunk.records.len().min(*titles)).len();
        if *skips_blanks {
            chunk.retain(|line| {
                line.iter().any(|&byte| byte > b' ') && line.first() != comment.as_ref()
            });
        }
        if *has_header && !chunk.records.is_empty() {
            let header = chunk.records.remove(0);
            self.header = Some((chunk.bytes(&header).to_vec(), chunk.position(&header)));
            *has_header = false;
        }
    }
}

impl Iterator for Records {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        loop {
            let mut chunk = match self.chunks.next()? {
                Ok(chunk) => chunk,
                failed => return Some(failed),
            };
            self.drop_other_lines(&mut chunk);
            if !chunk.records.is_empty() {
                return Some(Ok(chunk));
            }
        }
    }
}

/// The path without the extension that says how the file is compressed.
pub fn without_codec(path: &str) -> &str {
    let is_codec = |extension: &str| CODECS.iter().any(|own| own.eq_ignore_ascii_case(extension));
    path.rsplit_once('.').filter(|(_, extension)| is_codec(extension)).map_or(path, |parts| parts.0)
}

pub fn unpack(name: &str, size: u64) -> Result<Reader> {
    let path = Path::new(name);
    let stored = || Compression::None.open(path);
    Ok(match name[without_codec(name).len()..].to_lowercase().as_str() {
        "" => Box::new(stored()?.take(size)),
        ".gz" | ".gzip" => Compression::Gzip.open(path)?,
        ".deflate" => Box::new(ZlibDecoder::new(stored()?)),
        ".zst" | ".zstd" => {
            Box::new(zstd::Decoder::new(stored()?).map_err(|cause| Error::io("read", path, cause))?)
        }
        other => {
            return Err(Error::unsupported(format!("the compression {other}, of {name}"))
                .hint("unpack the file, or compress it with gzip or zstd"));
        }
    })
}
