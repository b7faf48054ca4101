//! `penstock init`

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use penstock_core::{Error, NewFolders, Result};

use crate::exit::Exit;
use crate::terminal;

macro_rules! example_files {
    ($project:literal: $($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../../examples/", $project, "/", $path)))),*]
    };
}

const HOP_STARTER: &[(&str, &str)] = example_files!["orders":
    "project-config.json",
    "orders.hpl",
    "data/customers.csv",
    "data/orders.csv",
    "datasets/revenue.csv",
    "metadata/dataset/revenue.json",
    "metadata/pipeline-run-configuration/local.json",
    "metadata/unit-test/revenue.json",
];

const SQL_STARTER: &[(&str, &str)] = example_files!["shop":
    "spark-pipeline.yml",
    "transformations/customers.sql",
    "transformations/orders.sql",
    "transformations/revenue.sql",
    "data/customers/2026-03-01.json",
    "data/orders/2026-03-01.csv",
];

#[derive(Args)]
#[command(after_help = "Example:
  penstock init --name shop && penstock run shop")]
pub struct InitCommand {
    /// The folder to create
    #[arg(long)]
    name: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    kind: Kind,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Kind {
    /// A SQL project with streaming tables, a materialized view and their data
    #[default]
    Sql,
    /// A Hop project with a pipeline, its data and a unit test
    Hop,
}

impl InitCommand {
    pub fn execute(self) -> Result<Exit> {
        if self.name.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let error = Error::invalid(format!("{} is not empty", self.name.display()));
            return Err(error.hint("choose another name"));
        }
        let (files, start) = match self.kind {
            Kind::Sql => (SQL_STARTER, self.name.clone()),
            Kind::Hop => (HOP_STARTER, self.name.join("orders.hpl")),
        };
        let (mut folders, mut begun) = (NewFolders::default(), Vec::new());
        let written = files.iter().try_for_each(|(name, text)| {
            let text = if name.ends_with(".yml") { self.own_spec(text)? } else { text.to_string() };
            let path = self.name.join(name);
            folders.create(path.parent().unwrap_or(&self.name))?;
            let mut file =
                File::create_new(&path).map_err(|cause| Error::io("write", &path, cause))?;
            begun.push(path.clone());
            file.write_all(text.as_bytes()).map_err(|cause| Error::io("write", &path, cause))
        });
        if let Err(error) = written {
            // Half a project would block the next attempt.
            begun.iter().for_each(|path| _ = std::fs::remove_file(path));
            terminal::say(&error);
            return Ok(Exit::Failed);
        }
        terminal::say(&format!("Created the project. Try: penstock run {}", start.display()));
        Ok(Exit::Success)
    }

    /// The example's spec, with this project's name and a storage in its folder.
    fn own_spec(&self, example: &str) -> Result<String> {
        let home = std::path::absolute(&self.name).map_err(|e| Error::io("find", &self.name, e))?;
        let name = home.file_name().unwrap_or_default().to_string_lossy();
        let storage = format!("file://{}", home.join("storage").display()).replace('%', "%25");
        // YAML reads JSON's strings.
        let line = |line: &str| match line.split_once(':') {
            Some(("name", _)) => format!("name: {}\n", serde_json::json!(name)),
            Some(("storage", _)) => format!("storage: {}\n", serde_json::json!(storage)),
            _ => format!("{line}\n"),
        };
        Ok(example.lines().map(line).collect())
    }
}
