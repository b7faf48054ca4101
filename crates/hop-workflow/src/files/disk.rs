//! Steps on the disk that only actions take.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use penstock_core::{Code, Error, Result, Run};
use penstock_files::disk::BUFFER_BYTES;
pub use penstock_files::disk::{copy, copy_stream, create_folder, delete, move_file, write_whole};

pub fn require_folder(folder: &Path, may_create: bool) -> Result<()> {
    let name = folder.display();
    match folder.exists() {
        true if folder.is_dir() => Ok(()),
        true => Err(Error::failed(format!("{name} is a file, not a folder"))),
        false if may_create => create_folder(folder),
        false => Err(Error::new(Code::MissingFile, format!("the folder {name} does not exist"))
            .hint("create it, or turn on the option that creates it")),
    }
}

pub fn same_content(run: &Run, first: &Path, second: &Path) -> Result<bool> {
    let open = |path| File::open(path).map_err(|cause| Error::io("read", path, cause));
    let next = |file: &File, path: &Path| {
        let mut bytes = Vec::with_capacity(BUFFER_BYTES);
        let read = file.take(BUFFER_BYTES as u64).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|cause| Error::io("read", path, cause))
    };
    let files = (open(first)?, open(second)?);
    loop {
        run.check()?;
        let (left, right) = (next(&files.0, first)?, next(&files.1, second)?);
        if left != right || left.is_empty() {
            return Ok(left == right);
        }
    }
}
