//! The files in a zip archive, each readable without a borrow of the archive.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use penstock_core::{Error, Result, quoted};
use penstock_storage::Input;
use zip::result::ZipResult;
use zip::{CompressionMethod, ZipArchive};

use super::{READ_BUFFER, Reader};

#[derive(Clone)]
pub struct ZipEntry {
    pub name: String,
    pub size: u64,
    archive: PathBuf,
    start: u64,
    packed_size: u64,
    method: CompressionMethod,
    is_encrypted: bool,
    checksum: u32,
}

/// The files in the archive, in their stored order and without its folders.
pub fn zip_entries(path: &Path) -> Result<Vec<ZipEntry>> {
    list(path).map_err(|cause| Error::io("read", path, cause.into()))
}

fn list(path: &Path) -> ZipResult<Vec<ZipEntry>> {
    let mut archive = ZipArchive::new(BufReader::new(Input::open(path)?))?;
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        if !entry.is_dir() {
            entries.push(ZipEntry {
                name: String::from_utf8_lossy(entry.name_raw()).into_owned(),
                size: entry.size(),
                archive: path.to_owned(),
                start: entry
                    .data_start()
                    .ok_or_else(|| io::Error::other("an entry has no data"))?,
                packed_size: entry.compressed_size(),
                method: entry.compression(),
                is_encrypted: entry.encrypted(),
                checksum: entry.crc32(),
            });
        }
    }
    Ok(entries)
}

impl ZipEntry {
    pub fn open(&self) -> Result<Reader> {
        let packed = self.packed().map_err(|cause| Error::io("read", &self.archive, cause))?;
        let content: Reader = match self.method {
            _ if self.is_encrypted => return Err(self.refuse("a password")),
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
            _ => return Err(self.refuse("a compression other than Deflate")),
        };
        Ok(Box::new(Checked { content: CrcReader::new(content), checksum: self.checksum }))
    }

    fn packed(&self) -> io::Result<BufReader<io::Take<Input>>> {
        let range = self.start..self.start.saturating_add(self.packed_size);
        Ok(BufReader::with_capacity(READ_BUFFER, Input::open(&self.archive)?.range(range)?))
    }

    fn refuse(&self, feature: &str) -> Error {
        let (name, archive) = (quoted(&self.name), self.archive.display());
        Error::unsupported(format!("{name} in {archive} has {feature}"))
    }
}

struct Checked {
    content: CrcReader<Reader>,
    checksum: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.content.crc().sum() != self.checksum {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the zip entry is damaged"));
        }
        Ok(count)
    }
}
