//! The command line, and the one place where penstock's parts are wired together.

mod commands;
mod exit;
mod hop_run;
mod job;
mod options;
mod own_servers;
mod placement;
mod reference;
mod remote;
mod session;
mod studio;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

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
    let arguments = std::env::args_os().map(options::respell_hop_flag);
    let arguments = commands::worker::name_if_implied(arguments.collect());
    let exit = Arguments::parse_from(arguments).command.execute().unwrap_or_else(|refusal| {
        terminal::say(&refusal);
        exit::Exit::Refused
    });
    exit.into()
}
