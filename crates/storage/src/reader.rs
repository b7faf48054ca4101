//! Reads an object in ranges, which grow and are fetched ahead while the reading goes straight on.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};

use bytes::{Buf, Bytes};
use object_store::GetOptions;
use tokio::task::JoinHandle;

use crate::clients::{failure, runtime, wait};
use crate::object::{Object, missing};

const FIRST_RANGE: u64 = 1 << 20;
const LARGEST_RANGE: u64 = 4 << 20;
const MOST_AHEAD: usize = 4;

/// It fails, and never mixes two versions, if the object is replaced meanwhile.
pub struct ObjectReader {
    object: Object,
    size: u64,
    version: Option<String>,
    end: u64,
    position: u64,
    /// The bytes at `position`, and then the requests for those up to `requested`.
    current: Bytes,
    ahead: VecDeque<Request>,
    requested: u64,
    /// How many ranges have arrived since the last seek.
    streak: usize,
}

struct Request(JoinHandle<object_store::Result<Bytes>>);

impl Drop for Request {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl ObjectReader {
    pub fn open(object: Object) -> io::Result<Self> {
        let found = object.head()?.ok_or_else(missing)?;
        Ok(Self::new(object, found.size, found.e_tag))
    }

    /// Another reader of the same version, from its start. Sends no request.
    pub fn reopen(&self) -> Self {
        Self::new(self.object.clone(), self.size, self.version.clone())
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn stop_at(&mut self, end: u64) {
        self.end = end.min(self.size);
    }

    fn new(object: Object, size: u64, version: Option<String>) -> Self {
        Self {
            object,
            size,
            version,
            end: size,
            position: 0,
            current: Bytes::new(),
            ahead: VecDeque::new(),
            requested: 0,
            streak: 0,
        }
    }

    /// Empty at the end.
    fn next_range(&mut self) -> io::Result<Bytes> {
        let length = if self.streak == 0 { FIRST_RANGE } else { LARGEST_RANGE };
        while self.ahead.len() < self.streak.clamp(1, MOST_AHEAD) && self.requested < self.end {
            let range = self.requested..self.end.min(self.requested + length);
            self.requested = range.end;
            let (store, key) = (self.object.store.clone(), self.object.key.clone());
            let (range, if_match) = (Some(range.into()), self.version.clone());
            let options = GetOptions { range, if_match, ..GetOptions::default() };
            let fetch = async move { store.get_opts(&key, options).await?.bytes().await };
            self.ahead.push_back(Request(runtime()?.spawn(fetch)));
        }
        let Some(mut request) = self.ahead.pop_front() else { return Ok(Bytes::new()) };
        self.streak += 1;
        wait(async { (&mut request.0).await.map_err(io::Error::other)?.map_err(failure) })
    }

    fn restart_at(&mut self, position: u64) {
        self.current.clear();
        self.ahead.clear();
        (self.position, self.requested, self.streak) = (position, position, 0);
    }
}

impl Read for ObjectReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.is_empty() {
            self.current = self.next_range().inspect_err(|_| self.restart_at(self.position))?;
        }
        let count = buffer.len().min(self.current.len());
        self.current.copy_to_slice(&mut buffer[..count]);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for ObjectReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
        };
        let target = target.ok_or(io::ErrorKind::InvalidInput)?;
        match target.checked_sub(self.position) {
            Some(skipped) if skipped <= self.current.len() as u64 => {
                self.current.advance(skipped as usize);
                self.position = target;
            }
            _ => self.restart_at(target),
        }
        Ok(target)
    }
}
