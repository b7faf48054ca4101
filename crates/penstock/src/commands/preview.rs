//! `penstock preview`

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use parking_lot::Mutex;
use penstock_control::rows::Cell;
use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{Column, Launch, Override, PlanContext, Purpose, Step};
use penstock_hop_values::{Schema, Value, ValueType, strings};

use super::sql::printer;
use super::sql_project::{SqlFlags, hop_file};
use crate::exit::Exit;
use crate::options::{EngineFlags, ProjectFlags};
use crate::placement::Placement;
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock preview shop --at revenue
  penstock preview orders.hpl --at 'add revenue'
  penstock preview orders.hpl --at totals --rows 1000 --format csv")]
pub struct PreviewCommand {
    /// A SQL project or a pipeline [default: the SQL project around the current folder]
    path: Option<PathBuf>,
    /// The dataset or transform whose rows to show
    #[arg(long, value_name = "NAME")]
    at: String,
    /// The most rows to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    rows: usize,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    sql: SqlFlags,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Csv,
    /// One object a line; Hop's values are text
    Json,
}

/// Each value as Hop would write it.
type Row = Vec<Option<String>>;
type Sampled = Arc<Mutex<Vec<Vec<Option<Cell>>>>>;

impl PreviewCommand {
    pub fn execute(self) -> Result<Exit> {
        let path = self.path.as_deref();
        if let Some(project) = self.sql.find(path, &self.project)? {
            let format = match self.format {
                Format::Table => printer::Format::Table,
                Format::Csv => printer::Format::Csv,
                Format::Json => printer::Format::Json,
            };
            return project.preview(&self.at, self.rows as u64, format, &self.engine);
        }
        let path = hop_file(path)?;
        let rows = Sampled::default();
        let taps = vec![(self.at.clone(), tap(rows.clone(), self.rows))];
        let adapt = |launch| Launch { purpose: Purpose::Preview, taps, ..launch };
        let plan = session::plan(&self.project, path, Placement::new(&self.engine), adapt)?;
        if plan.refusals().inspect(terminal::say).count() > 0 {
            return Ok(Exit::Refused);
        }
        let schema = plan.schema_of(&self.at).cloned().unwrap_or_default();
        let (run, terminal) = session::start_run(&self.engine)?;
        let owners = plan.dataflow.owners();
        if let Some(error) = terminal.watching(&self.at, &owners, || plan.run(&run)).error {
            run.report(&error);
            return Ok(Exit::after(&error));
        }
        let texts = |row: Vec<Option<Cell>>| row.into_iter().map(|own| Some(own?.text)).collect();
        let rows = rows.lock().drain(..).map(texts).collect();
        terminal::print(&match self.format {
            Format::Table => as_table(&schema, rows),
            Format::Csv => as_csv(&schema, rows).map_err(Error::internal)?,
            Format::Json => as_json(&schema, rows),
        })?;
        Ok(Exit::Success)
    }
}

pub fn tap(rows: Sampled, wanted: usize) -> Override {
    Arc::new(move |cx: &PlanContext| {
        let as_text =
            |column: Column| Ok((column.clone().as_type(cx.rules(), ValueType::String)?, column));
        let columns = cx.main().columns()?.into_iter().map(as_text).collect::<Result<_>>()?;
        let sampler = Sampler { columns, rows: rows.clone(), wanted };
        Ok(Step::new(Schema::default(), Task::stateful(sampler)))
    })
}

struct Sampler {
    /// Each as text, and as it is.
    columns: Vec<(Column, Column)>,
    rows: Sampled,
    wanted: usize,
}

impl Stateful for Sampler {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut rows = self.rows.lock();
        let first = rows.len();
        let batch = batch.slice(0, batch.len().min(self.wanted - first));
        rows.resize_with(first + batch.len(), Vec::new);
        for (as_text, column) in &self.columns {
            let (texts, values) = (as_text.values(&batch)?, column.values(&batch)?);
            for (index, (row, text)) in rows[first..].iter_mut().zip(strings(&texts)?).enumerate() {
                let magnitude =
                    Value::at(&values, column.field().kind, index).ok().and_then(magnitude);
                row.push(text.map(|text| Cell { text: text.to_owned(), magnitude }));
            }
        }
        if rows.len() == self.wanted {
            out.cx().run().stop();
        }
        Ok(())
    }
}

fn magnitude(value: Value) -> Option<f64> {
    match value {
        Value::Integer(own) | Value::Date(own) => Some(own as f64),
        Value::Number(own) => Some(own),
        Value::Timestamp(own) => Some(own as f64),
        Value::BigNumber(own) => own.to_string().parse().ok(),
        _ => None,
    }
}

fn as_table(schema: &Schema, rows: Vec<Row>) -> String {
    let cell = |text: Option<String>| match text {
        Some(text) if text.contains(char::is_control) => text.escape_debug().to_string(),
        text => text.unwrap_or_else(|| "<null>".to_owned()),
    };
    let mut lines: Vec<Vec<String>> = vec![
        schema.iter().map(|field| field.name.clone()).collect(),
        schema.iter().map(|field| field.kind.to_string()).collect(),
    ];
    lines.extend(rows.into_iter().map(|row| row.into_iter().map(cell).collect()));
    terminal::table(lines, |column| schema[column].kind.is_numeric()) + "\n"
}

fn as_csv(schema: &Schema, rows: Vec<Row>) -> csv::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(schema.iter().map(|field| &field.name))?;
    for row in rows {
        writer.write_record(row.into_iter().map(Option::unwrap_or_default))?;
    }
    writer.flush()?;
    Ok(String::from_utf8_lossy(writer.get_ref()).into_owned())
}

fn as_json(schema: &Schema, rows: Vec<Row>) -> String {
    let line = |row: Row| {
        let names = schema.iter().map(|field| field.name.clone());
        format!("{}\n", serde_json::Value::from_iter(names.zip(row)))
    };
    rows.into_iter().map(line).collect()
}
