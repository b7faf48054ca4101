//! `penstock init`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use penstock_core::{Error, Result};

use crate::exit::Exit;
use crate::terminal;

macro_rules! example_files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../../examples/orders/", $path)))),*]
    };
}

const HOP_STARTER: &[(&str, &str)] = example_files![
    "project-config.json",
    "orders.hpl",
    "data/customers.csv",
    "data/orders.csv",
    "datasets/revenue.csv",
    "metadata/dataset/revenue.json",
    "metadata/pipeline-run-configuration/local.json",
    "metadata/unit-test/revenue.json",
];

#[derive(Args)]
#[command(after_help = "Example:
  penstock init --name shop && penstock run shop/orders.hpl")]
pub struct InitCommand {
    /// The folder to create
    #[arg(long)]
    name: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    kind: Kind,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Kind {
    /// A Hop project with a pipeline, its data and a unit test
    #[default]
    Hop,
    #[value(hide = true)]
    Sql,
}

impl InitCommand {
    pub fn execute(self) -> Result<Exit> {
        let Kind::Hop = self.kind else {
            return Err(Error::unsupported("SQL projects are not implemented"));
        };
        if self.name.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let error = Error::invalid(format!("{} is not empty", self.name.display()));
            return Err(error.hint("choose another name"));
        }
        for (name, text) in HOP_STARTER {
            let path = self.name.join(name);
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(&path, text))
                .map_err(|cause| Error::io("write", &path, cause))?;
        }
        let pipeline = self.name.join("orders.hpl");
        terminal::say(&format!("Created the project. Try: penstock run {}", pipeline.display()));
        Ok(Exit::Success)
    }
}
