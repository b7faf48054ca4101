//! An exchange file in an object store. A task that dies while it writes leaves nothing there.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use penstock_storage::Object;

/// Gathers the bytes in a temporary file, and uploads that when it is flushed.
pub struct Upload {
    object: Object,
    draft: File,
}

impl Upload {
    pub fn new(url: &Path) -> io::Result<Self> {
        Ok(Self { object: Object::at(url)?, draft: tempfile::tempfile()? })
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.object.replace(self.draft.try_clone()?, &AtomicBool::new(false))
    }
}
