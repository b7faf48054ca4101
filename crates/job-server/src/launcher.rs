//! Compiles the classes in `java/` into a jar in the cache.

use std::fs::File;
use std::path::{Path, PathBuf};

use penstock_core::{Error, Result, Run};
use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::jars::JarList;
use crate::java::{Java, class_path};
use crate::{Engine, cache};

pub const MAIN_CLASS: &str = "Launcher";

pub fn invoker_class(engine: Engine) -> String {
    format!("{engine}Invoker")
}

/// The launcher's jar, and then the runner's.
pub fn jars(engine: Engine, java: &Java, run: &Run) -> Result<Vec<PathBuf>> {
    let invoker = match engine {
        Engine::Flink => include_str!("../java/FlinkInvoker.java"),
        Engine::Spark => include_str!("../java/SparkInvoker.java"),
    };
    let sources = [
        (MAIN_CLASS, include_str!("../java/Launcher.java")),
        ("Invoker", include_str!("../java/Invoker.java")),
        (&invoker_class(engine), invoker),
    ];
    let list = JarList::of(engine);
    let digest = Sha256::digest(sources.map(|(_, source)| source).concat() + list.0);
    let path = cache::folder("jars")?.join(format!("launcher-{}.jar", hex::encode(&digest[..8])));
    let libraries = list.fetch(run)?;
    if !path.is_file() {
        let scratch = tempfile::tempdir()
            .map_err(|cause| Error::io("write to", std::env::temp_dir(), cause))?;
        compile(&sources, &libraries, scratch.path(), java, run)?;
        cache::publish(&path, |file| {
            pack(scratch.path(), file).map_err(|cause| Error::io("write", &path, cause))
        })?;
    }
    Ok([vec![path], libraries].concat())
}

fn compile(
    sources: &[(&str, &str)],
    libraries: &[PathBuf],
    folder: &Path,
    java: &Java,
    run: &Run,
) -> Result<()> {
    let mut command = java.command();
    command.arg("-jar").args(JarList::COMPILER.fetch(run)?);
    command.args(["-11", "-nowarn", "-proc:none", "-classpath"]).arg(class_path(libraries)?);
    for (class, source) in sources {
        let path = folder.join(format!("{class}.java"));
        std::fs::write(&path, source).map_err(|cause| Error::io("write", &path, cause))?;
        command.arg(path);
    }
    let answer = command.output().map_err(|cause| Error::io("run", "java", cause))?;
    run.check()?;
    if answer.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&answer.stderr);
    Err(Error::failed(format!("cannot compile the job server's launcher: {}", complaint.trim())))
}

fn pack(folder: &Path, file: &mut File) -> std::io::Result<()> {
    let mut jar = ZipWriter::new(file);
    for entry in folder.read_dir()? {
        let entry = entry?;
        jar.start_file(entry.file_name().to_string_lossy(), SimpleFileOptions::default())?;
        std::io::copy(&mut File::open(entry.path())?, &mut jar)?;
    }
    Ok(jar.finish().map(drop)?)
}
