//! Compressed files: gzip, zip and the stream format of snappy-java.

mod snappy;
mod zip_entry;

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use penstock_core::{Error, Result, quoted};
use penstock_storage::Input;
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

pub use self::zip_entry::{ZipEntry, zip_entries};

const READ_BUFFER: usize = 64 << 10;

pub type Reader = Box<dyn Read + Send>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    #[default]
    None,
    Gzip,
    Zip,
    Snappy,
}

impl Compression {
    /// Takes `None`, `GZip`, `Zip` and `Snappy` in any letter case. An empty name is `None`.
    pub fn named(name: &str) -> Result<Self> {
        let hint = "choose None, GZip, Zip or Snappy";
        match name.trim().to_ascii_lowercase().as_str() {
            "" | "none" => Ok(Self::None),
            "gzip" => Ok(Self::Gzip),
            "zip" => Ok(Self::Zip),
            "snappy" => Ok(Self::Snappy),
            "hadoop-snappy" | "zstd" | "zstandard" => {
                Err(Error::unsupported(format!("the compression {name}")).hint(hint))
            }
            _ => {
                Err(Error::invalid(format!("there is no compression {}", quoted(name))).hint(hint))
            }
        }
    }

    /// Whether a finished stream may be followed by another in the same file.
    pub fn can_append(self) -> bool {
        self != Self::Zip
    }

    /// Reads the unpacked content. Of a zip file that is the first entry; see [`zip_entries`].
    pub fn open(self, path: &Path) -> Result<Reader> {
        let file = || Input::open(path).map_err(|cause| Error::io("read", path, cause));
        let buffered = || file().map(|file| BufReader::with_capacity(READ_BUFFER, file));
        Ok(match self {
            Self::None => Box::new(file()?),
            Self::Gzip => Box::new(MultiGzDecoder::new(buffered()?)),
            Self::Snappy => Box::new(snappy::Decoder::new(buffered()?)),
            Self::Zip => match zip_entries(path)?.first() {
                Some(entry) => entry.open()?,
                None => Box::new(io::empty()),
            },
        })
    }

    /// Starts a stream. Only a zip file records `entry_name`.
    pub fn encoder<W: Write>(self, sink: W, entry_name: &str) -> io::Result<Encoder<W>> {
        Ok(Encoder(match self {
            Self::None => Stream::Plain(sink),
            Self::Gzip => Stream::Gzip(Box::new(GzEncoder::new(sink, Default::default()))),
            Self::Snappy => Stream::Snappy(snappy::Encoder::new(sink)?),
            Self::Zip => {
                let mut archive = ZipWriter::new_stream(sink);
                // The size is not known yet, and cannot be widened later.
                archive.start_file(entry_name, SimpleFileOptions::default().large_file(true))?;
                Stream::Zip(Box::new(archive))
            }
        }))
    }
}

/// Compresses what is written to it. The stream is whole only after [`finish`](Self::finish).
pub struct Encoder<W: Write>(Stream<W>);

enum Stream<W: Write> {
    Plain(W),
    Gzip(Box<GzEncoder<W>>),
    Zip(Box<ZipWriter<StreamWriter<W>>>),
    Snappy(snappy::Encoder<W>),
}

impl<W: Write> Encoder<W> {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.0 {
            Stream::Plain(sink) => sink.write_all(bytes),
            Stream::Gzip(encoder) => encoder.write_all(bytes),
            Stream::Zip(archive) => archive.write_all(bytes),
            Stream::Snappy(encoder) => encoder.write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Stream::Plain(sink) => Ok(sink),
            Stream::Gzip(encoder) => encoder.finish(),
            Stream::Zip(archive) => Ok(archive.finish()?.into_inner()),
            Stream::Snappy(encoder) => Ok(encoder.into_inner()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pack(compression: Compression, bytes: &[u8]) -> Vec<u8> {
        let mut encoder = compression.encoder(Vec::new(), "data.txt").unwrap();
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn unpack(compression: Compression, packed: &[u8]) -> io::Result<Vec<u8>> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(packed).unwrap();
        let mut bytes = Vec::new();
        compression.open(file.path()).unwrap().read_to_end(&mut bytes).map(|_| bytes)
    }

    fn numbers() -> Vec<u8> {
        (0..40_000).flat_map(|number| format!("{number}\n").into_bytes()).collect()
    }

    #[test]
    fn what_is_written_reads_back() {
        for name in ["None", "GZip", "Zip", "Snappy"] {
            let compression = Compression::named(name).unwrap();
            for content in [Vec::new(), numbers()] {
                assert_eq!(unpack(compression, &pack(compression, &content)).unwrap(), content);
            }
        }
    }

    #[test]
    fn appended_streams_read_as_one() {
        for compression in [Compression::Gzip, Compression::Snappy] {
            let packed = [pack(compression, b"one"), pack(compression, b"two")].concat();
            assert_eq!(unpack(compression, &packed).unwrap(), b"onetwo");
        }
    }

    #[test]
    fn a_stream_that_is_cut_short_is_an_error() {
        for compression in [Compression::Gzip, Compression::Snappy] {
            let packed = pack(compression, &numbers());
            assert!(unpack(compression, &packed[..packed.len() - 9]).is_err());
        }
    }

    #[test]
    fn a_damaged_zip_entry_is_an_error() {
        let mut packed = pack(Compression::Zip, &numbers());
        packed[5000] ^= 1;
        assert!(unpack(Compression::Zip, &packed).is_err());
    }
}
