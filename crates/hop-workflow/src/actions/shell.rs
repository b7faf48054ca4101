//! The Shell action.

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use penstock_core::{Error, LogLevel, Result, Run, Secret, quoted};
use penstock_hop_model::Element;
use penstock_hop_pipeline::Outcome;
use penstock_process::{Process, Stream};
use rustix::io::Errno;
use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::TempPath;

use crate::log_file::LogSettings;
use crate::results::each_row;
use crate::{Action, ActionContext};

/// Runs a script or a program, with the variables in its environment, and logs what it writes. It
/// succeeds if the exit status is 0.
///
/// As in Hop, the variables in a written script are replaced before the shell reads it. Write
/// `"$NAME"`, without braces, to use a value as text whatever it holds.
///
/// # Differences from Hop
/// - Stopping the workflow stops the program and those that it started.
/// - The standard input is empty. In Hop, a program that reads it waits for ever.
/// - An empty or null field is an empty argument.
/// - A hidden argument is masked in what the program writes, too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Shell {
    /// The script or program.
    filename: String,
    /// Runs the written script instead.
    #[serde(rename = "insertScript")]
    insert_script: bool,
    /// That script. Without a `#!` line, `sh` runs it.
    script: String,
    /// The folder to run in; empty for the present one.
    work_directory: String,
    /// The arguments, each passed whole.
    #[serde(rename = "arguments/argument")]
    arguments: Vec<Argument>,
    /// Passes the fields of the result rows instead.
    arg_from_previous: bool,
    /// Runs once for each result row, until a run fails.
    exec_per_row: bool,
    #[serde(rename = ".")]
    log: LogSettings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Argument {
    /// Its text.
    value: String,
    /// Keeps it out of the log.
    hidden: bool,
}

impl Action for Shell {
    fn upgrade(element: &mut Element) {
        for index in 0.. {
            let Some(old) = element.remove(&format!("argument{index}")).pop() else { break };
            element.ensure("arguments").push(Element::leaf("argument", old.value()));
        }
        for argument in element.children_mut("arguments/argument") {
            if argument.elements().is_empty() {
                let value = Element::leaf("value", argument.value());
                *argument = Element::new("argument");
                argument.push(value);
            }
        }
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let log_file = self.log.open(cx)?;
        log_file.iter().for_each(|file| file.add_to(cx, outcome));
        let written =
            self.insert_script.then(|| write_script(&cx.resolve(&self.script)?)).transpose()?;
        let program = written
            .as_ref()
            .map_or_else(|| cx.path(&self.filename), |path| Ok(path.to_path_buf()))?;
        cx.in_child(self.log.level(), |run| {
            let ran = self.calls(cx, outcome)?.iter().try_for_each(|arguments| {
                run.log(LogLevel::Basic, cx.name, &self.announcement(&program, arguments));
                outcome.exit_status = self.call(cx, run, &program, arguments)?;
                match outcome.exit_status {
                    0 => Ok(()),
                    status => Err(Error::failed(format!("the script ended with status {status}"))),
                }
            });
            log_file.iter().try_for_each(|file| file.write(run))?;
            ran.map(|()| true)
        })
    }
}

impl Shell {
    /// The arguments of each run.
    fn calls(&self, cx: &ActionContext, outcome: &Outcome) -> Result<Vec<Vec<String>>> {
        if !self.arg_from_previous {
            let text = |argument: &Argument| {
                let text = cx.resolve(&argument.value)?;
                Ok(if argument.hidden { Secret::new(text).expose().to_owned() } else { text })
            };
            let listed = self.arguments.iter().map(text).collect::<Result<_>>()?;
            return Ok(vec![listed; if self.exec_per_row { outcome.rows.len() } else { 1 }]);
        }
        let rows: Vec<_> =
            each_row(&cx.rules()?, &outcome.rows).map(|row| row.texts()).collect::<Result<_>>()?;
        if self.exec_per_row {
            return Ok(rows);
        }
        Ok(vec![rows.into_iter().flatten().map(|text| quote_as_hop(cx, text)).collect()])
    }

    fn announcement(&self, program: &Path, arguments: &[String]) -> String {
        let is_hidden = |index: usize| {
            !self.arg_from_previous && self.arguments.get(index).is_some_and(|own| own.hidden)
        };
        let words = arguments.iter().enumerate();
        let words =
            words.flat_map(|(index, word)| [" ", if is_hidden(index) { "***" } else { word }]);
        format!("Executing command : {}{}", program.display(), String::from_iter(words))
    }

    fn call(
        &self,
        cx: &ActionContext,
        run: &Run,
        program: &Path,
        arguments: &[String],
    ) -> Result<i32> {
        let folder = Some(self.work_directory.trim_end()).filter(|name| !name.is_empty());
        let folder = folder.map(|name| cx.path(name)).transpose()?;
        if let Some(missing) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::failed(format!(
                "the working folder {} does not exist",
                missing.display()
            )));
        }
        let fits = |(name, value): &(&str, &str)| {
            !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0')
        };
        let start = |command: &mut Command| {
            if let Some(folder) = &folder {
                command.current_dir(folder);
            }
            Process::start(command.args(arguments).envs(cx.variables.iter().filter(fits)))
        };
        let process = loop {
            match start(&mut Command::new(program)) {
                // A program that a parallel branch is starting may hold the new script open.
                Err(cause)
                    if cause.kind() == ErrorKind::ExecutableFileBusy && self.insert_script =>
                {
                    run.check()?
                }
                Err(cause) if Errno::from_io_error(&cause) == Some(Errno::NOEXEC) => {
                    break start(Command::new("/bin/sh").arg(program));
                }
                other => break other,
            }
        };
        process.map_err(|cause| not_started(program, cause))?.finish(run, |stream, line| {
            match stream {
                Stream::Output => run.log(LogLevel::Basic, cx.name, &format!("(stdout) {line}")),
                Stream::Errors => run.log(LogLevel::Error, cx.name, &format!("(stderr) {line}")),
            }
        })
    }
}

/// No shell takes these quotes off again, so scripts that ran in Hop expect them.
fn quote_as_hop(cx: &ActionContext, text: String) -> String {
    if text.contains('\'') || !text.contains([' ', '=']) {
        return text;
    }
    let warning =
        Error::warning("a field with a space or = reaches the script within single quotes");
    cx.report(warning.hint("run it for every row to pass fields as they are"));
    format!("'{text}'")
}

fn write_script(text: &str) -> Result<TempPath> {
    let write = || {
        let only_owner = std::fs::Permissions::from_mode(0o700);
        let mut file =
            tempfile::Builder::new().prefix("penstock-").permissions(only_owner).tempfile()?;
        file.write_all(text.replace("\r\n", "\n").replace('\r', "\n").as_bytes())?;
        Ok(file.into_temp_path())
    };
    write().map_err(|cause| Error::io("write the script in", std::env::temp_dir(), cause))
}

fn not_started(program: &Path, cause: io::Error) -> Error {
    let hint = match cause.kind() {
        ErrorKind::PermissionDenied => Some("make it executable, with chmod +x".to_owned()),
        ErrorKind::NotFound => std::fs::read_to_string(program).ok().map(|script| {
            let first = quoted(script.split('\n').next().unwrap_or_default());
            format!("its first line, {first}, names no program; a \\r there is a Windows line end")
        }),
        _ => None,
    };
    hint.into_iter().fold(Error::io("run", program, cause), Error::hint)
}
