//! `penstock sql`

mod json;
pub mod printer;

use std::io::{IsTerminal, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use penstock_core::{Code, Error, Result};
use penstock_engine::Embedded;
use penstock_files::saved::{read_text, text_of};
use penstock_sql_plan::on_deep_stack;
use penstock_sql_syntax::ast::Statement;
use penstock_sql_syntax::parse_script;
use penstock_warehouse::{Session, Warehouse, project_around};

use self::printer::Format;
use crate::exit::Exit;
use crate::options::parse_memory;
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock sql \"SELECT region, sum(amount) FROM shop.orders GROUP BY region\"
  penstock sql --format csv \"SELECT * FROM parquet.\\`exports/\\`\" > all.csv
  penstock sql -f setup.sql")]
pub struct SqlCommand {
    /// Statements, separated by `;` [default: standard input]
    #[arg(value_name = "SQL", allow_hyphen_values = true)]
    text: Option<String>,
    /// Read the statements from this file
    #[arg(short, long, conflicts_with = "text")]
    file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The folder of the databases [default: $PENSTOCK_WAREHOUSE, or `warehouse` in the project]
    #[arg(long, value_name = "FOLDER")]
    warehouse: Option<PathBuf>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// What sorts, groups, joins and buffers may hold before they spill, such as 4GB
    /// [default: half of the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<usize>,
}

impl SqlCommand {
    pub fn execute(self) -> Result<Exit> {
        let (text, file) = self.script()?;
        on_deep_stack(|| {
            let parsed = parse_script(text.trim_start_matches('\u{feff}'), &file, None);
            if parsed.iter().filter_map(|own| own.as_ref().err()).inspect(terminal::say).count() > 0
            {
                return Ok(Exit::Refused);
            }
            self.run(&Vec::from_iter(parsed.into_iter().flatten()))
        })
    }

    /// The text, and what messages call it.
    fn script(&self) -> Result<(String, String)> {
        match (&self.text, &self.file) {
            (Some(text), _) => Ok((text.clone(), "<sql>".to_owned())),
            (None, Some(path)) => Ok((read_text(path)?, path.display().to_string())),
            (None, None) => {
                let (mut input, mut bytes) = (std::io::stdin(), Vec::new());
                if input.is_terminal() {
                    terminal::say(&"Type the statements, and then Ctrl-D.");
                }
                input.read_to_end(&mut bytes).map_err(|cause| Error::io("read", "stdin", cause))?;
                Ok((text_of(&bytes, Path::new("stdin"))?, "<stdin>".to_owned()))
            }
        }
    }

    fn run(&self, statements: &[Statement]) -> Result<Exit> {
        if statements.is_empty() {
            return Err(Error::invalid("there is no statement").condition("PARSE_EMPTY_STATEMENT"));
        }
        let here = std::env::current_dir().map_err(|cause| Error::io("read", ".", cause))?;
        let warehouse = Warehouse::locate(self.warehouse.as_deref(), project_around(&here))?;
        let run = session::start_plain_run(self.threads, self.memory)?;
        let mut session = Session::new(warehouse, session::functions(), Arc::new(Embedded), run);
        for (index, statement) in statements.iter().enumerate() {
            let outcome = session.execute(statement).and_then(|result| match result {
                _ if index + 1 == statements.len() => printer::print(&session, result, self.format),
                Some(plan) => session.read(plan, |_| Ok(())),
                None => Ok(()),
            });
            if let Err(error) = outcome {
                let is_failure =
                    matches!(error.code, Code::BadValue | Code::Failed | Code::Cancelled);
                if index == 0 && !session.has_read_rows() && !is_failure {
                    return Err(error);
                }
                terminal::say(&error);
                return Ok(Exit::after(&error));
            }
        }
        Ok(Exit::Success)
    }
}
