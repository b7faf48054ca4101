//! A ZIP of the database and the packages.

use std::fs::{self, File};
use std::io::{self, BufReader, Seek};
use std::path::Path;

use penstock_control::{Refusal, Result};
use penstock_control_store::Store;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::folder::{DATABASE, PACKAGES};
use crate::{DataFolder, Server};

impl Server {
    /// Jobs and requests go on meanwhile; only changes to packages wait.
    pub(crate) fn back_up(&self) -> Result<File> {
        let (scratch, _turn) =
            (tempfile::tempdir_in(self.folder().scratch())?, self.packages.lock());
        let database = scratch.path().join(DATABASE);
        self.store.copy_to(&database)?;
        let mut archive = ZipWriter::new(tempfile::tempfile_in(self.folder().scratch())?);
        let mut add = |name: &str, path: &Path, method| {
            let options = SimpleFileOptions::default().compression_method(method).large_file(true);
            archive.start_file(name, options).map_err(Refusal::storage)?;
            Ok::<_, Refusal>(io::copy(&mut File::open(path)?, &mut archive).map(drop)?)
        };
        add(DATABASE, &database, CompressionMethod::Deflated)?;
        for entry in fs::read_dir(self.folder().packages())? {
            let entry = entry?;
            add(
                &format!("{PACKAGES}/{}", entry.file_name().display()),
                &entry.path(),
                CompressionMethod::Stored,
            )?;
        }
        let mut file = archive.finish().map_err(Refusal::storage)?;
        Ok(file.rewind().map(|()| file)?)
    }
}

/// Into a folder that has no database. The database comes last, so a restore that fails can be repeated.
pub fn restore(backup: &Path, folder: &DataFolder) -> Result<()> {
    let _lock = folder.claim()?;
    if folder.database().exists() {
        let message = format!(
            "{} exists; move it away, or choose another --data",
            folder.database().display()
        );
        return Err(Refusal::conflict("in_use", message));
    }
    let unusable = |cause: &dyn std::fmt::Display| {
        Refusal::new(400, "invalid", format!("{} is no usable backup: {cause}", backup.display()))
    };
    let unpacked = DataFolder(folder.scratch().join("restored"));
    let archive =
        ZipArchive::new(BufReader::new(File::open(backup).map_err(|cause| unusable(&cause))?));
    archive.and_then(|mut own| own.extract(&unpacked.0)).map_err(|cause| unusable(&cause))?;
    if !unpacked.database().is_file() {
        return Err(unusable(&"it holds no database"));
    }
    drop(Store::open(&unpacked.database())?);
    let packages = fs::read_dir(unpacked.packages()).into_iter().flatten().flatten();
    let moves = packages.map(|entry| (entry.path(), folder.packages().join(entry.file_name())));
    fs::remove_file(folder.admin_token()).ok();
    for (from, to) in moves.chain([(unpacked.database(), folder.database())]) {
        File::open(&from)?.sync_all()?;
        fs::rename(from, to)?;
    }
    Ok(())
}
