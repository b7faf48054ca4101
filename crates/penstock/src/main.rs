//! The command line, and the one place where penstock's parts are wired together.

mod commands;
mod examples;
mod exit;
mod hop_run;
mod job;
mod options;
mod own_servers;
mod placement;
mod reference;
mod remote;
mod session;
mod signals;
mod studio;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use penstock_core::Result;

use crate::exit::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs Apache Hop files and Spark Declarative Pipelines unchanged, fast and without a JVM.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let exit = execute().unwrap_or_else(|error| {
        terminal::say(&error);
        if terminal::has_lost_output() { Exit::Failed } else { Exit::Refused }
    });
    exit.into()
}

fn execute() -> Result<Exit> {
    signals::survive_file_size_limit()?;
    let arguments = std::env::args_os().map(options::respell_hop_flag);
    let arguments = commands::worker::name_if_implied(arguments.collect());
    match examples::with_examples(Arguments::command())
        .try_get_matches_from(arguments)
        .and_then(|own| Arguments::from_arg_matches(&own))
    {
        Ok(arguments) => arguments.command.execute(),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => terminal::printed(help.print()).map(|()| Exit::Success),
    }
}
