//! Finds a Java that the runners work on.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;

use penstock_core::{Error, Result};

/// Beam needs 11, and this Flink and this Spark know nothing after 21.
const VERSIONS: RangeInclusive<u32> = 11..=21;
const ADVICE: &str = "install Java 17, such as Debian's openjdk-17-jre-headless or Eclipse Temurin, \
    and put it on PATH or name its folder in JAVA_HOME";

/// The JVM only schedules, so a quick start is worth more than peak speed.
const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];
/// The JVM's collector and heap, as options with spaces between them.
pub const JAVA_OPTIONS_VARIABLE: &str = "PENSTOCK_JAVA_OPTIONS";

pub struct Java {
    program: PathBuf,
}

impl Java {
    pub fn find() -> Result<Self> {
        let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        let program = home.map_or("java".into(), |home| PathBuf::from(home).join("bin/java"));
        let refuse = |problem: String| {
            let (least, most) = VERSIONS.into_inner();
            Error::invalid(format!("Flink and Spark need Java {least} to {most}, but {problem}"))
                .hint(ADVICE)
        };
        let shown = program.display();
        let answer = Command::new(&program).arg("-version").output();
        let answer = answer.map_err(|cause| refuse(format!("{shown} cannot be run: {cause}")))?;
        let answer = String::from_utf8_lossy(&answer.stderr);
        match major_version(&answer) {
            Some(version) if VERSIONS.contains(&version) => Ok(Self { program }),
            Some(version) => Err(refuse(format!("{shown} is Java {version}"))),
            None => Err(refuse(format!("{shown} says: {}", answer.trim()))),
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("-XX:+IgnoreUnrecognizedVMOptions").args(QUICK_START);
        let options = std::env::var(JAVA_OPTIONS_VARIABLE).unwrap_or("-XX:+UseSerialGC".into());
        command.args(options.split_whitespace());
        command
    }
}

pub fn class_path(jars: &[PathBuf]) -> Result<OsString> {
    std::env::join_paths(jars).map_err(|cause| {
        Error::invalid(format!("Java cannot use the cache folder: {cause}"))
            .hint("XDG_CACHE_HOME names another")
    })
}

/// From a line such as `openjdk version "17.0.15" 2025-04-15` or `java version "1.8.0_452"`.
fn major_version(answer: &str) -> Option<u32> {
    let (_, version) = answer.split_once(" version \"")?;
    let version = version.strip_prefix("1.").unwrap_or(version);
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
