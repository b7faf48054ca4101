//! Single steps on the disk, none of which leaves half a file behind.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;

use penstock_core::{Error, Result, Run, StagedFile, StagedFiles, WriteMode};

pub const BUFFER_BYTES: usize = 256 << 10;

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))
}

/// Creates the file's folder too. If `fill` fails, the file stays as it was.
pub fn write_whole(
    path: &Path,
    mode: WriteMode,
    fill: impl FnOnce(&mut StagedFile) -> Result<()>,
) -> Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    let files = StagedFiles::default();
    let mut file = files.open(path, mode)?;
    fill(&mut file)?;
    drop(file);
    files.settle(Path::new("/"))
}

/// `failed` words an error of either side.
pub fn copy_stream(
    run: &Run,
    from: impl Read,
    to: &mut impl Write,
    failed: impl Fn(io::Error) -> Error,
) -> Result<()> {
    let mut from = BufReader::with_capacity(BUFFER_BYTES, from);
    loop {
        run.check()?;
        let length = match from.fill_buf() {
            Ok([]) => return Ok(()),
            Ok(bytes) => to.write_all(bytes).map(|()| bytes.len()).map_err(&failed)?,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => 0,
            Err(cause) => return Err(failed(cause)),
        };
        from.consume(length);
    }
}

pub fn copy(run: &Run, from: &Path, to: &Path) -> Result<()> {
    refuse_same_file(from, to)?;
    let failed = |cause| Error::io(&format!("copy {} to", from.display()), to, cause);
    let source = File::open(from).map_err(failed)?;
    write_whole(to, WriteMode::Replace, |file| copy_stream(run, source, file, failed))
}

/// Replaces `to`, and creates its folder.
pub fn move_file(run: &Run, from: &Path, to: &Path) -> Result<()> {
    refuse_same_file(from, to)?;
    to.parent().map_or(Ok(()), create_folder)?;
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
            copy(run, from, to).and_then(|()| delete(from))
        }
        other => {
            other.map_err(|cause| Error::io(&format!("move {} to", from.display()), to, cause))
        }
    }
}

/// Whoever then removed the source would remove the only copy.
fn refuse_same_file(from: &Path, to: &Path) -> Result<()> {
    match (from.canonicalize(), to.canonicalize()) {
        (Ok(from), Ok(to)) if from == to => {
            Err(Error::failed(format!("{} is both the source and the destination", from.display())))
        }
        _ => Ok(()),
    }
}

/// Deletes a file, a link or an empty folder.
pub fn delete(path: &Path) -> Result<()> {
    let is_folder = path.is_dir() && !path.is_symlink();
    let deleted = if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) };
    deleted.map_err(|cause| Error::io("delete", path, cause))
}
