//! The stream format of snappy-java: a header, then raw Snappy blocks, each after its length.

use std::io::{self, BufRead, Cursor, Read, Write};

/// A magic number, then the format's version and the oldest version that can read it.
const HEADER: &[u8; 16] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
const BLOCK_SIZE: usize = 32 << 10;
/// Three bytes of a block can stand for at most 64.
const MOST_EXPANSION: usize = 22;

pub struct Encoder<W> {
    sink: W,
}

impl<W: Write> Encoder<W> {
    pub fn new(mut sink: W) -> io::Result<Self> {
        sink.write_all(HEADER)?;
        Ok(Self { sink })
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut raw = snap::raw::Encoder::new();
        let mut framed = Vec::new();
        for block in bytes.chunks(BLOCK_SIZE) {
            let packed = raw.compress_vec(block)?;
            framed.extend((packed.len() as u32).to_be_bytes());
            framed.extend(packed);
        }
        self.sink.write_all(&framed)
    }

    pub fn into_inner(self) -> W {
        self.sink
    }
}

pub struct Decoder<R> {
    source: R,
    block: Cursor<Vec<u8>>,
    has_header: bool,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(source: R) -> Self {
        Self { source, block: Cursor::default(), has_header: false }
    }

    /// Steps over a header or unpacks a block.
    fn advance(&mut self) -> io::Result<()> {
        let mut length = [0; 4];
        self.source.read_exact(&mut length)?;
        if HEADER.starts_with(&length) {
            self.has_header = true;
            return self.source.read_exact(&mut [0; HEADER.len() - 4]);
        }
        let mut packed = Vec::new();
        if self.has_header {
            let length = u64::from(u32::from_be_bytes(length));
            if (self.source.by_ref().take(length).read_to_end(&mut packed)? as u64) < length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        } else {
            // A file without a header is one bare block.
            length.as_slice().chain(&mut self.source).read_to_end(&mut packed)?;
        }
        if snap::raw::decompress_len(&packed)? / MOST_EXPANSION > packed.len() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "not Snappy data"));
        }
        self.block = Cursor::new(snap::raw::Decoder::new().decompress_vec(&packed)?);
        Ok(())
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.source.fill_buf()?.is_empty() {
            self.advance()?;
        }
        self.block.read(buffer)
    }
}
