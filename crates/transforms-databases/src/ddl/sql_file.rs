//! SQL file output

use std::io::Write;
use std::path::PathBuf;

use penstock_core::{Batch, Error, Output, Result, StagedFile, Stateful, Task, WriteMode};
use penstock_databases::Dialect;
use penstock_files::charset::Charset;
use penstock_files::file_set::prepare_folder;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Formatter, ValueType};
use penstock_transforms_files::{NameSuffix, ResultFiles};
use schemars::JsonSchema;
use serde::Deserialize;

use super::text::{create_table, shown, shown_table};
use crate::profile::Profile;
use crate::table::Named;

/// Writes an `INSERT` statement for each row to a file. It does not connect.
///
/// # Differences from Hop
///
/// - Quotes and backslashes are escaped so that the database reads the text as it was. A Timestamp
///   is in quotes, and a number is written without its mask.
/// - Each of the split files holds `splitevery` rows.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SqlFileOutput {
    /// The connection, which says whose SQL it is.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("inject" = "schema"))]
    schema: String,
    /// The table.
    #[schemars(extend("inject" = "table"))]
    table: String,
    /// Starts with `CREATE TABLE`.
    #[schemars(extend("inject" = "create"))]
    create: bool,
    /// Starts with `TRUNCATE TABLE`.
    #[schemars(extend("inject" = "truncate"))]
    truncate: bool,
    /// Puts each statement on a line.
    #[serde(rename = "StartNewLine")]
    #[schemars(extend("inject" = "StartNewLine"))]
    starts_lines: bool,
    /// The mask of dates, if not their own.
    #[schemars(extend("inject" = "dateformat"))]
    dateformat: String,
    /// The file's encoding.
    #[schemars(extend("inject" = "encoding"))]
    encoding: String,
    /// Adds the files to the result.
    #[serde(rename = "AddToResult")]
    #[schemars(extend("inject" = "AddToResult"))]
    adds_result: bool,
    /// The file, without its extension.
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// Its extension.
    #[serde(alias = "file/extention")]
    #[serde(rename = "file/extension")]
    #[schemars(extend("inject" = "extension"))]
    extension: String,
    /// Adds to a file that is there.
    #[serde(rename = "file/append")]
    #[schemars(extend("inject" = "append"))]
    appends: bool,
    /// Adds the date to the name.
    #[serde(rename = "file/add_date")]
    #[schemars(extend("inject" = "add_date"))]
    adds_date: bool,
    /// Adds the time to the name.
    #[serde(rename = "file/add_time")]
    #[schemars(extend("inject" = "add_time"))]
    adds_time: bool,
    /// Adds the copy's number to the name.
    #[serde(rename = "file/split")]
    #[schemars(extend("inject" = "split"))]
    adds_copy: bool,
    /// Starts a numbered file after this many rows.
    #[serde(rename = "file/splitevery")]
    #[schemars(extend("inject" = "splitevery"))]
    rows_per_file: usize,
    /// Creates the folder.
    #[serde(rename = "file/create_parent_folder")]
    #[schemars(extend("inject" = "create_parent_folder"))]
    creates_folder: bool,
    /// Writes no file if there are no rows.
    #[serde(rename = "file/DoNotOpenNewFileInit")]
    #[schemars(extend("inject" = "DoNotOpenNewFileInit"))]
    needs_rows: bool,
}

