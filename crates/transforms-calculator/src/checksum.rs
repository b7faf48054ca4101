//! The checksums and digests that Hop offers, of rows and of files.

use std::io;

use md5::Md5;
use schemars::JsonSchema;
use serde::Deserialize;
use sha1::Sha1;
use sha2::digest::DynDigest;
use sha2::{Sha256, Sha384, Sha512};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Checksum {
    #[default]
    Crc32,
    #[serde(alias = "ADLER 32")]
    Adler32,
    Md5,
    #[serde(rename = "SHA-1", alias = "SHA1")]
    Sha1,
    #[serde(rename = "SHA-256", alias = "SHA256")]
    Sha256,
    #[serde(rename = "SHA-384", alias = "SHA384")]
    Sha384,
    #[serde(rename = "SHA-512", alias = "SHA512")]
    Sha512,
}

impl Checksum {
    /// Whether Hop gives it as an Integer.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Crc32 | Self::Adler32)
    }

    pub fn hasher(self) -> Hasher {
        let state = match self {
            Self::Crc32 => State::Crc32(crc32fast::Hasher::new()),
            Self::Adler32 => State::Adler32(adler2::Adler32::new()),
            Self::Md5 => State::Digest(Box::new(Md5::default())),
            Self::Sha1 => State::Digest(Box::new(Sha1::default())),
            Self::Sha256 => State::Digest(Box::new(Sha256::default())),
            Self::Sha384 => State::Digest(Box::new(Sha384::default())),
            Self::Sha512 => State::Digest(Box::new(Sha512::default())),
        };
        Hasher { state, result: Vec::new() }
    }
}

/// Computes one checksum after another.
pub struct Hasher {
    state: State,
    result: Vec<u8>,
}

enum State {
    Crc32(crc32fast::Hasher),
    Adler32(adler2::Adler32),
    Digest(Box<dyn DynDigest>),
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.state {
            State::Crc32(crc) => crc.update(bytes),
            State::Adler32(adler) => adler.write_slice(bytes),
            State::Digest(digest) => digest.update(bytes),
        }
    }

    /// Gives the checksum's bytes, most significant first, and starts anew.
    pub fn finish(&mut self) -> &[u8] {
        self.result.clear();
        match &mut self.state {
            State::Crc32(crc) => {
                self.result.extend(crc.clone().finalize().to_be_bytes());
                crc.reset();
            }
            State::Adler32(adler) => {
                self.result.extend(std::mem::take(adler).checksum().to_be_bytes())
            }
            State::Digest(digest) => {
                self.result.resize(digest.output_size(), 0);
                // It only fails on a buffer of another size.
                _ = digest.finalize_into_reset(&mut self.result);
            }
        }
        &self.result
    }

    /// [`finish`](Self::finish) for a checksum that [is a number](Checksum::is_number).
    pub fn finish_number(&mut self) -> i64 {
        self.finish().iter().fold(0, |number, byte| number << 8 | i64::from(*byte))
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
