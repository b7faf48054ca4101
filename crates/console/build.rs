//! Bundles `console/` with npm, outside the checkout. Without npm, the list of files is empty.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

const PACKAGES: [&str; 2] = ["package.json", "package-lock.json"];
const SOURCES: [&str; 4] = ["index.html", "vite.config.ts", "public", "src"];

/// Each file's path below some folder, with its content.
type Files = Vec<(PathBuf, Vec<u8>)>;

fn main() -> io::Result<()> {
    let folder = |name| std::env::var_os(name).map(PathBuf::from).ok_or(ErrorKind::NotFound);
    let (console, out) = (folder("CARGO_MANIFEST_DIR")?.join("../../console"), folder("OUT_DIR")?);
    for name in PACKAGES.iter().chain(&SOURCES) {
        println!("cargo::rerun-if-changed={}", console.join(name).display());
    }
    // Builds, checks and clippy each have their own OUT_DIR, and share this one.
    let workshop = out.ancestors().nth(3).unwrap_or(&out).join("console");
    let files = bundle(&console, &workshop).unwrap_or_else(|cause| {
        println!("cargo::rerun-if-env-changed=PATH");
        for line in format!("penstock is built without its console: {cause}").lines() {
            println!("cargo::warning={line}");
        }
        Files::new()
    });
    write(&out.join("files"), &files)?;
    let entry = |(path, _): &(PathBuf, _)| {
        format!("({path:?}, include_bytes!({:?})),\n", out.join("files").join(path))
    };
    fs::write(out.join("files.rs"), format!("&[{}]", String::from_iter(files.iter().map(entry))))
}

fn bundle(console: &Path, workshop: &Path) -> io::Result<Files> {
    fs::create_dir_all(workshop)?;
    let lock = File::create(workshop.join("lock"))?;
    lock.lock()?;
    let (packages, sources) = (read(console, &PACKAGES)?, read(console, &SOURCES)?);
    unless_done(&workshop.join("installed"), &packages, || {
        write(workshop, &packages)?;
        npm(workshop, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"])
    })?;
    unless_done(&workshop.join("bundled"), &(&packages, &sources), || {
        for name in SOURCES {
            fs::remove_dir_all(workshop.join(name)).ok();
        }
        write(workshop, &sources)?;
        npm(workshop, &["run", "build"])
    })?;
    read(&workshop.join("dist"), &[""])
}

/// `stamp` remembers the input with which `work` last succeeded.
fn unless_done(
    stamp: &Path,
    input: &impl Hash,
    work: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let digest = hasher.finish().to_string();
    if fs::read_to_string(stamp).is_ok_and(|known| known == digest) {
        return Ok(());
    }
    fs::write(stamp, "").and_then(|()| work()).and_then(|()| fs::write(stamp, digest))
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let output = Command::new("npm").args(arguments).current_dir(folder).output();
    let output = output.map_err(|cause| io::Error::other(format!("cannot run npm: {cause}")))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let failure = || io::Error::other(format!("npm {} failed\n{errors}", arguments.join(" ")));
    output.status.success().then_some(()).ok_or_else(failure)
}

fn read(folder: &Path, names: &[&str]) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in names.iter().flat_map(|name| WalkDir::new(folder.join(name)).sort_by_file_name()) {
        let path = entry?.into_path();
        if let (true, Ok(name)) = (path.is_file(), path.strip_prefix(folder)) {
            files.push((name.to_owned(), fs::read(&path)?));
        }
    }
    Ok(files)
}

fn write(folder: &Path, files: &Files) -> io::Result<()> {
    files.iter().try_for_each(|(name, bytes)| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(path, bytes))
    })
}