impl Transform for SqlFileOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let profile = Profile::load(&cx.host().project, cx.variables(), &self.connection)?;
        let named =
            Named::new(|text| cx.resolve(text), &self.schema, &self.table).require_name()?;
        let (table, names) = (
            shown_table(&profile, &named),
            Vec::from_iter(cx.input().iter().map(|own| shown(&profile, &own.name))),
        );
        let creation = self.create.then(|| create_table(&profile, &named, cx.input()) + "\n\n");
        let truncation = self.truncate.then(|| profile.dialect().truncate(&table) + ";\n\n");
        let formatted = |column: Column| {
            let mask = cx.resolve(&self.dateformat);
            let formatter = match column.field().clone() {
                own if own.kind.is_numeric() => Formatter::java(cx.rules(), &own),
                own if own.kind.is_date() && !mask.is_empty() => {
                    Formatter::new(cx.rules(), &own.with_mask(&mask))
                }
                own => Formatter::new(cx.rules(), &own),
            };
            Ok((column, formatter?))
        };
        let suffix = NameSuffix {
            date_mask: "",
            date: self.adds_date,
            time: self.adds_time,
            copy: self.adds_copy,
            partition: false,
        };
        let extension = Some(cx.resolve(&self.extension))
            .filter(|own| !own.is_empty())
            .map(|own| format!(".{own}"));
        let writing = Scripting {
            columns: cx.main().columns()?.into_iter().map(formatted).collect::<Result<_>>()?,
            dialect: profile.dialect(),
            preamble: creation.into_iter().chain(truncation).collect(),
            start: format!("INSERT INTO {table}({}) VALUES (", names.join(", ")),
            end: if self.starts_lines { ");\n" } else { ");" },
            name: (
                format!("{}{}", cx.data_path(&self.name)?.display(), suffix.text(cx)?),
                extension.unwrap_or_default(),
            ),
            mode: if self.appends { WriteMode::Append } else { WriteMode::Replace },
            charset: Charset::named(&cx.resolve(&self.encoding))?,
            rows_per_file: self.rows_per_file,
            creates_folder: self.creates_folder,
            needs_rows: self.needs_rows,
            results: ResultFiles::written(cx, self.adds_result),
            rows: 0,
            file: None,
        };
        Ok(Step::new(cx.input().clone(), Task::stateful(writing)).with_effects())
    }
}

struct Scripting {
    columns: Vec<(Column, Formatter)>,
    dialect: Dialect,
    preamble: String,
    start: String,
    end: &'static str,
    /// What comes before and after the file's number.
    name: (String, String),
    mode: WriteMode,
    charset: Charset,
    rows_per_file: usize,
    creates_folder: bool,
    needs_rows: bool,
    results: ResultFiles,
    rows: usize,
    file: Option<(PathBuf, std::io::BufWriter<StagedFile>)>,
}

impl Scripting {
    fn next_file(&mut self, out: &Output<'_>) -> Result<()> {
        self.close()?;
        let number = self
            .rows
            .checked_div(self.rows_per_file)
            .map(|own| format!("_{own}"))
            .unwrap_or_default();
        let path = PathBuf::from(format!("{}{number}{}", self.name.0, self.name.1));
        prepare_folder(&path, self.creates_folder, out.cx().run())?;
        self.results.add(&path);
        let file = penstock_storage::stage(out.cx(), &path, self.mode)?;
        self.file = Some((path, std::io::BufWriter::new(file)));
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.file.take().map_or(Ok(()), |(path, mut file)| {
            file.flush().map_err(|cause| Error::io("write", path, cause))
        })
    }
}

impl Stateful for Scripting {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let texts = self
            .columns
            .iter()
            .map(|(column, own)| own.format(&column.values(&batch)?))
            .collect::<Result<Vec<_>>>()?;
        let mut cells = Vec::from_iter(texts.iter().map(|own| own.iter()));
        for _ in 0..batch.len() {
            if self.rows.is_multiple_of(self.rows_per_file) {
                self.next_file(out)?;
            }
            let values = self.columns.iter().zip(&mut cells).map(|((column, _), own)| {
                match own.next().flatten() {
                    None | Some("") => "null".to_owned(),
                    Some(text) if column.field().kind.is_numeric() => text.to_owned(),
                    Some(text)
                        if self.dialect == Dialect::Postgres
                            && column.field().kind == ValueType::String =>
                    {
                        format!("E{}", self.dialect.literal(text).trim_start_matches('E'))
                    }
                    Some(text) => self.dialect.literal(text),
                }
            });
            let statement =
                format!("{}{}{}", self.start, Vec::from_iter(values).join(","), self.end);
            let bytes = self.charset.encoded(&(std::mem::take(&mut self.preamble) + &statement));
            if let Some((path, file)) = &mut self.file {
                file.write_all(&bytes).map_err(|cause| Error::io("write", path, cause))?;
            }
            self.rows += 1;
        }
        out.cx().counters().output.add(batch.len());
        out.emit(batch)
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        if self.rows == 0 && !self.needs_rows {
            self.next_file(out)?;
        }
        self.close()
    }
}
