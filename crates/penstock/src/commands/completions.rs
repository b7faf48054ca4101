//! `penstock completions`

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use penstock_core::Result;

use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub struct CompletionsCommand {
    shell: Shell,
}

impl CompletionsCommand {
    pub fn execute(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Arguments::command(),
            "penstock",
            &mut script,
        );
        terminal::printed(std::io::stdout().write_all(&script)).map(|()| Exit::Success)
    }
}
