//! Hop's script functions of files and other programs. They act at once, not when the run ends.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::ToSocketAddrs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use penstock_core::{Error, Position, Result, blocking};
use penstock_files::charset::Charset;
use penstock_hop_model::local_path;
use penstock_process::Process;

use super::{ANY_NUMBER, Call, Native, Reply, dates, native};
use crate::source::{Script, refuse_jvm_code};

pub(super) const FUNCTIONS: &[Native] = &[
    native("fileExists", 1..=1, |c| c.reply(path(c, 0)?.is_file())),
    native("isFile", 1..=1, |c| c.reply(path(c, 0)?.is_file())),
    native("isFolder", 1..=1, |c| c.reply(path(c, 0)?.is_dir())),
    native("getFileSize", 1..=1, |c| {
        c.reply(
            path(c, 0)?.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len()),
        )
    }),
    native("getShortFilename", 1..=1, |c| part_of_name(c, |path| path.file_name())),
    native("getFileExtension", 1..=1, |c| part_of_name(c, |path| path.extension())),
    native("getParentFoldername", 1..=1, |c| {
        part_of_name(c, |path| path.parent().map(Path::as_os_str))
    }),
    native("getLastModifiedTime", 2..=2, last_modified),
    native("loadFileContent", 1..=2, |c| c.reply(read(c, &path(c, 0)?, c.optional_text(1)?)?))
        .or_null(1),
    native("appendToFile", 2..=2, append),
    native("touch", 1..=1, |c| {
        change(c, "touch", |path| for_appending(path)?.set_modified(SystemTime::now()))
    }),
    native("createFolder", 1..=1, |c| change(c, "create", |path| fs::create_dir_all(path))),
    native("deleteFile", 1..=1, |c| {
        change(c, "delete", |path| if path.is_file() { fs::remove_file(path) } else { Ok(()) })
    }),
    native("copyFile", 3..=3, |c| transfer(c, "copy", |from, to| fs::copy(from, to).map(drop))),
    native("moveFile", 3..=3, |c| {
        transfer(c, "move", |from, to| {
            fs::rename(from, to).or_else(|_| fs::copy(from, to).and_then(|_| fs::remove_file(from)))
        })
    }),
    native("LoadScriptFile", 0..=ANY_NUMBER, load_scripts),
    native("execProcess", 1..=1, execute),
    native("resolveIP", 2..=2, resolve_host),
];

fn path(call: &Call, index: usize) -> Result<PathBuf> {
    let name =
        call.optional_text(index)?.ok_or_else(|| Error::bad_value("the file name is null"))?;
    let path = local_path(&name)?;
    call.env.run.files().settle(&path)?;
    std::path::absolute(&path).map_err(|cause| Error::io("find", &path, cause))
}

/// Null if the file does not exist.
fn part_of_name<'js>(
    call: &Call<'_, 'js>,
    part: fn(&Path) -> Option<&std::ffi::OsStr>,
) -> Reply<'js> {
    let path = path(call, 0)?;
    call.reply_or_null(
        path.exists().then(|| part(&path).unwrap_or_default().to_string_lossy().into_owned()),
    )
}

fn last_modified<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let modified = path(call, 0)?.metadata().and_then(|file| file.modified()).ok();
    let since_1970 =
        modified.map(|time| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default());
    let mask = dates::mask(call, true)?;
    call.reply_or_null(since_1970.map(|time| dates::formatted(&mask, time.as_millis() as i64)))
}

fn read(call: &Call, path: &Path, encoding: Option<String>) -> Result<String> {
    let failed = |cause| Error::io("read", path, cause);
    call.env.admit(path.metadata().map_err(failed)?.len())?;
    let charset = Charset::named(encoding.as_deref().unwrap_or("UTF-8"))?;
    let bytes = fs::read(path).map_err(failed)?;
    let (charset, mark) = Charset::from_bom(&bytes).unwrap_or((charset, 0));
    Ok(charset.decode(&bytes[mark..]).into_owned())
}

fn change<'js>(
    call: &Call<'_, 'js>,
    verb: &str,
    action: impl FnOnce(&Path) -> io::Result<()>,
) -> Reply<'js> {
    let path = path(call, 0)?;
    action(&path).map_err(|cause| Error::io(verb, &path, cause))?;
    call.reply(())
}

fn for_appending(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

/// Writes ISO-8859-1, as Hop does.
fn append<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let text = call.optional_text(1)?.ok_or_else(|| Error::bad_value("the text is null"))?;
    let bytes = Vec::from_iter(text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')));
    change(call, "write", |path| for_appending(path)?.write_all(&bytes))
}

/// Does nothing if the source is missing, or if the target exists and may not be overwritten.
fn transfer<'js>(
    call: &Call<'_, 'js>,
    verb: &str,
    action: fn(&Path, &Path) -> io::Result<()>,
) -> Reply<'js> {
    let (target, overwrites) = (path(call, 1)?, call.js.is_truthy(&call.get(2))?);
    change(call, verb, |source| {
        let is_kept = target.exists()
            && (!overwrites || target.canonicalize()? == source.canonicalize().unwrap_or_default());
        if is_kept || !source.is_file() {
            return Ok(());
        }
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        action(source, &target)
    })
}

fn load_scripts<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    for index in 0..call.count() {
        let path = path(call, index)?;
        let script =
            Script::new(&read(call, &path, None)?, Position::new(path.to_string_lossy(), 1));
        refuse_jvm_code(&[&script], |_| false)?;
        call.js.evaluate(&script)?;
    }
    call.reply(())
}

/// Splits the command at blanks, with no shell, and gives its output without line ends.
fn execute<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let command = call.optional_text(0)?.unwrap_or_default();
    let mut words = command.split_ascii_whitespace();
    let program = words.next().ok_or_else(|| Error::bad_value("the command is empty"))?;
    let failed = |cause| Error::io("run", program, cause);
    call.env.run.files().settle(Path::new("/"))?;
    let process = Process::start(Command::new(program).args(words)).map_err(failed)?;
    let output = process.collect(&call.env.run)?.output;
    call.reply(String::from_utf8_lossy(&output).replace(['\r', '\n'], ""))
}

fn resolve_host<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    if call.text(1)? == "IP" {
        return Err(Error::unsupported("resolveIP from an address to a host name"));
    }
    let host = call.text(0)?;
    let found = blocking(|| (host.as_str(), 0).to_socket_addrs()).into_iter().flatten();
    let address =
        found.min_by_key(|address| address.is_ipv6()).map(|address| address.ip().to_string());
    call.reply(address.filter(|address| *address != host).unwrap_or_else(|| "-".to_owned()))
}
