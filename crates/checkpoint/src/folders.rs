//! The few operations that checkpoints need, on disk or in an object store.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use penstock_core::{Error, Result, is_url};
use penstock_storage::{Input, Object};

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match Input::open(path).and_then(|mut input| input.read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", path, cause)),
    }
}

/// Makes `folder` an empty one.
pub fn renew(folder: &Path) -> Result<()> {
    remove(folder)?;
    match is_url(folder) {
        true => Ok(()),
        false => fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause)),
    }
}

/// There must be no such file yet.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = match is_url(path) {
        true => Object::at(path)
            .and_then(|object| object.put_new(bytes))
            .and_then(|is_new| is_new.then_some(()).ok_or(io::ErrorKind::AlreadyExists.into())),
        false => File::create_new(path).and_then(|mut file| file.write_all(bytes)),
    };
    written.map_err(|cause| Error::io("write", path, cause))
}

/// Waits until the file, and as many `folders` above it, would outlast a power cut.
pub fn make_durable(path: &Path, folders: usize) -> Result<()> {
    if is_url(path) {
        return Ok(());
    }
    let synced = path.ancestors().take(folders + 1).try_for_each(|own| File::open(own)?.sync_all());
    synced.map_err(|cause| Error::io("write", path, cause))
}

pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let paths: io::Result<Vec<_>> = match is_url(folder) {
        true => Object::at(folder)
            .and_then(|object| object.children())
            .map(|children| children.into_iter().map(|(path, _)| path).collect()),
        false => fs::read_dir(folder).and_then(|all| all.map(|own| Ok(own?.path())).collect()),
    };
    let paths = paths.map_err(|cause| Error::io("list", folder, cause))?;
    Ok(paths.iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect())
}

pub fn remove(folder: &Path) -> Result<()> {
    let removed = match is_url(folder) {
        true => Object::at(folder).and_then(|object| object.remove_contents()),
        false => fs::remove_dir_all(folder),
    };
    match removed {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::io("remove", folder, cause))
        }
        _ => Ok(()),
    }
}
