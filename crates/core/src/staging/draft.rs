//! The bytes of an output file before its commit, kept in the folder that it is meant for.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::{Builder, TempPath};

/// Before the umask, as for any new file.
const NEW_FILE_MODE: u32 = 0o666;

pub enum Draft {
    /// Vanishes with the process, however that ends.
    Unnamed(File),
    Named(TempPath),
}

impl Draft {
    pub fn create(target: &Path, prefer_unnamed: bool) -> io::Result<Self> {
        let folder = folder_of(target);
        if let Some(file) = prefer_unnamed.then(|| unnamed::create(folder)).flatten() {
            return Ok(Self::Unnamed(file));
        }
        let permissions = Permissions::from_mode(NEW_FILE_MODE);
        Ok(Self::Named(hidden().permissions(permissions).tempfile_in(folder)?.into_temp_path()))
    }

    /// A draft in the temporary folder that only this user can read.
    pub fn private(prefer_unnamed: bool) -> io::Result<Self> {
        Ok(match prefer_unnamed {
            true => Self::Unnamed(tempfile::tempfile()?),
            false => Self::Named(hidden().tempfile()?.into_temp_path()),
        })
    }

    /// Opens the draft for appending and reading.
    pub fn open(&self) -> io::Result<File> {
        match self {
            Self::Unnamed(file) => file.try_clone(),
            Self::Named(path) => OpenOptions::new().read(true).append(true).open(path),
        }
    }

    pub fn size(&self) -> u64 {
        self.open().and_then(|file| file.metadata()).map_or(0, |metadata| metadata.len())
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        if let Ok(previous) = target.metadata() {
            self.open()?.set_permissions(previous.permissions())?;
        }
        let path = match self {
            Self::Named(path) => path,
            Self::Unnamed(file) => {
                // To another run that made the folder and then failed, it looked empty.
                std::fs::create_dir_all(folder_of(target))?;
                hidden()
                    .make_in(folder_of(target), |name| unnamed::link(&file, name))?
                    .into_temp_path()
            }
        };
        path.persist(target).map_err(|failure| failure.error)
    }

    /// Appends in place: copying the file first would make many small appends quadratic.
    pub fn append_to(self, target: &Path) -> io::Result<()> {
        let mut draft = self.open()?;
        draft.rewind()?;
        let mut file = OpenOptions::new().append(true).open(target)?;
        file.lock()?;
        let previous_size = file.metadata()?.len();
        io::copy(&mut draft, &mut file).map(drop).or_else(|cause| {
            file.set_len(previous_size)?;
            Err(cause)
        })
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(Path::new("/"))
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".penstock-").suffix(".tmp");
    builder
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    /// `None` where the file system has no such files, or `/proc` is not there to name them.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::APPEND | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(NEW_FILE_MODE)).ok()?;
        Path::new("/proc/self/fd").exists().then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
