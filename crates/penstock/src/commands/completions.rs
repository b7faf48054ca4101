//! `penstock completions`

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use penstock_core::{Error, Result};

use crate::exit::Exit;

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
        std::io::stdout()
            .write_all(&script)
            .map_err(|cause| Error::io("write", "stdout", cause))?;
        Ok(Exit::Success)
    }
}
