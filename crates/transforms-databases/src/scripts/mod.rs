//! The transforms that run statements as they are given.

mod exec_sql;
mod exec_sql_row;

use std::path::Path;

use penstock_core::{Error, Result};
use penstock_databases::lexer::{self, Part};
use penstock_databases::{Connection, Datum, Row};
use penstock_files::charset::Charset;
use penstock_hop_model::{Variables, local_path};
use penstock_hop_values::{Field, ValueType};

pub use self::exec_sql::ExecSql;
pub use self::exec_sql_row::ExecSqlRow;

pub fn read_script(path: &Path, encoding: &str) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    Ok(Charset::named(encoding)?.decode_file(&bytes).into_owned())
}

/// The text of `file` if one is named, or else `sql`.
pub fn script_of(
    variables: &Variables,
    sql: &str,
    file: &str,
    replaces_variables: bool,
) -> Result<String> {
    let text = if file.is_empty() {
        sql.to_owned()
    } else {
        read_script(&local_path(&variables.resolve(file))?, "")?
    };
    if replaces_variables { variables.try_resolve(&text) } else { Ok(text) }
}

/// How many rows statements have updated, inserted, deleted and read.
#[derive(Clone, Copy, Default)]
pub struct Counts(pub [u64; 4]);

impl Counts {
    const WORDS: [&str; 4] = ["UPDATE", "INSERT", "DELETE", "SELECT"];

    pub fn add(&mut self, connection: &Connection, statement: &str, count: u64) {
        let word = lexer::first_word(connection.dialect, statement);
        Self::WORDS
            .iter()
            .zip(&mut self.0)
            .filter(|(own, _)| **own == word)
            .for_each(|(_, total)| *total += count);
    }

    /// As in Hop, a semicolon in a dollar-quoted block ends a statement too, unless it `is_whole`.
    pub fn of_script(connection: &mut Connection, script: &str, is_whole: bool) -> Result<Self> {
        let splits: &[Part] = if is_whole { &[] } else { &[Part::Code, Part::Block] };
        let mut counts = Self::default();
        for statement in lexer::statements(connection.dialect, script, splits) {
            let count = connection.attempt(|own| own.script(&statement)).map_err(|error| {
                match !is_whole
                    && lexer::parts(connection.dialect, script)
                        .iter()
                        .any(|(part, _)| *part == Part::Block)
                {
                    true => error.hint("send a script with a dollar-quoted block as one statement"),
                    false => error,
                }
            })?;
            counts.add(connection, &statement, count);
        }
        Ok(counts)
    }
}

/// The names of the fields for [`Counts`], of which some may be empty.
#[derive(Clone)]
struct CountFields([String; 4]);

impl CountFields {
    fn fields(&self) -> Vec<Field> {
        self.0
            .iter()
            .filter(|name| !name.is_empty())
            .map(|name| Field::new(name, ValueType::Integer).with_length(10, 0))
            .collect()
    }

    fn written(&self, counts: Counts) -> crate::writer::Written {
        let [updated, inserted, deleted, _] = counts.0.map(|count| count as usize);
        crate::writer::Written {
            inserted,
            updated: updated + deleted,
            added: vec![self.row(counts)],
            rejected: Vec::new(),
        }
    }

    fn row(&self, counts: Counts) -> Row {
        self.0
            .iter()
            .zip(counts.0)
            .filter(|(name, _)| !name.is_empty())
            .map(|(_, count)| Datum::Integer(count as i64))
            .collect()
    }
}
