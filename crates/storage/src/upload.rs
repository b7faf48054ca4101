//! Writes objects. Each appears whole or not at all, and a failure leaves the previous one.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::atomic::{AtomicBool, Ordering};

use object_store::{ObjectStoreExt, PutMode, WriteMultipart};
use parking_lot::Mutex;

use crate::clients::{failure, wait};
use crate::{Object, ObjectReader};

const SMALLEST_PART: u64 = 8 << 20;
/// S3 takes no more.
const MOST_PARTS: u64 = 10_000;
const MOST_PARTS_UNDER_WAY: usize = 4;

/// Keeps the runs of this process from losing what another has just appended.
static APPENDING: Mutex<()> = Mutex::new(());

impl Object {
    /// Returns false, and changes nothing, if the object is there already.
    pub fn put_new(&self, bytes: &[u8]) -> io::Result<bool> {
        wait(async {
            let put = self.store.put_opts(&self.key, bytes.to_vec().into(), PutMode::Create.into());
            match put.await {
                Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
                put => put.map(|_| true).map_err(failure),
            }
        })
    }

    /// Uploads all of `file`, unless `interrupted` is set meanwhile.
    pub fn replace(&self, mut file: File, interrupted: &AtomicBool) -> io::Result<()> {
        file.rewind()?;
        self.upload(file.metadata()?.len(), file, interrupted)
    }

    /// A store cannot add to an object, so its old content is read and uploaded again.
    pub(crate) fn append(&self, mut file: File, interrupted: &AtomicBool) -> io::Result<()> {
        let _alone = APPENDING.lock();
        let old = match ObjectReader::open(self.clone()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return self.replace(file, interrupted);
            }
            old => old?,
        };
        file.rewind()?;
        self.upload(old.size() + file.metadata()?.len(), old.chain(file), interrupted)
    }

    fn upload(&self, size: u64, mut from: impl Read, interrupted: &AtomicBool) -> io::Result<()> {
        let part_size = SMALLEST_PART.max(size.div_ceil(MOST_PARTS));
        let mut next_part = || -> io::Result<Vec<u8>> {
            if interrupted.load(Ordering::Relaxed) {
                return Err(io::Error::other("the run was cancelled"));
            }
            let mut part = Vec::with_capacity(part_size.min(size) as usize);
            from.by_ref().take(part_size).read_to_end(&mut part)?;
            Ok(part)
        };
        if size <= part_size {
            let whole = next_part()?.into();
            return wait(async { self.store.put(&self.key, whole).await.map_err(failure) })
                .map(drop);
        }
        let upload = wait(async { self.store.put_multipart(&self.key).await.map_err(failure) })?;
        let mut parts = WriteMultipart::new_with_chunk_size(upload, part_size as usize);
        let sent = (0..size.div_ceil(part_size)).try_for_each(|_| {
            let part = next_part()?;
            wait(async {
                parts.put(part.into());
                parts.wait_for_capacity(MOST_PARTS_UNDER_WAY).await.map_err(failure)
            })
        });
        match sent.and_then(|()| wait(async { parts.wait_for_capacity(0).await.map_err(failure) }))
        {
            Ok(()) => wait(async { parts.finish().await.map_err(failure) }).map(drop),
            // The store keeps, and charges for, the parts of an upload that is only dropped.
            Err(cause) => wait(async { Ok(parts.abort().await) }).and(Err(cause)),
        }
    }
}
